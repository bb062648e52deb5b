package solver

import "github.com/sparsesweep/sparsesweep/internal/kernel"

const (
	// stscUnsupervisedRounds is how many rounds of STSC leave the labels out, or two thirds if that is fewer.
	stscUnsupervisedRounds = 10

	// stscAnchor is τ, the weight of ‖S − S_previous‖².
	stscAnchor = 4.0

	// stscTolerance is that of the SVM within a round, on its margins.
	stscTolerance = 1e-2
)

// roundPhase says whether a round, counted from 1, uses labels.
func roundPhase(p Params, round int) Phase {
	if p.Kappa > 0 && round > min(stscUnsupervisedRounds, 2*p.Iterations/3) {
		return Supervised
	}
	return Unsupervised
}

// svmTerm is the term that STSC adds over the codes of the labelled samples (Al-Shedivat et
// al. 2014), with an SVM for each class k against the rest:
//
//	κ Σₖ (½‖wₖ‖² + c Σᵢ max(0, 1 − yₖᵢ(wₖᵀsᵢ + bₖ)))
//
// At the best SVM its slope in sᵢ is −κ Σₖ αₖᵢ·yₖᵢ·wₖ, and a round replaces the term by that
// tangent. A tangent is unbounded below, so the round also pays τ‖S − S_previous‖².
type svmTerm[T kernel.Float] struct {
	svm         *svm
	tolerance   float64
	negGradient kernel.Matrix[T] // minus the slope, for each labelled sample: a running average over rounds
	work        kernel.Workspace[T]
}

func newSVMTerm[T kernel.Float](r *run, atoms int) *svmTerm[T] {
	problem := r.classification(r.data.knownLabels())
	problem.c = r.params.SVMC
	return &svmTerm[T]{
		svm: newSVM(problem, atoms), tolerance: stscTolerance,
		negGradient: kernel.New[T](len(problem.labels), atoms),
	}
}

// addSVMTerm adds the tangent and the anchor to the problem of the codes.
func (t *scTrainer[T]) addSVMTerm() error {
	if t.svmTerm == nil {
		t.svmTerm = newSVMTerm[T](t.run, t.codes.Cols)
		if _, err := t.svmTerm.fit(t.run, t.codes); err != nil {
			return err
		}
	}
	t.problem.gram.AddDiagonal(stscAnchor)
	kernel.AddScaled(t.problem.c.Data, T(stscAnchor), t.codes.Data)
	for i, sample := range t.data.labeled {
		kernel.AddScaled(t.problem.c.Row(sample), 0.5, t.svmTerm.negGradient.Row(i))
	}
	return nil
}

// fit refits the SVM to the codes, averages its gradient with the last, and returns the term's value.
func (u *svmTerm[T]) fit(r *run, codes kernel.Matrix[T]) (float64, error) {
	m := u.svm
	for i, sample := range r.data.labeled {
		kernel.Convert(m.samples().Row(i), codes.Row(sample))
	}
	if _, _, err := m.fit(r.ctx, u.tolerance); err != nil {
		return 0, err
	}
	signed := kernel.Clone[T](m.duals)
	for k := range signed.Rows {
		for i := range signed.Row(k) {
			signed.Row(k)[i] *= T(m.sign(k, i))
		}
	}
	weights := m.weights.Columns(0, codes.Cols)
	kernel.Scale(u.negGradient.Data, 0.5)
	u.work.MulAdd(u.negGradient, T(r.params.Kappa/2), signed.T(), kernel.Clone[T](weights).N())
	return r.params.Kappa * (kernel.Inner(weights, weights)/2 + m.c*m.hingeLoss), nil
}

// oscillates reports whether the loss rose by more than a hundredth from one to the next of the
// last ten rounds that used labels (section 5.5 of the paper).
func oscillates(steps []Step) bool {
	steps = steps[max(0, len(steps)-10):]
	for i := 1; i < len(steps); i++ {
		if steps[i-1].Phase == Supervised && steps[i].Loss > 1.01*steps[i-1].Loss {
			return true
		}
	}
	return false
}
