package datafile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// readColumns is the one path from the cells of any table to its samples.
func (r *reader) readColumns(table columnTable) (*Table, error) {
	r.isTable = true
	p, err := r.newColumnRoles(table)
	if err != nil {
		return nil, err
	}
	features, err := p.features()
	if err != nil {
		return nil, err
	}
	if table.rows() == 0 || totalWidth(features) == 0 {
		return nil, usererr.Errorf("it has %d rows and %d columns of features; check that this is the data, and set separator or categorical if it is", table.rows(), totalWidth(features))
	}
	if err := CheckSize(r.MaxBytes, table.rows(), totalWidth(features)); err != nil {
		return nil, err
	}
	rows, err := p.keptRows()
	if err != nil {
		return nil, err
	}
	t, err := p.readFeatures(features, rows)
	if err != nil {
		return nil, err
	}
	if p.transposed {
		return t, t.checkFinite(numberedFeature)
	}
	if p.label != nil && r.Labels != NoLabels {
		t.LabelName = cmp.Or(strings.Clone(p.label.name), strconv.Itoa(p.label.position))
		if t.Labels, err = p.labels(rows); err == nil {
			err = p.checkClassCount()
		}
	}
	if err == nil && p.id != nil {
		t.IDName = p.id.name
		t.IDs, err = p.ids(rows)
	}
	if err == nil && len(rows) < table.rows() {
		t.FileRows = rows
		err = r.keepLabels(rows, table.rows())
	}
	if err != nil {
		return nil, err
	}
	t.LikelyID = p.likelyID
	cols := valueColumns(features)
	r.noteCategories(t, cols)
	r.noteGaps(t, cols)
	r.noteSerialDates(t, cols)
	return t, r.ctx.Err()
}

// readFeatures returns a table without labels.
func (p *columnRoles) readFeatures(features []*column, rows []int) (*Table, error) {
	numeric := filter(features, func(c *column) bool { return c.kind != wordKind })
	numbers, err := p.numbers(numeric)
	if err != nil {
		return nil, err
	}
	t := &Table{Rows: len(rows), Cols: totalWidth(features), Floats: numbers, Names: featureNames(features)}
	isPlain := len(numeric) == len(features) && len(rows) == p.table.rows()
	if p.label == nil && (p.cols[0].name == "" && isPlain || p.r.SamplesIn != "") {
		switch transpose, err := p.r.samplesLast([]int{p.table.rows(), t.Cols}, len(p.r.labels)); {
		case err != nil:
			return nil, err
		case transpose && (!isPlain || p.id != nil):
			return nil, usererr.Errorf("samples_in is columns, which does not go with words, where or id; put a sample in each row")
		case transpose:
			t.transpose()
			t.Names, p.transposed = nil, true
			return t, nil
		}
	}
	if p.chosen == nil && len(p.r.Columns) == 0 && totalWidth(numeric) == len(numeric) {
		err = checkNoCounters(numbers, numeric)
	}
	if err != nil || isPlain {
		return t, err
	}
	if len(numeric) < len(features) {
		t.Categories = make([][]string, t.Cols)
	}
	t.Floats = make([]float32, t.Rows*t.Cols)
	from, width := 0, totalWidth(numeric) // among the numbers of a row
	for j, c := range valueColumns(features) {
		if c.kind != wordKind {
			for i, row := range rows {
				t.Floats[i*t.Cols+j] = numbers[row*width+from]
			}
			from++
			continue
		}
		var indices []float32
		if t.Categories[j], indices, err = p.categories(c, rows); err != nil {
			return nil, err
		}
		for i, row := range rows {
			t.Floats[i*t.Cols+j] = indices[c.cells.codes[row]]
		}
	}
	return t, nil
}

// numbers reads columns of numbers in all rows, and refuses an infinite value.
func (p *columnRoles) numbers(cols []*column) ([]float32, error) {
	values, err := p.table.numbers(cols)
	if err != nil {
		return nil, err
	}
	p.r.blankMissingNumbers(values)
	if k := slices.IndexFunc(values, isInfinite); k >= 0 {
		cols = valueColumns(cols)
		return nil, usererr.Errorf("%s, %s: the value is infinite, or beyond 3.4e38; correct it, or list it in missing_values", p.table.location(k/len(cols)), cols[k%len(cols)])
	}
	return values, nil
}

// valueColumns returns the column of each value in a row. A column of lists has several.
func valueColumns(cols []*column) (each []*column) {
	for _, c := range cols {
		each = append(each, slices.Repeat([]*column{c}, c.width)...)
	}
	return each
}

func featureNames(cols []*column) (names []string) {
	for _, c := range cols {
		if c.name == "" {
			return nil
		}
		for k := range c.width {
			names = append(names, c.featureName(k))
		}
	}
	return names
}

func (p *columnRoles) labels(rows []int) ([]string, error) {
	c := p.label
	if p.load(c); c.fault != nil {
		return nil, c.fault
	}
	where := func(i int) string { return p.table.location(rows[i]) + ", " + c.String() }
	if c.kind == wordKind && c.class {
		return p.r.classNames(c.cells.at(rows), where)
	}
	return p.r.textLabels(c.cells.at(rows), where)
}

func (p *columnRoles) ids(rows []int) ([]string, error) {
	c := p.id
	if p.load(c); c.fault != nil {
		return nil, c.fault
	}
	if c.isRounded {
		return nil, usererr.Errorf("%s has numbers of over 15 digits, which would be rounded; store the ids as text", c)
	}
	ids := c.cells.at(rows)
	for i, id := range ids {
		if err := p.r.checkDecoded(id); err != nil {
			return nil, fmt.Errorf("%s, %s: %w", p.table.location(rows[i]), c, err)
		}
		ids[i] = strings.Clone(id) // so that the file's text can be freed
	}
	return ids, nil
}

// keepLabels keeps those labels of a second file that belong to the given rows, of a table of total.
func (r *reader) keepLabels(rows []int, total int) error {
	if r.labels == nil {
		return nil
	}
	if len(r.labels) != total {
		return r.labelCountError(total)
	}
	for i, row := range rows {
		r.labels[i] = r.labels[row]
	}
	r.labels = r.labels[:len(rows)]
	return nil
}
