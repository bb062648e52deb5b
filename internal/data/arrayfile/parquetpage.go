package arrayfile

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// parquetPage is a page as it is stored.
type parquetPage struct {
	format.PageHeader
	count    int // of values, nulls included
	encoding format.Encoding
	codec    format.CompressionCodec
	data     []byte
	size     int // of data once decompressed

	repetitions, definitions []byte // the encoded levels, which version 2 keeps apart from data
}

// pageReader reads the pages of one column chunk after another. All columns of a file share one,
// and with it its buffers, so a page is valid only until the next is read.
type pageReader struct {
	decompressor
	in      input
	codec   format.CompressionCodec
	at, end int64 // what is left of the chunk
	stored  []byte

	// The decoded levels and dictionary indices of the current page. A repetition level of 0
	// starts a row; see parquetColumn for definition levels.
	repetitions, definitions []byte
	indices                  []int32
}

func (r *pageReader) seek(chunk parquetChunk) error {
	r.at = chunk.DataAt
	if chunk.DictionaryAt > 0 {
		r.at = min(r.at, chunk.DictionaryAt)
	}
	if r.at < 0 || chunk.Size < 0 || chunk.Size > r.in.Size()-r.at {
		return damaged("a column lies outside it")
	}
	r.end = r.at + chunk.Size
	r.codec = chunk.Codec
	return nil
}

func (r *pageReader) next() (parquetPage, error) {
	p := parquetPage{codec: r.codec}
	if err := r.readHeader(&p.PageHeader); err != nil {
		return p, err
	}
	size := int64(p.CompressedPageSize)
	if size < 0 || size > r.end-r.at {
		return p, damaged("a page lies outside its column")
	}
	if err := r.peek(size); err != nil {
		return p, err
	}
	r.at += size
	if p.CRC != 0 && uint32(p.CRC) != crc32.ChecksumIEEE(r.stored) {
		return p, damaged("a page fails its checksum")
	}
	p.data, p.size = r.stored, int(p.UncompressedPageSize)
	switch p.Type {
	case format.DictionaryPage:
		p.count = int(p.DictionaryPageHeader.V.NumValues)
	case format.DataPage:
		p.count, p.encoding = int(p.DataPageHeader.V.NumValues), p.DataPageHeader.V.Encoding
	case format.DataPageV2:
		h := p.DataPageHeaderV2.V
		p.count, p.encoding = int(h.NumValues), h.Encoding
		middle := int(h.RepetitionLevelsByteLength)
		end := middle + int(h.DefinitionLevelsByteLength)
		if middle < 0 || end < middle || end > len(p.data) {
			return p, damaged("a page of %d values", p.count)
		}
		p.repetitions, p.definitions, p.data = p.data[:middle], p.data[middle:end], p.data[end:]
		p.size -= end
		if h.IsCompressed.Valid && !h.IsCompressed.V {
			p.codec = format.Uncompressed
		}
	}
	return p, nil
}

// peek reads the next n bytes into r.stored.
func (r *pageReader) peek(n int64) error {
	r.stored = slices.Grow(r.stored[:0], int(n))[:n]
	_, err := io.ReadFull(io.NewSectionReader(r.in, r.at, n), r.stored)
	return err
}

// readHeader tries ever more bytes, because a header does not give its own size, and its
// statistics can hold long strings.
func (r *pageReader) readHeader(header *format.PageHeader) error {
	for guess := int64(256); ; guess *= 16 {
		if err := r.peek(min(guess, r.end-r.at)); err != nil {
			return err
		}
		size, err := decodeThrift(r.stored, header)
		if err == nil {
			r.at += int64(size)
			return nil
		}
		if guess >= r.end-r.at {
			return damaged("page header: %v", err)
		}
	}
}

// decodeThrift decodes the struct at the start of b and returns its size. The decoder allocates
// the lengths that lists claim, so they are walked first.
func decodeThrift(b []byte, v any) (size int, err error) {
	protocol := new(thrift.CompactProtocol)
	r := protocol.NewReaderFromBytes(b)
	if err := walkThrift(r, thrift.STRUCT, 0); err != nil {
		return 0, err
	}
	return r.BytesRead(), thrift.Unmarshal(protocol, b[:r.BytesRead()], v)
}

// walkThrift skips a value. Each takes at least a byte, so a false length runs into the end.
func walkThrift(r thrift.Reader, kind thrift.Type, depth int) (err error) {
	const maxDepth = 16
	if depth > maxDepth {
		return errors.New("structures nested too deeply")
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		_, err = r.ReadBytes()
	case thrift.LIST:
		var list thrift.List
		for list, err = r.ReadList(); err == nil && list.Size > 0; list.Size-- {
			err = walkThrift(r, list.Type, depth+1)
		}
	case thrift.STRUCT:
		for err == nil {
			var field thrift.Field
			if field, err = r.ReadField(); err != nil || field.Type == thrift.STOP {
				break
			}
			if field.Type != thrift.TRUE && field.Type != thrift.FALSE { // such a field is all in its type
				err = walkThrift(r, field.Type, depth+1)
			}
		}
	default:
		err = fmt.Errorf("a value of type %d", kind)
	}
	return err
}
