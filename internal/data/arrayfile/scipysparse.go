package arrayfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// sparseArrays holds the arrays that make up one of SciPy's sparse matrices, by SciPy's names.
type sparseArrays map[string]Entry

var sparseArrayNames = strings.Fields("data indices indptr row col coords offsets shape format _is_array")

// joinSparse replaces the arrays of each sparse matrix by one entry. scipy.sparse.save_npz gives
// them bare names. People who store several matrices add a prefix, as in "X_data" or "X/data".
func joinSparse(entries []Entry) []Entry {
	groups := map[string]sparseArrays{}
	for _, e := range entries {
		if prefix, name, ok := splitSparseName(e.Name); ok {
			if groups[prefix] == nil {
				groups[prefix] = sparseArrays{}
			}
			groups[prefix][name] = e
		}
	}
	var joined []Entry
	for _, e := range entries {
		prefix, name, ok := splitSparseName(e.Name)
		switch {
		case !ok || !groups[prefix].isMatrix():
			joined = append(joined, e)
		case name == "data":
			matrix := groups[prefix].entry(cmp.Or(strings.TrimRight(prefix, "_/"), name))
			matrix.in = e.in
			joined = append(joined, matrix)
		}
	}
	return joined
}

func splitSparseName(full string) (prefix, name string, ok bool) {
	for _, name := range sparseArrayNames {
		prefix, ok := strings.CutSuffix(full, name)
		if ok && (prefix == "" || strings.HasSuffix(prefix, "_") || strings.HasSuffix(prefix, "/")) {
			return prefix, name, true
		}
	}
	return "", "", false
}

func (a sparseArrays) has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return a[name].Name == "" })
}

func (a sparseArrays) isMatrix() bool {
	return a.has("data", "indices", "indptr") ||
		a.has("data", "shape") && (a.has("row", "col") || a.has("format", "coords") || a.has("format", "offsets"))
}

func (a sparseArrays) entry(name string) Entry {
	const advice = "; save its tocsr() with scipy.sparse.save_npz"
	if a["shape"].Len() != 2 {
		return unusable(name, nil, "a sparse array without a shape of rows and columns"+advice)
	}
	sizes, err := a["shape"].Float64s()
	if err != nil || !isWhole(sizes[0], 0, math.MaxInt32) || !isWhole(sizes[1], 0, math.MaxInt32) {
		return unreadable(name, damaged("a sparse matrix of size %v", sizes))
	}
	shape := []int{int(sizes[0]), int(sizes[1])}
	format := a.format(shape)
	switch {
	case a["data"].err != nil:
		return unreadable(name, a["data"].err)
	case a["data"].Kind == Unusable:
		return unusable(name, shape, a["data"].Reason)
	case format == "":
		return unusable(name, shape, "a sparse matrix that does not say whether it is stored by rows or by columns"+advice)
	case format != "csr" && format != "csc" && format != "coo":
		return unusable(name, shape, fmt.Sprintf("a sparse matrix in the format %.10q", format)+advice)
	}
	return Entry{Name: name, Shape: shape, Kind: Numeric, columnMajor: format == "csc", numbers: func(put numberSink) error {
		values, err := a.storedValues(format, shape)
		putSums(values, put)
		return err
	}}
}

// format returns the format that the file states, or else the only one that fits, or else "".
func (a sparseArrays) format(shape []int) string {
	if a["format"].Len() == 1 {
		if stated, err := a["format"].Strings(); err == nil {
			return stated[0]
		}
	}
	switch lines := a["indptr"].Len() - 1; {
	case !a.has("indptr"):
		return "coo"
	case shape[0] == shape[1]:
		return ""
	case lines == shape[1]:
		return "csc"
	}
	return "csr"
}

// storedValue is a value of a sparse matrix, with its position in the dense one.
type storedValue struct {
	at    int
	value float64
}

func (a sparseArrays) storedValues(format string, shape []int) ([]storedValue, error) {
	lines, length := shape[0], shape[1]
	if format == "csc" {
		lines, length = length, lines
	}
	lineOf, placeOf, err := a.coordinates(format, lines)
	if err != nil {
		return nil, err
	}
	data, err := a["data"].Float64s()
	if err != nil {
		return nil, err
	}
	if len(data) != len(placeOf) || len(lineOf) > len(data) {
		return nil, errSparseIndex
	}
	values := make([]storedValue, len(lineOf))
	for k, line := range lineOf {
		if !isWhole(line, 0, float64(lines-1)) || !isWhole(placeOf[k], 0, float64(length-1)) {
			return nil, errSparseIndex
		}
		values[k] = storedValue{int(line)*length + int(placeOf[k]), data[k]}
	}
	return values, nil
}

// coordinates returns the line of each value, and its place in that line. A line is a row, or for
// csc a column.
func (a sparseArrays) coordinates(format string, lines int) (lineOf, placeOf []float64, err error) {
	switch {
	case format == "coo" && a.has("coords"):
		both, err := a["coords"].Float64s()
		return both[:len(both)/2], both[len(both)/2:], err
	case format == "coo" && a.has("row", "col") && a["row"].Len() == a["col"].Len():
		lineOf, rowErr := a["row"].Float64s()
		placeOf, colErr := a["col"].Float64s()
		return lineOf, placeOf, cmp.Or(rowErr, colErr)
	case format == "coo" || !a.has("indptr") || a["indptr"].Len() != lines+1:
		return nil, nil, errSparseIndex
	}
	starts, startsErr := a["indptr"].Float64s()
	placeOf, err = a["indices"].Float64s()
	if err := cmp.Or(startsErr, err); err != nil {
		return nil, nil, err
	}
	for line, end := range starts[1:] {
		if starts[0] != 0 || !isWhole(end, starts[line], float64(len(placeOf))) {
			return nil, nil, errSparseIndex
		}
		for len(lineOf) < int(end) {
			lineOf = append(lineOf, float64(line))
		}
	}
	return lineOf, placeOf, nil
}

// putSums passes on the sum of the values at each position, which is what SciPy means by duplicates.
func putSums(values []storedValue, put numberSink) {
	slices.SortStableFunc(values, func(a, b storedValue) int { return cmp.Compare(a.at, b.at) })
	sum := []float64{0}
	for k, v := range values {
		sum[0] += v.value
		if k+1 == len(values) || values[k+1].at != v.at {
			put(v.at, sum)
			sum[0] = 0
		}
	}
}
