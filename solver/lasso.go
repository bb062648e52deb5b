package solver

import (
	"context"
	"math"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// lasso is the problem that the codes of the L1 models solve. With a row of S for each sample:
//
//	Σᵢ (sᵢᵀG sᵢ − 2cᵢᵀsᵢ) + λ‖S‖₁ + μ‖Sᵀm‖² + γ Tr(SᵀL S)
//
// With G = BᵀB and cᵢ = Bᵀxᵢ the sum is ‖X − B·S‖² but for a constant. A term that is linear in S
// goes into c, and a multiple of ‖S‖² into G.
type lasso[T kernel.Float] struct {
	gram              kernel.Matrix[float64] // G
	c                 kernel.Matrix[T]
	lambda, mu, gamma float64
	sources           int   // the rows of the source, which come first
	neighbors         graph // nil without the graph term
}

// lassoSolver improves the codes s for a problem that changes a little from call to call.
type lassoSolver[T kernel.Float] interface {
	// improve does a round's share of the work.
	improve(ctx context.Context, p *lasso[T], s kernel.Matrix[T]) error
	// solve goes on until p.violation is at most the tolerance, and reports whether it got there.
	solve(ctx context.Context, p *lasso[T], s kernel.Matrix[T], tolerance float64) (bool, error)
}

// gapWeight returns mᵢ.
func (p *lasso[T]) gapWeight(i int) float64 {
	return gapWeights(p.sources, p.c.Rows-p.sources)[domainOf(i, p.sources)]
}

// neighborsOf returns the neighbours of sample i that the graph term draws it to.
func (p *lasso[T]) neighborsOf(i int) []int32 {
	if p.gamma == 0 {
		return nil
	}
	return p.neighbors[i]
}

// gap returns δ = Sᵀm, or zeros without the mean penalty.
func (p *lasso[T]) gap(s kernel.Matrix[T]) []float64 {
	if p.mu == 0 {
		return make([]float64, s.Cols)
	}
	return newGapSum[T](s.Cols).compute(splitRows(s, p.sources))
}

// penalty returns the terms of λ, μ and γ.
func (p *lasso[T]) penalty(s kernel.Matrix[T]) float64 {
	var length, rough float64
	difference := make([]T, s.Cols)
	for i := range s.Rows {
		length += sumAbs(s.Row(i))
		for _, j := range p.neighborsOf(i) {
			if int(j) < i {
				kernel.Combine(difference, 1, s.Row(i), -1, s.Row(int(j)))
				rough += kernel.Dot(difference, difference)
			}
		}
	}
	gap := p.gap(s)
	return p.lambda*length + p.mu*kernel.Dot(gap, gap) + p.gamma*rough
}

// violation says how far s is from the minimum. There the slope of the smooth terms is −λ·sign(s)
// at a non-zero coefficient and at most λ in size at a zero one. The result is the root mean
// square, over the samples, of the length of what is left over, as a share of λ. What rounding
// in T can explain does not count.
func (p *lasso[T]) violation(s kernel.Matrix[T]) float64 {
	var gram kernel.Packed[T]
	gram.Pack(kernel.Clone[T](p.gram).N())
	gap := make([]T, s.Cols)
	kernel.Convert(gap, p.gap(s))
	block := kernel.New[T](kernel.BandRows, s.Cols)
	var squares float64
	for lo := 0; lo < s.Rows; lo += block.Rows {
		hi := min(lo+block.Rows, s.Rows)
		gram.Mul(block.Slice(0, hi-lo), s.Slice(lo, hi))
		for i := lo; i < hi; i++ {
			slope := block.Row(i - lo) // halved
			kernel.AddScaled(slope, -1, p.c.Row(i))
			kernel.AddScaled(slope, T(p.mu*p.gapWeight(i)), gap)
			kernel.AddScaled(slope, T(p.gamma*float64(len(p.neighborsOf(i)))), s.Row(i))
			for _, j := range p.neighborsOf(i) {
				kernel.AddScaled(slope, T(-p.gamma), s.Row(int(j)))
			}
			squares += subgradientResidual(slope, s.Row(i), T(p.lambda/2))
		}
	}
	rounding := 1e-14
	if kernel.IsFloat32[T]() {
		rounding = 4e-6
	}
	excess := math.Sqrt(squares) - rounding*math.Sqrt(kernel.Inner(p.c, p.c))
	return max(excess, 0) / math.Sqrt(float64(s.Rows)) / (p.lambda / 2)
}

// converge calls improve, at most limit times, until the violation of s is within the tolerance.
// It reports whether it got there.
func (p *lasso[T]) converge(s kernel.Matrix[T], tolerance float64, limit int, improve func() error) (bool, error) {
	for range limit {
		if err := improve(); err != nil {
			return false, err
		}
		violation := p.violation(s)
		if !finite(violation) {
			return false, errLassoOverflow
		}
		if violation <= tolerance {
			return true, nil
		}
	}
	return false, nil
}

// subgradientResidual returns the squared distance of −slope from the subdifferential of weight·‖s‖₁.
func subgradientResidual[T kernel.Float](slope, s []T, weight T) float64 {
	var squares float64
	for k, g := range slope {
		var left float64
		if s[k] == 0 {
			left = math.Abs(float64(g)) - float64(weight)
			left = (left + math.Abs(left)) / 2 // max(left, 0) without a branch
		} else {
			left = float64(g) + math.Copysign(float64(weight), float64(s[k]))
		}
		squares += left * left
	}
	return squares
}

var errLassoOverflow = diverged("the codes leave the range of floating point; scale the features down, or lower the weights")
