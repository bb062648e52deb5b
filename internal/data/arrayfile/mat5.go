package arrayfile

import (
	"bufio"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"
)

const (
	matHeaderSize = 128
	mat5TagSize   = 8
)

// matVersion returns the end of the header: the version, and "MI" in the file's byte order.
// It returns "" for a file that is too short.
func matVersion(in input) string {
	head := in.head(matHeaderSize)
	if len(head) < matHeaderSize {
		return ""
	}
	return string(head[matHeaderSize-4:])
}

func isMAT5(in input) bool {
	version := matVersion(in)
	isCutOff := version == "" && in.hasPrefix("MATLAB 5.0 MAT-file")
	return version == "\x00\x01IM" || version == "\x01\x00MI" || isCutOff
}

// mat5Variable is one element at the top of a MAT 5 file, or a matrix inside that.
type mat5Variable struct {
	in          input
	bigEndian   bool
	compressed  bool
	start, size int64 // of its data
	path        []int // the position of the matrix in each cell array or struct around it
}

func listMAT5(in input) ([]Entry, error) {
	head := in.head(matHeaderSize)
	if len(head) < matHeaderSize {
		return nil, ErrCutOff
	}
	bigEndian := head[matHeaderSize-1] == 'I'
	order := byteOrder(bigEndian)
	var entries []Entry
	for at := int64(matHeaderSize); at < in.Size(); {
		tag, err := in.bytesAt(at, mat5TagSize)
		if err != nil {
			return nil, err
		}
		kind := order.Uint32(tag)
		v := mat5Variable{in: in, bigEndian: bigEndian, compressed: kind == miCompressed}
		v.start, v.size = at+mat5TagSize, int64(order.Uint32(tag[4:]))
		if kind != miMatrix && kind != miCompressed {
			return nil, damaged("no variable at byte %d", at)
		}
		at = v.start + v.size
		if at > in.Size() {
			return nil, ErrCutOff
		}
		h, s, _, err := v.open()
		if err != nil {
			return nil, err
		}
		if h.name != "" { // MATLAB keeps the insides of objects in a variable without a name
			entries = append(entries, v.entry(h, s))
		}
	}
	return entries, nil
}

// open returns the variable's header, the stream of its elements after that, and the unpacked
// bytes beneath the stream.
func (v mat5Variable) open() (h mat5Header, s *mat5Stream, r io.Reader, err error) {
	r = io.NewSectionReader(v.in, v.start, v.size)
	if v.compressed {
		if r, err = zlib.NewReader(r); err != nil {
			return h, nil, nil, err
		}
	} else {
		r = bufio.NewReader(r)
	}
	s = &mat5Stream{source: r, in: v.in, bigEndian: v.bigEndian}
	if v.compressed {
		if err := s.next(); err != nil {
			return h, nil, nil, err
		}
		if s.kind != miMatrix {
			return h, nil, nil, damaged("no variable at byte %d", v.start)
		}
		s.N, s.padding = 0, 0 // step into the matrix, not over it
	}
	h, err = s.header()
	for i := 0; err == nil && i < len(v.path); i++ {
		h, s, err = s.enter(h, v.path[i])
	}
	return h, s, r, err
}

// read calls use on the elements after the header, and then verifies the checksum.
func (v mat5Variable) read(use func(*mat5Stream) error) error {
	_, s, r, err := v.open()
	if err != nil {
		return err
	}
	if err := use(s); err != nil {
		return err
	}
	var rest io.Reader = s
	if v.path != nil {
		rest = io.LimitReader(r, math.MaxUint32) // the other parts, which no variable outgrows
	}
	if _, err := io.Copy(io.Discard, rest); err != nil {
		return err
	}
	return verifyEnd(r)
}

// entry describes the matrix whose header h has just been read from s.
func (v mat5Variable) entry(h mat5Header, s *mat5Stream) Entry {
	e := Entry{Name: h.name, Shape: h.shape, columnMajor: true}
	switch {
	case h.complex:
		e.Reason = reasonComplex
	case h.class == mxStruct:
		e.Reason = reasonStruct
	case h.class == mxChar:
		e = charEntry(v.in, h.name, h.shape, func() (chars []rune, err error) {
			err = v.read(func(s *mat5Stream) error {
				chars, err = s.nextChars()
				return err
			})
			return chars, err
		})
	case h.class == mxCell && !s.startsWithStrings(e.Len()):
		e.Reason = reasonCell
	case h.class == mxCell:
		e.Kind = Text
		e.texts = func(put textSink) error {
			return v.read(func(s *mat5Stream) error { return s.readCells(Product(h.shape...), put) })
		}
	case h.class == mxSparse && len(h.shape) == 2:
		e.Kind = Numeric
		e.numbers = func(put numberSink) error {
			return v.read(func(s *mat5Stream) error { return s.readSparse(h, put) })
		}
	case h.class >= mxDouble && h.class <= mxUint64:
		if _, err := s.expectValues(e.Len()); err != nil {
			return unreadable(h.name, err)
		}
		e.Kind = Numeric
		e.numbers = func(put numberSink) error {
			return v.read(func(s *mat5Stream) error { return s.readDense(Product(h.shape...), put) })
		}
	default:
		e.Reason = reasonObject
	}
	if h.class == mxCell || h.class == mxStruct {
		return e.withParts(v.in, func() ([]Entry, error) { return v.parts(h.name) })
	}
	return e
}

// expectValues moves to the next element, which must hold n numbers. MATLAB stores them in the
// smallest type that loses nothing, whatever their class.
func (s *mat5Stream) expectValues(n int) (dtype, error) {
	dt, stored, err := s.nextNumbers()
	if err == nil && stored != n {
		return dt, damaged("%d values where %d belong", stored, n)
	}
	return dt, err
}

func (s *mat5Stream) readDense(n int, put numberSink) error {
	dt, err := s.expectValues(n)
	if err != nil {
		return err
	}
	return dt.stream(s, n, put)
}

func (s *mat5Stream) readSparse(h mat5Header, put numberSink) (err error) {
	m := cscIndex{rows: h.shape[0], cols: h.shape[1]}
	if m.rowOf, err = s.nextIndices(math.MaxInt); err != nil {
		return err
	}
	if m.starts, err = s.nextIndices(m.cols + 1); err != nil {
		return err
	}
	n, err := m.count()
	if err != nil {
		return err
	}
	if err := s.next(); err != nil {
		return err
	}
	dt, stored, err := s.numbers()
	if h.logical && (s.size == n || s.size == len(m.rowOf)) {
		// MATLAB writes a byte for each truth value and tags them as doubles.
		dt, stored, err = dtype{class: 'b', size: 1}, s.size, nil
	}
	if err != nil {
		return err
	}
	if stored < n || stored > len(m.rowOf)+1 {
		return damaged("%d values where %d belong", stored, n)
	}
	return dt.stream(s, n, m.denseSink(put))
}

// startsWithStrings judges a cell array by its first few cells, so that listing stays cheap.
func (s *mat5Stream) startsWithStrings(n int) bool {
	const sampleBytes = 1 << 14
	s.source = io.LimitReader(s.source, sampleBytes)
	return n > 0 && s.readCells(min(n, sampledCells), func(int, string) error { return nil }) == nil
}

func (s *mat5Stream) readCells(n int, put textSink) error {
	for at := range n {
		if err := s.next(); err != nil {
			return err
		}
		text, isText, err := s.inner().readCell(s.size)
		if err != nil {
			return err
		}
		if s.kind != miMatrix || !isText {
			return errCellNotString(at)
		}
		if s.N > 2*mat5TagSize { // padding, and the tag of an empty matrix's values
			return damaged("cell %d is larger than its string", at+1)
		}
		if err := put(at, text); err != nil {
			return err
		}
	}
	return nil
}

// readCell reads a matrix of size bytes as a string. An empty matrix of any class is the empty string.
func (s *mat5Stream) readCell(size int) (text string, isText bool, err error) {
	if size == 0 {
		return "", true, nil
	}
	h, err := s.header()
	if err != nil {
		return "", false, err
	}
	if Product(h.shape...) == 0 {
		return "", true, nil
	}
	if h.class != mxChar || len(h.shape) != 2 || h.shape[0] != 1 {
		return "", false, nil
	}
	chars, err := s.nextChars()
	return charRow(chars, 0, 1), true, err
}
