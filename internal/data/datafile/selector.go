package datafile

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// selectColumns resolves a list, with commas, of names, patterns such as pixel*, first, last,
// numbers and ranges such as 1:65. Numbers count as in Python: from 0, or back from the end.
func (p *columnRoles) selectColumns(key, selector string) ([]*column, error) {
	if selector == "" {
		return nil, nil
	}
	if found := p.match(selector); found != nil {
		return found, nil
	}
	var all []*column
	for item := range strings.SplitSeq(selector, ",") {
		found := p.match(strings.TrimSpace(item))
		if found == nil {
			what := "not a column"
			if key == "features" || key == "labels" {
				what = "neither a file nor a column"
			}
			return nil, usererr.Errorf("%s names %q, which is %s; %s", key, strings.TrimSpace(item), what, p.describeColumns())
		}
		all = append(all, found...)
	}
	return all, nil
}

// selectColumn resolves a selector that must match one column.
func (p *columnRoles) selectColumn(key, selector string) (*column, error) {
	found, err := p.selectColumns(key, selector)
	if err != nil {
		return nil, err
	}
	if len(found) != 1 {
		return nil, usererr.Errorf("%s is %q, which matches %d columns; name one, by its number from 0 if names repeat", key, selector, len(found))
	}
	return found[0], nil
}

// selectExpected returns the columns that a model expects, by name, and the names that it lacks.
// Columns that share a name are taken in order.
func (p *columnRoles) selectExpected(among []*column) (found []*column, lacking []string) {
	byName := map[string][]*column{}
	for _, c := range among {
		name := strings.ToLower(c.featureName(0))
		byName[name] = append(byName[name], c)
	}
	for j := 0; j < len(p.r.Columns); {
		name := p.r.Columns[j].Name
		key := strings.ToLower(name)
		alike := byName[key]
		if len(alike) == 0 {
			lacking = append(lacking, quote(name))
			j++
			continue
		}
		k := max(slices.IndexFunc(alike, func(c *column) bool { return c.featureName(0) == name }), 0)
		found = append(found, alike[k])
		j += max(alike[k].width, 1)
		byName[key] = slices.Delete(alike, k, k+1)
	}
	return found, lacking
}

func (p *columnRoles) match(item string) []*column {
	item = norm.NFC.String(item)
	from, to := positionRange(item, len(p.cols))
	for _, matches := range []func(c *column) bool{
		func(c *column) bool { return c.name == item && item != "" },
		func(c *column) bool { return strings.EqualFold(c.name, item) && item != "" },
		func(c *column) bool { return c.position >= from && c.position < to },
		func(c *column) bool {
			ok, _ := path.Match(strings.ToLower(item), strings.ToLower(c.name)) // a bad pattern matches nothing
			return ok && item != ""
		},
	} {
		if found := filter(p.cols, matches); len(found) > 0 {
			return found
		}
	}
	return nil
}

// positionRange returns the positions that item stands for among n, or an empty range.
func positionRange(item string, n int) (from, to int) {
	position := func(text string, blank int) (int, bool) {
		i, err := strconv.Atoi(text)
		switch {
		case text == "":
			return blank, true
		case i < 0:
			i += n
		}
		return i, err == nil && i >= 0 && i <= n
	}
	start, end, isRange := strings.Cut(item, ":")
	from, fromOK := position(start, 0)
	to, toOK := position(end, n)
	switch {
	case strings.EqualFold(item, "first"):
		return 0, 1
	case strings.EqualFold(item, "last"):
		return n - 1, n
	case item == "" || !fromOK || !toOK:
		return 0, 0
	case !isRange:
		return from, from + 1
	}
	return from, to
}

func (p *columnRoles) describeColumns() string {
	var names []string
	for _, c := range p.cols {
		if c.name != "" {
			names = append(names, quote(c.name))
		}
	}
	if names == nil {
		return fmt.Sprintf("the table has no header, so use first, last or a number from 0 to %d; set header to true if it has one", len(p.cols)-1)
	}
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, `\x`) }) {
		return "the columns are " + abridge(names) + "; the file is not UTF-8, so set encoding to read their names"
	}
	return "the columns are " + abridge(names)
}

// abridge lists the first and last few names.
func abridge(names []string) string {
	const each = 6
	if len(names) > 2*each+1 {
		names = slices.Concat(names[:each], []string{"…"}, names[len(names)-each:])
	}
	return strings.Join(names, ", ")
}
