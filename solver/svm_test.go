package solver

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

func TestSVMMatchesOracle(t *testing.T) {
	var o struct {
		X      table
		Labels []int
		W      table     `json:"svm_W"`
		B      []float64 `json:"svm_b"`
	}
	readOracle(t, "classifiers.json", &o)
	l, converged, err := fitSVM(t.Context(), rowsOf[float64](o.X), classification{labels: o.Labels, classes: 3, c: 2})
	if err != nil || !converged {
		t.Fatalf("converged %v, error %v", converged, err)
	}
	assertClose(t, "weights", l.weights, rowsOf[float64](o.W), 1e-5)
	assertClose(t, "intercepts", l.intercepts, rowsOf[float64](table{o.B}), 1e-5)
}

// The conditions are those of Karush, Kuhn and Tucker, so they prove the fit optimal.
func TestSVMIsOptimal(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		n, features := rapid.IntRange(1, 30).Draw(t, "samples"), rapid.IntRange(1, 12).Draw(t, "features")
		x := degenerateRows(t, "samples", n, features)
		kernel.Scale(x.Data, rapid.SampledFrom([]float64{0.01, 1, 255}).Draw(t, "scale"))
		labels := rapid.SliceOfN(rapid.IntRange(0, 3), n, n).Draw(t, "labels")
		c := rapid.SampledFrom([]float64{0.01, 1, 100}).Draw(t, "C")

		m := newSVM(classification{labels: labels, classes: 4, c: c}, features)
		kernel.Copy(m.samples(), x)
		l, converged, err := m.fit(t.Context(), svmTolerance)
		if err != nil || !converged {
			t.Fatalf("converged %v, error %v", converged, err)
		}
		for k, class := range m.present {
			w, balance, mass := make([]float64, features), 0.0, 0.0
			for i, alpha := range m.duals.Row(k) {
				y := m.sign(k, i)
				margin := y * (kernel.Dot(l.weights.Row(class), x.Row(i)) + l.intercepts.Data[class])
				if alpha < 0 || alpha > c || alpha > 0 && margin > 1+1e-5 || alpha < c && margin < 1-1e-5 {
					t.Fatalf("class %d, sample %d: dual %g with margin %g", class, i, alpha, margin)
				}
				kernel.AddScaled(w, alpha*y, x.Row(i))
				balance, mass = balance+alpha*y, mass+alpha
			}
			kernel.AddScaled(w, -1, l.weights.Row(class))
			if math.Abs(balance) > 1e-5*max(c, mass) || maxAbs(w) > 1e-5*max(1, mass*maxAbs(x.Data)) {
				t.Fatalf("class %d: Σαy is %g, and w is %g from Σαyx", class, balance, maxAbs(w))
			}
		}
	})
}

func TestSVMIsABaselineAndAClassifier(t *testing.T) {
	source, labels := blobs(1, 60, 9, 3, 0)
	target, truth := blobs(2, 30, 9, 3, 0.05)
	result := mustTrain(t, mustData(t, source, target, labels, nil, 4), Defaults(SVM), Options{})
	if got := accuracy(result.Target, truth); got != 1 || result.Stop != StopConverged {
		t.Errorf("accuracy %v and stop reason %q, want 1 and convergence", got, result.Stop)
	}
	if p := result.Target.Probabilities.At(0, 3); p != 0 {
		t.Errorf("a class without samples has probability %v", p)
	}
	want, _, _ := fitSVM(t.Context(), kernel.View(60, 9, source.RawMatrix().Data), classification{labels: labels, classes: 4, c: 1})
	assertClose(t, "weights", result.Model.classifier.weights, want.weights, 0)
}

func TestTheSecondOfTwoClassesMirrorsTheFirst(t *testing.T) {
	x, labels := kernel.New[float64](40, 3), make([]int, 40)
	for i := range x.Data {
		x.Data[i] = math.Sin(float64(i * i))
	}
	for i := range labels {
		labels[i] = i % 3 % 2
		x.Row(i)[0] += float64(labels[i])
	}
	weightsOfSecond := func(classes []int) []float64 {
		m := newSVM(classification{labels: labels, classes: 2, c: 3}, x.Cols)
		for i, label := range m.labels {
			m.labels[i] = classes[label]
		}
		kernel.Copy(m.samples(), x)
		if _, _, err := m.fit(t.Context(), svmTolerance); err != nil {
			t.Fatal(err)
		}
		return m.weights.Row(classes[1])
	}
	if mirrored, solved := weightsOfSecond([]int{0, 1}), weightsOfSecond([]int{1, 0}); !slices.Equal(mirrored, solved) {
		t.Errorf("mirrored %v, but solved %v", mirrored, solved)
	}
}
