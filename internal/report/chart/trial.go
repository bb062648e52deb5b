package chart

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/retrain"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
	"github.com/sparsesweep/sparsesweep/solver"
)

// OfTrial returns a trial as a subject. The first chart that needs its model gets it through
// [retrain.Model], and the subject keeps it for the others.
func OfTrial(source retrain.Source, detail store.Detail, options retrain.Options) Subject {
	t := &storedTrial{Detail: detail, source: source, options: options, busy: make(chan struct{}, 1)}
	return subject[*storedTrial]{t, trialKinds()}
}

func trialKinds() []kind[*storedTrial] {
	return []kind[*storedTrial]{
		{Info{Name: "curves", Title: "Learning curves", OfTrial: true,
			Caption: "The loss, and the scores where they were measured, after each round and epoch."},
			hasCurve, drawCurves},
		{Info{Name: "confusion", Title: "Confusion matrix", OfTrial: true,
			Caption: "Which classes the target's samples were taken for."},
			hasConfusion, drawConfusion},
		{Info{Name: "atoms", Title: "Dictionary atoms", OfTrial: true, Trains: true,
			Caption: "The atoms that each domain's codes use most."},
			hasDictionary, withModel(drawAtoms)},
		{Info{Name: "samples", Title: "Samples: X, PX and BS", OfTrial: true, Trains: true,
			Caption: "Samples of both domains as the model gets them, projects them and rebuilds them from their codes."},
			hasModel, withModel(drawSamples)},
		{Info{Name: "neighbors", Title: "Neighbour graph of the codes", OfTrial: true, Trains: true,
			Caption: "Whether the nearest codes belong to the same class, and whether they reach across the domains."},
			hasModel, withModel(drawNeighbors)},
	}
}

type storedTrial struct {
	store.Detail
	source  retrain.Source
	options retrain.Options

	busy  chan struct{} // a lock on model that a cancelled caller need not wait for
	model *codedModel
}

func hasModel(t *storedTrial) error {
	if t.State != store.Succeeded {
		return usererr.Errorf("the trial has no model, because its state is %s", t.State)
	}
	return nil
}

func withModel(paint func(*figure, *codedModel) error) func(context.Context, *figure, *storedTrial, Options) error {
	return func(ctx context.Context, f *figure, t *storedTrial, _ Options) error {
		m, err := t.coded(ctx)
		if err != nil {
			return err
		}
		return paint(f, m)
	}
}

// codedModel is a model with the codes of its training samples. It never changes.
type codedModel struct {
	*trial.Model
	domains [2]codedDomain
}

// mostCoded is how many training samples of a domain are coded: as many as the thesis draws.
const mostCoded = 2000

// codedDomain holds training samples of a domain, sorted by class.
type codedDomain struct {
	side      dataset.Side
	domain    solver.Domain
	total     int        // of the training samples, of which these may be a part
	read      *mat.Dense // before preprocessing; only the samples that shown names
	shown     []int      // the samples to picture
	x, codes  *mat.Dense
	classes   []int
	predicted bool // some classes are the model's, for want of labels
}

func (t *storedTrial) coded(ctx context.Context) (*codedModel, error) {
	select {
	case t.busy <- struct{}{}:
		defer func() { <-t.busy }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if t.model != nil {
		return t.model, nil
	}
	content, err := retrain.Trial(ctx, t.source, t.Result)
	if err != nil {
		return nil, err
	}
	model, err := retrain.Model(ctx, t.source, t.Result, t.options)
	if err != nil {
		return nil, err
	}
	drawn, err := trial.Samples(ctx, content, t.source.Data)
	if err != nil {
		return nil, err
	}
	m := &codedModel{model, [2]codedDomain{{side: dataset.Source, domain: solver.Source}, {side: dataset.Target, domain: solver.Target}}}
	for i, set := range []*dataset.Set{drawn.SourceTrain, drawn.TargetTrain} {
		if err := m.domains[i].code(model, set); err != nil {
			return nil, err
		}
	}
	t.model = m
	return m, nil
}

func (d *codedDomain) code(m *trial.Model, set *dataset.Set) error {
	d.total, _ = set.Dims()
	picked := evenly(d.total, mostCoded)
	x, err := m.Transform.Apply(d.side, pickedRows{set, picked})
	if err != nil {
		return err
	}
	classes, err := d.classify(m, set, picked, x)
	if err != nil {
		return err
	}
	order := evenly(len(picked), len(picked))
	slices.SortStableFunc(order, func(a, b int) int { return classes[a] - classes[b] })
	d.x, d.classes = mat.DenseCopyOf(pickedRows{x, order}), pick(classes, order)
	d.shown = onePerClassInTurn(d.classes, mostShown)
	d.read = mat.DenseCopyOf(pickedRows{set, pick(pick(picked, order), d.shown)})
	d.codes, err = m.Solver.Codes(d.domain, d.x)
	return err
}

// classify returns the true class of each picked sample, or the predicted one where it has none.
func (d *codedDomain) classify(m *trial.Model, set *dataset.Set, picked []int, x *mat.Dense) ([]int, error) {
	classes := make([]int, len(picked))
	for i, sample := range picked {
		classes[i] = slices.Index(m.Classes, set.Label(sample))
	}
	if d.predicted = slices.Contains(classes, -1); !d.predicted {
		return classes, nil
	}
	prediction, err := m.Solver.Predict(d.domain, x)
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

// onePerClassInTurn picks the first sample of each class, then the second of each, and so on.
// The classes are sorted.
func onePerClassInTurn(classes []int, most int) []int {
	turn := func(i int) int {
		first, _ := slices.BinarySearch(classes, classes[i])
		return i - first
	}
	order := evenly(len(classes), len(classes))
	slices.SortStableFunc(order, func(a, b int) int { return turn(a) - turn(b) })
	return order[:min(most, len(order))]
}

func pick[T any](items []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = items[index]
	}
	return picked
}

// pickedRows is a view of some rows of a matrix.
type pickedRows struct {
	of   mat.Matrix
	rows []int
}

func (p pickedRows) Dims() (rows, columns int) {
	_, columns = p.of.Dims()
	return len(p.rows), columns
}

func (p pickedRows) At(i, j int) float64 { return p.of.At(p.rows[i], j) }

func (p pickedRows) T() mat.Matrix { return mat.Transpose{Matrix: p} }
