package arrayfile

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

const (
	maxBlockRatio = 256     // neither Snappy nor LZ4 packs tighter
	maxZstdWindow = 8 << 20 // enough for every level up to 19
)

// pageUnpacker decompresses the pages of one file, and keeps its memory from one to the next.
type pageUnpacker struct {
	stored, unpacked []byte
	gzip             gzip.Reader
	brotli           brotli.Reader
	zstd             *zstd.Decoder
}

// unpack returns size bytes, which are valid until the next call.
func (u *pageUnpacker) unpack(codec format.CompressionCodec, src []byte, size int) (out []byte, err error) {
	switch {
	case codec == format.Uncompressed || len(src) == 0:
		out = src
	case codec == format.Snappy || codec == format.Lz4Raw:
		out, err = u.unpackBlock(codec, src, size)
	case codec == format.Gzip || codec == format.Brotli || codec == format.Zstd:
		out, err = u.unpackStream(codec, src, size)
	default:
		return nil, fmt.Errorf("%v compression is not read; save it with snappy or zstd", codec)
	}
	if err != nil {
		return nil, damaged("%v: %v", codec, err)
	}
	if len(out) != size {
		return nil, damaged("a page does not unpack to its %d bytes", size)
	}
	return out, nil
}

func (u *pageUnpacker) unpackBlock(codec format.CompressionCodec, src []byte, size int) ([]byte, error) {
	if size < 0 || size/maxBlockRatio > len(src) {
		return nil, fmt.Errorf("%d bytes cannot hold %d", len(src), size)
	}
	u.unpacked = slices.Grow(u.unpacked[:0], size)[:size]
	if codec == format.Lz4Raw {
		n, err := lz4.UncompressBlock(src, u.unpacked)
		return u.unpacked[:max(n, 0)], err
	}
	if n, err := snappy.DecodedLen(src); err != nil || n != size {
		return nil, snappy.ErrCorrupt
	}
	return snappy.Decode(u.unpacked, src)
}

func (u *pageUnpacker) unpackStream(codec format.CompressionCodec, src []byte, size int) (_ []byte, err error) {
	var r interface {
		io.Reader
		Reset(io.Reader) error
	}
	switch codec {
	case format.Gzip:
		r = &u.gzip
	case format.Brotli:
		r = &u.brotli
	default:
		if u.zstd == nil { // at a concurrency of 1 it starts no goroutine, and needs no closing
			u.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxZstdWindow))
			if err != nil {
				return nil, err
			}
		}
		r = u.zstd
	}
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(u.unpacked[:0])
	_, err = out.ReadFrom(io.LimitReader(r, int64(size)+1))
	u.unpacked = out.Bytes()
	return u.unpacked, err
}
