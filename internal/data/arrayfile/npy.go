package arrayfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const (
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 1 << 20
)

// The header is a Python dictionary with these three keys. A list as descr describes records.
var (
	npyDescr   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:\[|['"]([<>|=]?)([A-Za-z?])(\d*)[^'"]*['"])`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
)

type npyHeader struct {
	length  int   // of everything before the values
	dt      dtype // of class 'V' for records; the size of a 'U' is in bytes too
	fortran bool
	shape   []int
}

func readNPYHeader(r io.Reader) (npyHeader, error) {
	start, err := readBytes(r, len(npyMagic)+2)
	if err != nil {
		return npyHeader{}, err
	}
	if !bytes.HasPrefix(start, []byte(npyMagic)) {
		return npyHeader{}, damaged("no .npy header")
	}
	var length [4]byte
	width := 4
	switch version := start[len(npyMagic)]; version {
	case 1:
		width = 2
	case 2, 3:
	default:
		return npyHeader{}, fmt.Errorf("version %d of .npy is not read; save it as version 1, 2 or 3", version)
	}
	if _, err := io.ReadFull(r, length[:width]); err != nil {
		return npyHeader{}, err
	}
	n := binary.LittleEndian.Uint32(length[:])
	if n > maxNPYHeader {
		return npyHeader{}, damaged("a header of %d bytes", n)
	}
	text, err := readBytes(r, int(n))
	if err != nil {
		return npyHeader{}, err
	}
	h, err := parseNPYHeader(string(text))
	h.length = len(start) + width + len(text)
	return h, err
}

func parseNPYHeader(text string) (h npyHeader, err error) {
	descr := npyDescr.FindStringSubmatch(text)
	fortran := npyFortran.FindStringSubmatch(text)
	shape := npyShape.FindStringSubmatch(text)
	if descr == nil || fortran == nil || shape == nil {
		return h, damaged("the header lacks its descr, fortran_order or shape")
	}
	h.fortran = fortran[1] == "True"
	h.dt = dtype{class: 'V', bigEndian: descr[1] == ">"}
	if descr[2] != "" {
		h.dt.class = descr[2][0]
	}
	if descr[3] != "" {
		if h.dt.size, err = strconv.Atoi(descr[3]); err != nil {
			return h, damaged("items of size %.30s", descr[3])
		}
	}
	if h.dt.class == 'U' {
		h.dt.size = Product(h.dt.size, 4)
	}
	for field := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 2L
		if err != nil || len(h.shape) == maxRank {
			return h, damaged("the shape (%.60s)", shape[1])
		}
		h.shape = append(h.shape, n)
	}
	return h, nil
}

// unusableReason returns "" for an array that can be read.
func (h npyHeader) unusableReason() string {
	switch h.dt.class {
	case 'O':
		return "pickled Python objects, which are never loaded; save it with astype(float) or astype(str)"
	case 'c':
		return reasonComplex
	case 'V':
		return reasonRecords
	case 'M', 'm':
		return "dates or durations; save it with astype(float)"
	case 'S', 'U':
		if h.dt.size == 0 {
			return "strings of no length"
		}
		return ""
	}
	switch {
	case h.dt.class == 'f' && h.dt.size > 8:
		return "long doubles, whose layout depends on the machine that saved them; save it with astype(float)"
	case !h.dt.valid():
		return fmt.Sprintf("values of the unknown type %c%d; save it with astype(float)", h.dt.class, h.dt.size)
	case len(h.shape) == 0:
		return reasonScalar
	}
	return ""
}

func isNPY(in input) bool { return in.hasPrefix(npyMagic) }

func listNPY(in input) ([]Entry, error) {
	e, err := npyEntry(in, "", in.Size(), func() (io.Reader, error) {
		return io.NewSectionReader(in, 0, in.Size()), nil
	})
	return []Entry{e}, err
}

// npyEntry describes the .npy of size bytes that each call of open reads from its start.
func npyEntry(in input, name string, size int64, open func() (io.Reader, error)) (Entry, error) {
	r, err := open()
	if err != nil {
		return Entry{}, err
	}
	h, err := readNPYHeader(r)
	if err != nil {
		return Entry{}, err
	}
	if reason := h.unusableReason(); reason != "" {
		return unusable(name, h.shape, reason), nil
	}
	n := Product(h.shape...)
	need := int64(Product(n, h.dt.size))
	have := size - int64(h.length)
	switch {
	case need > have:
		return Entry{}, ErrCutOff
	case need < have:
		return Entry{}, fmt.Errorf("%d bytes follow the array, as when several are saved to one file; save them with numpy.savez", have-need)
	}
	withValues := func(read func(io.Reader) error) error {
		r, err := open()
		if err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, r, int64(h.length)); err != nil {
			return err
		}
		if err := read(r); err != nil {
			return err
		}
		return verifyEnd(r)
	}
	e := Entry{Name: name, Shape: h.shape, columnMajor: h.fortran}
	if h.dt.valid() {
		e.Kind = Numeric
		e.numbers = func(put numberSink) error {
			return withValues(func(r io.Reader) error { return h.dt.stream(r, n, put) })
		}
		return e, nil
	}
	e.Kind = Text
	e.texts = func(put textSink) error {
		if err := in.checkSize(Product(n, h.dt.size)); err != nil {
			return err
		}
		return withValues(func(r io.Reader) error { return readNPYStrings(bufio.NewReader(r), h.dt, n, put) })
	}
	return e, nil
}

// readNPYStrings reads n strings padded with zeros: bytes for class 'S', and UTF-32 for 'U'.
func readNPYStrings(r io.Reader, dt dtype, n int, put textSink) error {
	order := byteOrder(dt.bigEndian)
	for at := range n {
		raw, err := readBytes(r, dt.size)
		if err != nil {
			return err
		}
		if dt.class == 'U' {
			var text bytes.Buffer
			for i := 0; i < len(raw); i += 4 {
				text.WriteRune(rune(order.Uint32(raw[i:])))
			}
			raw = text.Bytes()
		}
		if err := put(at, bytesToText(bytes.TrimRight(raw, "\x00"))); err != nil {
			return err
		}
	}
	return nil
}
