package solver

import (
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

func TestLogisticMatchesOracle(t *testing.T) {
	t.Run("float64", func(t *testing.T) { testLogisticOracle[float64](t, 1e-6) })
	t.Run("float32", func(t *testing.T) { testLogisticOracle[float32](t, 2e-3) })
}

func testLogisticOracle[T kernel.Float](t *testing.T, tolerance float64) {
	var o struct {
		X             table
		Labels        []int
		W             table     `json:"logistic_W"`
		B             []float64 `json:"logistic_b"`
		Probabilities table     `json:"logistic_probabilities"`
	}
	readOracle(t, "classifiers.json", &o)
	l, converged, err := fitLogistic(t.Context(), rowsOf[T](o.X), classification{labels: o.Labels, classes: 3, c: 2})
	if err != nil || !converged {
		t.Fatalf("converged %v, error %v", converged, err)
	}
	assertClose(t, "weights", l.weights, rowsOf[float64](o.W), tolerance)
	assertClose(t, "intercepts", l.intercepts, rowsOf[float64](table{o.B}), tolerance)
	assertClose(t, "probabilities", probabilities(l, rowsOf[T](o.X)), rowsOf[float64](o.Probabilities), tolerance)
}
