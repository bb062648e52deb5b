package solver

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

var klKinds = []Kind{DSC, TDSC, PTDSC}

// smallTask is three classes in two domains that differ by a shift.
type smallTask struct {
	source, target             *mat.Dense
	sourceLabels, targetLabels []int
}

func newSmallTask() smallTask {
	var task smallTask
	task.source, task.sourceLabels = blobs(1, 110, 12, 3, 0)
	task.target, task.targetLabels = blobs(2, 101, 12, 3, 0.1)
	return task
}

func (task smallTask) data(t testing.TB) *Data {
	return mustData(t, task.source, task.target, task.sourceLabels, nil, max(3, slices.Max(task.sourceLabels)+1))
}

func smallParams(kind Kind) Params {
	p := Defaults(kind)
	p.Atoms, p.Iterations, p.Epochs, p.BatchSize, p.Mu, p.MuP = 19, 4, 2, 40, 100, 100
	return p
}

// assertSameResult fails unless a and b agree to the last bit.
func assertSameResult(t *testing.T, what string, a, b *Result) {
	t.Helper()
	sameFit := func(a, b *Fit) bool {
		if a == nil || b == nil {
			return a == b
		}
		return reflect.DeepEqual(a.Model.Arrays(), b.Model.Arrays()) && reflect.DeepEqual(a.Source, b.Source) && reflect.DeepEqual(a.Target, b.Target)
	}
	if !sameFit(&a.Fit, &b.Fit) || !sameFit(a.Unsupervised, b.Unsupervised) || !slices.Equal(a.Steps, b.Steps) || a.Stop != b.Stop {
		t.Errorf("%s changes the result", what)
	}
}

func TestModelsLearn(t *testing.T) {
	task := newSmallTask()
	for _, kind := range klKinds {
		p := smallParams(kind)
		p.LambdaOrtho = 1e4 // an adaptive weight would change the loss between rounds
		result := mustTrain(t, task.data(t), p, Options{})
		if got := accuracy(result.Target, task.targetLabels); got < 0.95 || result.Stop != StopIterationLimit {
			t.Errorf("%s: accuracy %v, stop reason %s", kind, got, result.Stop)
		}
		if len(result.Steps) != p.Steps() {
			t.Fatalf("%s: %d steps, want %d", kind, len(result.Steps), p.Steps())
		}
		for i, s := range result.Steps {
			if s.Number != i+1 || (s.Phase == Supervised) != (i >= p.Iterations) {
				t.Errorf("%s: step %d is %+v", kind, i+1, s)
			}
			if i > 0 && s.Phase == result.Steps[i-1].Phase && s.Loss >= result.Steps[i-1].Loss {
				t.Errorf("%s: the loss does not fall at step %d: %v", kind, s.Number, result.Steps)
			}
		}
	}
}

// Projections that cannot move are the identity, so the loss without them must be the same.
func TestTDSCIsPTDSCWithFixedProjections(t *testing.T) {
	data, p := newSmallTask().data(t), smallParams(PTDSC)
	p.MuP, p.GammaP, p.LambdaOrtho, p.Epochs = 0, 0, 1e12, 0
	with := mustTrain(t, data, p, Options{})
	p.Model = TDSC
	for i, s := range mustTrain(t, data, p, Options{}).Steps {
		if math.Abs(s.Loss/with.Steps[i].Loss-1) > 1e-4 {
			t.Errorf("round %d: loss %v, but %v with projections", s.Number, s.Loss, with.Steps[i].Loss)
		}
	}
}

func TestSeedDecidesTheResult(t *testing.T) {
	task, p := newSmallTask(), smallParams(PTDSC)
	first := mustTrain(t, task.data(t), p, Options{Seed: 1})
	assertSameResult(t, "training again", first, mustTrain(t, task.data(t), p, Options{Seed: 1}))
	if slices.Equal(first.Steps, mustTrain(t, task.data(t), p, Options{Seed: 2}).Steps) {
		t.Error("another seed gives the same losses")
	}
}

func TestSharedDataGivesTheSameResults(t *testing.T) {
	task := newSmallTask()
	shared := task.data(t)
	var trials sync.WaitGroup
	for i := range 8 {
		p := smallParams(PTDSC)
		p.Neighbors, p.ProjectionDim, p.GammaP = 2+i%2, 4*(i%3), float64(i)
		alone := mustTrain(t, task.data(t), p, Options{})
		trials.Go(func() {
			if result, err := Train(t.Context(), shared, p, Options{}); err != nil {
				t.Error(err)
			} else {
				assertSameResult(t, "sharing the data", alone, result)
			}
		})
	}
	trials.Wait()
}

func TestUnusedParametersAreIgnored(t *testing.T) {
	data, p := newSmallTask().data(t), smallParams(DSC)
	want := mustTrain(t, data, p, Options{})
	p.Mu, p.ProjectionDim, p.Neighbors = 7, 3, -1
	assertSameResult(t, "an unused parameter", want, mustTrain(t, data, p, Options{}))
}

func TestAskingForPredictionsChangesNothing(t *testing.T) {
	data, p := newSmallTask().data(t), smallParams(PTDSC)
	var steps []Step
	var seen []Prediction
	watched := mustTrain(t, data, p, Options{Progress: func(progress Progress) error {
		if progress.Total != p.Steps() {
			t.Errorf("total is %d, want %d", progress.Total, p.Steps())
		}
		prediction, err := progress.Predict()
		steps, seen = append(steps, progress.Step), append(seen, prediction)
		return err
	}})
	assertSameResult(t, "asking for predictions", mustTrain(t, data, p, Options{}), watched)
	if !slices.Equal(steps, watched.Steps) {
		t.Errorf("the callback saw %v, want %v", steps, watched.Steps)
	}
	if !reflect.DeepEqual(seen[p.Iterations-1], watched.Unsupervised.Target) || !reflect.DeepEqual(seen[len(seen)-1], watched.Target) {
		t.Error("the last predictions of a phase are not those of the result")
	}
}

func TestTrainingStops(t *testing.T) {
	data, p, enough := newSmallTask().data(t), smallParams(PTDSC), errors.New("enough")
	for last := 1; last <= p.Steps(); last++ {
		for _, want := range []error{enough, context.Canceled} {
			ctx, cancel := context.WithCancel(t.Context())
			var steps int
			result, err := Train(ctx, data, p, Options{Progress: func(progress Progress) error {
				if steps = progress.Number; steps == last && want == enough {
					return enough
				} else if steps == last {
					cancel()
				}
				return nil
			}})
			cancel()
			if result != nil || !errors.Is(err, want) || steps != last {
				t.Errorf("stopping at step %d with %q: error %v after %d steps", last, want, err, steps)
			}
		}
	}
	if _, err := Train(t.Context(), data, p, Options{Checkpoint: func([]byte) error { return enough }}); !errors.Is(err, enough) {
		t.Errorf("the error of the checkpoint callback became %v", err)
	}
}

func checkpointOf(t *testing.T, data *Data, p Params) (checkpoint []byte) {
	mustTrain(t, data, p, Options{Checkpoint: func(b []byte) error { checkpoint = b; return nil }})
	return checkpoint
}

func TestResumingGivesTheSameResult(t *testing.T) {
	task := newSmallTask()
	task.source.Scale(40, task.source) // so that ρ adapts
	task.target.Scale(40, task.target)
	for _, kind := range klKinds {
		p := smallParams(kind)
		checkpoint := checkpointOf(t, task.data(t), p)
		for _, epochs := range []int{0, 3} {
			other := p
			other.Epochs, other.BatchSize, other.LearningRate, other.LearningRateDecay, other.ClassifierC = epochs, 25, 0.5, 0, 4
			a, ok := p.Unsupervised()
			if b, _ := other.Unsupervised(); !ok || a != b {
				t.Fatalf("%s: supervised parameters count as unsupervised", kind)
			}
			var steps int
			resumed := mustTrain(t, task.data(t), other, Options{Resume: checkpoint, Progress: func(Progress) error { steps++; return nil }})
			assertSameResult(t, "resuming", mustTrain(t, task.data(t), other, Options{}), resumed)
			if steps != epochs {
				t.Errorf("%s: resuming ran %d steps, want %d", kind, steps, epochs)
			}
		}
	}
	if _, ok := Defaults(Logistic).Unsupervised(); ok {
		t.Error("logistic has an unsupervised phase")
	}
}

func TestWrongCheckpointsAreRefused(t *testing.T) {
	task, p := newSmallTask(), smallParams(PTDSC)
	data := task.data(t)
	checkpoint := checkpointOf(t, data, p)
	flipped, otherMu := slices.Clone(checkpoint), p
	flipped[len(flipped)/2] ^= 1
	otherMu.Mu++
	otherTask := newSmallTask()
	otherTask.target.Set(100, 11, 0.5)
	for name, c := range map[string]struct {
		data *Data
		p    Params
		o    Options
	}{
		"empty":       {data, p, Options{Resume: []byte{}}},
		"zeros":       {data, p, Options{Resume: make([]byte, 4)}},
		"cut off":     {data, p, Options{Resume: checkpoint[:len(checkpoint)-1]}},
		"damaged":     {data, p, Options{Resume: flipped}},
		"other seed":  {data, p, Options{Resume: checkpoint, Seed: 1}},
		"other mu":    {data, otherMu, Options{Resume: checkpoint}},
		"other data":  {otherTask.data(t), p, Options{Resume: checkpoint}},
		"other model": {data, Defaults(Logistic), Options{Resume: checkpoint}},
	} {
		if _, err := Train(t.Context(), c.data, c.p, c.o); !errors.Is(err, ErrCheckpoint) {
			t.Errorf("%s: error %v", name, err)
		}
	}
}

// A class that only the target has can be learnt only from the target's labels.
func TestTargetLabelsAreUsed(t *testing.T) {
	task := newSmallTask()
	known := slices.Clone(task.targetLabels)
	for i := 60; i < len(known); i++ {
		known[i] = Unlabeled
	}
	for i, label := range task.sourceLabels {
		if label == 2 {
			task.source.SetRow(i, task.source.RawRowView(i-1))
			task.sourceLabels[i] = 1
		}
	}
	for _, kind := range []Kind{Logistic, DSC} {
		with := mustTrain(t, mustData(t, task.source, task.target, task.sourceLabels, known, 3), smallParams(kind), Options{})
		if got := accuracy(with.Target, task.targetLabels); got < 0.95 {
			t.Errorf("%s: accuracy %v with target labels", kind, got)
		}
		without := mustTrain(t, task.data(t), smallParams(kind), Options{})
		if absent := mat.Max(without.Target.Probabilities.ColView(2)); absent != 0 {
			t.Errorf("%s: a class without samples has probability %v", kind, absent)
		}
	}
}

func TestDomainsOfDifferentDimension(t *testing.T) {
	source, labels := blobs(1, 90, 12, 3, 0)
	target, truth := blobs(2, 90, 9, 3, 0)
	known := slices.Concat(truth[:45], slices.Repeat([]int{Unlabeled}, 45))
	data, p := mustData(t, source, target, labels, known, 3), smallParams(PTDSC)
	for dim, want := range map[int]int{0: 9, 5: 5} {
		p.ProjectionDim, p.LambdaRetain, p.ClassifierC = dim, 1, 100
		m := mustTrain(t, data, p, Options{}).Model
		projected, err := m.Project(Source, source)
		if _, cols := projected.Dims(); err != nil || cols != want {
			t.Fatalf("projection_dim %d: %d columns, error %v", dim, cols, err)
		}
		if prediction, err := m.Predict(Target, target); err != nil || accuracy(prediction, truth) < 0.9 {
			t.Errorf("projection_dim %d: accuracy %v, error %v", dim, accuracy(prediction, truth), err)
		}
	}
}

func TestAtomsAndProjectionsKeepTheirLength(t *testing.T) {
	data, p := newSmallTask().data(t), smallParams(PTDSC)
	worst := func(m *mat.Dense) (excess float64) {
		for k := range matrixOf(m).Rows {
			excess = max(excess, math.Abs(norm(m.RawRowView(k))-1))
		}
		return excess
	}
	result := mustTrain(t, data, p, Options{})
	if excess := worst(result.Model.Dictionary()); excess > 1e-6 {
		t.Errorf("an atom is %v from unit length", excess)
	}
	if excess := worst(denseOf(result.Unsupervised.Model.projections[Target])); excess > 3*maxRowDrift {
		t.Errorf("a row of a projection is %v from unit length", excess)
	}
	p.LambdaBasis = 0.1
	if excess := worst(mustTrain(t, data, p, Options{}).Model.Dictionary()); excess < 0.01 {
		t.Errorf("with a small lambda_basis, atoms are within %v of unit length", excess)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	x, labels := blobs(1, 6, 4, 2, 0)
	narrow, _ := blobs(1, 6, 3, 2, 0)
	spoilt := mat.DenseCopyOf(x)
	spoilt.Set(4, 2, math.NaN())
	data := func(source, target mat.Matrix, sourceLabels, targetLabels []int) error {
		_, err := NewData(source, target, sourceLabels, targetLabels, 2)
		return err
	}
	train := func(target mat.Matrix, kind Kind, change func(*Params)) error {
		p := Defaults(kind)
		change(&p)
		_, err := Train(t.Context(), mustData(t, x, target, labels, nil, 2), p, Options{})
		return err
	}
	for want, err := range map[string]error{
		"no source samples":                    data(nil, x, nil, nil),
		"no target samples":                    data(x, (*mat.Dense)(nil), labels, nil),
		"feature 2 of target sample 4 is NaN":  data(x, spoilt, labels, nil),
		"6 source samples but 5 labels":        data(x, x, labels[:5], nil),
		"source sample 1 has label -1":         data(x, x, []int{0, Unlabeled, 0, 0, 0, 0}, nil),
		"target sample 5 has label 2":          data(x, x, labels, []int{0, Unlabeled, 0, 0, 0, 2}),
		`model is "pca"`:                       train(x, "pca", func(*Params) {}),
		"lambda is 0":                          train(x, DSC, func(p *Params) { p.Lambda = 0 }),
		"mu is NaN":                            train(x, TDSC, func(p *Params) { p.Mu = math.NaN() }),
		"gamma_p is +Inf":                      train(x, PTDSC, func(p *Params) { p.GammaP = math.Inf(1) }),
		"batch_size is 0":                      train(x, DSC, func(p *Params) { p.BatchSize = 0 }),
		"optimizer is slow":                    train(x, DSC, func(p *Params) { p.Optimizer = "slow" }),
		"the source has 4 and the target 3":    train(narrow, TDSC, func(*Params) {}),
		"projection_dim is 4, but a domain":    train(narrow, PTDSC, func(p *Params) { p.ProjectionDim = 4 }),
		"logistic needs the same features in ": train(narrow, Logistic, func(*Params) {}),
	} {
		if !usererr.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want a refusal with %q", err, want)
		}
	}
}

// A field's JSON key must be the name of its row in the table of parameters.
func TestEveryParameterHasItsField(t *testing.T) {
	var names []string
	for f := range reflect.TypeFor[Params]().Fields() {
		names = append(names, f.Tag.Get("json"))
		if row := fields.Parameters[f.Index[0]]; row.Name != f.Tag.Get("json") {
			t.Errorf("the field %s belongs to the row %s", f.Name, row.Name)
		}
	}
	for _, kind := range Kinds() {
		if err := Defaults(kind).Validate(); err != nil {
			t.Error(err)
		}
		for _, name := range kind.Parameters() {
			if !slices.Contains(names, name) {
				t.Errorf("%s uses an unknown parameter %s", kind, name)
			}
		}
	}
}
