package datafile

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// An IDX file starts with two zero bytes, a type and the number of axes. The length of each axis
// and the values follow, all big-endian.
type idxHeader struct {
	kind  idxType
	shape []int
}

type idxType struct {
	size  int
	value func(b []byte) float64
}

const idxUnsignedByte = 0x08

var idxTypes = map[byte]idxType{
	idxUnsignedByte: {1, func(b []byte) float64 { return float64(b[0]) }},
	0x09:            {1, func(b []byte) float64 { return float64(int8(b[0])) }},
	0x0b:            {2, func(b []byte) float64 { return float64(int16(binary.BigEndian.Uint16(b))) }},
	0x0c:            {4, func(b []byte) float64 { return float64(int32(binary.BigEndian.Uint32(b))) }},
	0x0d:            {4, func(b []byte) float64 { return float64(math.Float32frombits(binary.BigEndian.Uint32(b))) }},
	0x0e:            {8, func(b []byte) float64 { return math.Float64frombits(binary.BigEndian.Uint64(b)) }},
}

func isIDX(in input) bool {
	return len(in.head) >= 4 && in.hasPrefix("\x00\x00") && idxTypes[in.head[2]].size > 0 && in.head[3] >= 1 && in.head[3] <= 4
}

// readIDXHeader checks the header against the size of the file, and leaves in at the values.
func (r *reader) readIDXHeader(in input) (idxHeader, error) {
	h := idxHeader{kind: idxTypes[in.head[2]], shape: make([]int, in.head[3])}
	start := 4 + 4*len(h.shape)
	if len(in.head) < start {
		return h, r.readError(io.ErrUnexpectedEOF)
	}
	size := float64(h.kind.size)
	for i := range h.shape {
		h.shape[i] = int(binary.BigEndian.Uint32(in.head[4+4*i:]))
		size *= float64(h.shape[i])
	}
	if err := CheckSize(r.MaxBytes, h.shape...); err != nil {
		return h, err
	}
	switch have := float64(in.Size() - int64(start)); {
	case size == 0:
		return h, usererr.Errorf("its shape is %s, so it holds nothing; save or download it again", arrayfile.FormatShape(h.shape))
	case have < size:
		return h, usererr.Errorf("the file is cut off: its %s values need %.0f bytes, and it has %.0f; copy or download it again", arrayfile.FormatShape(h.shape), size, have)
	case have > size:
		return h, usererr.Errorf("it has %.0f bytes more than the %s values that its header gives; save or download it again", have-size, arrayfile.FormatShape(h.shape))
	}
	_, err := in.Seek(int64(start), io.SeekStart)
	return h, err
}

func idxValues[T float32 | float64](in input, h idxHeader) ([]T, error) {
	values, buffered, b := make([]T, arrayfile.Product(h.shape...)), bufio.NewReader(in), make([]byte, h.kind.size)
	for i := range values {
		if _, err := io.ReadFull(buffered, b); err != nil {
			return nil, err
		}
		values[i] = T(h.kind.value(b))
	}
	return values, nil
}

func (r *reader) readIDX(in input) (*Table, error) {
	if err := r.checkNoSelectors("an IDX file"); err != nil {
		return nil, err
	}
	h, err := r.readIDXHeader(in)
	if err != nil {
		return nil, err
	}
	if len(h.shape) == 1 {
		return nil, usererr.Errorf("it holds one number for each sample, as a file of labels does; set path to the images, and labels to this file")
	}
	t := &Table{Rows: h.shape[0], Cols: arrayfile.Product(h.shape[1:]...)}
	t.Height, t.Width = imageShape(h.shape[1:])
	if in.head[2] == idxUnsignedByte {
		t.Bytes = make([]uint8, t.Rows*t.Cols)
		_, err = io.ReadFull(in, t.Bytes)
	} else {
		t.Floats, err = idxValues[float32](in, h)
	}
	if err != nil {
		return nil, r.readError(err)
	}
	return t, t.checkFinite(numberedFeature)
}

func (r *reader) readIDXLabels(in input) ([]string, error) {
	h, err := r.readIDXHeader(in)
	if err != nil {
		return nil, err
	}
	if arrayfile.Product(h.shape...) != h.shape[0] {
		return nil, usererr.Errorf("it holds %s values, not a label for each sample; set labels to the file of labels", arrayfile.FormatShape(h.shape))
	}
	values, err := idxValues[float64](in, h)
	if err != nil {
		return nil, r.readError(err)
	}
	return numericLabels(values)
}
