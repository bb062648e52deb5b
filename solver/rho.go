package solver

import (
	"math"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// minRho keeps G + ρI well conditioned in float32.
const minRho = 0.01

// rhoTuner adapts the coder's ρ. A step moves the codes S and the scaled multipliers U = S − W.
// With ρ too large the slow error lies in S, and with ρ too small in U, so the coder is fastest
// when both move about as far, whatever the scale of the data. A few rows are enough to tell.
type rhoTuner[T kernel.Float] struct {
	s, w kernel.Matrix[T] // the sampled rows before the step
}

// sampledRow returns the i-th of the sampled rows, which are spread evenly over the codes.
func (b *rhoTuner[T]) sampledRow(codes *klCodes[T], i int) (s, w []T) {
	i = i * codes.s.Rows / b.s.Rows
	return codes.s.Row(i), codes.w.Row(i)
}

// before notes the state that a step starts from.
func (b *rhoTuner[T]) before(codes *klCodes[T]) {
	rows := min(codes.s.Rows, 128)
	b.s.Resize(rows, codes.s.Cols)
	b.w.Resize(rows, codes.s.Cols)
	for i := range rows {
		s, w := b.sampledRow(codes, i)
		copy(b.s.Row(i), s)
		copy(b.w.Row(i), w)
	}
}

// after returns the ρ to go on with, which is rho itself unless one of S and U moved at
// least twice as far as the other.
func (b *rhoTuner[T]) after(codes *klCodes[T], rho float64) float64 {
	for i := range b.s.Rows {
		s, w := b.sampledRow(codes, i)
		kernel.AddScaled(b.s.Row(i), -1, s)
		kernel.AddScaled(b.w.Row(i), -1, w)
	}
	kernel.AddScaled(b.w.Data, -1, b.s.Data)
	ratio := norm(b.w.Data) / norm(b.s.Data)
	if math.IsNaN(ratio) || ratio > 0.5 && ratio < 2 {
		return rho
	}
	return max(rho*math.Sqrt(min(max(ratio, 1.0/16), 16)), minRho)
}
