package arrayfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// The decoders of parquet-go allocate whatever count their input claims, so each call here
// follows a check of that count.

var errShortPage = damaged("a page does not hold as many values as it says")

// pageValues fills dst with the values of a page, from position start on.
type pageValues[T any] func(dst []T, start int)

// pageDecoder decodes the n values of a page or of a dictionary.
type pageDecoder[T any] func(encoding format.Encoding, data []byte, n int) (pageValues[T], error)

// decodeParquetPage is the pageDecoder for numbers of this type.
func (t dtype) decodeParquetPage(encoding format.Encoding, data []byte, n int) (_ pageValues[float64], err error) {
	switch {
	case t.class == 'b' && encoding == format.Plain:
		if n > 8*len(data) {
			return nil, errShortPage
		}
		return func(dst []float64, start int) {
			for i := range dst {
				bit := start + i
				dst[i] = float64(data[bit/8] >> (bit % 8) & 1)
			}
		}, nil
	case t.class == 'b' && encoding == format.RLE:
		if data, _, err = cutPrefixed(data); err == nil {
			data, err = decodeLevels(nil, data, 1, n)
		}
	case encoding == format.ByteStreamSplit:
		data, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(nil, data, t.size)
	case encoding == format.DeltaBinaryPacked && (t.class == 'i' || t.class == 'u'):
		data, err = decodeDeltaIntegers(data, n, t.size)
	case encoding != format.Plain:
		return nil, errEncoding(encoding)
	}
	if err != nil || n*t.size > len(data) {
		return nil, errShortPage
	}
	return func(dst []float64, start int) { t.decode(dst, data[start*t.size:]) }, nil
}

// decodeParquetStrings is the pageDecoder for strings.
func decodeParquetStrings(encoding format.Encoding, data []byte, n int) (_ pageValues[string], err error) {
	var offsets []uint32
	switch encoding {
	case format.Plain:
		data, offsets, err = new(plain.Encoding).DecodeByteArray(nil, data, nil)
	case format.DeltaLengthByteArray:
		if !deltaCountFits(data, n) {
			return nil, errShortPage
		}
		data, offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, data, nil)
	default:
		return nil, errEncoding(encoding)
	}
	if err != nil || len(offsets) <= n || !slices.IsSorted(offsets) || int(offsets[n]) > len(data) {
		return nil, errShortPage
	}
	return func(dst []string, start int) {
		for i := range dst {
			dst[i] = bytesToText(data[offsets[start+i]:offsets[start+i+1]])
		}
	}, nil
}

func errEncoding(encoding format.Encoding) error {
	return fmt.Errorf("the %v encoding is not read; save it with pyarrow's defaults", encoding)
}

// decodeDeltaIntegers returns integers of size bytes in the plain encoding.
func decodeDeltaIntegers(data []byte, n, size int) (_ []byte, err error) {
	if !deltaCountFits(data, n) {
		return nil, errShortPage
	}
	var values any
	if size == 4 {
		values, err = new(delta.BinaryPackedEncoding).DecodeInt32(nil, data)
	} else {
		values, err = new(delta.BinaryPackedEncoding).DecodeInt64(nil, data)
	}
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.LittleEndian, values)
}

// deltaCountFits reports whether delta-encoded data claims at most n values, and no more than its
// bytes can hold.
func deltaCountFits(data []byte, n int) bool {
	const maxValuesPerByte = 1024 // a block takes two bytes or more, and writers stop at 2048 values
	limit := min(n, maxValuesPerByte*len(data))
	var count uint64
	for range 3 { // the count is the third field of the header
		var size int
		if count, size = binary.Uvarint(data); size <= 0 {
			return false
		}
		data = data[size:]
	}
	return count <= uint64(limit)
}

// decodeLevels decodes n run-length encoded numbers of width bits, reusing the memory of dst.
// It returns none if width is 0, because they are then all 0 and not stored.
func decodeLevels(dst, data []byte, width, n int) ([]byte, error) {
	if width == 0 {
		return dst[:0], nil
	}
	runs, err := cutRuns(data, width, n)
	if err != nil {
		return nil, err
	}
	return (&rle.Encoding{BitWidth: width}).DecodeLevels(dst, runs)
}

// decodeIndices is decodeLevels for n indices into a dictionary, whose width is the first byte.
func decodeIndices(dst []int32, data []byte, n int) ([]int32, error) {
	width := int(data[0])
	if width == 0 {
		return append(dst[:0], make([]int32, n)...), nil
	}
	runs, err := cutRuns(data[1:], width, n)
	if err != nil {
		return nil, err
	}
	if dst, err = (&rle.Encoding{BitWidth: width}).DecodeInt32(dst, runs); err != nil {
		return nil, errShortPage
	}
	return dst[:n], nil
}

// cutRuns returns the runs that hold the first n values of data. A run is either one repeated
// value, or bit-packed groups of eight.
func cutRuns(data []byte, width, n int) ([]byte, error) {
	const maxPadding = 1 << 16 // values beyond n with which a writer may fill up the last run
	end := 0
	for n > 0 {
		header, headerSize := binary.Uvarint(data[end:])
		if headerSize <= 0 || header > math.MaxUint32 {
			return nil, errShortPage
		}
		end += headerSize
		count := int(header >> 1)
		size := (width + 7) / 8
		needed := size
		if bitPacked := header&1 == 1; bitPacked {
			size = count * width
			count *= 8
			needed = (min(count, n)*width + 7) / 8
		}
		if count == 0 || count > n+maxPadding || needed > len(data)-end {
			return nil, errShortPage
		}
		end += size
		n -= count
	}
	if end > len(data) { // some writers leave out the bytes of the padding
		return slices.Concat(data, make([]byte, end-len(data))), nil
	}
	return data[:end], nil
}

// cutPrefixed splits off as many bytes as the first four say.
func cutPrefixed(data []byte) (field, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}
