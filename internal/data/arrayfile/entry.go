package arrayfile

import (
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
	// Reason completes "it holds …" for an Unusable entry, and gives the way out.
	Reason string
	// Index marks a column in which pandas stored its index.
	Index bool

	in          input
	columnMajor bool // the first index varies fastest in the file
	allowNulls  bool
	// numbers and texts hand over the values in runs, each with its position in the file's order.
	// Positions never handed over are zero or empty.
	numbers func(out numberSink) error
	texts   func(out textSink) error
}

type numberSink struct {
	put        func(at int, run []float64)
	allowNulls bool
}

type textSink struct {
	put        func(at int, s string) error
	allowNulls bool
}

// Reasons that several formats share.
const (
	reasonComplex = "complex numbers; save the real part or the magnitude"
	reasonScalar  = "a single number, not an array"
	reasonRecords = "records with named fields; save each field as an array of its own"
)

const (
	maxRank    = 32
	stringSize = 16 // of a string's header
	// trustedRatio is how many times its file's size an entry may take on the word of a header.
	trustedRatio = 64
)

func unusable(name string, shape []int, reason string) Entry {
	return Entry{Name: name, Shape: shape, Reason: reason}
}

// product multiplies sizes that are not negative, and stops at the largest int.
func product(sizes ...int) int {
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
func (e Entry) Len() int { return product(e.Shape...) }

// WithNulls returns an entry whose nulls read as NaN or as empty strings. Otherwise a null is
// refused with its row. Only Parquet has nulls.
func (e Entry) WithNulls() Entry {
	e.allowNulls = true
	return e
}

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
	if err := e.admit(Numeric, product(e.Len(), size)); err != nil {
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
		if err := e.expect(Numeric); err != nil {
			return nil, 0, err
		}
		if len(e.Shape) == 0 || e.Shape[0] != entries[0].Shape[0] {
			return nil, 0, e.refuse(fmt.Errorf("its rows are not as many as those of %q", entries[0].Name))
		}
		width += min(product(e.Shape[1:]...), math.MaxInt-width)
	}
	rows := entries[0].Shape[0]
	size := product(rows, width, 4)
	if err := entries[0].in.fits(size); err != nil {
		return nil, 0, usererr.Errorf("%d rows of %d columns: %w", rows, width, err)
	}
	for _, e := range entries {
		if err := e.admit(Numeric, size); err != nil {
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
		column += product(e.Shape[1:]...)
	}
	return values, width, nil
}

// Strings reads a Text entry in row-major order.
func (e Entry) Strings() ([]string, error) {
	size := product(e.Len(), stringSize)
	if err := e.admit(Text, size); err != nil {
		return nil, err
	}
	values := make([]string, e.Len())
	if len(values) == 0 {
		return values, nil
	}
	place := newPlacement(e, rowMajorStrides(e.Shape))
	err := e.texts(textSink{allowNulls: e.allowNulls, put: func(at int, s string) error {
		offset, _ := place.locate(at)
		values[offset] = s
		size += len(s)
		return e.in.fits(size)
	}})
	if err != nil {
		return nil, e.refuse(err)
	}
	return values, nil
}

func (e Entry) expect(kind Kind) error {
	switch e.Kind {
	case kind:
		return nil
	case Numeric:
		return e.refuse(fmt.Errorf("it holds numbers, not text"))
	case Text:
		return e.refuse(fmt.Errorf("it holds text, not numbers"))
	}
	return e.refuse(fmt.Errorf("it holds %s", e.Reason))
}

// admit decides whether size bytes may be allocated for the entry. A size out of proportion to
// the file is believed only after the values have been decoded once and thrown away.
func (e Entry) admit(kind Kind, size int) error {
	if err := e.expect(kind); err != nil {
		return err
	}
	if err := e.in.fits(size); err != nil {
		return e.refuse(fmt.Errorf("%s values: %w", formatShape(e.Shape), err))
	}
	if e.in.trusts(size) || e.Len() == 0 {
		return nil
	}
	if kind == Text {
		return e.refuse(e.texts(textSink{func(_ int, s string) error {
			size += len(s)
			return e.in.fits(size)
		}, e.allowNulls}))
	}
	return e.refuse(e.numbers(numberSink{func(int, []float64) {}, e.allowNulls}))
}

func (e Entry) refuse(err error) error {
	switch {
	case err == nil:
		return nil
	case e.Name == "":
		return usererr.Errorf("the array: %w", explain(err))
	}
	return usererr.Errorf("%q: %w", e.Name, explain(err))
}

func (in input) trusts(size int) bool { return int64(size)/trustedRatio <= in.Size() }

func (in input) fits(size int) error {
	if int64(size) <= in.limit && size < math.MaxInt {
		return nil
	}
	return fmt.Errorf("%s is %w, %s", formatBytes(int64(size)), ErrTooLarge, formatBytes(in.limit))
}

func formatShape(shape []int) string {
	parts := make([]string, len(shape))
	for i, n := range shape {
		parts[i] = strconv.Itoa(n)
	}
	return strings.Join(parts, "×")
}

func formatBytes(n int64) string {
	size, units := float64(n), []string{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.4g %s", size, units[0])
}
