package datafile

import (
	"math"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// parquetTable is the columnTable of a Parquet file.
type parquetTable []arrayfile.Entry

func (r *reader) readParquet(entries []arrayfile.Entry) (*Table, error) {
	r.useOwnNulls()
	return r.readColumns(parquetTable(entries))
}

func (p parquetTable) rows() int {
	if len(p) == 0 {
		return 0
	}
	return p[0].Shape[0]
}

func (p parquetTable) location(row int) string { return "row " + strconv.Itoa(row+1) }

func (p parquetTable) columns() []*column {
	cols := make([]*column, len(p))
	for j, e := range p {
		c := &column{position: j, name: columnName(e.Name), kind: numberKind, index: e.Index, width: arrayfile.Product(e.Shape[1:]...)}
		switch {
		case e.Kind == arrayfile.Text:
			c.kind, c.hasWords = wordKind, true
		case e.Kind == arrayfile.Unusable:
			c.fault = usererr.Errorf("%s holds %s, or name it in exclude", c, e.Reason)
			if e.Reason == arrayfile.ReasonDates {
				c.kind = dateKind
			}
		}
		cols[j] = c
	}
	return cols
}

func (p parquetTable) load(cols []*column) {
	for _, c := range cols {
		var texts []string
		if texts, c.fault = p.texts(c); c.fault != nil {
			continue
		}
		c.cells = newCells(len(texts))
		for _, text := range texts {
			c.cells.add(strings.TrimSpace(text))
		}
	}
}

func (p parquetTable) texts(c *column) ([]string, error) {
	e := p[c.position]
	if e.Len() != e.Shape[0] {
		return nil, usererr.Errorf("%s holds lists, not one value for each row; choose another column, or name it in exclude", c)
	}
	if e.Kind == arrayfile.Text {
		return e.Strings()
	}
	values, err := e.Float64s()
	texts := make([]string, len(values))
	for i, v := range values {
		if isWhole(v) {
			texts[i] = strconv.FormatInt(int64(v), 10)
		} else if !math.IsNaN(v) {
			texts[i] = strconv.FormatFloat(v, 'g', -1, 64)
			c.isRounded = c.isRounded || v == math.Trunc(v)
		}
	}
	return texts, err
}

func (p parquetTable) numbers(cols []*column) ([]float32, error) {
	entries := make([]arrayfile.Entry, len(cols))
	for k, c := range cols {
		entries[k] = p[c.position]
	}
	values, _, err := arrayfile.Columns(entries)
	return values, err
}
