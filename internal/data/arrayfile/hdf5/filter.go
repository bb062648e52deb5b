package hdf5

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"
)

const (
	filterDeflate    = 1
	filterShuffle    = 2
	filterFletcher32 = 3
	filterLZF        = 32000

	maxFilters = 4
)

var unsupportedFilters = map[uint64]string{
	4: "szip", 5: "n-bit", 6: "scale-offset", 307: "bzip2", 32001: "Blosc", 32004: "LZ4", 32008: "bitshuffle", 32015: "Zstandard",
}

type filter struct {
	id        uint64
	valueSize int // for shuffle
}

func (c *cursor) filters() (filters []filter) {
	version, n := c.uint(1), c.uint(1)
	if version == 1 {
		c.skip(6)
	}
	if n > maxFilters {
		c.r.unsupported("a chain of %d filters", n)
	}
	for range n {
		id, nameSize := c.uint(2), uint64(0)
		if version == 1 || id >= 256 {
			nameSize = c.uint(2)
		}
		count := c.skip(2).uint(2)
		if version == 1 {
			count += count % 2
		}
		parameters := c.r.newCursor(c.skip(nameSize).take(4 * count))
		switch id {
		case filterShuffle:
			filters = append(filters, filter{id, int(parameters.uint(4))})
		case filterDeflate, filterFletcher32, filterLZF:
			filters = append(filters, filter{id: id})
		default:
			c.r.unsupported("values packed with the %s filter", cmp.Or(unsupportedFilters[id], fmt.Sprintf("number %d", id)))
		}
	}
	return filters
}

// filterPipeline undoes the filters of chunks. It keeps its memory from one chunk to the next, and that grows only as
// bytes come out.
type filterPipeline struct {
	outputs [maxFilters][]byte
	zlib    io.Reader
}

// decode returns the size bytes of a chunk, which are valid until the next call.
func (u *filterPipeline) decode(b []byte, filters []filter, filterMask uint64, size int) (_ []byte, err error) {
	limit := size + maxFilters*checksumSize
	for i, f := range slices.Backward(filters) {
		if filterMask>>i&1 != 0 {
			continue
		}
		switch out := &u.outputs[i]; f.id {
		case filterFletcher32:
			b, err = verifyFletcher32(b)
		case filterShuffle:
			*out = unshuffle(*out, b, f.valueSize)
			b = *out
		case filterDeflate:
			*out, err = u.inflate(*out, b, limit)
			b = *out
		case filterLZF:
			*out, err = expandLZF((*out)[:0], b, limit)
			b = *out
		}
		if err != nil {
			return nil, err
		}
	}
	if len(b) != size {
		return nil, CorruptError(fmt.Sprintf("a chunk does not unpack to its %d bytes", size))
	}
	return b, nil
}

func (u *filterPipeline) inflate(dst, src []byte, limit int) (_ []byte, err error) {
	if used, ok := u.zlib.(zlib.Resetter); ok {
		err = used.Reset(bytes.NewReader(src), nil)
	} else {
		u.zlib, err = zlib.NewReader(bytes.NewReader(src))
	}
	if err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(dst[:0])
	_, err = out.ReadFrom(io.LimitReader(u.zlib, int64(limit)+1))
	return out.Bytes(), err
}

// unshuffle puts values of size bytes together again, from all their first bytes, then all their
// second bytes and so on. It reuses the memory of dst.
func unshuffle(dst, src []byte, size int) []byte {
	dst = append(dst[:0], src...) // bytes after the last whole value stay as they are
	if size < 2 || size > len(src) {
		return dst
	}
	n := len(src) / size
	for j := range size {
		for i, b := range src[j*n : (j+1)*n] {
			dst[i*size+j] = b
		}
	}
	return dst
}

// verifyFletcher32 returns b without the checksum at its end.
func verifyFletcher32(b []byte) ([]byte, error) {
	if len(b) < checksumSize {
		return nil, CorruptError("a chunk lacks its checksum")
	}
	b, stored := b[:len(b)-checksumSize], binary.LittleEndian.Uint32(b[len(b)-checksumSize:])
	var low, high uint64
	for block := range slices.Chunk(b, 1<<16) {
		for i := 0; i < len(block); i += 2 {
			low += uint64(block[i]) << 8
			if i+1 < len(block) {
				low += uint64(block[i+1])
			}
			high += low
		}
		low, high = low%0xffff, high%0xffff
	}
	if uint64(stored&0xffff)%0xffff != low || uint64(stored>>16)%0xffff != high {
		return nil, CorruptError("a chunk fails its checksum")
	}
	return b, nil
}

// expandLZF undoes h5py's quick compression, a sequence of literal runs and of copies from earlier
// output. The top three bits of each control byte tell them apart.
func expandLZF(dst, src []byte, limit int) ([]byte, error) {
	const bad = CorruptError("a chunk is not valid LZF")
	for len(src) > 0 && len(dst) <= limit {
		n, low := int(src[0]>>5), int(src[0]&0x1f)
		src = src[1:]
		if n == 0 {
			if low >= len(src) {
				return nil, bad
			}
			dst = append(dst, src[:low+1]...)
			src = src[low+1:]
			continue
		}
		if n == 7 && len(src) > 0 {
			n, src = n+int(src[0]), src[1:]
		}
		if len(src) == 0 {
			return nil, bad
		}
		from := len(dst) - (low<<8 | int(src[0])) - 1
		src = src[1:]
		if from < 0 {
			return nil, bad
		}
		for i := range n + 2 {
			dst = append(dst, dst[from+i])
		}
	}
	return dst, nil
}
