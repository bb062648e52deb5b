package dataset

import (
	"math"
	"slices"
)

// gap is the value of a missing cell.
var gap = math.Float32frombits(0x7fc00000)

func isGap(v float32) bool { return math.IsNaN(float64(v)) }

func (s *Set) hasGaps() bool { return s.mixed && slices.ContainsFunc(s.floats, isGap) }

// categories has for each column nil, if it holds numbers, or else its sorted words, of which there
// may be none. It is nil if all columns hold numbers.
type categories [][]string

func (c categories) of(column int) []string {
	if c == nil {
		return nil
	}
	return c[column]
}

// width returns the number of features that so many columns have after one-hot encoding.
func (c categories) width(columns int) int {
	for _, words := range c {
		if words != nil {
			columns += len(words) - 1
		}
	}
	return columns
}

// used returns c without the words that no cell has, and renumbers the cells to match.
func (c categories) used(cells []float32) categories {
	var used categories
	for j, words := range c {
		if words == nil {
			continue
		}
		if used == nil {
			used = make(categories, len(c))
		}
		isUsed, index := make([]bool, len(words)), make([]float32, len(words))
		for k := j; k < len(cells); k += len(c) {
			if !isGap(cells[k]) {
				isUsed[int(cells[k])] = true
			}
		}
		used[j] = []string{}
		for w, word := range words {
			if isUsed[w] {
				index[w] = float32(len(used[j]))
				used[j] = append(used[j], word)
			}
		}
		for k := j; k < len(cells); k += len(c) {
			if !isGap(cells[k]) {
				cells[k] = index[int(cells[k])]
			}
		}
	}
	return used
}

// sameKinds reports whether the same columns hold words.
func (c categories) sameKinds(other categories) bool {
	return slices.EqualFunc(c, other, func(a, b []string) bool { return (a == nil) == (b == nil) })
}

// canCorrespond reports whether two sets have as many columns, of the same kinds.
func canCorrespond(a, b *Set) bool { return a.cols == b.cols && a.categories.sameKinds(b.categories) }

// fitCategories returns the words that get a feature in each domain: those of both sets if their
// columns correspond, and otherwise each set's own.
func fitCategories(sets [2]*Set) [2]categories {
	source, target := sets[Source].categories, sets[Target].categories
	if !canCorrespond(sets[Source], sets[Target]) {
		return [2]categories{source, target}
	}
	both := slices.Clone(source)
	for j, words := range target {
		if len(words) > 0 {
			both[j] = slices.Concat(both[j], words)
			slices.Sort(both[j])
			both[j] = slices.Compact(both[j])
		}
	}
	return [2]categories{both, both}
}

// oneHot returns the samples of a set, row by row, with a feature for each word of c in place of
// its column. A word that c lacks, or a missing one, gives zeros. A missing number becomes the
// column's value in fill, or stays if fill is nil. The set's columns must be of c's kinds.
func (c categories) oneHot(s *Set, fill []float64) []float32 {
	width := c.width(s.cols)
	places := make([][]int, s.cols) // of the set's words among those of c, or -1
	for j, words := range s.categories {
		for _, word := range words {
			place, found := slices.BinarySearch(c[j], word)
			if !found {
				place = -1
			}
			places[j] = append(places[j], place)
		}
	}
	out, cells := make([]float32, s.rows*width), make([]float64, s.cols)
	for i := range s.rows {
		s.row(cells, i)
		rest := out[i*width:]
		for j, v := range cells {
			if words := c.of(j); words != nil {
				if !math.IsNaN(v) && places[j][int(v)] >= 0 {
					rest[places[j][int(v)]] = 1
				}
				rest = rest[len(words):]
				continue
			}
			if math.IsNaN(v) && fill != nil {
				v = fill[j]
			}
			rest[0], rest = float32(v), rest[1:]
		}
	}
	return out
}
