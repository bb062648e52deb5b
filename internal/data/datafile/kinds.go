package datafile

import (
	"fmt"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const (
	// A column with more distinct words than maxCategories is left out, since each would become a
	// feature. One that categorical names may have up to maxNamedCategories.
	maxCategories      = 100
	maxNamedCategories = 1000

	// fewValues is how many distinct values can be categories even if none repeats.
	fewValues = 10
)

// settleKinds gives each column its kind, and a featureFault if it has words where numbers belong.
func (p *columnRoles) settleKinds(cols []*column) {
	p.loadWords(cols)
	for _, c := range cols {
		switch {
		case c.fault != nil || c.kind == nameKind:
		case p.categorical[c]:
			c.kind = wordKind
			if n := p.stats(c).filled.distinct; n > maxNamedCategories {
				c.featureFault = usererr.Errorf("%s has %d different values, over the limit of %d categories; take it out of categorical, or name it in exclude", c, n, maxNamedCategories)
			}
		case c.kind == dateKind:
		case c.kind == wordKind:
			p.settleDeclaredWords(c)
		case !c.hasWords:
			c.kind = numberKind
		case c.kind == numberKind || p.stats(c).isNumbersWithWords():
			c.kind, c.featureFault = numberKind, p.strayWordError(c)
		default:
			c.kind = p.stats(c).kindOfWords()
		}
	}
}

// loadWords loads in one pass all columns whose cells will be wanted as text.
func (p *columnRoles) loadWords(cols []*column) {
	wanted := filter(cols, func(c *column) bool { return c.hasWords || c.kind == wordKind || p.categorical[c] })
	for _, w := range p.conditions {
		wanted = append(wanted, w.column)
	}
	if p.r.Labels != NoLabels {
		wanted = append(wanted, p.label)
	}
	p.load(append(wanted, p.id)...)
}

// settleDeclaredWords trusts a file that calls a column text, unless it plainly holds measurements.
func (p *columnRoles) settleDeclaredWords(c *column) {
	s := p.stats(c)
	if !s.whole && !s.mostlyWords() && s.numbers.distinct > 2*fewValues {
		c.featureFault = usererr.Errorf("%s holds numbers that are stored as text; store them as numbers, or name the column in categorical or exclude", c)
		return
	}
	c.kind = s.kindOfWords()
}

// applyExpectedKinds gives the features the kinds that a model expects, whatever their cells look like.
func (p *columnRoles) applyExpectedKinds(features []*column) {
	j := 0
	for _, c := range features {
		c.kind, c.featureFault = numberKind, nil
		if p.r.Columns[j].Categorical {
			c.kind = wordKind
		}
		j += c.width
		if j == len(p.r.Columns) {
			break
		}
	}
	p.loadWords(features)
	for _, c := range features {
		if c.kind == numberKind && c.hasWords && c.fault == nil {
			c.featureFault = p.strayWordError(c)
		}
	}
}

// isNumbersWithWords reports whether a column with words is meant to hold numbers.
func (s *columnStats) isNumbersWithWords() bool {
	// Levels such as 2, 4 and "more", and codes such as tickets, some of which are digits alone.
	wordsAreCommon := 5*s.words.cells >= s.filled.cells && s.words.cells >= 4*s.words.distinct
	areLevels := s.whole && s.numbers.distinct <= fewValues && wordsAreCommon && s.signs < s.examined
	areCodes := s.whole && s.words.distinct > 2*fewValues && 10*s.words.cells >= s.filled.cells
	switch {
	case s.isFormatted(), 2*s.measurements > s.examined && s.filled.distinct > 2*fewValues:
		return true
	case areLevels, areCodes:
		return false
	}
	return !s.mostlyWords() || s.numbers.distinct > s.words.distinct
}

func (s *columnStats) kindOfWords() kind {
	switch n := s.filled.distinct; {
	case 2*s.dates > s.examined && s.mostlyWords():
		return dateKind
	case n > maxCategories, n > fewValues && 2*n > s.filled.cells:
		return nameKind
	}
	return wordKind
}

// strayWordError names the first word in a column of numbers.
func (p *columnRoles) strayWordError(c *column) error {
	s := p.stats(c)
	if s.words.cells == 0 {
		return usererr.Errorf("%s holds text, not numbers; store it as numbers", c)
	}
	cell := c.cells.values[s.firstWord]
	problem := "is not a number; correct it, list it in missing_values if it marks a gap"
	switch {
	case complexNumber.MatchString(cell):
		problem = "is a complex number; save its real part or its magnitude"
	case formattedNumber.MatchString(cell):
		problem = "is not a plain number; save the column without thousands separators, units or brackets, and with any minus sign first"
	}
	if len(p.r.Columns) == 0 {
		problem += ", or name the column in categorical or exclude"
	}
	return usererr.Errorf("%s: %s %s", p.locate(c, s.firstWord), quote(cell), problem)
}

// whyNoFeature returns why a column whose kind is settled cannot be a feature, or "".
func (p *columnRoles) whyNoFeature(c *column) string {
	switch {
	case c.kind == dateKind:
		return "holds dates or times, and is left out"
	case c.kind == nameKind && c.stats.filled.distinct > maxCategories:
		return fmt.Sprintf("has %d different words, over the limit of %d categories (%d if categorical names it), and is left out", c.stats.filled.distinct, maxCategories, maxNamedCategories)
	case c.kind == nameKind:
		return fmt.Sprintf("has %d different words in %d cells, as names or free text do, and is left out; name it in categorical to use it", c.stats.filled.distinct, c.stats.filled.cells)
	case p.isMarginNote(c):
		return "has no name and few cells, and is left out"
	case c.isEmpty && c.fault == nil && !slices.Contains(p.chosen, c):
		return "is empty"
	}
	return ""
}

// isMarginNote reports whether a column holds only a few remarks beside a table with a header.
func (p *columnRoles) isMarginNote(c *column) bool {
	if c.name != "" || c.kind != wordKind || p.categorical[c] || 2*p.stats(c).filled.cells >= p.table.rows() {
		return false
	}
	return slices.ContainsFunc(p.cols, func(other *column) bool { return other.name != "" })
}

// leaveOut returns the columns that can be features, and says why the others cannot.
func (p *columnRoles) leaveOut(cols []*column) (kept []*column) {
	var empty []string
	for _, c := range cols {
		switch reason := p.whyNoFeature(c); {
		case reason == "":
			kept = append(kept, c)
		case !c.isEmpty:
			p.r.note("%s %s", c, reason)
		case c.name != "":
			empty = append(empty, quote(c.name))
		}
	}
	if empty != nil {
		p.r.note("empty columns are left out: %s", abridge(empty))
	}
	return kept
}
