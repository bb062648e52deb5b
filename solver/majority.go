package solver

import "github.com/sparsesweep/sparsesweep/internal/kernel"

// majorityMethod ignores the features. Its probabilities are the shares of the classes among the
// labelled samples, as in scikit-learn's DummyClassifier, so it always answers the commonest.
var majorityMethod = method{
	kind:   Majority,
	check:  func(Sizes, Params) error { return nil },
	memory: func(s Sizes, _ Params) int64 { return bytesOf(8 * float64(s.Classes+1) * float64(s.Source+s.Target)) },
	train:  trainMajority,
	arrays: func(m *Model) []slot { return []slot{{"shares", 1, m.classes, &m.shares}} },
}

func trainMajority(r *run) (result *Result, err error) {
	m, s := r.newModel(), r.data.sizes
	m.shares = kernel.View(1, s.Classes, classShares(r.data, SharesSource))
	fit := Fit{Model: m}
	if fit.Source, err = m.predictShares(s.Source); err == nil {
		fit.Target, err = m.predictShares(s.Target)
	}
	r.crossValidate(func(_, labels, heldOut []int) (Prediction, error) {
		return (&Model{shares: kernel.View(1, s.Classes, classSizes(labels, s.Classes))}).predictShares(len(heldOut))
	})
	return &Result{Fit: fit, Stop: StopConverged}, err
}

func (m *Model) predictShares(samples int) (Prediction, error) {
	p := kernel.New[float64](samples, m.shares.Cols)
	for i := range samples {
		copy(p.Row(i), m.shares.Data)
	}
	return predictionOf(p)
}
