package arrayfile

import (
	"bytes"
	"io"
	"slices"
)

// Types of the tagged elements that make up a MAT 5 file.
const (
	miMatrix     = 14
	miCompressed = 15
	miUTF8       = 16
)

// mat5Dtypes gives the dtype of each numeric type, and of UTF-16 and UTF-32.
var mat5Dtypes = map[uint32]dtype{
	1: {class: 'i', size: 1}, 2: {class: 'u', size: 1}, 3: {class: 'i', size: 2}, 4: {class: 'u', size: 2},
	5: {class: 'i', size: 4}, 6: {class: 'u', size: 4}, 7: {class: 'f', size: 4}, 9: {class: 'f', size: 8},
	12: {class: 'i', size: 8}, 13: {class: 'u', size: 8}, 17: {class: 'u', size: 2}, 18: {class: 'u', size: 4},
}

// mat5Stream reads one element after another. Reading from it gives the current element's data.
type mat5Stream struct {
	io.LimitedReader
	source    io.Reader
	in        input
	bigEndian bool
	kind      uint32
	size      int
	padding   int64
}

// next skips what is left of the current element and reads the tag of the next.
func (s *mat5Stream) next() error {
	if _, err := io.CopyN(io.Discard, s.source, s.N+s.padding); err != nil {
		return err
	}
	word := func() (uint32, error) {
		b, err := readBytes(s.source, 4)
		return byteOrder(s.bigEndian).Uint32(b), err
	}
	kind, err := word()
	if err != nil {
		return err
	}
	size := kind >> 16 // up to four bytes share a word with their type
	s.padding = 4 - int64(size)
	if size > 4 {
		return damaged("a small element of %d bytes", size)
	}
	if size == 0 {
		if size, err = word(); err != nil {
			return err
		}
		s.padding = int64(-size % 8)
	}
	s.kind, s.size = kind&0xffff, int(size)
	s.LimitedReader = io.LimitedReader{R: s.source, N: int64(size)}
	return nil
}

// inner returns a stream of the elements inside the current one.
func (s *mat5Stream) inner() *mat5Stream {
	return &mat5Stream{source: &s.LimitedReader, in: s.in, bigEndian: s.bigEndian}
}

// numbers returns the dtype and the count of the current element's values.
func (s *mat5Stream) numbers() (dtype, int, error) {
	dt, ok := mat5Dtypes[s.kind]
	if !ok || s.size%dt.size != 0 {
		return dt, 0, damaged("%d bytes of type %d where numbers belong", s.size, s.kind)
	}
	dt.bigEndian = s.bigEndian
	return dt, s.size / dt.size, nil
}

// nextNumbers is next followed by numbers.
func (s *mat5Stream) nextNumbers() (dtype, int, error) {
	if err := s.next(); err != nil {
		return dtype{}, 0, err
	}
	return s.numbers()
}

// nextIndices reads an element of at most limit indices.
func (s *mat5Stream) nextIndices(limit int) (indices []int32, err error) {
	dt, n, err := s.nextNumbers()
	if err != nil {
		return nil, err
	}
	if n > limit {
		return nil, damaged("%d indices where at most %d belong", n, limit)
	}
	if err := s.in.checkSize(4 * n); err != nil {
		return nil, err
	}
	err = dt.stream(s, n, appendIndices(&indices))
	return indices, err
}

// nextChars reads an element of text.
func (s *mat5Stream) nextChars() (chars []rune, err error) {
	if err := s.next(); err != nil {
		return nil, err
	}
	if err := s.in.checkSize(4 * s.size); err != nil {
		return nil, err
	}
	if s.kind == miUTF8 {
		b, err := readBytes(s, s.size)
		return []rune(bytesToText(b)), err
	}
	dt, n, err := s.numbers()
	if err != nil {
		return nil, err
	}
	err = dt.stream(s, n, appendChars(&chars))
	return chars, err
}

// Classes of a matrix. Those from double to uint64 are numeric.
const (
	mxCell   = 1
	mxStruct = 2
	mxChar   = 4
	mxSparse = 5
	mxDouble = 6
	mxUint64 = 15
	mxOpaque = 17
)

// mat5Header is what the first elements of a matrix say.
type mat5Header struct {
	name             string
	shape            []int
	class            int32
	complex, logical bool
}

func (s *mat5Stream) header() (h mat5Header, err error) {
	flags, err := s.nextIndices(2)
	if err != nil {
		return h, err
	}
	if len(flags) == 0 || flags[0] < 0 {
		return h, damaged("a variable without a class")
	}
	h.class = flags[0] & 0xff
	h.complex = flags[0]&0x800 != 0
	h.logical = flags[0]&0x200 != 0
	if h.class != mxOpaque {
		if h.shape, err = s.nextShape(); err != nil {
			return h, err
		}
	}
	if err := s.next(); err != nil {
		return h, err
	}
	if s.size > maxMATName {
		return h, damaged("a name of %d bytes", s.size)
	}
	name, err := readBytes(s, s.size)
	h.name = bytesToText(bytes.TrimRight(name, "\x00"))
	return h, err
}

func (s *mat5Stream) nextShape() ([]int, error) {
	sizes, err := s.nextIndices(maxRank)
	if err != nil {
		return nil, err
	}
	shape := make([]int, len(sizes))
	for i, n := range sizes {
		shape[i] = int(n)
	}
	if len(shape) < 2 || slices.Min(shape) < 0 {
		return nil, damaged("a variable of size %v", shape)
	}
	return shape, nil
}
