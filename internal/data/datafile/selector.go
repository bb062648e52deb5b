package datafile

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// selectColumns resolves a list, with commas, of names, patterns such as pixel*, first, last,
// numbers and ranges such as 1:65. Numbers count as in Python: from 0, or back from the end.
func (p *columnRoles) selectColumns(key, selector string) ([]int, error) {
	if found := p.match(selector); found != nil {
		return found, nil
	}
	var all []int
	for item := range strings.SplitSeq(selector, ",") {
		found := p.match(strings.TrimSpace(item))
		if found == nil {
			return nil, usererr.Errorf("%s names %q, which is neither a file nor a column; %s", key, strings.TrimSpace(item), p.describeColumns())
		}
		all = append(all, found...)
	}
	return all, nil
}

func (p *columnRoles) match(item string) []int {
	n := len(p.cols)
	from, to := positionRange(item, n)
	for _, matches := range []func(c column) bool{
		func(c column) bool { return c.name == item && item != "" },
		func(c column) bool { return strings.EqualFold(c.name, item) && item != "" },
		func(c column) bool { return c.position >= from && c.position < to },
		func(c column) bool {
			ok, _ := path.Match(strings.ToLower(item), strings.ToLower(c.name)) // a bad pattern matches nothing
			return ok && item != ""
		},
	} {
		var found []int
		for _, c := range p.cols {
			if matches(c) {
				found = append(found, c.position)
			}
		}
		if found != nil {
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
		return fmt.Sprintf("the table has no header, so use first, last or a number from 0 to %d", len(p.cols)-1)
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
