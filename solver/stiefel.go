package solver

import (
	"context"
	"math"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// stiefel lowers a quadratic over the matrices P with orthonormal rows:
//
//	weight·⟨P·C, P⟩ − 2⟨T, P⟩
//
// It steps against the part of the gradient that keeps P·Pᵀ = I to first order, and makes the
// rows orthonormal again by Gram–Schmidt (Absil, Mahony and Sepulchre 2008, section 4.2). The
// step length is Barzilai and Borwein's, halved until the value falls enough.
type stiefel struct {
	weight  float64
	scatter kernel.Packed[float64] // C
	linear  kernel.Matrix[float64] // T
	work    kernel.Workspace[float64]
}

// evaluate returns the value at p, and sets grad to half the gradient along the manifold.
func (s *stiefel) evaluate(p, grad kernel.Matrix[float64]) float64 {
	s.scatter.Mul(grad, p)
	value := s.weight*kernel.Inner(grad, p) - 2*kernel.Inner(s.linear, p)
	kernel.Combine(grad.Data, s.weight, grad.Data, -1, s.linear.Data)
	normal := kernel.Product(grad.N(), p.T())
	s.work.MulAdd(grad, -0.5, normal.N(), p.N())
	s.work.MulAdd(grad, -0.5, normal.T(), p.N())
	return value
}

// minimize takes at most this many steps from p, a matrix from kernel.New, and returns the value.
func (s *stiefel) minimize(ctx context.Context, p kernel.Matrix[float64], steps int) (float64, error) {
	const halvings = 30
	grad, next, nextGrad := kernel.Clone[float64](p), kernel.Clone[float64](p), kernel.Clone[float64](p)
	value := s.evaluate(p, grad)
	length := math.Inf(1)
	for range steps {
		steepness := norm(grad.Data)
		if err := ctx.Err(); err != nil || !(steepness > 0) {
			return value, err
		}
		length = min(length, 1/steepness) // no row turns by more than 45°
		lower := math.Inf(1)
		for range halvings {
			kernel.Combine(next.Data, 1, p.Data, -length, grad.Data)
			retract(next)
			lower = s.evaluate(next, nextGrad)
			if lower <= value-1e-4*length*steepness*steepness {
				break
			}
			length /= 2
		}
		if !(lower < value) {
			break
		}
		kernel.AddScaled(p.Data, -1, next.Data)
		kernel.AddScaled(grad.Data, -1, nextGrad.Data)
		length = kernel.Inner(p, p) / math.Abs(kernel.Inner(p, grad))
		kernel.Copy(p, next)
		value = lower
		grad, nextGrad = nextGrad, grad
	}
	return value, nil
}

// retract makes the rows of p, which must be independent, orthonormal by modified Gram–Schmidt.
func retract(p kernel.Matrix[float64]) {
	for i := range p.Rows {
		row := p.Row(i)
		for j := range i {
			kernel.AddScaled(row, -kernel.Dot(row, p.Row(j)), p.Row(j))
		}
		setLength(row, 1)
	}
}
