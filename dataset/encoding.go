package dataset

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const (
	encodingMagic = "SSWPSET"
	plainVersion  = 1
	mixedVersion  = 2
)

// Encode returns the set in its stored form. Sets with the same values, labels and shape have
// the same encoding, whichever file they came from, so its SHA-256 identifies the content.
//
// After the seven bytes "SSWPSET" and a version byte of 1 come, as unsigned varints, the numbers
// of samples and features, the height and width, the bytes in a value (1 or 4) and the number of
// classes; each class as its length and name; and for each sample its class index plus one, or 0.
// The values follow row by row: as bytes if all are integers from 0 to 255, and otherwise as
// little-endian float32.
//
// A set with words or gaps has a version byte of 2. Before the values it has, for each column, 0 if
// that holds numbers, or else the number of its words plus one and each word as its length and text.
// A gap is the NaN 0x7fc00000. The names of columns and samples are never encoded.
func (s *Set) Encode() []byte {
	header := s.encodeHeader()
	out := make([]byte, 0, len(header)+len(s.bytes)+4*len(s.floats))
	out = append(append(out, header...), s.bytes...)
	for _, v := range s.floats {
		out = binary.LittleEndian.AppendUint32(out, math.Float32bits(v))
	}
	return out
}

func (s *Set) encodeHeader() []byte {
	valueSize := 4
	if s.bytes != nil {
		valueSize = 1
	}
	version := byte(plainVersion)
	if s.mixed {
		version = mixedVersion
	}
	out := append([]byte(encodingMagic), version)
	for _, n := range []int{s.rows, s.cols, s.height, s.width, valueSize, len(s.classes)} {
		out = binary.AppendUvarint(out, uint64(n))
	}
	out = appendWords(out, s.classes)
	for _, c := range s.labels {
		out = binary.AppendUvarint(out, uint64(c+1))
	}
	for j := 0; s.mixed && j < s.cols; j++ {
		if words := s.categories.of(j); words == nil {
			out = append(out, 0)
		} else {
			out = appendWords(binary.AppendUvarint(out, uint64(len(words)+1)), words)
		}
	}
	return out
}

func appendWords(out []byte, words []string) []byte {
	for _, word := range words {
		out = append(binary.AppendUvarint(out, uint64(len(word))), word...)
	}
	return out
}

// Decode is the inverse of [Set.Encode]. It accepts only what Encode can return, allocates in
// proportion to len(data), and keeps no reference to data.
func Decode(data []byte) (*Set, error) {
	rest, ok := bytes.CutPrefix(data, []byte(encodingMagic))
	if !ok || len(rest) == 0 {
		return nil, usererr.Errorf("not an encoded data set")
	}
	if rest[0] != plainVersion && rest[0] != mixedVersion {
		return nil, usererr.Errorf("the data set is encoded in version %d, and this program reads up to version %d; upgrade it", rest[0], mixedVersion)
	}
	d := decoder{rest: rest[1:]}
	s := &Set{rows: d.count(), cols: d.count(), height: d.count(), width: d.count(), mixed: rest[0] == mixedVersion}
	valueSize := d.count()
	shape := s.Shape()
	shapeOK := shapeFits(shape, s.cols) || shape == [2]int{} && (s.mixed || shape == squareShape(s.cols))
	if s.rows == 0 || s.cols == 0 || !shapeOK || !d.labels(s) || !d.categories(s) || !d.values(s, valueSize) || !s.wordsInRange() ||
		!bytes.Equal(s.encodeHeader(), data[:len(data)-len(d.rest)]) {
		return nil, usererr.Errorf("the encoded data set is damaged or cut off; submit the data again")
	}
	return s, nil
}

// A decoder reads zeros once it has failed, which the final comparison with the header's own
// encoding then exposes.
type decoder struct{ rest []byte }

// count reads a number that, in a valid encoding, the number of bytes left is never below.
func (d *decoder) count() int {
	v, n := binary.Uvarint(d.rest)
	if n <= 0 || v > uint64(len(d.rest)) || v > math.MaxInt32 {
		d.rest = nil
		return 0
	}
	d.rest = d.rest[n:]
	return int(v)
}

// words appends count words, which must be in ascending order.
func (d *decoder) words(words []string, count int, compare func(a, b string) int) (_ []string, ok bool) {
	for w := range count {
		n := d.count()
		if n == 0 || n > len(d.rest) {
			return nil, false
		}
		words = append(words, string(d.rest[:n]))
		d.rest = d.rest[n:]
		if w > 0 && compare(words[w-1], words[w]) >= 0 {
			return nil, false
		}
	}
	return words, true
}

func (d *decoder) labels(s *Set) (ok bool) {
	if s.classes, ok = d.words(nil, d.count(), compareClasses); !ok {
		return false
	}
	used := make([]bool, len(s.classes)+1)
	s.labels = make([]int32, s.rows)
	for i := range s.labels {
		c := d.count()
		if c >= len(used) {
			return false
		}
		used[c] = true
		s.labels[i] = int32(c - 1)
	}
	return !slices.Contains(used[1:], false)
}

func (d *decoder) categories(s *Set) (ok bool) {
	for j := 0; s.mixed && j < s.cols; j++ {
		count := d.count() - 1
		if count < 0 {
			continue
		}
		if s.categories == nil {
			s.categories = make(categories, s.cols)
		}
		if s.categories[j], ok = d.words([]string{}, count, strings.Compare); !ok {
			return false
		}
	}
	return s.categories == nil || s.height == 0
}

// wordsInRange reports whether each cell in a column of words is a gap or the index of one.
func (s *Set) wordsInRange() bool {
	for j, words := range s.categories {
		for i := 0; words != nil && i < s.rows; i++ {
			if v := s.At(i, j); !math.IsNaN(v) && (v < 0 || v >= float64(len(words)) || v != math.Trunc(v)) {
				return false
			}
		}
	}
	return true
}

func (d *decoder) values(s *Set, valueSize int) bool {
	n := s.rows * s.cols
	if valueSize == 1 && len(d.rest) == n {
		s.bytes = slices.Clone(d.rest)
		return true
	}
	if valueSize != 4 || len(d.rest)%4 != 0 || len(d.rest)/4 != n {
		return false
	}
	const exponent, negativeZero = 0x7f800000, 0x80000000
	s.floats = make([]float32, n)
	for i := range s.floats {
		bits := binary.LittleEndian.Uint32(d.rest[4*i:])
		isAllowedGap := s.mixed && bits == math.Float32bits(gap)
		if bits&exponent == exponent && !isAllowedGap || bits == negativeZero {
			return false
		}
		s.floats[i] = math.Float32frombits(bits)
	}
	return !allBytes(s.floats)
}
