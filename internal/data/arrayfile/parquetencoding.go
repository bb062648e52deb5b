package arrayfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile/hdf5"
)

var errShortPage = damaged("a page holds fewer values than it says")

// pageValues fills dst with the next values of a page.
type pageValues[T any] func(dst []T) error

// pageDecoder starts on the bytes of at most n values.
type pageDecoder[T any] func(encoding format.Encoding, data []byte, n int) (pageValues[T], error)

// hybrid decodes Parquet's mix of repeated values and bit-packed groups of eight, in which levels
// and dictionary indices are stored. A run is never expanded beyond what is asked for.
type hybrid struct {
	data  []byte
	width int // in bits

	left   int // values in the current run
	repeat bool
	bits   uint64 // the repeated value, or the bits that are read and not yet used
	held   int    // how many such bits
}

func (h *hybrid) startRun() error {
	header, n := binary.Uvarint(h.data)
	if n <= 0 || header > math.MaxUint32 || h.width > 32 {
		return errShortPage
	}
	*h = hybrid{data: h.data[n:], width: h.width, left: int(header >> 1), repeat: header&1 == 0}
	if !h.repeat {
		h.left *= 8
	} else if !h.load(h.width) {
		return errShortPage
	}
	return nil
}

// load reads bytes until n bits are held.
func (h *hybrid) load(n int) bool {
	for ; h.held < n; h.held += 8 {
		if len(h.data) == 0 {
			return false
		}
		h.bits, h.data = h.bits|uint64(h.data[0])<<h.held, h.data[1:]
	}
	return true
}

func (h *hybrid) read(dst []uint32) error {
	if h.width == 0 {
		clear(dst)
		return nil
	}
	for len(dst) > 0 {
		if h.left == 0 {
			if err := h.startRun(); err != nil {
				return err
			}
		}
		run := dst[:min(h.left, len(dst))]
		dst, h.left = dst[len(run):], h.left-len(run)
		if h.repeat {
			for i := range run {
				run[i] = uint32(h.bits)
			}
			continue
		}
		for i := range run {
			if !h.load(h.width) {
				return errShortPage
			}
			run[i] = uint32(h.bits & (1<<h.width - 1))
			h.bits, h.held = h.bits>>h.width, h.held-h.width
		}
	}
	return nil
}

// lookUp gives the values that h's numbers stand for.
func lookUp[T any](h hybrid, dictionary []T) pageValues[T] {
	var indices []uint32
	return func(dst []T) error {
		indices = slices.Grow(indices[:0], len(dst))[:len(dst)]
		if err := h.read(indices); err != nil {
			return err
		}
		for i, index := range indices {
			if int(index) >= len(dictionary) {
				return damaged("a value lies outside its dictionary")
			}
			dst[i] = dictionary[index]
		}
		return nil
	}
}

// cutPrefixed splits off as many bytes as the first four say.
func cutPrefixed(data []byte) (field, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

func errEncoding(encoding format.Encoding) error {
	return fmt.Errorf("the %v encoding is not read; save it with pyarrow's defaults", encoding)
}

// parquetNumbers is the pageDecoder for numbers of this form.
func (t element) parquetNumbers(encoding format.Encoding, data []byte, n int) (_ pageValues[float64], err error) {
	switch {
	case t.class == 'b' && encoding == format.Plain:
		return lookUp(hybrid{data: data, width: 1, left: 8 * len(data)}, []float64{0, 1}), nil
	case t.class == 'b' && encoding == format.RLE:
		data, _, err = cutPrefixed(data)
		return lookUp(hybrid{data: data, width: 1}, []float64{0, 1}), err
	case encoding == format.ByteStreamSplit:
		data = hdf5.Unshuffle(nil, data, t.size)
	case encoding == format.DeltaBinaryPacked && (t.class == 'i' || t.class == 'u'):
		data, err = decodeDeltaIntegers(data, n, t.size)
	case encoding != format.Plain:
		err = errEncoding(encoding)
	}
	return func(dst []float64) error {
		if len(dst)*t.size > len(data) {
			return errShortPage
		}
		t.decode(dst, data)
		data = data[len(dst)*t.size:]
		return nil
	}, err
}

// parquetStrings is the pageDecoder for strings.
func parquetStrings(encoding format.Encoding, data []byte, n int) (_ pageValues[string], err error) {
	next := func() (b []byte, err error) {
		b, data, err = cutPrefixed(data)
		return b, err
	}
	switch encoding {
	case format.Plain:
	case format.DeltaLengthByteArray:
		var offsets []uint32
		err = guardDelta(data, n, func() (err error) {
			data, offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, data, nil)
			return err
		})
		next = func() ([]byte, error) {
			if len(offsets) < 2 || offsets[0] > offsets[1] || int(offsets[1]) > len(data) {
				return nil, errShortPage
			}
			b := data[offsets[0]:offsets[1]]
			offsets = offsets[1:]
			return b, nil
		}
	default:
		err = errEncoding(encoding)
	}
	return func(dst []string) error {
		for i := range dst {
			b, err := next()
			if err != nil {
				return err
			}
			dst[i] = bytesToText(b)
		}
		return nil
	}, err
}

// decodeDeltaIntegers returns the values in the plain encoding.
func decodeDeltaIntegers(data []byte, n, size int) (plain []byte, err error) {
	err = guardDelta(data, n, func() error {
		var encoding delta.BinaryPackedEncoding
		if size == 4 {
			values, err := encoding.DecodeInt32(nil, data)
			plain, _ = binary.Append(nil, binary.LittleEndian, values)
			return err
		}
		values, err := encoding.DecodeInt64(nil, data)
		plain, _ = binary.Append(nil, binary.LittleEndian, values)
		return err
	})
	return plain, err
}

// guardDelta runs decode if the count in the header of data, which it allocates, is at most n and
// no more than the bytes can hold.
func guardDelta(data []byte, n int, decode func() error) (err error) {
	const maxValuesPerByte = 1024 // a block takes two bytes or more, and writers stop at 2048 values
	var count uint64
	for rest, field := data, 0; field < 3; field++ { // it follows the size and the parts of a block
		var size int
		if count, size = binary.Uvarint(rest); size <= 0 {
			return errShortPage
		}
		rest = rest[size:]
	}
	if count > uint64(min(n, maxValuesPerByte*len(data))) {
		return errShortPage
	}
	defer func() {
		if p := recover(); p != nil {
			err = damaged("%v", p)
		}
	}()
	if err := decode(); err != nil {
		return damaged("%v", err)
	}
	return nil
}
