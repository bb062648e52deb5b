package arrayfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"regexp"
)

const (
	mat4HeaderSize = 20
	maxMATName     = 4096
)

// The last digit of a MAT 4 variable's type.
const (
	mat4Full = iota
	mat4Text
	mat4Sparse
)

// mat4Dtypes is indexed by the precision digit of a variable's type.
var mat4Dtypes = []dtype{
	{class: 'f', size: 8}, {class: 'f', size: 4}, {class: 'i', size: 4},
	{class: 'i', size: 2}, {class: 'u', size: 2}, {class: 'u', size: 1},
}

var matName = regexp.MustCompile(`^[\x20-\x7e]+\x00+$`)

// mat4Variable is a matrix in a MAT 4 file, which is nothing but a sequence of them.
type mat4Variable struct {
	name       string
	dt         dtype
	form       int
	rows, cols int
	complex    bool
	start      int64 // of the values
}

func readMAT4Header(in input, at int64) (mat4Variable, error) {
	b, err := in.bytesAt(at, mat4HeaderSize)
	if err != nil {
		return mat4Variable{}, err
	}
	bigEndian := binary.LittleEndian.Uint32(b) >= 1000
	field := func(i int) int { return int(int32(byteOrder(bigEndian).Uint32(b[4*i:]))) }
	// The decimal digits of the type are: byte order, 0, precision, form.
	kind, imaginary, nameLen := field(0), field(3), field(4)
	if bigEndian {
		kind -= 1000
	}
	v := mat4Variable{form: kind % 10, rows: field(1), cols: field(2), complex: imaginary == 1}
	if kind < 0 || kind/10 >= len(mat4Dtypes) || v.form > mat4Sparse || v.rows < 0 || v.cols < 0 ||
		imaginary&^1 != 0 || nameLen < 2 || nameLen > maxMATName {
		return v, damaged("no variable at byte %d", at)
	}
	v.dt = mat4Dtypes[kind/10]
	v.dt.bigEndian = bigEndian
	name, err := in.bytesAt(at+mat4HeaderSize, nameLen)
	if err != nil {
		return v, err
	}
	if !matName.Match(name) {
		return v, damaged("no variable name at byte %d", at+mat4HeaderSize)
	}
	v.name = string(bytes.TrimRight(name, "\x00"))
	v.start = at + mat4HeaderSize + int64(nameLen)
	return v, nil
}

func isMAT4(in input) bool {
	_, err := readMAT4Header(in, 0)
	return err == nil
}

func listMAT4(in input) ([]Entry, error) {
	var entries []Entry
	for at := int64(0); at < in.Size(); {
		v, err := readMAT4Header(in, at)
		if err != nil {
			return nil, err
		}
		size := Product(v.rows, v.cols, v.dt.size)
		if v.complex {
			size = Product(size, 2)
		}
		if int64(size) > in.Size()-v.start {
			return nil, ErrCutOff
		}
		e, err := v.entry(in)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
		at = v.start + int64(size)
	}
	return entries, nil
}

// stream decodes n values from position at on.
func (v mat4Variable) stream(in input, at, n int, put numberSink) error {
	return v.dt.stream(io.NewSectionReader(in, v.start+int64(at*v.dt.size), int64(n*v.dt.size)), n, put)
}

func (v mat4Variable) entry(in input) (Entry, error) {
	shape := []int{v.rows, v.cols}
	switch {
	case v.complex, v.form == mat4Sparse && v.cols == 4:
		return unusable(v.name, shape, reasonComplex), nil
	case v.form == mat4Sparse:
		return v.sparseEntry(in)
	case v.form == mat4Text:
		return charEntry(in, v.name, shape, func() (chars []rune, err error) {
			err = v.stream(in, 0, v.rows*v.cols, appendChars(&chars))
			return chars, err
		}), nil
	}
	return Entry{Name: v.name, Shape: shape, Kind: Numeric, columnMajor: true, numbers: func(put numberSink) error {
		return v.stream(in, 0, v.rows*v.cols, put)
	}}, nil
}

// sparseEntry describes a table of row, column and value, counted from 1. Its last line holds the
// size of the matrix.
func (v mat4Variable) sparseEntry(in input) (Entry, error) {
	if v.cols != 3 || v.rows == 0 {
		return Entry{}, damaged("sparse matrix %q is not a table of three columns", v.name)
	}
	// lines reads up to blockLen lines of the table.
	lines := func(at, n int) (columns [3][]float64, err error) {
		for c := range columns {
			if err = v.stream(in, c*v.rows+at, n, func(_ int, run []float64) { columns[c] = run }); err != nil {
				break
			}
		}
		return columns, err
	}
	last, err := lines(v.rows-1, 1)
	if err != nil {
		return Entry{}, err
	}
	rows, cols := last[0][0], last[1][0]
	if !isWhole(rows, 0, math.MaxInt32) || !isWhole(cols, 0, math.MaxInt32) {
		return Entry{}, damaged("sparse matrix %q has the size %g×%g", v.name, rows, cols)
	}
	numbers := func(put numberSink) error {
		for at := 0; at < v.rows-1; at += blockLen {
			table, err := lines(at, min(blockLen, v.rows-1-at))
			if err != nil {
				return err
			}
			for k, i := range table[0] {
				j := table[1][k]
				if !isWhole(i, 1, rows) || !isWhole(j, 1, cols) {
					return errSparseIndex
				}
				put(int(j-1)*int(rows)+int(i-1), table[2][k:k+1])
			}
		}
		return nil
	}
	return Entry{Name: v.name, Shape: []int{int(rows), int(cols)}, Kind: Numeric, columnMajor: true, numbers: numbers}, nil
}
