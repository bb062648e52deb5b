package solver

import (
	"math"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// activeSet is a changing set of atoms, with the Cholesky factor of their part of gram + ridge·I.
// An atom joins or leaves in time that is quadratic in the size of the set.
type activeSet struct {
	gram   kernel.Matrix[float64] // BᵀB
	ridge  float64
	atoms  []int
	factor kernel.Matrix[float64] // lower triangular, a row for each of atoms
}

// newActiveSet returns an empty set with room for this many atoms.
func newActiveSet(gram kernel.Matrix[float64], room int) activeSet {
	return activeSet{gram: gram, atoms: make([]int, 0, room), factor: kernel.New[float64](room, room)}
}

func (a *activeSet) reset(ridge float64) { a.atoms, a.ridge = a.atoms[:0], ridge }

// add appends atom k, unless its squared distance from the span of the others is at most least.
func (a *activeSet) add(k int, least float64) bool {
	n := len(a.atoms)
	row, products := a.factor.Row(n)[:n+1], a.gram.Row(k)
	for i, atom := range a.atoms {
		row[i] = products[atom]
	}
	a.forward(row[:n])
	distance := products[k] + a.ridge - kernel.Dot(row[:n], row[:n])
	if !(distance > least) {
		return false
	}
	row[n] = math.Sqrt(distance)
	a.atoms = append(a.atoms, k)
	return true
}

// remove drops atoms[at], and makes the factor triangular again by Givens rotations.
func (a *activeSet) remove(at int) {
	a.atoms = slices.Delete(a.atoms, at, at+1)
	n, data, stride := len(a.atoms), a.factor.Data, a.factor.Stride
	for i := at; i < n; i++ {
		copy(a.factor.Row(i), a.factor.Row(i + 1)[:i+2])
	}
	for j := at; j < n; j++ {
		x, y := data[j*stride+j], data[j*stride+j+1]
		length := math.Sqrt(x*x + y*y)
		cos, sin := x/length, y/length
		for i := j*stride + j; i < n*stride; i += stride {
			data[i], data[i+1] = cos*data[i]+sin*data[i+1], cos*data[i+1]-sin*data[i]
		}
	}
}

// forward multiplies v by the inverse of the factor, by forward substitution.
func (a *activeSet) forward(v []float64) {
	for i := range v {
		row := a.factor.Row(i)
		v[i] = (v[i] - kernel.Dot(row[:i], v[:i])) / row[i]
	}
}

// solve multiplies v, which has an element for each of atoms, by the inverse of their matrix.
func (a *activeSet) solve(v []float64) {
	a.forward(v)
	for i := len(v) - 1; i >= 0; i-- {
		row := a.factor.Row(i)
		v[i] /= row[i]
		kernel.AddScaled(v[:i], -v[i], row[:i])
	}
}

// residual sets r to c − (gram + ridge·I)·s, for a code s that is 0 outside the set.
func (a *activeSet) residual(r, c, s []float64) {
	copy(r, c)
	for _, k := range a.atoms {
		kernel.AddScaled(r, -s[k], a.gram.Row(k))
		r[k] -= a.ridge * s[k]
	}
}
