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

// decompressor decompresses Parquet pages, and keeps its memory from one to the next. Unlike the
// codecs of parquet-go, it stops at the size that the page claims.
type decompressor struct {
	buf    []byte
	gzip   gzip.Reader
	brotli brotli.Reader
	zstd   *zstd.Decoder
}

// decompress returns size bytes, which are valid until the next call.
func (d *decompressor) decompress(codec format.CompressionCodec, src []byte, size int) (out []byte, err error) {
	switch {
	case codec == format.Uncompressed || len(src) == 0:
		out = src
	case codec == format.Snappy || codec == format.Lz4Raw:
		out, err = d.decompressBlock(codec, src, size)
	case codec == format.Gzip || codec == format.Brotli || codec == format.Zstd:
		out, err = d.decompressStream(codec, src, size)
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

func (d *decompressor) decompressBlock(codec format.CompressionCodec, src []byte, size int) ([]byte, error) {
	if size < 0 || size/maxBlockRatio > len(src) {
		return nil, fmt.Errorf("%d bytes cannot hold %d", len(src), size)
	}
	d.buf = slices.Grow(d.buf[:0], size)[:size]
	if codec == format.Lz4Raw {
		n, err := lz4.UncompressBlock(src, d.buf)
		return d.buf[:max(n, 0)], err
	}
	if n, err := snappy.DecodedLen(src); err != nil || n != size {
		return nil, snappy.ErrCorrupt
	}
	return snappy.Decode(d.buf, src)
}

func (d *decompressor) decompressStream(codec format.CompressionCodec, src []byte, size int) (_ []byte, err error) {
	var r interface {
		io.Reader
		Reset(io.Reader) error
	}
	switch codec {
	case format.Gzip:
		r = &d.gzip
	case format.Brotli:
		r = &d.brotli
	default:
		if d.zstd == nil { // at a concurrency of 1 it starts no goroutine, and needs no closing
			d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxZstdWindow))
			if err != nil {
				return nil, err
			}
		}
		r = d.zstd
	}
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return nil, err
	}
	out := bytes.NewBuffer(d.buf[:0])
	_, err = out.ReadFrom(io.LimitReader(r, int64(size)+1))
	d.buf = out.Bytes()
	return d.buf, err
}
