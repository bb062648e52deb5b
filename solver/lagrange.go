package solver

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

const (
	barrierStages = 10 // each with a tenth of the last one's weight
	barrierSteps  = 30 // at most, in a stage
)

// lagrangeDual minimises ‖X − S·B‖² over atoms no longer than 1 through its dual (Lee, Battle,
// Raina and Ng 2007). With a multiplier νₖ ≥ 0 for each atom, A = SᵀS and C = SᵀX, the atoms are
// the rows of B(ν) = (A + diag ν)⁻¹·C, and Newton's method minimises
//
//	⟨B(ν), C⟩ + Σₖ νₖ,    gradient 1 − ‖bₖ‖²,    Hessian 2·(BBᵀ)∘(A + diag ν)⁻¹
//
// A barrier −t Σ log νₖ keeps ν positive, so that A may be singular. It leaves a duality gap of
// t for each atom, and t falls to a ten-billionth of the largest entry of A or C.
type lagrangeDual struct {
	a, c    kernel.Matrix[float64]
	barrier float64 // t
}

// dualPoint is the dual problem, without the barrier, at some multipliers.
type dualPoint struct {
	nu, grad []float64
	factor   mat.Cholesky // of A + diag ν
	b        kernel.Matrix[float64]
	value    float64 // +Inf if rounding leaves no factor
}

// solveLagrangeDual replaces the atoms b. An atom that no sample uses stays where it is.
func solveLagrangeDual(ctx context.Context, b, a, c kernel.Matrix[float64]) error {
	scale := max(maxAbs(a.Data), maxAbs(c.Data))
	if maxAbs(a.Data) == 0 {
		return nil
	}
	l := &lagrangeDual{a: kernel.Clone[float64](a), c: kernel.Clone[float64](c), barrier: 1}
	kernel.Scale(l.a.Data, 1/scale)
	kernel.Scale(l.c.Data, 1/scale)
	nu := make([]float64, b.Rows)
	for k := range nu {
		nu[k] = 0.1 + norm(l.c.Row(k))
	}
	point := l.evaluate(nu)
	if !finite(point.value) {
		return errLassoOverflow
	}
	for range barrierStages {
		l.barrier /= 10
		for range barrierSteps {
			if err := ctx.Err(); err != nil {
				return err
			}
			var centred bool
			point, centred = l.newton(point)
			if centred {
				break
			}
		}
	}
	for k := range b.Rows {
		if a.Row(k)[k] > 0 {
			atom := point.b.Row(k)
			kernel.Combine(b.Row(k), 1/max(1, norm(atom)), atom, 0, atom)
		}
	}
	return nil
}

func (l *lagrangeDual) evaluate(nu []float64) *dualPoint {
	atoms := len(nu)
	p := &dualPoint{nu: nu, grad: make([]float64, atoms), b: kernel.New[float64](atoms, l.c.Cols), value: math.Inf(1)}
	shifted := kernel.Clone[float64](l.a)
	for k, v := range nu {
		shifted.Row(k)[k] += v
	}
	if !p.factor.Factorize(mat.NewSymDense(atoms, shifted.Data)) || p.factor.SolveTo(denseOf(p.b), denseOf(l.c)) != nil {
		return p
	}
	p.value = kernel.Inner(p.b, l.c)
	for k, v := range nu {
		p.value += v
		p.grad[k] = 1 - kernel.Dot(p.b.Row(k), p.b.Row(k))
	}
	return p
}

// merit returns the dual with its barrier.
func (l *lagrangeDual) merit(p *dualPoint) float64 {
	merit := p.value
	for _, v := range p.nu {
		merit -= l.barrier * math.Log(v)
	}
	return merit
}

// newton takes a step, halved until the merit falls. It reports that the stage is over when the
// step gains little beside the duality gap, or when rounding defeats it.
func (l *lagrangeDual) newton(p *dualPoint) (next *dualPoint, centred bool) {
	step, gain := l.direction(p)
	if !(gain > 0) {
		return p, true
	}
	share := 1.0
	for k, v := range p.nu {
		if share*step[k] > 0.99*v {
			share = 0.99 * v / step[k]
		}
	}
	for range 20 {
		nu := make([]float64, len(step))
		kernel.Combine(nu, 1, p.nu, -share, step)
		next = l.evaluate(nu)
		if l.merit(next) <= l.merit(p) {
			return next, gain <= l.barrier*float64(len(nu))/10
		}
		share /= 2
	}
	return p, true
}

// direction returns the step to subtract from ν, and its product with the merit's gradient.
// The barrier's curvature is the primal–dual one, which does not overshoot when t has just fallen.
func (l *lagrangeDual) direction(p *dualPoint) (step []float64, gain float64) {
	atoms := len(p.nu)
	var inverse mat.SymDense
	if p.factor.InverseTo(&inverse) != nil {
		return nil, 0
	}
	hessian := kernel.Product(p.b.N(), p.b.T())
	grad := make([]float64, atoms)
	equations := newActiveSet(hessian, atoms)
	for k, v := range p.nu {
		for j := range hessian.Row(k) {
			hessian.Row(k)[j] *= 2 * inverse.At(k, j)
		}
		hessian.Row(k)[k] += max(p.grad[k], l.barrier/v) / v
		grad[k] = p.grad[k] - l.barrier/v
		if !equations.add(k, 0) {
			return nil, 0
		}
	}
	step = slices.Clone(grad)
	equations.solve(step)
	return step, kernel.Dot(step, grad)
}
