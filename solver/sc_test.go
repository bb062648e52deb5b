package solver

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// shiftedBlobs is a small transfer problem in which every fifth target sample has its label.
type shiftedBlobs struct {
	*Data
	source, target *mat.Dense
	truth          []int // of the target
}

func newShiftedBlobs(t testing.TB, targetFeatures int) shiftedBlobs {
	source, labels := blobs(1, 45, 12, 3, 0)
	target, truth := blobs(2, 30, targetFeatures, 3, 0.2)
	known := slices.Clone(truth)
	for i := range known {
		if i%5 != 0 {
			known[i] = Unlabeled
		}
	}
	return shiftedBlobs{mustData(t, source, target, labels, known, 3), source, target, truth}
}

func (b shiftedBlobs) stacked() kernel.Matrix[float64] {
	return kernel.View(b.sizes.Source+b.sizes.Target, b.x[Source].Cols, slices.Concat(b.x[Source].Data, b.x[Target].Data))
}

func smallL1(model Kind, gamma float64) Params {
	p := Defaults(model)
	p.Atoms, p.Lambda, p.Mu, p.Gamma, p.Iterations = 8, 0.1, 50, gamma, 6
	return p
}

// eachL1Model runs a test on each model with each optimizer, and with and without the graph.
func eachL1Model(t *testing.T, test func(*testing.T, Params)) {
	for name, p := range map[string]Params{
		"sc": smallL1(SC, 0), "tsc": smallL1(TSC, 0), "stsc": smallL1(STSC, 0),
		"tsc with graph": smallL1(TSC, 0.3), "stsc with graph": smallL1(STSC, 0.3),
	} {
		for _, p.Optimizer = range []Optimizer{OptimizerFast, OptimizerPublished} {
			t.Run(name+"/"+string(p.Optimizer), func(t *testing.T) { test(t, p) })
		}
	}
}

func TestL1ModelsLearn(t *testing.T) {
	b := newShiftedBlobs(t, 12)
	eachL1Model(t, func(t *testing.T, p Params) {
		for _, p.Classifier = range []Classifier{ClassifierLogistic, ClassifierSVM} {
			result := mustTrain(t, b.Data, p, Options{})
			if got := accuracy(result.Target, b.truth); got < 0.95 || result.Stop != StopIterationLimit || len(result.Steps) != p.Steps() {
				t.Errorf("%s: accuracy %v after %d steps, stop reason %q", p.Classifier, got, len(result.Steps), result.Stop)
			}
			for i, s := range result.Steps[1:] {
				if last := result.Steps[i]; s.Phase == Unsupervised && s.Loss > last.Loss {
					t.Errorf("the loss rose from %v to %v in round %d", last.Loss, s.Loss, s.Number)
				}
			}
		}
	})
}

func TestL1RoundReportsItsLoss(t *testing.T) {
	b, p := newShiftedBlobs(t, 12), smallL1(TSC, 0.3)
	r, _ := newRun(t.Context(), b.Data, p, Options{})
	s, err := newSCTrainer[float64](r)
	if err = errors.Join(err, s.start()); err != nil {
		t.Fatal(err)
	}
	got, err := s.round(Unsupervised)
	if want, _ := l1Loss(b.stacked(), s.dictionary, s.codes, b.sizes.Source, p); err != nil || !(math.Abs(got-want) < 1e-9) {
		t.Errorf("the loss is %v with error %v, want %v", got, err, want)
	}
}

// The pull on a labelled sample must be minus the slope of the SVM term at its best SVM.
func TestSTSCGradientMatchesDifferences(t *testing.T) {
	b := newShiftedBlobs(t, 12)
	r, _ := newRun(t.Context(), b.Data, smallL1(STSC, 0), Options{})
	term := func(codes kernel.Matrix[float64]) (float64, kernel.Matrix[float64]) {
		u := newSVMTerm[float64](r, codes.Cols)
		u.tolerance = 1e-8
		value, err := u.fit(r, codes)
		if err != nil {
			t.Fatal(err)
		}
		return value, u.negGradient
	}
	codes := b.stacked()
	_, half := term(codes) // averaged with a first pull of 0
	if maxAbs(half.Data) < 0.01 {
		t.Fatal("no sample is pulled")
	}
	const h = 1e-4
	for i, sample := range b.labeled {
		at := &codes.Row(sample)[i%codes.Cols]
		*at += h
		above, _ := term(codes)
		*at -= 2 * h
		below, _ := term(codes)
		*at += h
		if got, want := 2*half.Row(i)[i%codes.Cols], (below-above)/(2*h); !(math.Abs(got-want) < 1e-3) {
			t.Errorf("sample %d is pulled by %v, want %v", sample, got, want)
		}
	}
}

func TestSTSCLowersTheSVMTermAndReportsOscillation(t *testing.T) {
	b, p := newShiftedBlobs(t, 12), smallL1(STSC, 0)
	p.Iterations = 40
	calm := mustTrain(t, b.Data, p, Options{})
	first, last := calm.Steps[stscUnsupervisedRounds], calm.Steps[p.Iterations-1]
	if calm.Steps[stscUnsupervisedRounds-1].Phase != Unsupervised || first.Phase != Supervised || last.Loss >= first.Loss || calm.Stop != StopIterationLimit {
		t.Errorf("from %+v to %+v, with stop reason %q", first, last, calm.Stop)
	}
	// Classes that overlap keep the SVM pulling.
	mixed := slices.Repeat([]int{0, 0, 1, 1, 2}, b.sizes.Source/5)
	p.Kappa, p.SVMC, p.Iterations = 30, 100, 15
	if wild := mustTrain(t, mustData(t, b.source, b.target, mixed, nil, 3), p, Options{}); wild.Stop != StopOscillation {
		t.Errorf("with a large kappa the stop reason is %q", wild.Stop)
	}
}

func TestSTSCWithoutKappaIsTSC(t *testing.T) {
	b, p := newShiftedBlobs(t, 12), smallL1(STSC, 0.3)
	p.Kappa = 0
	got, want := mustTrain(t, b.Data, p, Options{}), mustTrain(t, b.Data, smallL1(TSC, 0.3), Options{})
	assertClose(t, "dictionary", got.Model.dictionary, want.Model.dictionary, 0)
}

// With the mean penalty frozen, or under their own graph, the training samples get their training codes.
func TestL1PredictionRepeatsTraining(t *testing.T) {
	b := newShiftedBlobs(t, 12)
	eachL1Model(t, func(t *testing.T, p Params) {
		result := mustTrain(t, b.Data, p, Options{})
		source, target, err := result.Model.PredictBoth(b.source, b.target)
		if err != nil || source.Unconverged+target.Unconverged > 0 {
			t.Fatalf("error %v, and %d samples unconverged", err, source.Unconverged+target.Unconverged)
		}
		assertClose(t, "source", matrixOf(source.Probabilities), matrixOf(result.Source.Probabilities), 0.01)
		assertClose(t, "target", matrixOf(target.Probabilities), matrixOf(result.Target.Probabilities), 0.01)
	})
}

func TestL1CodesDependOnTheBatchOnlyUnderAGraph(t *testing.T) {
	b := newShiftedBlobs(t, 12)
	for _, gamma := range []float64{0, 0.3} {
		m := mustTrain(t, b.Data, smallL1(TSC, gamma), Options{}).Model
		all, err := m.Codes(Target, b.target)
		one, other := m.Codes(Target, b.target.Slice(7, 8, 0, 12))
		if err != nil || other != nil {
			t.Fatal(err, other)
		}
		if same := slices.Equal(all.RawRowView(7), one.RawRowView(0)); same != (gamma == 0) {
			t.Errorf("with gamma %v, a sample has code %v alone and %v in a batch", gamma, one.RawRowView(0), all.RawRowView(7))
		}
	}
}

func TestL1ModelsResume(t *testing.T) {
	b := newShiftedBlobs(t, 12)
	eachL1Model(t, func(t *testing.T, p Params) {
		var saved []byte
		mustTrain(t, b.Data, p, Options{Checkpoint: func(c []byte) error { saved = c; return nil }})
		p.Classifier, p.ClassifierC = ClassifierSVM, 3
		got, want := mustTrain(t, b.Data, p, Options{Resume: saved}), mustTrain(t, b.Data, p, Options{})
		if !reflect.DeepEqual(got.Model.Arrays(), want.Model.Arrays()) || !slices.Equal(got.Steps, want.Steps) {
			t.Error("the resumed trial differs")
		}
		unlabeled := mustData(t, b.source, b.target, b.labels[:b.sizes.Source], nil, 3)
		if _, err := Train(t.Context(), unlabeled, p, Options{Resume: saved}); errors.Is(err, ErrCheckpoint) != (p.Model == STSC) {
			t.Errorf("resuming with other labels gave error %v", err)
		}
	})
}

// assertRebuilds checks that the arrays of m give a model with the same predictions.
func assertRebuilds(t *testing.T, m *Model, target *mat.Dense) {
	t.Helper()
	rebuilt, err := NewModel(m.Params(), m.Arrays())
	if err != nil {
		t.Fatal(err)
	}
	got, err := rebuilt.Predict(Target, target)
	want, other := m.Predict(Target, target)
	if err != nil || other != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the rebuilt model predicts otherwise; errors %v and %v", err, other)
	}
}

func TestL1ModelsRebuild(t *testing.T) {
	b := newShiftedBlobs(t, 12)
	eachL1Model(t, func(t *testing.T, p Params) {
		assertRebuilds(t, mustTrain(t, b.Data, p, Options{}).Model, b.target)
	})
}

func TestL1ModelsSayWhenEveryCodeIsZero(t *testing.T) {
	p := smallL1(SC, 0)
	p.Lambda = 100
	if _, err := Train(t.Context(), newShiftedBlobs(t, 12).Data, p, Options{}); !errors.Is(err, ErrDiverged) {
		t.Errorf("the error is %v", err)
	}
}

func TestSparseModelsTakeAwkwardData(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		ns, nt, features := rapid.IntRange(1, 8).Draw(t, "sources"), rapid.IntRange(1, 8).Draw(t, "targets"), rapid.IntRange(1, 6).Draw(t, "features")
		source, target := denseOf(degenerateRows(t, "source", ns, features)), denseOf(degenerateRows(t, "target", nt, features))
		labels := rapid.SliceOfN(rapid.IntRange(0, 2), ns+nt, ns+nt).Draw(t, "labels")
		data, err := NewData(source, target, labels[:ns], labels[ns:], 3)
		if err != nil {
			t.Fatal(err)
		}
		p := Defaults(rapid.SampledFrom([]Kind{SC, TSC, STSC, SDDL}).Draw(t, "model"))
		p.Atoms, p.Iterations, p.Lambda, p.Mu = rapid.IntRange(3, 20).Draw(t, "atoms"), 3, 0.01, 1
		p.Gamma = rapid.SampledFrom([]float64{0, 1}).Draw(t, "gamma")
		p.Optimizer = rapid.SampledFrom([]Optimizer{OptimizerFast, OptimizerFast, OptimizerPublished}).Draw(t, "optimizer")
		if p.Model == SDDL && features == 1 {
			t.Skip("refused, as TestSDDLRefusals checks")
		}
		result, err := Train(t.Context(), data, p, Options{})
		if err != nil {
			t.Fatal(err)
		}
		for k := range p.Atoms {
			if length := norm(result.Model.dictionary.Row(k)); !(length <= 1+1e-6) {
				t.Fatalf("atom %d has length %v", k, length)
			}
		}
		if _, _, err := result.Model.PredictBoth(source, target); err != nil {
			t.Fatal(err)
		}
	})
}
