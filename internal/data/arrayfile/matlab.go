package arrayfile

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf16"
)

// What the versions of MAT share: sparse matrices, char matrices and the reasons why a variable is unusable.

const (
	reasonCell   = "a cell array; name one of its cells, or save cell2mat of it"
	reasonStruct = "a struct; name one of its fields"
	reasonEmpty  = "an empty array"
	reasonObject = "a MATLAB object, such as a string, categorical or table; save double, cellstr or table2array of it"
)

// sampledCells is how many cells tell whether a cell array holds strings.
const sampledCells = 8

var errSparseIndex = damaged("the indices of a sparse matrix are out of order or lie outside it")

func errCellNotString(at int) error {
	return fmt.Errorf("cell %d is not a string; save cell2mat of it, or strings only", at+1)
}

func isWhole(v, low, high float64) bool { return v >= low && v <= high && v == math.Trunc(v) }

// cscIndex holds the indices of a matrix in compressed sparse column form.
type cscIndex struct {
	rows, cols int
	rowOf      []int32 // for each value
	starts     []int32 // for each column, its first value; then the number of values
}

// appendIndices returns a sink that collects indices, with -1 for whatever is not one.
func appendIndices(indices *[]int32) numberSink {
	return func(_ int, run []float64) {
		for _, v := range run {
			if !isWhole(v, 0, math.MaxInt32) {
				v = -1
			}
			*indices = append(*indices, int32(v))
		}
	}
}

// count checks the indices and returns the number of values.
func (s cscIndex) count() (int, error) {
	if len(s.starts) != s.cols+1 || s.starts[0] != 0 {
		return 0, errSparseIndex
	}
	for j := range s.cols {
		first, end := s.starts[j], s.starts[j+1]
		if end < first || int(end) > len(s.rowOf) {
			return 0, errSparseIndex
		}
		for _, i := range s.rowOf[first:end] {
			if i < 0 || int(i) >= s.rows {
				return 0, errSparseIndex
			}
		}
	}
	return int(s.starts[s.cols]), nil
}

// denseSink returns a sink that passes each stored value on to put, at its position in the dense
// matrix. The indices must have passed count.
func (s cscIndex) denseSink(put numberSink) numberSink {
	j := 0
	return func(at int, run []float64) {
		for k := at; k < min(at+len(run), int(s.starts[s.cols])); k++ {
			for k < int(s.starts[j]) {
				j--
			}
			for k >= int(s.starts[j+1]) {
				j++
			}
			put(j*s.rows+int(s.rowOf[k]), run[k-at:k-at+1])
		}
	}
}

func appendChars(chars *[]rune) numberSink {
	return func(_ int, run []float64) {
		for _, v := range run {
			*chars = append(*chars, rune(v))
		}
	}
}

// charEntry describes a char matrix as a string for each row. read returns it column by column.
func charEntry(in input, name string, shape []int, read func() ([]rune, error)) Entry {
	if len(shape) != 2 || Product(shape...) == 0 {
		return unusable(name, shape, "characters that are not rows of text; save cellstr of them")
	}
	rows := shape[0]
	return Entry{Name: name, Shape: []int{rows}, Kind: Text, texts: func(put textSink) error {
		if err := in.checkSize(Product(rows, shape[1], 4)); err != nil {
			return err
		}
		chars, err := read()
		if err != nil {
			return err
		}
		if rows > 1 && len(chars) != rows*shape[1] {
			return damaged("%d characters in a matrix of %s", len(chars), FormatShape(shape))
		}
		for i := range rows {
			if err := put(i, charRow(chars, i, rows)); err != nil {
				return err
			}
		}
		return nil
	}}
}

// charRow returns row i without its padding. MATLAB's characters are units of UTF-16.
func charRow(chars []rune, i, rows int) string {
	var s strings.Builder
	for ; i < len(chars); i += rows {
		c := chars[i]
		if utf16.IsSurrogate(c) && i+rows < len(chars) {
			i += rows
			c = utf16.DecodeRune(c, chars[i])
		}
		s.WriteRune(c)
	}
	return strings.TrimRight(s.String(), " \x00")
}
