package arrayfile

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// input is an open file, and the most bytes that one read from it may take in memory.
type input struct {
	*io.SectionReader
	limit int64
}

// head returns the first n bytes, or as many as there are.
func (in input) head(n int) []byte {
	b := make([]byte, n)
	n, _ = in.ReadAt(b, 0)
	return b[:n]
}

func (in input) hasPrefix(magic string) bool { return string(in.head(len(magic))) == magic }

func (in input) bytesAt(offset int64, n int) ([]byte, error) {
	return readBytes(io.NewSectionReader(in, offset, int64(n)), n)
}

// checkSize returns an error if size bytes are over the limit.
func (in input) checkSize(size int) error {
	if int64(size) <= in.limit && size < math.MaxInt {
		return nil
	}
	return fmt.Errorf("%s is %w, %s", humanize.IBytes(uint64(size)), ErrTooLarge, humanize.IBytes(uint64(in.limit)))
}

// isPlausible reports whether size bytes are so few, next to the file, that they may be allocated
// because a header says so.
func (in input) isPlausible(size int) bool {
	const maxRatio = 64
	return int64(size)/maxRatio <= in.Size()
}

// readBytes reads n bytes. Its memory grows as they arrive, because n may come from a damaged header.
func readBytes(r io.Reader, n int) ([]byte, error) {
	if n <= 4096 {
		b := make([]byte, n)
		_, err := io.ReadFull(r, b)
		return b, err
	}
	var b bytes.Buffer
	_, err := io.CopyN(&b, r, int64(n))
	return b.Bytes(), err
}

// verifyEnd reads to the end of a compressed stream, which is where its checksum is verified.
func verifyEnd(r io.Reader) error {
	const slack = 1 << 16
	_, err := io.CopyN(io.Discard, r, slack)
	switch err {
	case nil:
		return damaged("more is packed than the header says")
	case io.EOF:
		return nil
	}
	return err
}

// bytesToText decodes UTF-8, or else Latin-1, so that different bytes never become one label.
func bytesToText(b []byte) string {
	if utf8.Valid(b) {
		return string(b)
	}
	var s strings.Builder
	for _, c := range b {
		s.WriteRune(rune(c))
	}
	return s.String()
}
