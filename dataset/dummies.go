package dataset

import (
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/data/datafile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// dummyColumns returns the columns of a table in which the words of features are one-hot encoded
// already, as pandas.get_dummies leaves them.
func dummyColumns(features []Column) (columns []datafile.Column) {
	for _, name := range oneHotNames(features) {
		columns = append(columns, datafile.Column{Name: name})
	}
	return columns
}

// fromDummies turns a table of [dummyColumns] into one of features.
func fromDummies(t *datafile.Table, features []Column) error {
	cells := make([]float32, 0, t.Rows*len(features))
	for i := range t.Rows {
		rest := t.Floats[i*t.Cols:]
		for j, c := range features {
			if c.Categories == nil {
				cells, rest = append(cells, rest[0]), rest[1:]
				continue
			}
			word, ok := hotIndex(rest[:len(c.Categories)])
			if !ok {
				return usererr.Errorf("sample %d: the columns that stand for %s should hold zeros, and at most one 1", i+1, c.describe(j))
			}
			cells, rest = append(cells, word), rest[len(c.Categories):]
		}
	}
	t.Floats, t.Cols, t.Names, t.Categories = cells, len(features), nil, nil
	for _, c := range features {
		t.Names, t.Categories = append(t.Names, c.Name), append(t.Categories, slices.Clone(c.Categories))
	}
	return nil
}

// hotIndex returns the place of the only 1 among zeros and gaps, or a gap if there is none.
func hotIndex(values []float32) (index float32, ok bool) {
	index = gap
	for k, v := range values {
		switch {
		case v == 1 && isGap(index):
			index = float32(k)
		case v != 0 && !isGap(v):
			return 0, false
		}
	}
	return index, true
}
