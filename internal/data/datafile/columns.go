package datafile

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// A columnTable is delimited text or Parquet.
type columnTable interface {
	rows() int
	columns() []column
	place(row int) string                     // for a message
	cells(position int) ([]string, error)     // a column as text
	numbers(cols []column) ([]float32, error) // finite values, row by row
}

type column struct {
	position int
	name     string // may be ""
	text     bool
	index    bool // pandas wrote it
	width    int  // the values in a cell
}

func (c column) String() string {
	if c.name == "" {
		return fmt.Sprintf("column %d", c.position+1)
	}
	return "column " + quote(c.name)
}

// A plan gives each column of a table its part: label, feature, or neither.
type plan struct {
	r       *reader
	table   columnTable
	cols    []column
	label   int // a position, or -1
	dropped []bool
}

// newPlan finds the labels if the request or the header names them.
func (r *reader) newPlan(table columnTable) (*plan, error) {
	cols := table.columns()
	p := &plan{r: r, table: table, cols: cols, label: -1, dropped: make([]bool, len(cols))}
	if r.Labels == "" || r.Labels == NoLabels {
		return p, p.findNamedLabel()
	}
	found, err := p.selectColumns("labels", r.Labels)
	if err != nil {
		return nil, err
	}
	if len(found) != 1 {
		return nil, usererr.Errorf("labels is %q, which matches %d columns; name one, by its number from 0 if names repeat", r.Labels, len(found))
	}
	p.label = found[0]
	return p, nil
}

// findNamedLabel also runs when labels are not wanted, so that they never become a feature.
func (p *plan) findNamedLabel() error {
	var named []column
	for _, c := range p.cols {
		if labelName.MatchString(c.name) && c.width == 1 {
			named = append(named, c)
		}
	}
	isY := func(c column) bool { return strings.EqualFold(c.name, "y") }
	if len(named) > 1 || slices.ContainsFunc(p.cols, func(c column) bool { return strings.EqualFold(c.name, "x") && c.width == 1 }) {
		named = slices.DeleteFunc(named, isY) // then it is a coordinate
	}
	switch {
	case len(named) > 1 && p.r.Labels != NoLabels:
		return usererr.Errorf("both %s and %s could hold the labels; set labels to one of them", named[0], named[1])
	case len(named) > 0:
		p.label = named[0].position
	}
	return nil
}

func (r *reader) readColumns(table columnTable) (*Table, error) {
	p, err := r.newPlan(table)
	if err != nil {
		return nil, err
	}
	features, err := p.features()
	if err != nil {
		return nil, err
	}
	t := &Table{Rows: table.rows()}
	for _, c := range features {
		t.Cols += c.width
	}
	if t.Rows == 0 || t.Cols == 0 {
		return nil, usererr.Errorf("it has %d rows and %d columns of features; check that this is the data, and the separator between its cells", t.Rows, t.Cols)
	}
	if err := CheckSize(r.MaxBytes, t.Rows, t.Cols); err != nil {
		return nil, err
	}
	if t.Floats, err = table.numbers(features); err != nil {
		return nil, err
	}
	if p.label >= 0 && r.Labels != NoLabels {
		t.Labels, err = p.labels()
	} else if p.label < 0 && (p.cols[0].name == "" || r.SamplesIn != "") {
		var turn bool
		if turn, err = r.samplesLast([]int{t.Rows, t.Cols}, len(r.labels)); turn {
			t.transpose()
			return t, nil
		}
	}
	if err == nil && r.Features == "" && t.Cols == len(features) {
		err = refuseCounters(t, features)
	}
	t.Names = columnNames(features)
	return t, err
}

func columnNames(cols []column) []string {
	names := make([]string, len(cols))
	for j, c := range cols {
		if c.name == "" {
			return nil
		}
		names[j] = strings.Clone(c.name) // a clone lets go of the file's text
	}
	return names
}

func (p *plan) labels() ([]string, error) {
	cells, err := p.table.cells(p.label)
	if err != nil {
		return nil, err
	}
	return textLabels(cells, func(i int) string { return p.table.place(i) + ", " + p.cols[p.label].String() })
}

// features returns the columns that the request names, or else all that have no other part.
func (p *plan) features() ([]column, error) {
	var (
		chosen []int
		err    error
	)
	if p.r.Features != "" {
		if chosen, err = p.selectColumns("features", p.r.Features); err != nil {
			return nil, err
		}
		for _, j := range chosen {
			p.dropped[j] = true // so that it is not guessed to be the label
		}
	}
	if len(p.remaining()) > 0 {
		if err := p.dropIdentifiers(); err != nil {
			return nil, err
		}
		if err := p.guessLabel(); err != nil {
			return nil, err
		}
	}
	if chosen == nil {
		chosen = p.remaining()
	}
	var features []column
	for _, j := range chosen {
		if j != p.label {
			features = append(features, p.cols[j])
		}
	}
	return features, nil
}

// remaining returns the positions of the columns that have no part yet.
func (p *plan) remaining() []int {
	var left []int
	for j, dropped := range p.dropped {
		if !dropped && j != p.label {
			left = append(left, j)
		}
	}
	return left
}

// selectColumns resolves a list, with commas, of names, patterns such as pixel*, first, last,
// numbers and ranges such as 1:65. Numbers count as in Python: from 0, or back from the end.
func (p *plan) selectColumns(key, selector string) ([]int, error) {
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

func (p *plan) match(item string) []int {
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

func (p *plan) describeColumns() string {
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
