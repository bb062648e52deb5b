package datafile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// separator returns the request's separator, or else the one that fits the first rows best.
func (r *reader) separator(text string) (byte, error) {
	switch name := strings.ToLower(r.Separator); {
	case name == "":
		return sniffSeparator(text)
	case name == "tab" || name == `\t`:
		return '\t', nil
	case name == "space":
		return whitespace, nil
	case len(name) == 1 && !strings.ContainsAny(name, "\"\r\n"):
		return r.Separator[0], nil
	}
	return 0, usererr.Errorf(`separator is %q; use one ASCII character such as ";", or tab or space`, r.Separator)
}

// A split is what a separator makes of the first rows.
type split struct {
	separator byte
	agreeing  int  // rows that have the usual number of cells
	numbers   int  // cells, in the later rows
	words     int  // likewise
	runOn     bool // some cell has several numbers with blanks between them
}

// trySplit reports false if the separator leaves most rows whole.
func trySplit(text string, separator byte) (s split, ok bool) {
	s.separator = separator
	head := firstRecords(text, separator)
	width, later, cells := usualWidth(head), body(head), 0
	for _, rec := range head {
		s.agreeing += count(!rec.comment && len(rec.cells) == width)
	}
	for _, rec := range later {
		cells += len(rec.cells)
		for _, cell := range rec.cells {
			switch {
			case isUsualMissing(cell):
			case isValue(cell):
				s.numbers++
			default:
				s.words++
				s.runOn = s.runOn || hasTwoNumbers(cell)
			}
		}
	}
	return s, 2*cells > 3*len(later)
}

func hasTwoNumbers(cell string) bool {
	return len(filter(strings.Fields(cell[:min(len(cell), 100)]), isNumber)) > 1
}

func (s split) numberShare() float64 { return float64(s.numbers) / float64(max(s.numbers+s.words, 1)) }

// compareSplits puts first the split that gives more rows the same length, and then more numbers.
func compareSplits(a, b split) int { return cmp.Or(b.agreeing-a.agreeing, b.numbers-a.numbers) }

// sniffSeparator takes blanks for the separator only on good evidence, since phrases hold them too.
func sniffSeparator(text string) (byte, error) {
	var splits []split
	for _, separator := range []byte{';', '\t', ',', '|'} {
		if s, ok := trySplit(text, separator); ok {
			splits = append(splits, s)
		}
	}
	slices.SortStableFunc(splits, compareSplits)
	blanks, ok := trySplit(text, whitespace)
	ok = ok && blanks.numbers > 0
	if len(splits) == 0 {
		if ok {
			return whitespace, nil
		}
		return noSeparator, nil
	}
	best := splits[0]
	moreNumbers := blanks.numberShare() > best.numberShare() && 2*blanks.numbers >= blanks.words && blanks.agreeing >= best.agreeing
	runsOn := moreNumbers && (best.runOn || best.separator == ',' && blanks.agreeing > best.agreeing)
	unevenTabs := best.separator == '\t' && blanks.agreeing > best.agreeing+1 && blanks.numbers == best.numbers
	switch {
	case ok && (runsOn || unevenTabs):
		return whitespace, nil
	case len(splits) > 1 && best.numbers == 0 && compareSplits(best, splits[1]) == 0:
		return 0, usererr.Errorf("both %q and %q could separate its cells; set separator to one of them", best.separator, splits[1].separator)
	}
	return best.separator, nil
}
