package dataset

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const (
	encodingMagic   = "SSWPSET"
	encodingVersion = 1
)

// Encode returns the set in its stored form. Sets with the same values, labels and shape have
// the same encoding, whichever file they came from, so its SHA-256 identifies the content.
//
// After the seven bytes "SSWPSET" and a version byte of 1 come, as unsigned varints, the numbers
// of samples and features, the height and width, the bytes in a value (1 or 4) and the number of
// classes; each class as its length and name; and for each sample its class index plus one, or 0.
// The values follow row by row: as bytes if all are integers from 0 to 255, and otherwise as
// little-endian float32.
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
	out := append([]byte(encodingMagic), encodingVersion)
	for _, n := range []int{s.rows, s.cols, s.height, s.width, valueSize, len(s.classes)} {
		out = binary.AppendUvarint(out, uint64(n))
	}
	for _, name := range s.classes {
		out = append(binary.AppendUvarint(out, uint64(len(name))), name...)
	}
	for _, c := range s.labels {
		out = binary.AppendUvarint(out, uint64(c+1))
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
	if rest[0] != encodingVersion {
		return nil, usererr.Errorf("the data set is encoded in version %d, and this program reads version %d; upgrade it", rest[0], encodingVersion)
	}
	d := decoder{rest: rest[1:]}
	s := &Set{rows: d.count(), cols: d.count(), height: d.count(), width: d.count()}
	valueSize := d.count()
	shape := s.Shape()
	shapeOK := shapeFits(shape, s.cols) || shape == [2]int{} && shape == squareShape(s.cols)
	if s.rows == 0 || s.cols == 0 || !shapeOK || !d.labels(s) || !d.values(s, valueSize) ||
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

func (d *decoder) labels(s *Set) bool {
	for c := range d.count() {
		n := d.count()
		if n == 0 || n > len(d.rest) {
			return false
		}
		s.classes = append(s.classes, string(d.rest[:n]))
		d.rest = d.rest[n:]
		if c > 0 && compareClasses(s.classes[c-1], s.classes[c]) >= 0 {
			return false
		}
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
		if bits&exponent == exponent || bits == negativeZero {
			return false
		}
		s.floats[i] = math.Float32frombits(bits)
	}
	return !allBytes(s.floats)
}
