package datafile

import (
	"regexp"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

var idName = regexp.MustCompile(`^(?i:(.*[ _.-])?(id|idx|index|uuid)|id[ _.-].*|(sample|row|image|record)[ _.-]?(id|no\.?|nr|num|number)|row|rownames|no\.|nr\.?|#|file([ _]?name)?|path|unnamed: \d+|__index_level_\d+__)$|[a-z](Id|ID)$`)

// measureName is a name such as body_mass_index, which is that of an id only above whole numbers.
var measureName = regexp.MustCompile(`(?i)[ _.-]index$`)

// With fewer rows than these, a real feature could count up, or never repeat, by chance.
const (
	minRowsForCounter  = 8
	minRowsForDistinct = 30
)

// dropIdentifiers leaves out, with a note, the columns that name samples instead of describing
// them, and blank columns without a name.
func (p *columnRoles) dropIdentifiers() error {
	left := p.remaining()
	if len(left) == 0 || len(left) == 1 && p.chosen == nil {
		return nil
	}
	allExpected := p.chosen == nil && totalWidth(left) == len(p.r.Columns) // then only its name makes a column an id
	if !allExpected {
		for _, c := range left {
			p.dropped[c] = c.isEmpty && c.name == "" && c.fault == nil
		}
		if left = p.remaining(); len(left) == 0 {
			return nil
		}
	}
	first, last := left[0], left[len(left)-1]
	p.loadWords(left)
	p.load(filter([]*column{first, last}, (*column).mayBeWhole)...)
	for _, c := range left {
		var reason string
		switch {
		case c.width != 1 || p.categorical[c]:
		case !c.index && measureName.MatchString(c.name) && !p.stats(c).whole:
		case c.index || idName.MatchString(c.name):
			reason = "is an id"
		case p.label != nil && labelName.MatchString(c.name) && len(c.name) > 1:
			reason = "is named like labels"
		case !allExpected && (c.hasWords || (c == first || c == last) && c.mayBeWhole()):
			var err error
			if reason, err = p.idReason(c); err != nil {
				return err
			}
		}
		p.dropped[c] = reason != ""
		if p.dropped[c] && p.likelyID == "" && !labelName.MatchString(c.name) && !c.isRounded && c.fault == nil {
			p.likelyID = strings.Clone(c.name)
		}
		if p.dropped[c] && p.chosen == nil {
			p.r.note("%s %s, and is left out; set features to choose the columns yourself", c, reason)
		}
	}
	return nil
}

func (c *column) mayBeWhole() bool { return c.width == 1 && !c.hasFractions }

// idReason returns why the values of a column make it an id, or "".
func (p *columnRoles) idReason(c *column) (reason string, err error) {
	s := p.stats(c)
	leading := c.position == 0 || c.position == 1 && p.label == p.cols[0]
	switch {
	case !s.allDistinct() || s.rows < minRowsForCounter:
	case s.mostlyWords() && (s.isFormatted() || 2*s.dates > s.examined):
	case s.mostlyWords():
		return "has another text in every row, as an id does", nil
	case s.isContiguous():
		return "numbers the rows", nil
	case leading && s.allWhole() && s.rows >= minRowsForDistinct && p.chosen == nil:
		return "", possibleIDError(c, "has another whole number in every row")
	}
	return "", nil
}

func possibleIDError(c *column, evidence string) error {
	return usererr.Errorf(`%s %s, as an id does; set id or exclude to it, or set features to the columns to use (":" for all)`, c, evidence)
}

// checkNoCounters catches an id that has neither the name nor the place of one. values has a
// number for each of cols in each row.
func checkNoCounters(values []float32, cols []*column) error {
	width := len(cols)
	if len(values) < minRowsForDistinct*width {
		return nil
	}
	for j, c := range cols {
		at := j + width
		for at < len(values) && values[at]-values[at-width] == 1 {
			at += width
		}
		if at >= len(values) {
			return possibleIDError(c, "counts up by one")
		}
	}
	return nil
}
