package inspect

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/model"
	"github.com/sparsesweep/sparsesweep/internal/report/chart"
	"github.com/sparsesweep/sparsesweep/solver"
)

const (
	maxEncoded = 2000 // training samples of a domain: as many as the thesis draws
	maxShown   = 20   // of those, in the chart of samples
)

// domain holds training samples of one domain, sorted by class.
type domain struct {
	side         dataset.Side
	solverDomain solver.Domain

	total     int        // training samples, of which these may be a part
	x, codes  *mat.Dense // x is preprocessed
	classes   []int
	predicted bool // some classes are the model's predictions, because the samples have no label

	shown    []int        // the rows of x that the chart of samples shows
	shownRaw *dataset.Set // those samples before preprocessing
}

// encode fills d with evenly spaced samples of a set, and their codes.
func (d *domain) encode(m *model.Model, set *dataset.Set) error {
	d.total, _ = set.Dims()
	picked := chart.SpacedIndices(d.total, maxEncoded)
	x, err := m.Transform.Apply(d.side, set.Subset(picked))
	if err != nil {
		return err
	}
	classes, err := d.classify(m, set, picked, x)
	if err != nil {
		return err
	}
	order := argsort(classes)
	d.x = selectRows(x, order)
	d.classes = slices.Sorted(slices.Values(classes))

	d.shown = roundRobin(d.classes, maxShown)
	var shownInSet []int
	for _, row := range d.shown {
		shownInSet = append(shownInSet, picked[order[row]])
	}
	d.shownRaw = set.Subset(shownInSet)

	d.codes, err = m.Solver.Codes(d.solverDomain, d.x)
	return err
}

// classify returns the true class of each picked sample, or the predicted one where it has none.
func (d *domain) classify(m *model.Model, set *dataset.Set, picked []int, x *mat.Dense) ([]int, error) {
	classes := make([]int, len(picked))
	for i, sample := range picked {
		classes[i] = slices.Index(m.Classes, set.Label(sample))
	}
	d.predicted = slices.Contains(classes, -1)
	if !d.predicted {
		return classes, nil
	}
	prediction, err := m.Solver.Predict(d.solverDomain, x)
	if err != nil {
		return nil, err
	}
	for i, class := range classes {
		if class < 0 {
			classes[i] = prediction.Labels[i]
		}
	}
	return classes, nil
}

// roundRobin picks the first sample of each class, then the second of each, and so on, up to
// limit. The classes must be sorted.
func roundRobin(classes []int, limit int) []int {
	turns := make([]int, len(classes))
	for i := 1; i < len(classes); i++ {
		if classes[i] == classes[i-1] {
			turns[i] = turns[i-1] + 1
		}
	}
	return argsort(turns)[:min(limit, len(turns))]
}

// argsort returns the indices of keys in ascending order of the keys. It is stable.
func argsort[T cmp.Ordered](keys []T) []int {
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	return order
}

// selectRows copies some rows of a matrix.
func selectRows(m mat.Matrix, rows []int) *mat.Dense {
	_, columns := m.Dims()
	selected := mat.NewDense(len(rows), columns, nil)
	for i, row := range rows {
		mat.Row(selected.RawRowView(i), row, m)
	}
	return selected
}
