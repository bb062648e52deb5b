package kernel

import "math"

// Inverter inverts symmetric positive definite matrices by halves, so that nearly all the work
// is in matrix products. With X = A⁻¹B and the Schur complement S = D − BᵀX:
//
//	⎡A  B⎤⁻¹   ⎡A⁻¹ + X S⁻¹ Xᵀ   −X S⁻¹⎤
//	⎣Bᵀ D⎦   = ⎣−S⁻¹ Xᵀ            S⁻¹ ⎦
//
// It is meant for matrices with a ridge, whose condition number stays below about 1e8.
// The zero value is ready.
type Inverter struct {
	work    Workspace[float64]
	scratch []float64
}

// Invert replaces m with its inverse. It returns false, with m spoilt, when m is not positive
// definite to working precision.
func (v *Inverter) Invert(m Matrix[float64]) bool {
	if m.Rows != m.Cols {
		panic(errShape)
	}
	v.scratch = grow(v.scratch, m.Rows*m.Rows/2)
	return v.invert(m, v.scratch)
}

func (v *Inverter) invert(m Matrix[float64], scratch []float64) bool {
	n := m.Rows
	if n <= 8 {
		return gaussJordan(m)
	}
	h := (n + 8) / 16 * 8 // near the middle, on a panel's edge
	a, b := m.Block(0, h, 0, h), m.Block(0, h, h, n)
	bt, d := m.Block(h, n, 0, h), m.Block(h, n, h, n)
	if !v.invert(a, scratch) {
		return false
	}
	x := View(h, n-h, scratch)
	v.work.Mul(x, a.N(), b.N())
	v.work.product(d, -1, bt.N(), x.N(), true, true)
	mirrorLower(d)
	if !v.invert(d, scratch[len(x.Data):]) {
		return false
	}
	v.work.product(b, -1, x.N(), d.N(), false, false)
	v.work.product(a, -1, b.N(), x.T(), true, true)
	mirrorLower(a)
	Transpose(bt, b)
	return true
}

// gaussJordan inverts a small m in place by Gauss–Jordan elimination.
func gaussJordan(m Matrix[float64]) bool {
	for k := range m.Rows {
		pivotRow := m.Row(k)
		pivot := pivotRow[k]
		if !(pivot > 0) || pivot > math.MaxFloat64 {
			return false
		}
		pivotRow[k] = 1
		for j := range pivotRow {
			pivotRow[j] /= pivot
		}
		for i := range m.Rows {
			if i == k {
				continue
			}
			row := m.Row(i)
			factor := row[k]
			row[k] = 0
			for j, p := range pivotRow {
				row[j] -= factor * p
			}
		}
	}
	mirrorLower(m)
	return true
}
