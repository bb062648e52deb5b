package solver

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func mustPredict(t testing.TB, m *Model, d Domain, x mat.Matrix) Prediction {
	t.Helper()
	p, err := m.Predict(d, x)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPredictionIgnoresTheBatch(t *testing.T) {
	task := newSmallTask()
	for _, kind := range []Kind{Logistic, TDSC, PTDSC} {
		result := mustTrain(t, task.data(t), smallParams(kind), Options{})
		all := mustPredict(t, result.Model, Target, task.target)
		for _, size := range []int{1, 7} {
			for lo := 0; lo+size <= len(all.Labels); lo += size {
				part := mustPredict(t, result.Model, Target, task.target.Slice(lo, lo+size, 0, 12))
				if !mat.Equal(part.Probabilities, all.Probabilities.Slice(lo, lo+size, 0, 3)) {
					t.Fatalf("%s: samples from %d differ in a batch of %d", kind, lo, size)
				}
			}
		}
		assertClose(t, "the target predicted anew", matrixOf(all.Probabilities), matrixOf(result.Target.Probabilities), 0.01)
		anew := mustPredict(t, result.Model, Source, task.source)
		assertClose(t, "the source predicted anew", matrixOf(anew.Probabilities), matrixOf(result.Source.Probabilities), 0.01)
	}
}

func TestReconstructionIsCodesTimesDictionary(t *testing.T) {
	task := newSmallTask()
	m := mustTrain(t, task.data(t), smallParams(PTDSC), Options{}).Model
	codes, err1 := m.Codes(Target, task.target)
	projected, err2 := m.Project(Target, task.target)
	rebuilt, err3 := m.Reconstruct(Target, task.target)
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	var want, residual mat.Dense
	want.Mul(codes, m.Dictionary())
	assertClose(t, "S·B", matrixOf(rebuilt), matrixOf(&want), 1e-12)
	want.Mul(task.target, denseOf(m.projections[Target]).T())
	assertClose(t, "X·Pᵀ", matrixOf(projected), matrixOf(&want), 1e-12)
	residual.Sub(projected, rebuilt)
	if share := mat.Norm(&residual, 2) / mat.Norm(projected, 2); share > 0.25 {
		t.Errorf("the reconstruction misses %v of the projected samples", share)
	}
}

func TestModelSurvivesItsArrays(t *testing.T) {
	task := newSmallTask()
	for _, kind := range append([]Kind{Logistic}, klKinds...) {
		p := smallParams(kind)
		p.ProjectionDim = 5
		m := mustTrain(t, task.data(t), p, Options{}).Model
		arrays := m.Arrays()
		slices.Reverse(arrays)
		rebuilt, err := NewModel(m.Params(), arrays)
		if err != nil {
			t.Fatal(err)
		}
		for _, a := range arrays {
			clear(a.Data) // neither model may share them
		}
		for _, d := range domains {
			if !reflect.DeepEqual(mustPredict(t, m, d, task.target), mustPredict(t, rebuilt, d, task.target)) {
				t.Errorf("%s: the rebuilt model differs on the %s", kind, d)
			}
		}
	}
}

func TestBadArraysAreRefused(t *testing.T) {
	task := newSmallTask()
	m := mustTrain(t, task.data(t), smallParams(PTDSC), Options{}).Model
	for i, original := range m.Arrays() {
		if arrays := m.Arrays(); original.Name == "rho" {
			arrays[i].Data[0] = -1
			if _, err := NewModel(m.Params(), arrays); !usererr.Is(err) {
				t.Errorf("a negative rho: error %v", err)
			}
		}
		for fault, spoil := range map[string]func([]Array) []Array{
			"missing":  func(a []Array) []Array { return slices.Delete(a, i, i+1) },
			"twice":    func(a []Array) []Array { return append(a, a[i]) },
			"unknown":  func(a []Array) []Array { return append(a, Array{Name: "old_" + a[i].Name}) },
			"short":    func(a []Array) []Array { a[i].Data = a[i].Data[1:]; return a },
			"reshaped": func(a []Array) []Array { a[i].Shape = append(a[i].Shape, 1); return a },
			"NaN":      func(a []Array) []Array { a[i].Data[0] = math.NaN(); return a },
		} {
			if _, err := NewModel(m.Params(), spoil(m.Arrays())); !usererr.Is(err) || !strings.Contains(err.Error(), original.Name) {
				t.Errorf("%s %s: error %v", original.Name, fault, err)
			}
		}
		// Finite nonsense may be accepted, but must not lead to a NaN or a panic.
		for _, value := range []float64{0, -1, 0.5, 1e300} {
			arrays := m.Arrays()
			arrays[i].Data[0] = value
			if rebuilt, err := NewModel(m.Params(), arrays); err == nil {
				if p, err := rebuilt.Predict(Source, task.source.Slice(0, 2, 0, 12)); err == nil && !matrixOf(p.Probabilities).Finite() {
					t.Errorf("%s starting with %v gives probabilities that are not finite", original.Name, value)
				}
			}
		}
	}
}

func TestBadSamplesAreRefused(t *testing.T) {
	task := newSmallTask()
	m := mustTrain(t, task.data(t), smallParams(DSC), Options{}).Model
	for _, x := range []mat.Matrix{nil, task.target.T(), mat.NewDense(1, 12, slices.Repeat([]float64{math.Inf(1)}, 12))} {
		if _, err := m.Predict(Target, x); !usererr.Is(err) {
			t.Errorf("error %v, want a refusal", err)
		}
	}
	if _, err := m.Predict(2, task.target); !usererr.Is(err) {
		t.Errorf("a third domain: error %v", err)
	}
	if _, err := m.Predict(Target, mat.NewDense(1, 12, slices.Repeat([]float64{1e200}, 12))); !errors.Is(err, ErrDiverged) {
		t.Errorf("a sample beyond float32: error %v", err)
	}
}
