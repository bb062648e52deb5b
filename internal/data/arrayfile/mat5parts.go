package arrayfile

import (
	"bytes"
	"slices"
)

// maxFieldNames bounds the bytes that the names of one struct's fields may take.
const maxFieldNames = 1 << 20

// parts lists the matrices inside a cell array or a struct. Those of a struct array follow each
// other element by element, and within an element field by field.
func (v mat5Variable) parts(name string) ([]Entry, error) {
	h, s, _, err := v.open()
	if err != nil {
		return nil, err
	}
	fields, err := s.fieldNames(h)
	if err != nil {
		return nil, err
	}
	elements := Product(h.shape...)
	var parts []Entry
	for at := range min(elements, maxParts) {
		names := []string{cellName(name, at)}
		if h.class == mxStruct {
			names = nil
			for _, field := range fields {
				names = append(names, fieldName(name, elements, at, field))
			}
		}
		for _, name := range names {
			if err := s.next(); err != nil {
				return nil, err
			}
			part := v
			part.path = append(slices.Clip(v.path), len(parts))
			parts = append(parts, part.partEntry(name, s))
		}
		if len(parts) > maxFields {
			break
		}
	}
	return parts, nil
}

// partEntry describes the current element of outer.
func (v mat5Variable) partEntry(name string, outer *mat5Stream) Entry {
	if outer.size == 0 {
		return unusable(name, nil, reasonEmpty)
	}
	s := outer.inner()
	h, err := s.header()
	if err != nil {
		return unreadable(name, err)
	}
	h.name = name
	return v.entry(h, s)
}

// fieldNames reads the two elements that follow the header of a struct. Other matrices have none.
func (s *mat5Stream) fieldNames(h mat5Header) (names []string, err error) {
	if h.class != mxStruct {
		return nil, nil
	}
	width, err := s.nextIndices(1)
	if err != nil {
		return nil, err
	}
	if err := s.next(); err != nil || s.size == 0 {
		return nil, err
	}
	if len(width) == 0 || width[0] < 1 || s.size > maxFieldNames {
		return nil, damaged("%d bytes of field names", s.size)
	}
	padded, err := readBytes(s, s.size)
	for name := range slices.Chunk(padded, int(width[0])) {
		name, _, _ = bytes.Cut(name, []byte{0})
		names = append(names, bytesToText(name))
	}
	return names, err
}

// enter moves from the header h of a cell array or struct into the matrix at a position inside it.
func (s *mat5Stream) enter(h mat5Header, position int) (mat5Header, *mat5Stream, error) {
	if _, err := s.fieldNames(h); err != nil {
		return h, nil, err
	}
	for range position + 1 {
		if err := s.next(); err != nil {
			return h, nil, err
		}
	}
	inner := s.inner()
	h, err := inner.header()
	return h, inner, err
}
