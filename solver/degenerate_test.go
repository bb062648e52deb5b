package solver

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// checkProperty is rapid.Check with a fixed seed, unless -rapid.seed gives another.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// degenerateRows draws random rows, among which may be copies, rows of zeros and a constant feature.
func degenerateRows(t *rapid.T, name string, rows, cols int) kernel.Matrix[float64] {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, name+" seed"), 5))
	offset := rapid.SampledFrom([]float64{0, 2}).Draw(t, name+" offset")
	x := kernel.New[float64](rows, cols)
	for i := range x.Data {
		x.Data[i] = rng.NormFloat64() + offset
	}
	if rapid.Bool().Draw(t, name+" with a constant feature") {
		for i := range rows {
			x.Row(i)[0] = offset
		}
	}
	if rapid.Bool().Draw(t, name+" with copies") {
		for range 1 + rows/3 {
			copy(x.Row(rng.IntN(rows)), x.Row(rng.IntN(rows)))
		}
	}
	if rapid.Bool().Draw(t, name+" with zeros") {
		for range 1 + rows/4 {
			clear(x.Row(rng.IntN(rows)))
		}
	}
	return x
}

// degenerateAtoms draws atoms of length 1, or 0, that may be copies of each other.
func degenerateAtoms(t *rapid.T, atoms, features int) kernel.Matrix[float64] {
	b := degenerateRows(t, "atoms", atoms, features)
	for k := range atoms {
		if length := math.Sqrt(kernel.Dot(b.Row(k), b.Row(k))); length > 0 {
			kernel.Scale(b.Row(k), 1/length)
		}
	}
	return b
}
