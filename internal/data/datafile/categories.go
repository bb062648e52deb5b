package datafile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// paddedNumber is a number that a program has written with zeros after the point, or with all digits.
var paddedNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,14})(\.0{1,2}|,0{1,2}|\.\d{12,}|\.\d+e[-+]\d+)$`)

// categoryName is the same for one category however a program wrote it: 2 and 2.0, or TRUE and True.
func categoryName(cell string) string {
	if _, ok := parseTruth(cell); ok {
		return strings.Clone(strings.ToLower(cell))
	}
	if paddedNumber.MatchString(cell) {
		v, _ := parseLooseNumber(cell)
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strings.Clone(norm.NFC.String(cell)) // cloned so that the file's text can be freed
}

// categories returns the sorted distinct words of a column in the given rows, and for each of the
// column's values its index among them, or a gap.
func (p *columnRoles) categories(c *column, rows []int) (words []string, indices []float32, err error) {
	names := make([]string, len(c.cells.values)) // "" if it is missing or not in these rows
	seen := make([]bool, len(names))
	words = []string{}
	for _, row := range rows {
		code := c.cells.codes[row]
		if seen[code] {
			continue
		}
		seen[code] = true
		cell := c.cells.values[code]
		if err := p.r.checkDecoded(cell); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", p.locate(c, int(code)), err)
		}
		if !p.r.isMissing(cell) {
			names[code] = categoryName(cell)
			words = append(words, names[code])
		}
	}
	if k, i, found := findLookalikes(names); found && !p.r.CaseSensitive && len(p.r.Columns) == 0 {
		return nil, nil, usererr.Errorf("%s: %s looks like the %s of %s; spell one category alike, or set case_sensitive to true if they are two",
			p.locate(c, i), quote(names[i]), quote(names[k]), p.table.location(c.cells.firstRow(k)))
	}
	slices.Sort(words)
	words = slices.Compact(words)
	indices = make([]float32, len(names))
	for code, name := range names {
		indices[code] = gap
		if k, found := slices.BinarySearch(words, name); found {
			indices[code] = float32(k)
		}
	}
	return words, indices, nil
}
