package datafile

import (
	"math"
	"regexp"
)

var (
	// formattedNumber allows grouped digits, brackets or a last minus for the sign, a currency and a unit.
	formattedNumber = regexp.MustCompile(`^\(?[-+−]?(\p{Sc}\pZ?)?-?(\d{1,3}([,.'’\pZ]\d{2,3})*[,.'’\pZ]\d{3}|\d+)([.,]\d+)?(\pZ?[%\p{Sc}]|\pZ[\pL°/]{1,4}|[-)])?$`)
	complexNumber   = regexp.MustCompile(`^\(?[-+.\deE]*\d[ij]\)?$`)
	// measurement is looser than formattedNumber: <5, 12kg, 3 months.
	measurement = regexp.MustCompile(`^([<>≤≥~=']{1,2} ?|[A-Z]{3} )?[-+]?\d+([.,]\d+)? ?[\pL°/²³]{0,8}$`)
	// boundOrDash stands in for a number that could not be measured.
	boundOrDash = regexp.MustCompile(`^([<>≤≥]|\pP+$)`)
	// dateOrTime matches how one starts: 2024-03-01, 1/3/24, 1 Mar 2024, March 1, 2024, Mar-24 or 12:30.
	dateOrTime = regexp.MustCompile(`(?i)^((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(\d{4}[-/.]\d\d?[-/.]\d\d?|(19|20)\d\d-[01]\d$|\d\d?[-/.]\d\d?[-/.]\d{2,4}\b|` +
		`\d\d?[-. ]+` + monthName + `[-., ]+\d{2,4}|` + monthName + `[-. ]+\d\d|` + monthName + ` \d,? |\d\d?:\d\d)`)
)

const monthName = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?`

// maxExaminedWords is how many distinct words of a column show what its words look like.
const maxExaminedWords = 500

// A tally counts cells, and the distinct values among them.
type tally struct{ cells, distinct int }

func (t *tally) add(cells int) { t.cells, t.distinct = t.cells+cells, t.distinct+1 }

// columnStats summarises the cells of a column that are not missing.
type columnStats struct {
	rows                   int
	filled, numbers, words tally // truth values count as numbers
	largest                int   // the cells of the commonest value
	firstWord              int   // its index among the column's values
	whole                  bool  // every number is
	lo, hi                 float64

	// Of the distinct words that were examined, how many look like each of these.
	examined, formatted, measurements, signs, dates int
}

// stats is empty for a column that cannot be read.
func (p *columnRoles) stats(c *column) *columnStats {
	if c.stats != nil {
		return c.stats
	}
	s := &columnStats{rows: p.table.rows(), whole: true, lo: math.Inf(1), hi: math.Inf(-1)}
	c.stats = s
	if p.load(c); c.cells == nil {
		return s
	}
	counts := make([]int, len(c.cells.values))
	for _, code := range c.cells.codes {
		counts[code]++
	}
	for code, cell := range c.cells.values {
		if p.r.isMissing(cell) {
			continue
		}
		s.filled.add(counts[code])
		s.largest = max(s.largest, counts[code])
		v, ok := parseTruth(cell)
		if !ok {
			v, ok = parseLooseNumber(cell)
		}
		if ok && !math.IsNaN(v) {
			s.numbers.add(counts[code])
			s.whole = s.whole && isWhole(v)
			s.lo, s.hi = min(s.lo, v), max(s.hi, v)
			continue
		}
		if s.words.add(counts[code]); s.words.distinct == 1 {
			s.firstWord = code
		}
		if s.examined < maxExaminedWords {
			s.examined++
			s.formatted += count(formattedNumber.MatchString(cell) || complexNumber.MatchString(cell))
			s.measurements += count(measurement.MatchString(cell))
			s.signs += count(boundOrDash.MatchString(cell))
			s.dates += count(dateOrTime.MatchString(cell))
		}
	}
	return s
}

func (s *columnStats) allDistinct() bool { return s.filled.distinct == s.rows }

// nearlyAllDistinct reports whether there is a value for nearly each row, so that they are no classes.
func (s *columnStats) nearlyAllDistinct() bool {
	return s.filled.distinct > fewValues && 4*s.filled.distinct > 3*s.filled.cells
}

func (s *columnStats) isFullAndVaried() bool {
	return s.filled.cells == s.rows && s.filled.distinct > 1
}

func (s *columnStats) mostlyWords() bool { return s.words.cells > s.numbers.cells }

func (s *columnStats) allWhole() bool { return s.whole && s.words.cells == 0 }

// isFormatted reports whether most words are numbers as a spreadsheet shows them. Such a column is a
// feature that cannot be read, which must be refused and not left out.
func (s *columnStats) isFormatted() bool { return 2*s.formatted > s.examined }

// isContiguous reports whether the values are the whole numbers of some range.
func (s *columnStats) isContiguous() bool {
	return s.allWhole() && s.hi-s.lo+1 == float64(s.filled.distinct)
}
