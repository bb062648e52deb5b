package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// featureSign is feature-sign search (Lee, Battle, Raina and Ng 2007; the thesis's Algorithms 1
// and 2) for the code of one sample:
//
//	sᵀ(BᵀB + ridge·I)s − 2cᵀs + λ‖s‖₁
//
// It guesses the signs of s, solves the quadratic that they leave, and walks towards that solution
// as far as the loss falls. Once the non-zero coefficients are optimal it activates the zero one
// with the steepest slope, and it stops when there is none steeper than λ.
//
// Atoms that depend on each other, as in any overcomplete dictionary, leave a singular quadratic.
// The steps are therefore damped by a tiny ridge, which does not move the minimum.
type featureSign struct {
	halfLambda float64 // λ/2
	set        activeSet

	sign      []float64 // the guess, by atom; 0 outside the set
	residual  []float64 // c − (BᵀB + ridge·I)s
	step      []float64 // by position in the set
	crossings []crossing
}

// crossing is the share of a step at which the coefficient of set.atoms[at] reaches 0.
type crossing struct {
	share float64
	at    int
}

const (
	signDamping   = 1e-11
	signTolerance = 1e-10 // on a slope, as a share of the largest |c|
)

func newFeatureSign(gram kernel.Matrix[float64], lambda float64) *featureSign {
	k := gram.Rows
	return &featureSign{
		halfLambda: lambda / 2, set: newActiveSet(gram, k),
		sign: make([]float64, k), residual: make([]float64, k), step: make([]float64, k),
	}
}

// code moves s to the minimum, and reports whether it got there.
func (f *featureSign) code(s, c []float64, ridge float64) bool {
	f.set.reset(ridge + signDamping)
	clear(f.sign)
	for k, v := range s {
		if v != 0 && !f.activate(k, v) {
			s[k] = 0
		}
	}
	tolerance := signTolerance * maxAbs(c)
	for range 100 + 20*len(s) {
		f.set.residual(f.residual, c, s)
		kernel.AddScaled(f.residual, signDamping, s)
		if !f.activeOptimal(tolerance) {
			f.signStep(s)
			continue
		}
		best, steepest := -1, f.halfLambda+tolerance
		for k, r := range f.residual {
			if f.sign[k] == 0 && math.Abs(r) > steepest {
				best, steepest = k, math.Abs(r)
			}
		}
		if best < 0 {
			return true
		}
		if !f.activate(best, f.residual[best]) {
			return false
		}
		f.signStep(s)
	}
	return false
}

// activate adds atom k to the set with the sign of like, and reports whether it could.
func (f *featureSign) activate(k int, like float64) bool {
	if !f.set.add(k, 0) {
		return false
	}
	f.sign[k] = math.Copysign(1, like)
	return true
}

func (f *featureSign) activeOptimal(tolerance float64) bool {
	for _, k := range f.set.atoms {
		if !(math.Abs(f.residual[k]-f.halfLambda*f.sign[k]) <= tolerance) {
			return false
		}
	}
	return true
}

// signStep is the feature-sign step. It ends where the loss is least on the way to the solution for
// the guessed signs, and drops a coefficient that is 0 there.
func (f *featureSign) signStep(s []float64) {
	atoms := f.set.atoms
	step := f.step[:len(atoms)]
	for i, k := range atoms {
		step[i] = f.residual[k] - f.halfLambda*f.sign[k]
	}
	f.set.solve(step)
	var curvature float64
	f.crossings = f.crossings[:0]
	for i, k := range atoms {
		curvature += step[i] * (f.residual[k] - f.halfLambda*f.sign[k])
		if (s[k]+step[i])*f.sign[k] < 0 {
			f.crossings = append(f.crossings, crossing{-s[k] / step[i], i})
		}
	}
	share, zero := f.lineSearch(step, curvature)
	for i, k := range atoms {
		s[k] += share * step[i]
	}
	if zero >= 0 {
		s[atoms[zero]] = 0
	}
	for i := len(atoms) - 1; i >= 0; i-- {
		k := f.set.atoms[i]
		f.sign[k] = math.Copysign(1, s[k])
		if s[k] == 0 {
			f.sign[k] = 0
			f.set.remove(i)
		}
	}
}

// lineSearch returns the share t of the step with the least loss, and the position of the coefficient
// that is 0 there, or −1. Half the slope is curvature·(t − 1) until the first crossing, and each
// crossing adds λ·|step| to it.
func (f *featureSign) lineSearch(step []float64, curvature float64) (share float64, zero int) {
	slices.SortFunc(f.crossings, func(a, b crossing) int { return cmp.Compare(a.share, b.share) })
	share = 1
	for _, x := range f.crossings {
		if share <= x.share {
			break
		}
		share -= 2 * f.halfLambda * math.Abs(step[x.at]) / curvature
		if !(share > x.share) {
			return x.share, x.at
		}
	}
	return share, -1
}

const maxSignSweeps = 1000

// signSweeps solves a [lasso] as the papers do (the thesis's Algorithm 2; Zheng et al. 2011 for
// the graph term): feature-sign search on each sample in turn, with the codes of the others fixed.
// A round is one such sweep.
type signSweeps[T kernel.Float] struct{}

func (signSweeps[T]) improve(ctx context.Context, p *lasso[T], s kernel.Matrix[T]) error {
	search := newFeatureSign(p.gram, p.lambda)
	gap := p.gap(s)
	rows := kernel.New[float64](3, s.Cols)
	code, c, other := rows.Row(0), rows.Row(1), rows.Row(2)
	for i := range s.Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		kernel.Convert(code, s.Row(i))
		kernel.Convert(c, p.c.Row(i))
		m := p.gapWeight(i)
		kernel.AddScaled(gap, -m, code)
		kernel.AddScaled(c, -p.mu*m, gap)
		for _, j := range p.neighborsOf(i) {
			kernel.Convert(other, s.Row(int(j)))
			kernel.AddScaled(c, p.gamma, other)
		}
		search.code(code, c, p.mu*m*m+p.gamma*float64(len(p.neighborsOf(i))))
		kernel.AddScaled(gap, m, code)
		kernel.Convert(s.Row(i), code)
	}
	return nil
}

func (w signSweeps[T]) solve(ctx context.Context, p *lasso[T], s kernel.Matrix[T], tolerance float64) (bool, error) {
	return p.converge(s, tolerance, maxSignSweeps, func() error { return w.improve(ctx, p, s) })
}
