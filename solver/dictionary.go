package solver

import (
	"math"
	"math/rand/v2"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// projectedDim returns d, the length of an atom.
func (p Params) projectedDim(sourceFeatures, targetFeatures int) int {
	if p.ProjectionDim > 0 {
		return p.ProjectionDim
	}
	return min(sourceFeatures, targetFeatures)
}

// atomCount returns K for atoms of length dim.
func (p Params) atomCount(dim int) int {
	if p.Atoms > 0 {
		return p.Atoms
	}
	return dim
}

// initDictionary fills b with some of n samples, drawn without replacement and scaled to unit
// length. sample writes the i-th to dst. When the non-zero ones run out, random directions follow.
func initDictionary[T kernel.Float](b kernel.Matrix[T], rng *rand.Rand, n int, sample func(dst []T, i int)) {
	order := rng.Perm(n)
	for k := 0; k < b.Rows; {
		atom := b.Row(k)
		if len(order) > 0 {
			sample(atom, order[0])
			order = order[1:]
		} else {
			for j := range atom {
				atom[j] = T(rng.NormFloat64())
			}
		}
		if setLength(atom, 1) {
			k++
		}
	}
}

// atomLength returns the length r ≥ 0 that minimises weight/2·r² − pull·r under a model's rule
// for the length of atoms. pull is not negative, and weight is positive.
type atomLength func(pull, weight float64) float64

// penalisedLength is the rule of the term λB/4·(r² − 1)², where a λB of 0 stands for r = 1.
func penalisedLength(lambdaBasis float64) atomLength {
	return func(pull, weight float64) float64 {
		if lambdaBasis == 0 {
			return 1
		}
		// The derivative is convex and has one positive root, so Newton's method falls to it from above.
		r := min(max(1, pull/weight), 1+math.Cbrt(pull/lambdaBasis))
		for range 200 {
			next := r - (lambdaBasis*r*(r*r-1)+weight*r-pull)/(lambdaBasis*(3*r*r-1)+weight)
			if !(next < r) {
				break
			}
			r = next
		}
		return r
	}
}

// dictionaryStep lowers ½‖Z − S·B‖² by one pass of block coordinate descent over the atoms
// (Mairal et al. 2010, algorithm 2). The zero value is ready.
type dictionaryStep[T kernel.Float] struct {
	work   kernel.Workspace[T]
	pulls  kernel.Matrix[T]
	change []T
}

// update moves each atom of b in turn to its best place, given gram = SᵀS and cross = SᵀZ.
// An atom that no sample uses stays where it is.
func (u *dictionaryStep[T]) update(b, gram, cross kernel.Matrix[T], length atomLength) {
	const group = 24 // atoms whose gradients come from one matrix product
	if len(u.change) != b.Cols {
		u.change = make([]T, b.Cols)
	}
	for lo := 0; lo < b.Rows; lo += group {
		hi := min(lo+group, b.Rows)
		u.pulls.Resize(hi-lo, b.Cols)
		kernel.Copy(u.pulls, cross.Slice(lo, hi))
		u.work.MulAdd(u.pulls, -1, gram.Slice(lo, hi).N(), b.N())
		for k := lo; k < hi; k++ {
			atom, pull, weight := b.Row(k), u.pulls.Row(k-lo), gram.Row(k)[k]
			kernel.AddScaled(pull, weight, atom)
			if !(weight > 0) {
				continue
			}
			r := length(norm(pull), float64(weight))
			hasDirection := setLength(pull, r)
			if !hasDirection && r != 0 {
				continue
			}
			kernel.Combine(u.change, 1, pull, -1, atom)
			copy(atom, pull)
			for j := k + 1; j < hi; j++ {
				kernel.AddScaled(u.pulls.Row(j-lo), -gram.Row(j)[k], u.change)
			}
		}
	}
}
