package datafile

import (
	"maps"
	"math"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// With fewer rows than these, a real feature could count up, or never repeat, by chance.
const (
	minRowsForCounter  = 8
	minRowsForDistinct = 30
)

// maxTextColumns bounds how many columns of text are examined, since each costs a pass.
const maxTextColumns = 8

// columnStats summarises the cells of a column.
type columnStats struct {
	rows, missing int
	counts        map[string]int // of each value that is present
	whole         bool           // every value that is present is a whole number
	lo, hi        float64        // of those numbers
}

func (p *columnRoles) stats(j int) (columnStats, error) {
	s := columnStats{counts: map[string]int{}, whole: true, lo: math.Inf(1), hi: math.Inf(-1)}
	cells, err := p.table.cells(j)
	s.rows = len(cells)
	for _, cell := range cells {
		if isMissing(cell) {
			s.missing++
		} else {
			s.counts[cell]++
		}
	}
	for cell := range s.counts {
		v, ok := parseLooseNumber(cell)
		s.whole = s.whole && ok && isWhole(v)
		s.lo, s.hi = min(s.lo, v), max(s.hi, v)
	}
	return s, err
}

func (s columnStats) allDistinct() bool { return len(s.counts) == s.rows }

// isFormatted reports whether most values are numbers as a spreadsheet shows them. Such a column is a
// feature that cannot be read, which must be refused and not left out.
func (s columnStats) isFormatted() bool {
	n := 0
	for cell := range s.counts {
		n += count(formattedNumber.MatchString(cell))
	}
	return 2*n > len(s.counts)
}

// isContiguous reports whether the values are the whole numbers of some range.
func (s columnStats) isContiguous() bool { return s.whole && s.hi-s.lo+1 == float64(len(s.counts)) }

// How much a numeric column looks like labels, from least to most.
const (
	notLabels       = iota
	constantColumn  // one whole number throughout
	repeatedNumbers // a few whole numbers
	numberedClasses // those count from 0 or 1, or are ±1, and none is in over 90% of the rows
)

func (s columnStats) labelScore() int {
	n := len(s.counts)
	switch {
	case !s.whole || n == 0 || n > max(s.rows/2, 10):
		return notLabels
	case n == 1:
		return constantColumn
	}
	largest := slices.Max(slices.Collect(maps.Values(s.counts)))
	numbered := s.isContiguous() && (s.lo == 0 || s.lo == 1) || n == 2 && s.lo == -1 && s.hi == 1
	if numbered && 10*largest <= 9*(s.rows-s.missing) {
		return numberedClasses
	}
	return repeatedNumbers
}

// dropIdentifiers leaves out, with a note, the columns that name samples instead of describing
// them, and a blank column at either end.
func (p *columnRoles) dropIdentifiers() error {
	left := p.remaining()
	if len(left) < 2 && p.r.Features == "" {
		return nil
	}
	examined := 0
	for k, j := range left {
		c := p.cols[j]
		var reason string
		switch atEnd := k == 0 || k == len(left)-1; {
		case c.width != 1:
			continue
		case c.index || idName.MatchString(c.name):
			reason = "is an id"
		case p.label >= 0 && labelName.MatchString(c.name) && len(c.name) > 1:
			reason = "is named like labels"
		case atEnd || c.text && examined < maxTextColumns:
			examined++
			s, err := p.stats(j)
			if err != nil {
				return err
			}
			if s.missing == s.rows && c.name == "" {
				p.dropped[j] = true
				continue
			}
			if reason, err = p.idReason(c, s, k == 0); err != nil {
				return err
			}
		}
		p.dropped[j] = reason != ""
		if p.dropped[j] && p.r.Features == "" {
			p.r.note("%s %s, and is left out; set features to choose the columns yourself", c, reason)
		}
	}
	return nil
}

// idReason returns why the values of a column make it an id, or "".
func (p *columnRoles) idReason(c column, s columnStats, leading bool) (reason string, err error) {
	switch {
	case !s.allDistinct() || s.rows < minRowsForCounter:
	case c.text && s.isFormatted():
	case c.text:
		return "has another text in every row, as an id does", nil
	case s.isContiguous():
		return "numbers the rows", nil
	case leading && s.whole && s.rows >= minRowsForDistinct && p.r.Features == "":
		return "", possibleIDError(c, "has another whole number in every row")
	}
	return "", nil
}

func possibleIDError(c column, evidence string) error {
	return usererr.Errorf(`%s %s, as an id does; name it id to leave it out, or set features to the columns to use (":" for all, "1:" for all but the first)`, c, evidence)
}

// checkNoCounters catches an id that has neither the name nor the place of one.
func checkNoCounters(t *Table, cols []column) error {
	if t.Rows < minRowsForDistinct {
		return nil
	}
	for j, c := range cols {
		i := 1
		for i < t.Rows && t.Floats[i*t.Cols+j]-t.Floats[(i-1)*t.Cols+j] == 1 {
			i++
		}
		if i == t.Rows {
			return possibleIDError(c, "counts up by one")
		}
	}
	return nil
}

// guessLabel looks for labels that nothing names: the only column of text, or else whichever of
// the first and last columns is more like classes. It says what it chose, and refuses a tie.
func (p *columnRoles) guessLabel() error {
	left := p.remaining()
	if p.label >= 0 || len(left) == 0 || len(left) == 1 && p.r.Features == "" {
		return nil
	}
	width := 0
	var texts []int
	for _, j := range left {
		width += p.cols[j].width
		if p.cols[j].text {
			texts = append(texts, j)
		}
	}
	fits := p.r.Features == "" && width == p.r.expectedFeatures()
	switch {
	case p.r.Labels == NoLabels && (p.r.Features != "" || width != p.r.expectedFeatures()+1), fits:
		return nil // with one column too many, unwanted labels must still be kept from the features
	case len(texts) > 1:
		return usererr.Errorf("both %s and %s hold text; set labels to the one with the classes, and features to the columns of numbers", p.cols[texts[0]], p.cols[texts[1]])
	case len(texts) == 1:
		p.label = texts[0]
	default:
		if err := p.chooseFirstOrLast(left[0], left[len(left)-1], width); err != nil || p.label < 0 {
			return err
		}
	}
	if p.r.Labels == NoLabels {
		p.r.note("%s looks like labels, and is left out; set features to choose the columns yourself", p.cols[p.label])
	} else {
		p.r.note("the labels are taken from %s; set labels to choose another, or to none", p.cols[p.label])
	}
	return nil
}

// chooseFirstOrLast takes the labels from the first or the last column, if either looks like them.
func (p *columnRoles) chooseFirstOrLast(first, last, width int) error {
	var scores [2]int
	for k, j := range []int{first, last} {
		if p.cols[j].width != 1 {
			continue
		}
		s, err := p.stats(j)
		if err != nil {
			return err
		}
		scores[k] = s.labelScore()
	}
	side := int(math.Sqrt(float64(width)))
	areImages := side >= 6 && side*side == width
	best := max(scores[0], scores[1])
	switch {
	case best == notLabels, best < numberedClasses && areImages, best == constantColumn && scores[0] == scores[1]:
	case first != last && scores[0] == scores[1]:
		if p.r.Labels != NoLabels {
			return usererr.Errorf("both %s and %s could hold the labels; set labels to first, last, a column's name, or none", p.cols[first], p.cols[last])
		}
	case scores[0] == best:
		p.label = first
	default:
		p.label = last
	}
	return nil
}
