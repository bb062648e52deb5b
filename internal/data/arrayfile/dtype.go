package arrayfile

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
)

// dtype is how a number is stored.
type dtype struct {
	class     byte // as in NumPy: 'b' for bool, 'i', 'u' or 'f'
	size      int
	bigEndian bool
}

// blockLen is how many values are decoded at a time: few enough to stay in the cache.
const blockLen = 4096

func (t dtype) valid() bool {
	switch t.class {
	case 'b':
		return t.size == 1
	case 'i', 'u':
		return t.size == 1 || t.size == 2 || t.size == 4 || t.size == 8
	case 'f':
		return t.size == 2 || t.size == 4 || t.size == 8
	}
	return false
}

// stream decodes the next n values of r, as positions 0 to n-1.
func (t dtype) stream(r io.Reader, n int, put numberSink) error {
	values := make([]float64, min(n, blockLen))
	raw := make([]byte, len(values)*t.size)
	for at := 0; at < n; at += blockLen {
		m := min(n-at, blockLen)
		if _, err := io.ReadFull(r, raw[:m*t.size]); err != nil {
			return err
		}
		t.decode(values[:m], raw)
		put(at, values[:m])
	}
	return nil
}

// decode fills dst from the start of raw, whose bytes it may reorder.
func (t dtype) decode(dst []float64, raw []byte) {
	if t.bigEndian && t.size > 1 {
		for i := range dst {
			slices.Reverse(raw[i*t.size : (i+1)*t.size])
		}
	}
	switch t.class {
	case 'b':
		for i := range dst {
			dst[i] = float64(min(raw[i], 1))
		}
	case 'f':
		decodeFloats(dst, raw, t.size)
	case 'i':
		shift := 64 - 8*t.size
		for i := range dst {
			dst[i] = float64(int64(littleEndianAt(raw, i, t.size)<<shift) >> shift)
		}
	case 'u':
		for i := range dst {
			dst[i] = float64(littleEndianAt(raw, i, t.size))
		}
	}
}

func littleEndianAt(raw []byte, i, size int) uint64 {
	switch size {
	case 1:
		return uint64(raw[i])
	case 2:
		return uint64(binary.LittleEndian.Uint16(raw[2*i:]))
	case 4:
		return uint64(binary.LittleEndian.Uint32(raw[4*i:]))
	}
	return binary.LittleEndian.Uint64(raw[8*i:])
}

func decodeFloats(dst []float64, raw []byte, size int) {
	switch size {
	case 2:
		for i := range dst {
			dst[i] = halfToFloat(binary.LittleEndian.Uint16(raw[2*i:]))
		}
	case 4:
		for i := range dst {
			dst[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:])))
		}
	case 8:
		for i := range dst {
			dst[i] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i:]))
		}
	}
}

// halfToFloat decodes IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
func halfToFloat(h uint16) float64 {
	exponent, fraction := uint64(h>>10&0x1f), uint64(h&0x3ff)
	var v float64
	switch exponent {
	case 0:
		v = float64(fraction) * 0x1p-24
	case 0x1f:
		v = math.Float64frombits(0x7ff<<52 | fraction<<42)
	default:
		v = math.Float64frombits((exponent-15+1023)<<52 | fraction<<42)
	}
	if h&0x8000 != 0 {
		return -v
	}
	return v
}

func byteOrder(bigEndian bool) binary.ByteOrder {
	if bigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}
