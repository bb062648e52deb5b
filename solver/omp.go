package solver

import (
	"math"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// omp is orthogonal matching pursuit on the Gram matrix of atoms of unit length (Rubinstein,
// Zibulevsky and Elad 2008). It takes the atom that correlates most with the residual and fits
// all that it has taken by least squares, until it has sparsity atoms or no other would help.
type omp struct {
	sparsity      int
	set           activeSet
	fit, residual []float64
}

func newOMP(gram kernel.Matrix[float64], sparsity int) *omp {
	sparsity = min(sparsity, gram.Rows)
	return &omp{sparsity, newActiveSet(gram, sparsity), make([]float64, sparsity), make([]float64, gram.Rows)}
}

// code sets s to the code of the sample z with Bᵀz = c.
func (p *omp) code(s, c []float64) {
	const rounding = 1e-10
	clear(s)
	p.set.reset(0)
	negligible := rounding * maxAbs(c)
	for range p.sparsity {
		p.set.residual(p.residual, c, s)
		best, most := -1, negligible
		for k, r := range p.residual {
			if math.Abs(r) > most {
				best, most = k, math.Abs(r)
			}
		}
		if best < 0 || !p.set.add(best, rounding) {
			return
		}
		fit := p.fit[:len(p.set.atoms)]
		for i, k := range p.set.atoms {
			fit[i] = c[k]
		}
		p.set.solve(fit)
		for i, k := range p.set.atoms {
			s[k] = fit[i]
		}
	}
}
