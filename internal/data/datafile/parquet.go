package datafile

import (
	"strconv"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// parquetTable is the columnTable of a Parquet file.
type parquetTable []arrayfile.Entry

func (p parquetTable) rows() int {
	if len(p) == 0 {
		return 0
	}
	return p[0].Shape[0]
}

func (p parquetTable) location(row int) string { return "row " + strconv.Itoa(row+1) }

func (p parquetTable) columns() []column {
	cols := make([]column, len(p))
	for j, e := range p {
		cols[j] = column{position: j, name: e.Name, text: e.Kind == arrayfile.Text, index: e.Index, width: arrayfile.Product(e.Shape[1:]...)}
	}
	return cols
}

func (p parquetTable) cells(j int) ([]string, error) {
	e := p[j].WithNulls()
	if e.Len() != e.Shape[0] {
		return nil, usererr.Errorf("column %q holds lists, not a label for each row; set labels to a column of classes", e.Name)
	}
	if e.Kind == arrayfile.Text {
		return e.Strings()
	}
	values, err := e.Float64s()
	cells := make([]string, len(values))
	for i, v := range values {
		cells[i] = strconv.FormatFloat(v, 'g', -1, 64)
	}
	return cells, err
}

func (p parquetTable) numbers(cols []column) ([]float32, error) {
	entries := make([]arrayfile.Entry, len(cols))
	for k, c := range cols {
		if c.text {
			return nil, usererr.Errorf("%s holds text, not numbers; set features to the columns to use", c)
		}
		entries[k] = p[c.position]
	}
	values, width, err := arrayfile.Columns(entries)
	if err != nil {
		return nil, err
	}
	t := Table{Floats: values, Cols: width}
	return values, t.checkFinite(func(j int) string {
		k := 0
		for ; j >= cols[k].width && k+1 < len(cols); k++ {
			j -= cols[k].width
		}
		return cols[k].String()
	})
}
