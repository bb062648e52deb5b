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
	length  int     // of everything before the values
	item    element // of class 'V' for records; the size of a 'U' is in bytes too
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
	descr, fortran, shape := npyDescr.FindStringSubmatch(text), npyFortran.FindStringSubmatch(text), npyShape.FindStringSubmatch(text)
	if descr == nil || fortran == nil || shape == nil {
		return h, damaged("the header lacks its descr, fortran_order or shape")
	}
	h.fortran = fortran[1] == "True"
	h.item = element{class: 'V', bigEndian: descr[1] == ">"}
	if descr[2] != "" {
		h.item.class = descr[2][0]
	}
	if descr[3] != "" {
		if h.item.size, err = strconv.Atoi(descr[3]); err != nil {
			return h, damaged("items of size %.30s", descr[3])
		}
	}
	if h.item.class == 'U' {
		h.item.size = product(h.item.size, 4)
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

// obstacle returns why the array is unusable, or nothing.
func (h npyHeader) obstacle() string {
	switch h.item.class {
	case 'O':
		return "pickled Python objects, which are never loaded; save it with astype(float) or astype(str)"
	case 'c':
		return reasonComplex
	case 'V':
		return reasonRecords
	case 'M', 'm':
		return "dates or durations; save it with astype(float)"
	case 'S', 'U':
		if h.item.size == 0 {
			return "strings of no length"
		}
		return ""
	}
	switch {
	case h.item.class == 'f' && h.item.size > 8:
		return "long doubles, whose layout depends on the machine that saved them; save it with astype(float)"
	case !h.item.valid():
		return fmt.Sprintf("values of the unknown type %c%d; save it with astype(float)", h.item.class, h.item.size)
	case len(h.shape) == 0:
		return reasonScalar
	}
	return ""
}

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
	if reason := h.obstacle(); reason != "" {
		return unusable(name, h.shape, reason), nil
	}
	n := product(h.shape...)
	switch need, have := int64(product(n, h.item.size)), size-int64(h.length); {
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
		return finish(r)
	}
	e := Entry{Name: name, Shape: h.shape, columnMajor: h.fortran}
	if h.item.valid() {
		e.Kind, e.numbers = Numeric, func(out numberSink) error {
			return withValues(func(r io.Reader) error { return h.item.stream(r, n, out.put) })
		}
		return e, nil
	}
	e.Kind, e.texts = Text, func(out textSink) error {
		if err := in.fits(product(n, h.item.size)); err != nil {
			return err
		}
		return withValues(func(r io.Reader) error { return readNPYStrings(bufio.NewReader(r), h.item, n, out) })
	}
	return e, nil
}

// readNPYStrings reads n strings padded with zeros: bytes for class 'S', and UTF-32 for 'U'.
func readNPYStrings(r io.Reader, item element, n int, out textSink) error {
	order := byteOrder(item.bigEndian)
	for at := range n {
		raw, err := readBytes(r, item.size)
		if err != nil {
			return err
		}
		if item.class == 'U' {
			var text bytes.Buffer
			for i := 0; i < len(raw); i += 4 {
				text.WriteRune(rune(order.Uint32(raw[i:])))
			}
			raw = text.Bytes()
		}
		if err := out.put(at, bytesToText(bytes.TrimRight(raw, "\x00"))); err != nil {
			return err
		}
	}
	return nil
}
