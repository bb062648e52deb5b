package dataset

import (
	"math"
	"slices"
)

// fitFill returns what fills a gap in each column of numbers of one side. A column that is empty in
// all of that side's samples goes by the other side's, if their columns correspond, or else gets 0.
func fitFill(method Impute, side Side, train [2]*Set) []float64 {
	own, other := train[side], train[1-side]
	fill := make([]float64, own.cols)
	if method == ImputeZero {
		return fill
	}
	var values []float64
	for j := range fill {
		if own.categories.of(j) != nil {
			continue
		}
		if values = own.appendPresent(values[:0], j); len(values) == 0 && canCorrespond(own, other) {
			values = other.appendPresent(values, j)
		}
		switch {
		case len(values) == 0:
		case method == ImputeMean:
			fill[j] = mean(values)
		default:
			fill[j] = median(values)
		}
	}
	return fill
}

// appendPresent appends the values of column j that are no gaps.
func (s *Set) appendPresent(values []float64, j int) []float64 {
	for i := range s.rows {
		if v := s.At(i, j); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

func mean(values []float64) float64 {
	return sum(values) / float64(len(values))
}

// median sorts values.
func median(values []float64) float64 {
	slices.Sort(values)
	n := len(values)
	return (values[(n-1)/2] + values[n/2]) / 2
}
