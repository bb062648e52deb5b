package dataset

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/data/datafile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// Unlabeled stands in place of a class index for a sample whose label is missing or hidden.
const Unlabeled = -1

// A Set holds samples and their labels. It is a [mat.Matrix] with a row for each sample.
// Values are kept in single precision, or as bytes when all are integers from 0 to 255. They are
// finite, except that a missing cell is NaN. A word is its index into [Column.Categories].
// As with any matrix, an index out of range panics.
type Set struct {
	rows, cols    int
	height, width int // both 0 when the samples are not images

	// Exactly one of these holds the values, row by row: bytes whenever it can.
	bytes  []uint8
	floats []float32

	categories categories // each word is used by some sample
	mixed      bool       // it has words or gaps, or is part of a set that has

	classes []string // in the order of compareClasses, each used by some sample
	labels  []int32  // an index into classes or Unlabeled, for each sample

	origin
}

// NewSet copies samples, one in each row, into a Set. Labels is nil or has the name of each
// sample's class, "" where it is unknown. Shape is the height and width of an image; when it is
// zero, samples with a square number of features count as square images.
func NewSet(samples mat.Matrix, labels []string, shape [2]int) (*Set, error) {
	if err := checkValues(samples); err != nil {
		return nil, err
	}
	rows, cols := dimsOf(samples)
	t := &datafile.Table{Rows: rows, Cols: cols, Floats: make([]float32, 0, rows*cols), Labels: labels}
	for i := range rows {
		for j := range cols {
			t.Floats = append(t.Floats, float32(samples.At(i, j)))
		}
	}
	return setFromTable(t, shape)
}

// checkValues refuses the first value that a Set could not hold.
func checkValues(samples mat.Matrix) error {
	rows, cols := dimsOf(samples)
	for i := range rows {
		for j := range cols {
			if v := samples.At(i, j); !(math.Abs(v) <= math.MaxFloat32) {
				return usererr.Errorf("sample %d, feature %d is %g; features must be finite in single precision", i+1, j+1, v)
			}
		}
	}
	return nil
}

// dimsOf is Dims, with zeros for a nil matrix.
func dimsOf(m mat.Matrix) (rows, cols int) {
	if v := reflect.ValueOf(m); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return 0, 0
	}
	return m.Dims()
}

func (s *Set) empty() bool { return s == nil || s.rows == 0 }

// setFromTable takes over the values of t.
func setFromTable(t *datafile.Table, shape [2]int) (*Set, error) {
	if t.Rows == 0 || t.Cols == 0 {
		return nil, usererr.Errorf("there are %d samples of %d features; at least one of each is needed", t.Rows, t.Cols)
	}
	if t.Labels != nil && len(t.Labels) != t.Rows {
		return nil, usererr.Errorf("there are %d labels for %d samples; give one for each", len(t.Labels), t.Rows)
	}
	if shape == [2]int{} {
		shape = [2]int{t.Height, t.Width}
	}
	s := &Set{rows: t.Rows, cols: t.Cols, bytes: t.Bytes, categories: categories(t.Categories).used(t.Floats)}
	s.mixed = s.categories != nil || slices.ContainsFunc(t.Floats, isGap)
	switch {
	case shape == [2]int{} && s.mixed:
	case shape == [2]int{}:
		shape = squareShape(t.Cols)
	case s.categories != nil:
		return nil, usererr.Errorf("shape is set, but a table with words holds no images; remove shape, or exclude the columns of words")
	case !shapeFits(shape, t.Cols):
		return nil, usererr.Errorf("shape %d×%d does not fit samples of %d features; correct shape, or check that labels names the label column",
			shape[0], shape[1], t.Cols)
	}
	s.height, s.width = shape[0], shape[1]
	s.origin = origin{idName: t.IDName, labelName: t.LabelName, likelyID: t.LikelyID, ids: t.IDs, fileRows: t.FileRows}
	if t.IDs != nil && t.IDName == "" {
		s.idName = "id"
	}
	if len(t.Names) == t.Cols {
		s.names = t.Names
	}
	if t.Bytes == nil {
		s.setFloats(t.Floats)
	}
	s.setLabels(t.Labels)
	return s, nil
}

func shapeFits(shape [2]int, features int) bool {
	return shape[0] > 0 && features%shape[0] == 0 && features/shape[0] == shape[1]
}

// squareShape is the shape assumed for samples that state none.
func squareShape(features int) [2]int {
	if side := int(math.Sqrt(float64(features))); side*side == features {
		return [2]int{side, side}
	}
	return [2]int{}
}

func (s *Set) setFloats(values []float32) {
	if !allBytes(values) {
		for i, v := range values {
			if v == 0 {
				values[i] = 0 // −0 must encode as 0 does
			} else if isGap(v) {
				values[i] = gap // and all NaNs alike
			}
		}
		s.floats = values
		return
	}
	s.bytes = make([]uint8, len(values))
	for i, v := range values {
		s.bytes[i] = uint8(v)
	}
}

func allBytes(values []float32) bool {
	for _, v := range values {
		if !(v >= 0 && v <= 255 && v == float32(uint8(v))) {
			return false
		}
	}
	return true
}

func (s *Set) setLabels(names []string) {
	index := map[string]int32{}
	for _, name := range names {
		index[name] = 0
	}
	delete(index, "")
	s.classes = slices.SortedFunc(maps.Keys(index), compareClasses)
	for c, name := range s.classes {
		index[name] = int32(c)
	}
	s.labels = slices.Repeat([]int32{Unlabeled}, s.rows)
	for i, name := range names {
		if name != "" {
			s.labels[i] = index[name]
		}
	}
}

// compareClasses orders integers by value, and before all other names.
func compareClasses(a, b string) int {
	x, errA := strconv.ParseInt(a, 10, 64)
	y, errB := strconv.ParseInt(b, 10, 64)
	switch {
	case errA == nil && errB == nil:
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
	case errA == nil:
		return -1
	case errB == nil:
		return 1
	}
	return cmp.Compare(a, b)
}

// Dims returns the number of samples and the number of features, with a column of words as one.
func (s *Set) Dims() (samples, features int) { return s.rows, s.cols }

// At returns feature j of sample i.
func (s *Set) At(i, j int) float64 {
	if uint(i) >= uint(s.rows) || uint(j) >= uint(s.cols) {
		panic(mat.ErrIndexOutOfRange)
	}
	if s.bytes != nil {
		return float64(s.bytes[i*s.cols+j])
	}
	return float64(s.floats[i*s.cols+j])
}

// T returns a view with a column for each sample.
func (s *Set) T() mat.Matrix { return mat.Transpose{Matrix: s} }

// Shape returns the height and width of a sample as an image, or zeros if it is not one.
func (s *Set) Shape() [2]int { return [2]int{s.height, s.width} }

// Classes returns the distinct labels: integers in order of value, then text in byte order.
// It is empty for an unlabelled set.
func (s *Set) Classes() []string { return slices.Clone(s.classes) }

// Label returns the name of sample i's class, or "" if it has none.
func (s *Set) Label(i int) string {
	if s.labels[i] == Unlabeled {
		return ""
	}
	return s.classes[s.labels[i]]
}

// Range returns the smallest and the largest value. It passes over gaps, and counts words as the
// zeros and ones that they become.
func (s *Set) Range() (lo, hi float64) {
	if s.empty() {
		return 0, 0
	}
	if s.mixed {
		return s.mixedRange()
	}
	if s.bytes != nil {
		return float64(slices.Min(s.bytes)), float64(slices.Max(s.bytes))
	}
	return float64(slices.Min(s.floats)), float64(slices.Max(s.floats))
}

func (s *Set) mixedRange() (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for i := range s.rows {
		for j := range s.cols {
			if s.categories.of(j) != nil {
				lo, hi = min(lo, 0), max(hi, 1)
			} else if v := s.At(i, j); !math.IsNaN(v) {
				lo, hi = min(lo, v), max(hi, v)
			}
		}
	}
	if lo > hi {
		return 0, 0
	}
	return lo, hi
}

// row copies sample i into dst.
func (s *Set) row(dst []float64, i int) {
	if s.bytes != nil {
		for j, v := range s.bytes[i*s.cols : (i+1)*s.cols] {
			dst[j] = float64(v)
		}
		return
	}
	for j, v := range s.floats[i*s.cols : (i+1)*s.cols] {
		dst[j] = float64(v)
	}
}

// Subset returns the given samples in the given order, or nil if there are none.
func (s *Set) Subset(indices []int) *Set {
	if len(indices) == 0 {
		return nil
	}
	sub := &Set{rows: len(indices), cols: s.cols, height: s.height, width: s.width, mixed: s.mixed, origin: s.origin.subset(indices)}
	if s.bytes != nil && s.categories == nil {
		sub.bytes = gatherRows(s.bytes, s.cols, indices)
	} else {
		values := s.gatherFloats(indices)
		sub.categories = s.categories.used(values)
		sub.setFloats(values)
	}
	names := make([]string, len(indices))
	for k, i := range indices {
		names[k] = s.Label(i)
	}
	sub.setLabels(names)
	return sub
}

func (s *Set) gatherFloats(indices []int) []float32 {
	if s.bytes == nil {
		return gatherRows(s.floats, s.cols, indices)
	}
	values := make([]float32, len(indices)*s.cols)
	for k, v := range gatherRows(s.bytes, s.cols, indices) {
		values[k] = float32(v)
	}
	return values
}

func gatherRows[T any](values []T, cols int, indices []int) []T {
	out := make([]T, 0, len(indices)*cols)
	for _, i := range indices {
		out = append(out, values[i*cols:(i+1)*cols]...)
	}
	return out
}

// sameSamples reports whether two sets hold the same values in the same order, whatever their labels.
func sameSamples(a, b *Set) bool {
	if a == nil || b == nil || !canCorrespond(a, b) || !slices.EqualFunc(a.categories, b.categories, slices.Equal) {
		return false
	}
	sameCell := func(x, y float32) bool { return x == y || isGap(x) && isGap(y) }
	return slices.Equal(a.bytes, b.bytes) && slices.EqualFunc(a.floats, b.floats, sameCell)
}

// classIndices returns each sample's index into classes, which holds every class of s.
func (s *Set) classIndices(classes []string) []int {
	index := make([]int, len(s.classes))
	for c, name := range s.classes {
		index[c], _ = slices.BinarySearchFunc(classes, name, compareClasses)
	}
	labels := make([]int, s.rows)
	for i, c := range s.labels {
		labels[i] = Unlabeled
		if c != Unlabeled {
			labels[i] = index[c]
		}
	}
	return labels
}
