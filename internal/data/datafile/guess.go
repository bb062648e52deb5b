package datafile

import (
	"maps"
	"math"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// With fewer rows than these, a real feature could count up, or never repeat, by chance.
const (
	rowsToTellCounter  = 8
	rowsToTellDistinct = 30
)

// mostTextColumns bounds how many columns of text are examined, since each costs a pass.
const mostTextColumns = 8

// A survey sums up the cells of a column.
type survey struct {
	rows, missing int
	counts        map[string]int // of each value that is present
	whole         bool           // every value that is present is a whole number
	lo, hi        float64        // of those numbers
}

func (p *plan) survey(j int) (survey, error) {
	s := survey{counts: map[string]int{}, whole: true, lo: math.Inf(1), hi: math.Inf(-1)}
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

func (s survey) distinct() bool { return len(s.counts) == s.rows }

// formatted reports whether most values are numbers as a spreadsheet shows them. Such a column is a
// feature that cannot be read, which must be refused and not left out.
func (s survey) formatted() bool {
	n := 0
	for cell := range s.counts {
		n += count(formattedNumber.MatchString(cell))
	}
	return 2*n > len(s.counts)
}

// gapless reports whether the values are the whole numbers of some range.
func (s survey) gapless() bool { return s.whole && s.hi-s.lo+1 == float64(len(s.counts)) }

// classLikeness grades a numeric column: 0 if it cannot be labels, 1 for a constant, 2 for whole
// numbers that repeat, and 3 if they are also numbered and shared out as classes usually are.
func (s survey) classLikeness() int {
	n := len(s.counts)
	switch {
	case !s.whole || n == 0 || n > max(s.rows/2, 10):
		return 0
	case n == 1:
		return 1
	}
	largest := slices.Max(slices.Collect(maps.Values(s.counts)))
	numbered := s.gapless() && (s.lo == 0 || s.lo == 1) || n == 2 && s.lo == -1 && s.hi == 1
	if numbered && 10*largest <= 9*(s.rows-s.missing) {
		return 3
	}
	return 2
}

// dropIdentifiers leaves out, with a note, the columns that name samples instead of describing
// them, and a blank column at either end.
func (p *plan) dropIdentifiers() error {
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
		case atEnd || c.text && examined < mostTextColumns:
			examined++
			s, err := p.survey(j)
			if err != nil {
				return err
			}
			if p.dropped[j] = s.missing == s.rows && c.name == ""; p.dropped[j] {
				continue
			}
			if reason, err = p.identifies(c, s, k == 0); err != nil {
				return err
			}
		}
		if p.dropped[j] = reason != ""; p.dropped[j] && p.r.Features == "" {
			p.r.note("%s %s, and is left out; set features to choose the columns yourself", c, reason)
		}
	}
	return nil
}

// identifies returns why the values of a column make it an id, or "".
func (p *plan) identifies(c column, s survey, leading bool) (reason string, err error) {
	switch {
	case !s.distinct() || s.rows < rowsToTellCounter:
	case c.text && s.formatted():
	case c.text:
		return "has another text in every row, as an id does", nil
	case s.gapless():
		return "numbers the rows", nil
	case leading && s.whole && s.rows >= rowsToTellDistinct && p.r.Features == "":
		return "", mayBeID(c, "has another whole number in every row")
	}
	return "", nil
}

func mayBeID(c column, evidence string) error {
	return usererr.Errorf(`%s %s, as an id does; name it id to leave it out, or set features to the columns to use (":" for all, "1:" for all but the first)`, c, evidence)
}

// refuseCounters catches an id that has neither the name nor the place of one.
func refuseCounters(t *Table, cols []column) error {
	if t.Rows < rowsToTellDistinct {
		return nil
	}
	for j, c := range cols {
		i := 1
		for i < t.Rows && t.Floats[i*t.Cols+j]-t.Floats[(i-1)*t.Cols+j] == 1 {
			i++
		}
		if i == t.Rows {
			return mayBeID(c, "counts up by one")
		}
	}
	return nil
}

// guessLabel looks for labels that nothing names: the only column of text, or else whichever of
// the first and last columns is more like classes. It says what it chose, and refuses a tie.
func (p *plan) guessLabel() error {
	left := p.remaining()
	if p.label >= 0 || len(left) == 0 || len(left) == 1 && p.r.Features == "" {
		return nil
	}
	width, texts := 0, []int(nil)
	for _, j := range left {
		width += p.cols[j].width
		if p.cols[j].text {
			texts = append(texts, j)
		}
	}
	fits := p.r.Features == "" && width == p.r.features()
	switch {
	case p.r.Labels == NoLabels && (p.r.Features != "" || width != p.r.features()+1), fits:
		return nil // with one column too many, unwanted labels must still be kept from the features
	case len(texts) > 1:
		return usererr.Errorf("both %s and %s hold text; set labels to the one with the classes, and features to the columns of numbers", p.cols[texts[0]], p.cols[texts[1]])
	case len(texts) == 1:
		p.label = texts[0]
	default:
		if err := p.chooseEnd(left[0], left[len(left)-1], width); err != nil || p.label < 0 {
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

func (p *plan) chooseEnd(first, last, width int) error {
	var grades [2]int
	for k, j := range []int{first, last} {
		if p.cols[j].width != 1 {
			continue
		}
		s, err := p.survey(j)
		if err != nil {
			return err
		}
		grades[k] = s.classLikeness()
	}
	side := int(math.Sqrt(float64(width)))
	best, areImages := max(grades[0], grades[1]), side >= 6 && side*side == width
	switch {
	case best == 0, best < 3 && areImages, best == 1 && grades[0] == grades[1]:
	case first != last && grades[0] == grades[1]:
		if p.r.Labels != NoLabels {
			return usererr.Errorf("both %s and %s could hold the labels; set labels to first, last, a column's name, or none", p.cols[first], p.cols[last])
		}
	case grades[0] == best:
		p.label = first
	default:
		p.label = last
	}
	return nil
}
