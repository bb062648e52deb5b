package solver

import "github.com/sparsesweep/sparsesweep/internal/kernel"

// gapWeights returns the value of m on each Domain: mᵀX is the source's mean row less the target's.
func gapWeights(sources, targets int) [2]float64 {
	return [2]float64{1 / float64(sources), -1 / float64(targets)}
}

// gapSum gathers mᵀX. A block of rows is summed in precision T, and the blocks in float64.
type gapSum[T kernel.Float] struct {
	partial []T
	total   []float64
}

func newGapSum[T kernel.Float](cols int) gapSum[T] {
	return gapSum[T]{make([]T, cols), make([]float64, cols)}
}

// flush moves weight times the partial sum into the total.
func (g gapSum[T]) flush(weight float64) {
	for k, v := range g.partial {
		g.total[k] += weight * float64(v)
	}
	clear(g.partial)
}

// compute sets the total to mᵀx, and returns it.
func (g gapSum[T]) compute(x perDomain[T]) []float64 {
	clear(g.partial)
	clear(g.total)
	for d, weight := range gapWeights(x[Source].Rows, x[Target].Rows) {
		for lo := 0; lo < x[d].Rows; lo += kernel.BandRows {
			for i := lo; i < min(lo+kernel.BandRows, x[d].Rows); i++ {
				kernel.AddScaled(g.partial, 1, x[d].Row(i))
			}
			g.flush(weight)
		}
	}
	return g.total
}

// meanPenaltyShifts returns [Model.shifts]. A new sample has no gap of its own, so it gets the gradient
// that the mean penalty had at the end of training. gapGrad is that gradient with respect to the gap.
func meanPenaltyShifts(s Sizes, gapGrad []float64) kernel.Matrix[float64] {
	shifts := kernel.New[float64](2, len(gapGrad))
	for d, weight := range gapWeights(s.Source, s.Target) {
		kernel.AddScaled(shifts.Row(d), -weight, gapGrad)
	}
	return shifts
}
