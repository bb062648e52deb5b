package arrayfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// Kind says how an entry can be read.
type Kind int

const (
	Unusable Kind = iota // not at all; Entry.Reason says why
	Numeric              // as real numbers; false and true are 0 and 1
	Text                 // as strings
)

// Entry is an array, a variable or a column.
type Entry struct {
	// Name is empty for the one array of an .npy. Groups and structs give "train/data".
	Name string
	// Shape is as NumPy or MATLAB shows it. A column is [rows], a column of lists is
	// [rows, length], and a char matrix is [rows], a string for each.
	Shape []int
	Kind  Kind
	// Reason completes "it holds …" for an Unusable entry, and says what to do about it.
	Reason string
	// Index marks a column in which pandas stored its index.
	Index bool
	// IsPart marks a cell or a field, as [Entry.Parts] lists them.
	IsPart bool

	in          input
	columnMajor bool // the first index varies fastest in the file
	// numbers and texts pass the values to a sink. Positions that it never gets are zero or empty.
	numbers func(numberSink) error
	texts   func(textSink) error
	parts   func() ([]Entry, error) // nil but for cell arrays and structs
	err     error                   // why the entry could not even be described
}

// A sink takes values, with the position of the first in the file's order.
type (
	numberSink func(at int, run []float64)
	textSink   func(at int, s string) error
)

// Reasons that several formats share.
const (
	reasonComplex = "complex numbers; save the real part or the magnitude"
	reasonScalar  = "a single number, not an array"
	reasonRecords = "records with named fields; save each field as an array of its own"
)

const (
	maxRank    = 32
	stringSize = 16 // of a string's header
)

func unusable(name string, shape []int, reason string) Entry {
	return Entry{Name: name, Shape: shape, Reason: reason}
}

// unreadable stands for an entry that fails with err, so that the file's other entries stay usable.
func unreadable(name string, err error) Entry {
	return Entry{Name: name, Reason: "unreadable", err: err}
}

// Err returns the error that kept the entry's shape and kind from being read, or nil.
func (e Entry) Err() error { return e.wrapError(e.err) }

// Product multiplies sizes that are not negative, and stops at the largest int.
func Product(sizes ...int) int {
	if slices.Contains(sizes, 0) {
		return 0
	}
	p := 1
	for _, n := range sizes {
		if p > math.MaxInt/n {
			return math.MaxInt
		}
		p *= n
	}
	return p
}

// Len is the number of values.
func (e Entry) Len() int { return Product(e.Shape...) }

// Transposed returns the entry with its axes in reverse order. Reading it costs no extra copy.
func (e Entry) Transposed() Entry {
	e.Shape = slices.Clone(e.Shape)
	slices.Reverse(e.Shape)
	e.columnMajor = !e.columnMajor
	return e
}

// Float32s reads a Numeric entry in row-major order. Values too large become infinite.
func (e Entry) Float32s() ([]float32, error) { return readNumbers[float32](e, 4) }

// Float64s reads a Numeric entry in row-major order.
func (e Entry) Float64s() ([]float64, error) { return readNumbers[float64](e, 8) }

func readNumbers[T float](e Entry, size int) ([]T, error) {
	if err := e.checkAllocation(Numeric, Product(e.Len(), size)); err != nil {
		return nil, err
	}
	values := make([]T, e.Len())
	if err := scatter(e, values, rowMajorStrides(e.Shape)); err != nil {
		return nil, err
	}
	return values, nil
}

// Columns reads Numeric entries of equally many rows side by side, as one row-major matrix.
// An entry of shape [rows, n] gives n of its width columns.
func Columns(entries []Entry) (values []float32, width int, err error) {
	if len(entries) == 0 {
		return nil, 0, nil
	}
	for _, e := range entries {
		if err := e.checkKind(Numeric); err != nil {
			return nil, 0, err
		}
		if len(e.Shape) == 0 || e.Shape[0] != entries[0].Shape[0] {
			return nil, 0, e.wrapError(fmt.Errorf("its rows are not as many as those of %q", entries[0].Name))
		}
		width += min(Product(e.Shape[1:]...), math.MaxInt-width)
	}
	rows := entries[0].Shape[0]
	size := Product(rows, width, 4)
	if err := entries[0].in.checkSize(size); err != nil {
		return nil, 0, usererr.Errorf("%d rows of %d columns: %w", rows, width, err)
	}
	for _, e := range entries {
		if err := e.checkAllocation(Numeric, size); err != nil {
			return nil, 0, err
		}
	}
	values = make([]float32, rows*width)
	if len(values) == 0 {
		return values, width, nil
	}
	column := 0
	for _, e := range entries {
		strides := rowMajorStrides(e.Shape)
		strides[0] = width
		if err := scatter(e, values[column:], strides); err != nil {
			return nil, 0, err
		}
		column += Product(e.Shape[1:]...)
	}
	return values, width, nil
}

// Strings reads a Text entry in row-major order.
func (e Entry) Strings() ([]string, error) {
	size := Product(e.Len(), stringSize)
	if err := e.checkAllocation(Text, size); err != nil {
		return nil, err
	}
	values := make([]string, e.Len())
	if len(values) == 0 {
		return values, nil
	}
	offsets := newOffsetMap(e, rowMajorStrides(e.Shape))
	err := e.texts(func(at int, s string) error {
		offset, _ := offsets.locate(at)
		values[offset] = s
		size += len(s)
		return e.in.checkSize(size)
	})
	if err != nil {
		return nil, e.wrapError(err)
	}
	return values, nil
}

func (e Entry) checkKind(kind Kind) error {
	switch e.Kind {
	case kind:
		return nil
	case Numeric:
		return e.wrapError(errors.New("it holds numbers, not text"))
	case Text:
		return e.wrapError(errors.New("it holds text, not numbers"))
	}
	return cmp.Or(e.Err(), e.wrapError(fmt.Errorf("it holds %s", e.Reason)))
}

// checkAllocation returns an error unless size bytes may be allocated for the entry. If that is far
// more than the file's size, the values are first decoded and thrown away, to prove that they exist.
func (e Entry) checkAllocation(kind Kind, size int) error {
	if err := e.checkKind(kind); err != nil {
		return err
	}
	if err := e.in.checkSize(size); err != nil {
		return e.wrapError(fmt.Errorf("%s values: %w", FormatShape(e.Shape), err))
	}
	if e.in.isPlausible(size) || e.Len() == 0 {
		return nil
	}
	if kind == Text {
		return e.wrapError(e.texts(func(_ int, s string) error {
			size += len(s)
			return e.in.checkSize(size)
		}))
	}
	return e.wrapError(e.numbers(func(int, []float64) {}))
}

// wrapError names the entry in err, and marks it as a user error. It returns nil for nil.
func (e Entry) wrapError(err error) error {
	switch {
	case err == nil:
		return nil
	case e.Name == "":
		return usererr.Errorf("the array: %w", explain(err))
	}
	return usererr.Errorf("%q: %w", e.Name, explain(err))
}

// FormatShape writes a shape as messages show it, such as 28×28.
func FormatShape(shape []int) string {
	if len(shape) == 0 {
		return "1"
	}
	parts := make([]string, len(shape))
	for i, n := range shape {
		parts[i] = strconv.Itoa(n)
	}
	return strings.Join(parts, "×")
}
