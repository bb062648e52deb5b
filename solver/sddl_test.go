package solver

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

func smallSDDL() Params {
	p := Defaults(SDDL)
	p.Atoms, p.Sparsity, p.Iterations = 7, 2, 5
	return p
}

func TestSDDLJoinsDomainsOfDifferentDimension(t *testing.T) {
	b := newShiftedBlobs(t, 9)
	params := smallSDDL()
	params.ProjectionDim = 5
	result := mustTrain(t, b.Data, params, Options{})
	if got := accuracy(result.Target, b.truth); got < 0.9 {
		t.Errorf("the accuracy is %v", got)
	}
	m := result.Model
	for _, p := range m.projections {
		gram := kernel.Product(p.N(), p.T())
		gram.AddDiagonal(-1)
		assertClose(t, "P·Pᵀ − I", gram, kernel.New[float64](5, 5), 1e-12)
	}
	assertClose(t, "members", m.classAtoms, rowsOf[float64](table{{1, 1, 0, 0, 0, 0, 0}, {0, 0, 1, 1, 0, 0, 0}, {0, 0, 0, 0, 1, 1, 1}}), 0)
	again, err := m.Predict(Target, b.target)
	if err != nil || !mat.Equal(again.Probabilities, result.Target.Probabilities) {
		t.Errorf("the model predicts its training samples otherwise; error %v", err)
	}
	assertRebuilds(t, m, b.target)
}

func TestSDDLRoundReportsItsLoss(t *testing.T) {
	p := smallSDDL()
	p.InClass, p.OutClass, p.LambdaRetain = 0.7, 1.9, 0.4
	r, _ := newRun(t.Context(), newShiftedBlobs(t, 9).Data, p, Options{})
	s, err := newSDDLTrainer(r)
	if err != nil {
		t.Fatal(err)
	}
	got, err := s.round()
	var want float64
	square := func(x []float64) float64 { return kernel.Dot(x, x) }
	for i, class := range s.labels {
		projection := s.model.projections[min(i/s.x[Source].Rows, 1)]
		z, in, out := s.z.Row(i), make([]float64, s.z.Cols), make([]float64, s.z.Cols)
		for k, code := range s.codes.Row(i) {
			part := out
			if s.model.classAtoms.Row(class)[k] == 1 {
				part = in
			}
			kernel.AddScaled(part, code, s.model.dictionary.Row(k))
		}
		lost := kernel.Product(s.z.Slice(i, i+1).N(), projection.N()).Data
		kernel.AddScaled(lost, -1, s.x.row(i))
		kernel.AddScaled(in, -1, z)
		want += p.InClass*square(in) + p.OutClass*square(out) + p.LambdaRetain*square(lost)
		kernel.AddScaled(in, 1, out)
		want += square(in)
	}
	if err != nil || !(math.Abs(got-want) <= 1e-9*want) {
		t.Errorf("the loss is %v with error %v, want %v", got, err, want)
	}
}

// With a negative weight and no linear term, the minimum is at the leading eigenvectors.
func TestStiefelFindsTheLeadingSubspace(t *testing.T) {
	scatter, p := kernel.New[float64](6, 6), rowsOf[float64](table{{1, 1, 1, 1, 1, 1}, {1, -2, 3, -1, 2, 0.5}})
	for i := range 6 {
		scatter.Row(i)[i] = float64(i + 1)
	}
	s := stiefel{weight: -1, linear: kernel.New[float64](2, 6)}
	s.scatter.Pack(scatter.N())
	retract(p)
	if value, err := s.minimize(t.Context(), p, 100); err != nil || !(math.Abs(value+6+5) < 1e-9) {
		t.Errorf("the value is %v with error %v, want -11", value, err)
	}
}

func TestSDDLNeverPredictsAClassWithoutSamples(t *testing.T) {
	b := newShiftedBlobs(t, 12)
	data := mustData(t, b.source, b.target, b.labels[:b.sizes.Source], b.labels[b.sizes.Source:], 4)
	p, err := mustTrain(t, data, smallSDDL(), Options{}).Model.Predict(Target, mat.NewDense(1, 12, nil))
	if err != nil {
		t.Fatal(err)
	}
	assertClose(t, "probabilities", matrixOf(p.Probabilities), rowsOf[float64](table{{1.0 / 3, 1.0 / 3, 1.0 / 3, 0}}), 1e-12)
}

func TestSDDLKeepsFewFeatures(t *testing.T) {
	for features, want := range map[int]int{2: 2, 12: 12, 32: 32, 50: 32, 64: 32, 70: 35, 256: 40} {
		if dim, _ := sddlShape(Defaults(SDDL), features, 800, 3); dim != want {
			t.Errorf("%d features are projected to %d, want %d", features, dim, want)
		}
	}
	x, labels := blobs(1, 40, 2, 2, 0)
	if got := accuracy(mustTrain(t, mustData(t, x, x, labels, labels, 2), Defaults(SDDL), Options{}).Target, labels); got < 0.95 {
		t.Errorf("accuracy %v on two features", got)
	}
}

func TestSDDLRefusals(t *testing.T) {
	for want, change := range map[string]func(*Sizes, *Params){
		"set labeled_fraction":                           func(s *Sizes, _ *Params) { s.LabeledTarget = 0 },
		"one for each of the 3 classes":                  func(_ *Sizes, p *Params) { p.Atoms = 2 },
		"a domain has only 9 features":                   func(_ *Sizes, p *Params) { p.ProjectionDim = 10 },
		"takes two dimensions":                           func(_ *Sizes, p *Params) { p.ProjectionDim = 1 },
		"and has one here":                               func(s *Sizes, p *Params) { s.TargetFeatures, p.ProjectionDim = 1, 0 },
		"sparsity is 0; it must be a whole number from ": func(_ *Sizes, p *Params) { p.Sparsity = 0 },
	} {
		s, p := newShiftedBlobs(t, 9).sizes, smallSDDL()
		change(&s, &p)
		if err := p.Check(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q in it", err, want)
		}
	}
}
