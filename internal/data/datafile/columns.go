package datafile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// A columnTable is delimited text or Parquet.
type columnTable interface {
	rows() int
	columns() []column
	location(row int) string                  // for a message
	cells(position int) ([]string, error)     // a column as text
	numbers(cols []column) ([]float32, error) // finite values, row by row
}

type column struct {
	position int
	name     string // may be ""
	text     bool
	index    bool // it is a pandas index
	width    int  // the values in a cell
}

func (c column) String() string {
	if c.name == "" {
		return fmt.Sprintf("column %d", c.position+1)
	}
	return "column " + quote(c.name)
}

// columnRoles says which column of a table holds the labels, and which are left out.
type columnRoles struct {
	r       *reader
	table   columnTable
	cols    []column
	label   int // a position, or -1
	dropped []bool
}

// newColumnRoles finds the labels if the request or the header names them.
func (r *reader) newColumnRoles(table columnTable) (*columnRoles, error) {
	cols := table.columns()
	p := &columnRoles{r: r, table: table, cols: cols, label: -1, dropped: make([]bool, len(cols))}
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
func (p *columnRoles) findNamedLabel() error {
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
	p, err := r.newColumnRoles(table)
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
		var transpose bool
		transpose, err = r.samplesLast([]int{t.Rows, t.Cols}, len(r.labels))
		if transpose {
			t.transpose()
			return t, nil
		}
	}
	if err == nil && r.Features == "" && t.Cols == len(features) {
		err = checkNoCounters(t, features)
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
		names[j] = strings.Clone(c.name) // so that the file's text can be freed
	}
	return names
}

func (p *columnRoles) labels() ([]string, error) {
	cells, err := p.table.cells(p.label)
	if err != nil {
		return nil, err
	}
	return textLabels(cells, func(i int) string { return p.table.location(i) + ", " + p.cols[p.label].String() })
}

// features returns the columns that the request names, or else all that have no other role.
func (p *columnRoles) features() ([]column, error) {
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

// remaining returns the positions of the columns that have no role yet.
func (p *columnRoles) remaining() []int {
	var left []int
	for j, dropped := range p.dropped {
		if !dropped && j != p.label {
			left = append(left, j)
		}
	}
	return left
}
