package arrayfile

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Array is a named array for [WriteNPZ].
type Array struct {
	name   string
	descr  string
	shape  []int
	length int
	data   []byte
}

// NewArray encodes row-major values. Without a shape they form a vector.
func NewArray[T float32 | float64 | int64 | string](name string, values []T, shape ...int) Array {
	a := Array{name: name, shape: shape, length: len(values)}
	if len(shape) == 0 {
		a.shape = []int{len(values)}
	}
	switch values := any(values).(type) {
	case []string:
		a.descr, a.data = encodeStrings(values)
		return a
	case []float32:
		a.descr = "<f4"
	case []float64:
		a.descr = "<f8"
	case []int64:
		a.descr = "<i8"
	}
	a.data, _ = binary.Append(nil, binary.LittleEndian, values) // fails only for other types
	return a
}

func encodeStrings(values []string) (descr string, data []byte) {
	width := 1
	for _, s := range values {
		width = max(width, utf8.RuneCountInString(s))
	}
	data = make([]byte, 4*width*len(values))
	for i, s := range values {
		for j, r := range []rune(s) {
			binary.LittleEndian.PutUint32(data[4*(i*width+j):], uint32(r))
		}
	}
	return "<U" + strconv.Itoa(width), data
}

// header returns a version 1 header, padded so that the values start at a multiple of 64 bytes.
func (a Array) header() []byte {
	var shape strings.Builder
	for _, n := range a.shape {
		fmt.Fprintf(&shape, "%d,", n)
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", a.descr, shape.String())
	start := []byte(npyMagic + "\x01\x00")
	text += strings.Repeat(" ", 63-(len(start)+2+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(text))), text...)
}

// WriteNPZ writes an archive that NumPy opens with allow_pickle=False. The same arrays always give
// the same bytes: it holds no time of writing, and is not compressed.
func WriteNPZ(w io.Writer, arrays ...Array) error {
	for i, a := range arrays {
		if a.name == "" || slices.ContainsFunc(arrays[:i], func(b Array) bool { return b.name == a.name }) {
			return fmt.Errorf("the array name %q is empty or used twice", a.name)
		}
		if len(a.shape) > maxRank || slices.Min(a.shape) < 0 || Product(a.shape...) != a.length {
			return fmt.Errorf("array %q: %d values do not have the shape %v", a.name, a.length, a.shape)
		}
	}
	archive := zip.NewWriter(w)
	for _, a := range arrays {
		if err := a.writeTo(archive); err != nil {
			return fmt.Errorf("array %q: %w", a.name, err)
		}
	}
	return archive.Close()
}

func (a Array) writeTo(archive *zip.Writer) error {
	const (
		zipVersion = 20
		utf8Name   = 0x800
		firstDay   = 1<<5 | 1 // 1 January 1980, the earliest date that a zip can hold
	)
	header := a.header()
	size := uint64(len(header) + len(a.data))
	member, err := archive.CreateRaw(&zip.FileHeader{
		//lint:ignore SA1019 CreateRaw does not look at Modified
		ModifiedDate:       firstDay,
		Name:               a.name + ".npy",
		CreatorVersion:     zipVersion,
		ReaderVersion:      zipVersion,
		Flags:              utf8Name,
		CRC32:              crc32.Update(crc32.ChecksumIEEE(header), crc32.IEEETable, a.data),
		CompressedSize64:   size,
		UncompressedSize64: size,
	})
	if err != nil {
		return err
	}
	if _, err := member.Write(header); err != nil {
		return err
	}
	_, err = member.Write(a.data)
	return err
}
