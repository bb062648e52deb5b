package datafile

import (
	"slices"
	"strings"
)

// isUsualMissing reports whether a trimmed cell is one of the usual spellings of no value.
func isUsualMissing(cell string) bool {
	switch cell {
	case "", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "null", "NULL":
		return true
	}
	return false
}

// isMissing reports whether a trimmed cell stands for no value. A number matches in any spelling.
func (r *reader) isMissing(cell string) bool {
	if r.MissingValues == nil || cell == "" {
		return isUsualMissing(cell)
	}
	v, isNumber := parseLooseNumber(cell)
	return slices.ContainsFunc(r.MissingValues, func(spelling string) bool {
		spelling = strings.TrimSpace(spelling)
		if spelling == cell || !isNumber {
			return spelling == cell
		}
		w, ok := parseLooseNumber(spelling)
		return ok && w == v
	})
}

// useOwnNulls is for a format with a mark of its own for a gap, in which "NA" is a word.
func (r *reader) useOwnNulls() {
	if r.MissingValues == nil {
		r.MissingValues = []string{}
	}
}

// blankMissingNumbers turns into gaps the numbers, such as -999, that the request calls missing.
func (r *reader) blankMissingNumbers(values []float32) {
	for _, spelling := range r.MissingValues {
		missing, ok := parseLooseNumber(strings.TrimSpace(spelling))
		if !ok {
			continue
		}
		for i, v := range values {
			if v == float32(missing) {
				values[i] = gap
			}
		}
	}
}
