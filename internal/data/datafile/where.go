package datafile

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// A condition keeps the rows that have one of its values in its column.
type condition struct {
	column *column
	values []string
}

func (p *columnRoles) readConditions() error {
	for _, name := range slices.Sorted(maps.Keys(p.r.Where)) {
		c, err := p.selectColumn("where", name)
		if err != nil {
			return err
		}
		p.conditions = append(p.conditions, condition{c, p.r.Where[name]})
	}
	return nil
}

func (p *columnRoles) isCondition(c *column) bool {
	return slices.ContainsFunc(p.conditions, func(w condition) bool { return w.column == c })
}

func allRows(n int) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// keptRows returns the rows that meet every condition.
func (p *columnRoles) keptRows() ([]int, error) {
	rows := allRows(p.table.rows())
	for _, w := range p.conditions {
		keep, err := p.matches(w)
		if err != nil {
			return nil, err
		}
		rows = slices.DeleteFunc(rows, func(row int) bool { return !keep[w.column.cells.codes[row]] })
		if len(rows) == 0 {
			return nil, usererr.Errorf("no row meets all conditions of where; remove or correct one")
		}
	}
	return rows, nil
}

// matches reports for each distinct value of a column whether the condition keeps it. It refuses a
// value that no row has, and a cell that would be dropped for its case or kept for its value alone.
func (p *columnRoles) matches(w condition) ([]bool, error) {
	c := w.column
	if p.load(c); c.fault != nil {
		return nil, c.fault
	}
	keys, keep := make([]string, len(c.cells.values)), make([]bool, len(c.cells.values))
	for code, cell := range c.cells.values {
		keys[code] = matchKey(cell)
	}
	for _, value := range w.values {
		value = strings.TrimSpace(value)
		wanted := matchKey(value)
		codes := filter(allRows(len(keys)), func(code int) bool { return keys[code] == wanted })
		if len(codes) == 0 {
			return nil, usererr.Errorf("where asks for %s in %s, which no row has; its values are %s", quote(value), c, abridge(quoteAll(c.cells.values)))
		}
		if p.r.CaseSensitive {
			codes = prefer(codes, func(code int) bool { return isSpelledAs(c.cells.values[code], value) })
		}
		first := c.cells.values[codes[0]]
		isMixed := slices.ContainsFunc(codes, func(code int) bool { return !isSpelledAs(c.cells.values[code], first) })
		for _, code := range codes {
			cell := c.cells.values[code]
			isListed := slices.ContainsFunc(w.values, func(value string) bool { return isSpelledAs(cell, value) })
			if isMixed && !isListed {
				return nil, usererr.Errorf("%s: %s is another spelling of the %s that where asks for; list each spelling, or set case_sensitive to true", p.locate(c, code), quote(cell), quote(value))
			}
			keep[code] = true
		}
	}
	for code, cell := range c.cells.values {
		k := slices.IndexFunc(w.values, func(value string) bool { return strings.EqualFold(value, cell) })
		if !keep[code] && k >= 0 && !p.r.CaseSensitive {
			return nil, usererr.Errorf("%s: %s differs only in case from the %s that where asks for; list both, or set case_sensitive to true", p.locate(c, code), quote(cell), quote(w.values[k]))
		}
	}
	return keep, nil
}

// isSpelledAs is true of 2 and 2.0, but not of 1 and 01, or of 1.1 and 1.10, which may be two codes.
func isSpelledAs(cell, value string) bool { return categoryName(cell) == categoryName(value) }

// matchKey is the same for 2, 2.0 and 02, and for TRUE, true and 1.
func matchKey(cell string) string {
	v, ok := parseTruth(cell)
	if !ok {
		v, ok = parseNumber(cell)
	}
	if ok && v < 1<<53 && v > -1<<53 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return norm.NFC.String(cell)
}

func quoteAll(cells []string) []string {
	quoted := make([]string, len(cells))
	for i, cell := range cells {
		quoted[i] = quote(cell)
	}
	return quoted
}
