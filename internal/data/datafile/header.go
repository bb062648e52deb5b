package datafile

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// This file tells a header from a sample where the kinds of their cells do not: a header of
// numbers, such as wavelengths or years, and a header above columns of words.

// minRowsBelow is how many rows it takes to show that the one above them is unusual.
const minRowsBelow = 5

// isNumberedHeader recognises the header 0, 1, 2, … that pandas writes for unnamed columns. A
// short one could be a sample, unless the next row shows that samples are not whole numbers.
func (l layout) isNumberedHeader(i int) bool {
	cells := l.head[i].cells
	indexed := cells[0] == ""
	cells = cells[count(indexed):]
	headerAbove := i > 0 && !l.head[i-1].comment && len(l.head[i-1].cells) == len(l.isText) && !slices.Contains(l.head[i-1].cells[1:], "")
	if headerAbove || i+1 == len(l.head) || len(l.isText) == 1 {
		return false
	}
	for j, cell := range cells {
		if v, ok := parseShortDecimal(cell); !ok || v != float64(j) || strings.Contains(cell, ".") {
			return false
		}
	}
	fractionsBelow := slices.ContainsFunc(l.head[i+1].cells, func(cell string) bool { return strings.ContainsAny(cell, ".,") })
	return indexed || len(cells) >= 6 || len(cells) >= 3 && fractionsBelow
}

// sampleIsHeader reports whether row i, which could be the first sample, is rather the header.
// It refuses a row that could be either.
func (l layout) sampleIsHeader(i int) (bool, error) {
	rec := l.head[i]
	below := filter(l.head[i+1:], func(rec record) bool { return !rec.comment && len(rec.cells) == len(l.isText) })
	switch {
	case len(rec.cells) != len(l.isText):
		return false, nil
	case l.r.Header != nil, l.namesExpectedColumns(rec.cells), startsWithIndex(rec, below):
		return true, nil
	case len(rec.cells) == 1 || len(below) == 0:
		return false, nil
	}
	e := l.compare(rec, below)
	isHeader, isDoubtful := e.judgeWords(rec)
	if len(e.numbers) > 0 {
		isHeader, isDoubtful = e.judgeNumbers(below)
	}
	switch {
	case isHeader && len(e.numbers) > 0:
		l.r.note("%s %d is read as the header, though it holds numbers; set header to false if it is a sample", l.unit, rec.line)
	case isHeader:
	case isDoubtful:
		return false, usererr.Errorf("%s %d could be the header or a sample: %s; set header to true or false", l.unit, rec.line, quote(strings.Join(rec.cells, " ")))
	case e.newWords > 0 && e.usualWords == 0 && len(below) >= minRowsBelow:
		l.r.note("%s %d is read as a sample, though no other row has its words; set header to true if it is the header", l.unit, rec.line)
	}
	return isHeader, nil
}

// namesExpectedColumns reports whether most of the columns that a model expects are named in cells.
func (l layout) namesExpectedColumns(cells []string) bool {
	named, names := 0, map[string]bool{}
	for _, cell := range cells {
		names[strings.ToLower(columnName(cell))] = cell != ""
	}
	for j, c := range l.r.Columns {
		v, isNumber := parseNumber(c.Name)
		isPosition := isNumber && v == float64(j) && (j >= len(cells) || cells[j] != c.Name) // small numbers are in samples too
		named += count(names[strings.ToLower(c.Name)] && !isPosition)
	}
	return 4*named > 3*len(l.r.Columns)
}

// startsWithIndex reports whether rec has a blank above a column that counts the rows from 0.
func startsWithIndex(rec record, below []record) bool {
	return rec.cells[0] == "" && len(below) > 2 && below[0].cells[0] == "0" && below[1].cells[0] == "1" && below[2].cells[0] == "2" &&
		areDistinctNames(rec.cells)
}

// rowEvidence is how a row differs from those below it.
type rowEvidence struct {
	numbers    []float64 // in the row
	far        int       // of those, how many lie far outside the values of their column
	odd        int       // how many are far, or whole in a column of fractions
	newWords   int       // in a column of categories or numbers that never has them again
	usualWords int       // that their column has again
	misplaced  bool      // a new word heads a column of numbers at either end, where labels lie
	hasNumbers bool      // some column does
}

func (l layout) compare(rec record, below []record) (e rowEvidence) {
	e.hasNumbers = slices.Contains(l.isText, false)
	var unseen []int // the columns whose word has not come again
	for j, cell := range rec.cells {
		others := make([]string, len(below))
		for i, other := range below {
			others[i] = other.cells[j]
		}
		others = slices.DeleteFunc(others, l.isGap)
		v, isNumber := parseLooseNumber(cell)
		switch {
		case l.isGap(cell):
		case isNumber && !l.isText[j]:
			e.addNumber(v, cell, others)
		case slices.Contains(others, cell) || isValue(cell) && !l.isText[j]:
			e.usualWords++
		case !l.isText[j] || 3*len(slices.Compact(slices.Sorted(slices.Values(others)))) <= 2*len(others):
			unseen = append(unseen, j)
		}
	}
	for other := range records(l.text, l.separator) {
		if len(unseen) == 0 {
			break
		}
		if other.line > rec.line && len(other.cells) == len(rec.cells) {
			before := len(unseen)
			unseen = slices.DeleteFunc(unseen, func(j int) bool { return other.cells[j] == rec.cells[j] })
			e.usualWords += before - len(unseen)
		}
	}
	e.newWords = len(unseen)
	e.misplaced = slices.ContainsFunc(unseen, func(j int) bool {
		return !l.isText[j] && (j == 0 || j == len(rec.cells)-1) && unicode.IsLetter([]rune(rec.cells[j])[0])
	})
	return e
}

func (e *rowEvidence) addNumber(v float64, cell string, others []string) {
	lo, hi, fractions := math.Inf(1), math.Inf(-1), 0
	for _, other := range others {
		if w, ok := parseLooseNumber(other); ok {
			lo, hi = min(lo, w), max(hi, w)
			fractions += count(!isWhole(w))
		}
	}
	enough := len(others) >= minRowsBelow
	far := enough && hi > lo && (v > hi+(hi-lo) || v < lo-(hi-lo))
	e.numbers = append(e.numbers, v)
	e.far += count(far)
	e.odd += count(far || enough && !strings.ContainsAny(cell, ".,") && 5*fractions >= 4*len(others))
}

// judgeWords decides on a row without numbers.
func (e rowEvidence) judgeWords(rec record) (isHeader, isDoubtful bool) {
	if e.usualWords > e.newWords || e.hasNumbers && e.usualWords > 0 {
		return false, false
	}
	return e.usualWords == 0 && e.newWords > 0 && areDistinctNames(rec.cells), true
}

// judgeNumbers takes for a header numbers that stand in order and do not fit their columns.
func (e rowEvidence) judgeNumbers(below []record) (isHeader, isDoubtful bool) {
	if e.usualWords > 0 {
		return false, false
	}
	numbers := e.numbers
	if k := slices.Index(numbers[1:], 0); numbers[0] == 0 && k > 0 { // pandas numbers each joined table from 0
		numbers = numbers[:k+1]
	}
	n := len(numbers)
	ordered, even := progression(numbers)
	unfit := 5*e.odd >= 4*n
	even = even && (n >= 8 || n >= 4 && numbers[0] >= 100) && len(below) >= minRowsBelow && !slices.ContainsFunc(below, isEvenlySpaced)
	isHeader = even || ordered && (unfit && n+e.newWords >= 3 || e.misplaced && n >= 4)
	distinct := len(slices.Compact(slices.Sorted(slices.Values(numbers)))) == n
	return isHeader, e.misplaced || distinct && (unfit && e.newWords > 0 || n >= 3 && 5*e.far >= 4*n)
}

// progression reports whether the numbers only rise or only fall, and whether they do so in equal steps.
func progression(numbers []float64) (ordered, even bool) {
	ordered, even = true, true
	for k := 1; k < len(numbers); k++ {
		first, step := numbers[1]-numbers[0], numbers[k]-numbers[k-1]
		ordered = ordered && first*step > 0
		even = even && math.Abs(step-first) <= 1e-6*math.Abs(first)
	}
	return ordered, ordered && even
}

func isEvenlySpaced(rec record) bool {
	var numbers []float64
	for _, cell := range rec.cells {
		if v, ok := parseLooseNumber(cell); ok {
			numbers = append(numbers, v)
		}
	}
	_, even := progression(numbers)
	return even
}
