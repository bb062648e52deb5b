package arrayfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile/hdf5"
)

// readBytes reads n bytes into memory that grows as they arrive, for n may be a false claim.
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

// finish reads to the end of a compressed stream, which is where its checksum is verified.
func finish(r io.Reader) error {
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

func isCorruptStream(err error) bool {
	switch err.(type) {
	case flate.CorruptInputError, hdf5.Damage:
		return true
	}
	for _, known := range []error{zip.ErrChecksum, zip.ErrFormat, zlib.ErrChecksum, zlib.ErrHeader, zlib.ErrDictionary} {
		if errors.Is(err, known) {
			return true
		}
	}
	return false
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
