package arrayfile

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// maxBytesPerValue is more than a number and its levels take in any encoding.
const maxBytesPerValue = 16

// columnScan reads a column page by page, and each page a block at a time.
type columnScan[T any] struct {
	parquetColumn
	decoder    pageDecoder[T]
	null       T
	allowNulls bool
	put        func(at int, run []T) error

	dictionary   []T
	excess       int // bytes unpacked beyond maxBytesPerValue
	at           int // values so far
	row, inRow   int // rows begun so far, and values so far in the last
	firstLen     int // of the first list
	block        []T
	starts, defs []uint32 // repetition levels, where 0 starts a row, and definition levels
}

func newColumnScan[T any](c parquetColumn, decoder pageDecoder[T], null T, allowNulls bool, put func(int, []T) error) *columnScan[T] {
	const n = 512 // small, because a table has one scan for each of its many columns
	return &columnScan[T]{
		parquetColumn: c, decoder: decoder, null: null, allowNulls: allowNulls, put: put,
		block: make([]T, n), starts: make([]uint32, n), defs: make([]uint32, n),
	}
}

func (s *columnScan[T]) run() error {
	for _, chunk := range s.chunks {
		if err := s.readChunk(chunk); err != nil {
			return err
		}
	}
	if err := s.endList(); err != nil {
		return err
	}
	if s.at != s.rows*s.width || s.row != s.rows {
		return damaged("%d values in %d rows", s.at, s.rows)
	}
	return nil
}

func (s *columnScan[T]) readChunk(chunk parquetChunk) error {
	if chunk.Values == 0 {
		return nil
	}
	at := chunk.DataAt
	if chunk.DictionaryAt > 0 {
		at = min(at, chunk.DictionaryAt)
	}
	if at < 0 || chunk.Size < 0 || chunk.Size > s.in.Size()-at {
		return damaged("a column lies outside it")
	}
	s.dictionary = nil
	for end, wanted := at+chunk.Size, s.at+int(chunk.Values); s.at < wanted; {
		header, data, next, err := s.unpacker.readPage(s.in, at, end)
		if err != nil {
			return err
		}
		switch at = next; header.Type {
		case format.DictionaryPage:
			err = s.readDictionary(chunk.Codec, header, data)
		case format.DataPage:
			err = s.readPageV1(chunk.Codec, header, data, wanted-s.at)
		case format.DataPageV2:
			err = s.readPageV2(chunk.Codec, header, data, wanted-s.at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readPage reads the page at an offset as it is stored. It must lie before end.
func (u *pageUnpacker) readPage(in input, at, end int64) (header format.PageHeader, data []byte, next int64, err error) {
	read := func(n int64) error {
		u.stored = slices.Grow(u.stored[:0], int(n))[:n]
		_, err := io.ReadFull(io.NewSectionReader(in, at, n), u.stored)
		return err
	}
	// A header does not give its own size, and its statistics can hold long strings.
	for guess := int64(256); ; guess *= 16 {
		if err := read(min(guess, end-at)); err != nil {
			return header, nil, 0, err
		}
		size, err := decodeThrift(u.stored, &header)
		if err == nil {
			at += int64(size)
			break
		}
		if guess >= end-at {
			return header, nil, 0, damaged("page header: %v", err)
		}
	}
	size := int64(header.CompressedPageSize)
	if size < 0 || size > end-at {
		return header, nil, 0, damaged("a page lies outside its column")
	}
	if err := read(size); err != nil {
		return header, nil, 0, err
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(u.stored) {
		return header, nil, 0, damaged("a page fails its checksum")
	}
	return header, u.stored, at + size, nil
}

// unpack decompresses the size bytes of n values. The bytes that values do not account for count
// against the limit together, so that many pages cannot each unpack up to it.
func (s *columnScan[T]) unpack(codec format.CompressionCodec, data []byte, size, n int) ([]byte, error) {
	s.excess += max(size-n*maxBytesPerValue, 0)
	if err := s.in.fits(max(size, s.excess)); err != nil {
		return nil, err
	}
	return s.unpacker.unpack(codec, data, size)
}

func (s *columnScan[T]) readDictionary(codec format.CompressionCodec, header format.PageHeader, data []byte) error {
	n := int(header.DictionaryPageHeader.V.NumValues)
	if n < 0 || s.dictionary != nil {
		return damaged("a second dictionary, or one of %d values", n)
	}
	if err := s.in.fits(n * 8); err != nil {
		return err
	}
	data, err := s.unpack(codec, data, int(header.UncompressedPageSize), min(n, s.rows*s.width-s.at))
	if err != nil {
		return err
	}
	next, err := s.decoder(format.Plain, data, n)
	for s.dictionary = []T{}; err == nil && len(s.dictionary) < n; {
		block := s.block[:min(n-len(s.dictionary), len(s.block))]
		err = next(block)
		s.dictionary = append(s.dictionary, block...)
	}
	return err
}

// dataPage is a page of either version, unpacked.
type dataPage struct {
	n                  int
	encoding           format.Encoding
	starts, defs, data []byte
}

func (s *columnScan[T]) readPageV1(codec format.CompressionCodec, header format.PageHeader, data []byte, most int) (err error) {
	h := header.DataPageHeader.V
	p := dataPage{n: int(h.NumValues), encoding: h.Encoding}
	if p.n < 0 || p.n > most {
		return damaged("a page of %d values", p.n)
	}
	if p.data, err = s.unpack(codec, data, int(header.UncompressedPageSize), p.n); err != nil {
		return err
	}
	cutLevels := func(encoding format.Encoding) (levels []byte) {
		if err == nil && encoding != format.RLE {
			err = errEncoding(encoding)
		}
		if err == nil {
			levels, p.data, err = cutPrefixed(p.data)
		}
		return levels
	}
	if s.lists > 0 {
		p.starts = cutLevels(h.RepetitionLevelEncoding)
	}
	if s.present > 0 {
		p.defs = cutLevels(h.DefinitionLevelEncoding)
	}
	if err != nil {
		return err
	}
	return s.readValues(p)
}

func (s *columnScan[T]) readPageV2(codec format.CompressionCodec, header format.PageHeader, data []byte, most int) (err error) {
	h := header.DataPageHeaderV2.V
	p := dataPage{n: int(h.NumValues), encoding: h.Encoding}
	starts, defs := int(h.RepetitionLevelsByteLength), int(h.DefinitionLevelsByteLength)
	if p.n < 0 || p.n > most || starts < 0 || defs < 0 || starts+defs > len(data) {
		return damaged("a page of %d values", p.n)
	}
	if h.IsCompressed.Valid && !h.IsCompressed.V {
		codec = format.Uncompressed
	}
	p.starts, p.defs = data[:starts], data[starts:starts+defs]
	if p.data, err = s.unpack(codec, data[starts+defs:], int(header.UncompressedPageSize)-starts-defs, p.n); err != nil {
		return err
	}
	return s.readValues(p)
}

func (s *columnScan[T]) openValues(p dataPage) (pageValues[T], error) {
	switch {
	case len(p.data) == 0: // all null
		return s.decoder(format.Plain, nil, 0)
	//lint:ignore SA1019 files of version 1.0 use the old name
	case p.encoding == format.RLEDictionary, p.encoding == format.PlainDictionary:
		return lookUp(hybrid{data: p.data[1:], width: int(p.data[0])}, s.dictionary), nil
	}
	return s.decoder(p.encoding, p.data, p.n)
}

func (s *columnScan[T]) readValues(p dataPage) error {
	next, err := s.openValues(p)
	if err != nil {
		return err
	}
	starts, defs := hybrid{data: p.starts, width: s.lists}, hybrid{data: p.defs, width: bits.Len32(s.present)}
	for left := p.n; left > 0; left -= len(s.block) {
		block := s.block[:min(left, len(s.block))]
		if err := cmp.Or(starts.read(s.starts[:len(block)]), defs.read(s.defs[:len(block)])); err != nil {
			return err
		}
		stored, err := s.followRows(len(block))
		if err != nil {
			return err
		}
		if err := next(block[:stored]); err != nil {
			return err
		}
		for i := len(block) - 1; i >= stored; i-- { // move the values apart, around the nulls
			if block[i] = s.null; s.defs[i] == s.present {
				stored--
				block[i] = block[stored]
			}
		}
		// Lists of different lengths can overrun the shape before the row at fault is reached.
		if room := s.rows*s.width - s.at; room > 0 {
			if err := s.put(s.at, block[:min(len(block), room)]); err != nil {
				return err
			}
		}
		s.at += len(block)
	}
	return nil
}

// followRows checks the levels of the next n values, and returns how many are not null.
func (s *columnScan[T]) followRows(n int) (stored int, err error) {
	for i, def := range s.defs[:n] {
		if s.starts[i] == 0 {
			if err := s.endList(); err != nil {
				return 0, err
			}
			s.row, s.inRow = s.row+1, 0
		}
		s.inRow++
		switch {
		case s.row == 0 || def > s.present:
			return 0, damaged("a value of impossible levels")
		case def == s.present:
			stored++
		case def < s.inList:
			return 0, fmt.Errorf("row %d has no list or an empty one; drop the row or fill it in", s.row)
		case !s.allowNulls:
			return 0, fmt.Errorf("row %d has a null, which is also how pandas saves NaN; drop the row or fill it in", s.row)
		}
	}
	return stored, nil
}

func (s *columnScan[T]) endList() error {
	if s.row <= 1 {
		s.firstLen = s.inRow
	}
	if s.inRow != s.firstLen {
		return fmt.Errorf("row %d has %d values but row 1 has %d; give all lists the same length", s.row, s.inRow, s.firstLen)
	}
	return nil
}
