package arrayfile

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// maxBytesPerValue is more than a number and its levels take in any encoding.
const maxBytesPerValue = 16

// columnScan reads a Parquet column page by page, and passes its values to put a block at a time.
type columnScan[T any] struct {
	parquetColumn
	decode pageDecoder[T]
	null   T
	put    func(at int, run []T) error

	dictionary  []T
	block       []T
	excessBytes int // decompressed so far beyond maxBytesPerValue
	valuesRead  int
	row         int // the current one, counted from 1
	rowLen      int // values so far in the current row
	firstRowLen int
}

func (s *columnScan[T]) run(put func(at int, run []T) error) error {
	s.put = put
	s.block = make([]T, 512) // small, because a table has one scan for each of its many columns
	for _, chunk := range s.chunks {
		if err := s.readChunk(chunk); err != nil {
			return err
		}
	}
	if err := s.endRow(); err != nil {
		return err
	}
	if s.valuesRead != s.rows*s.width || s.row != s.rows {
		return damaged("%d values in %d rows", s.valuesRead, s.rows)
	}
	return nil
}

func (s *columnScan[T]) readChunk(chunk parquetChunk) (err error) {
	defer recoverDamaged(&err)
	if chunk.Values == 0 {
		return nil
	}
	if err := s.pages.seek(chunk); err != nil {
		return err
	}
	s.dictionary = nil
	// The width is rounded down if lists differ in length, and the row at fault must still be reached.
	maxValues := s.rows * (s.width + 1)
	for end := s.valuesRead + int(chunk.Values); s.valuesRead < end; {
		p, err := s.pages.next()
		if err != nil {
			return err
		}
		switch p.Type {
		case format.DictionaryPage:
			err = s.readDictionary(p)
		case format.DataPage, format.DataPageV2:
			err = s.readDataPage(p, min(end, maxValues)-s.valuesRead)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decompress returns the bytes of a page of n values. The bytes that values do not account for
// count against the limit together, so that many pages cannot each unpack up to it.
func (s *columnScan[T]) decompress(p parquetPage, n int) ([]byte, error) {
	s.excessBytes += max(p.size-n*maxBytesPerValue, 0)
	if err := s.pages.in.checkSize(max(p.size, s.excessBytes)); err != nil {
		return nil, err
	}
	data, err := s.pages.decompress(p.codec, p.data, p.size)
	return slices.Clip(data), err // parquet-go's decoders would read on into spare capacity
}

func (s *columnScan[T]) readDictionary(p parquetPage) error {
	if p.count < 0 || s.dictionary != nil {
		return damaged("a second dictionary, or one of %d values", p.count)
	}
	if err := s.pages.in.checkSize(p.count * 8); err != nil {
		return err
	}
	data, err := s.decompress(p, min(p.count, s.rows*s.width-s.valuesRead))
	if err != nil {
		return err
	}
	values, err := s.decode(format.Plain, data, p.count)
	if err != nil {
		return err
	}
	s.dictionary = make([]T, p.count)
	values(s.dictionary, 0)
	return nil
}

func (s *columnScan[T]) readDataPage(p parquetPage, maxValues int) error {
	if p.count < 0 || p.count > maxValues {
		return damaged("a page of %d values", p.count)
	}
	data, err := s.decompress(p, p.count)
	if err != nil {
		return err
	}
	if data, err = s.readLevels(p, data); err != nil {
		return err
	}
	present, err := s.checkRows(p.count)
	if err != nil {
		return err
	}
	values, err := s.decodeValues(p.encoding, data, present)
	if err != nil {
		return err
	}
	next := 0 // of the values that are present
	for start := 0; start < p.count; start += len(s.block) {
		block := s.block[:min(p.count-start, len(s.block))]
		if present == p.count {
			values(block, start)
		} else {
			for i := range block {
				block[i] = s.null
				if s.pages.definitions[start+i] == s.maxDefinition {
					values(block[i:i+1], next)
					next++
				}
			}
		}
		// Lists of different lengths can overrun the shape before the row at fault is reached.
		if room := s.rows*s.width - s.valuesRead; room > 0 {
			if err := s.put(s.valuesRead, block[:min(len(block), room)]); err != nil {
				return err
			}
		}
		s.valuesRead += len(block)
	}
	return nil
}

// readLevels decodes the levels of a page, and returns the rest of its decompressed data.
func (s *columnScan[T]) readLevels(p parquetPage, data []byte) (rest []byte, err error) {
	if p.Type == format.DataPage { // in version 1 the levels precede the values
		header := p.DataPageHeader.V
		if s.lists > 0 {
			if p.repetitions, data, err = cutLevels(header.RepetitionLevelEncoding, data); err != nil {
				return nil, err
			}
		}
		if s.maxDefinition > 0 {
			if p.definitions, data, err = cutLevels(header.DefinitionLevelEncoding, data); err != nil {
				return nil, err
			}
		}
	}
	r := s.pages
	if r.repetitions, err = decodeLevels(r.repetitions, p.repetitions, s.lists, p.count); err != nil {
		return nil, err
	}
	r.definitions, err = decodeLevels(r.definitions, p.definitions, bits.Len8(s.maxDefinition), p.count)
	return data, err
}

func cutLevels(encoding format.Encoding, data []byte) (levels, rest []byte, err error) {
	if encoding != format.RLE {
		return nil, nil, errEncoding(encoding)
	}
	return cutPrefixed(data)
}

func (s *columnScan[T]) decodeValues(encoding format.Encoding, data []byte, n int) (pageValues[T], error) {
	//lint:ignore SA1019 files of version 1.0 use the old name
	usesDictionary := encoding == format.RLEDictionary || encoding == format.PlainDictionary
	switch {
	case n == 0:
		return nil, nil
	case len(data) == 0:
		return nil, errShortPage
	case !usesDictionary:
		return s.decode(encoding, data, n)
	}
	indices, err := decodeIndices(s.pages.indices, data, n)
	if err != nil {
		return nil, err
	}
	s.pages.indices = indices
	if slices.Min(indices) < 0 || int(slices.Max(indices)) >= len(s.dictionary) {
		return nil, damaged("a value lies outside its dictionary")
	}
	return func(dst []T, start int) {
		for i := range dst {
			dst[i] = s.dictionary[indices[start+i]]
		}
	}, nil
}

// checkRows follows the levels of a page's n values, and returns how many are not null.
func (s *columnScan[T]) checkRows(n int) (present int, err error) {
	repetitions, definitions := s.pages.repetitions, s.pages.definitions
	for i := range n {
		if s.lists == 0 || repetitions[i] == 0 {
			if err := s.endRow(); err != nil {
				return 0, err
			}
			s.row++
			s.rowLen = 0
		}
		s.rowLen++
		switch {
		case s.maxDefinition == 0 || s.row > 0 && definitions[i] == s.maxDefinition:
			present++
		case s.row == 0 || definitions[i] > s.maxDefinition:
			return 0, damaged("a value of impossible levels")
		case definitions[i] < s.listDefinition:
			return 0, fmt.Errorf("row %d has no list or an empty one; drop the row or fill it in", s.row)
		}
	}
	return present, nil
}

func (s *columnScan[T]) endRow() error {
	if s.row <= 1 {
		s.firstRowLen = s.rowLen
	}
	if s.rowLen != s.firstRowLen {
		return fmt.Errorf("row %d has %d values but row 1 has %d; give all lists the same length", s.row, s.rowLen, s.firstRowLen)
	}
	return nil
}
