package datafile

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// These names only choose among the columns of a table with words.
var (
	outcomeName = regexp.MustCompile(`(?i)^(diagnosis|outcome|response|result|survived|churn)$`)
	groupName   = regexp.MustCompile(`(?i)^(site|domain|batch|split|source|sex|gender|country|region|city)$`)
	remarkName  = regexp.MustCompile(`(?i)^(notes?|comments?|remarks?|description)$`)
)

func isNamedLikeOutcome(c *column) bool { return outcomeName.MatchString(c.name) }

// How much a column of numbers looks like labels, from least to most.
const (
	notLabels       = iota
	constantColumn  // one whole number throughout
	repeatedNumbers // a few whole numbers
	numberedClasses // those count from 0 or 1, or are ±1, and none is in over 90% of the rows
)

func (p *columnRoles) labelScore(c *column) int {
	if !c.mayBeWhole() || p.dropped[c] || p.categorical[c] {
		return notLabels
	}
	s := p.stats(c)
	n := s.filled.distinct
	switch {
	case !s.allWhole() || n == 0 || n > max(s.rows/2, fewValues):
		return notLabels
	case n == 1:
		return constantColumn
	}
	numbered := s.isContiguous() && (s.lo == 0 || s.lo == 1) || n == 2 && s.lo == -1 && s.hi == 1
	if numbered && 10*s.largest <= 9*s.filled.cells {
		return numberedClasses
	}
	return repeatedNumbers
}

// guessLabel looks for labels that nothing names. It says what it chose, and refuses a tie.
func (p *columnRoles) guessLabel() (err error) {
	left := p.remaining()
	if p.label != nil || len(left) == 0 || p.chosen == nil && (len(left) == 1 || totalWidth(left) == len(p.r.Columns)) {
		return nil
	}
	p.settleKinds(left)
	first, last := left[0], left[len(left)-1]
	left = filter(left, func(c *column) bool {
		hasManyClasses := c.kind == nameKind && (c == first || c == last) && !c.stats.nearlyAllDistinct()
		return hasManyClasses || p.whyNoFeature(c) == ""
	})
	width := totalWidth(left)
	fits := p.chosen == nil && width == p.r.expectedFeatures()
	// With one column too many, unwanted labels must still be kept from the features.
	if len(left) == 0 || fits || p.r.Labels == NoLabels && width != p.r.expectedFeatures()+1 {
		return nil
	}
	if !slices.ContainsFunc(left, func(c *column) bool { return !p.isKnownFeature(c) }) {
		return nil
	}
	switch p.label, err = p.likeliestLabel(left); {
	case p.label == nil && p.r.Labels == NoLabels:
		return nil
	case p.label == nil:
	case p.isKnownFeature(p.label):
		p.label = nil
	case p.r.Labels == NoLabels:
		p.r.note("%s looks like labels, and is left out; set features to choose the columns yourself", p.label)
	default:
		p.r.note("the labels are taken from %s; set labels to choose another, or to none", p.label)
	}
	return err
}

func (p *columnRoles) isKnownFeature(c *column) bool {
	return slices.ContainsFunc(p.r.KnownFeatures, func(name string) bool { return strings.EqualFold(name, c.name) })
}

// likeliestLabel returns the one of left that holds the labels, or nil if none seems to.
func (p *columnRoles) likeliestLabel(left []*column) (*column, error) {
	left = prefer(left, func(c *column) bool { return c.kind != wordKind || !remarkName.MatchString(c.name) })
	// The ends are those of the table, so that features does not move them.
	all := slices.SortedFunc(slices.Values(slices.Concat(left, p.chosen)), func(a, b *column) int { return a.position - b.position })
	first, last := all[0], all[len(all)-1]
	if last.class && !p.dropped[last] {
		return last, nil
	}
	texts := filter(left, func(c *column) bool {
		isText := c.kind == wordKind || c.hasWords && p.stats(c).mostlyWords()
		return isText && c.fault == nil && !p.categorical[c]
	})
	if truths := filter(left, func(c *column) bool { return c.hasTruths }); len(texts) == 0 && len(truths) == 1 {
		texts = truths
	}
	if len(texts) == 0 {
		c, err := p.chooseEnd(first, last, totalWidth(left))
		if c == nil && err == nil && p.chosen != nil {
			return p.chooseEnd(left[0], left[len(left)-1], totalWidth(left))
		}
		return c, err
	}
	outcomes := filter(left, func(c *column) bool {
		return isNamedLikeOutcome(c) && (slices.Contains(texts, c) || p.labelScore(c) == numberedClasses)
	})
	text := texts[len(texts)-1]
	standsOut := text == last && texts[0] != first && !groupName.MatchString(text.name) && p.stats(text).isFullAndVaried()
	switch {
	case len(texts) == 1 && text == last && !groupName.MatchString(text.name):
	case len(outcomes) == 1:
		return outcomes[0], nil
	case len(texts) > 1 && !standsOut:
		return nil, usererr.Errorf("%d columns hold words, and none is evidently the labels; set labels to the column with the classes, or to none; %s", len(texts), p.describeColumns())
	case text != last && (text != first || groupName.MatchString(text.name)) && p.labelScore(last) == numberedClasses:
		return nil, bothLabelsError(text, last)
	}
	return text, nil
}

// chooseEnd returns whichever of two columns of numbers looks more like labels, if either does.
func (p *columnRoles) chooseEnd(first, last *column, width int) (*column, error) {
	firstScore, lastScore := p.labelScore(first), p.labelScore(last)
	side := int(math.Sqrt(float64(width)))
	areImages := side >= 6 && side*side == width
	switch best := max(firstScore, lastScore); {
	case best == notLabels, best < numberedClasses && areImages, best == constantColumn && firstScore == lastScore:
		return nil, nil
	case first != last && firstScore == lastScore:
		return nil, bothLabelsError(first, last)
	case firstScore == best:
		return first, nil
	}
	return last, nil
}

func bothLabelsError(a, b *column) error {
	return usererr.Errorf("both %s and %s could hold the labels; set labels to first, last, a column's name, or none", a, b)
}

// checkClassCount refuses a column that has a class for nearly each row, unless the request names it.
func (p *columnRoles) checkClassCount() error {
	s := p.stats(p.label)
	switch {
	case len(p.r.Columns) > 0:
	case s.nearlyAllDistinct() && p.r.Labels == "":
		return usererr.Errorf("%s has %d different values in %d rows, so it hardly holds classes; set labels to the column that does, or to none", p.label, s.filled.distinct, s.filled.cells)
	case s.filled.distinct > 2*fewValues && 3*s.filled.distinct > s.filled.cells:
		p.r.note("%s has %d classes in %d rows; set labels to another column if it holds no classes", p.label, s.filled.distinct, s.filled.cells)
	}
	return nil
}
