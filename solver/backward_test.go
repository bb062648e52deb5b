package solver

import (
	"math/rand/v2"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// backwardPass holds what the thesis's two ways to the supervised gradients start from (its
// Tables 5.1 and 5.2). Both find the derivative of the codes with respect to every entry θ of B
// and P, from the stationarity of the codes, and only then multiply it by g:
//
//	H·∂S/∂θ = ∂/∂θ ((Z − S·B)·Bᵀ)
//
// H is the Hessian of adjoint.go, written out with a row for each coefficient of each sample.
type backwardPass struct {
	*fineTuner[float64]
	mu             float64
	projected, der kernel.Matrix[float64] // Z and g, which the adjoint solve overwrites
	residual       kernel.Matrix[float64] // Z − S·B
}

// newBackwardPass codes a batch of ptdsc, half from each domain, with d = K = dim.
func newBackwardPass(t testing.TB, dim, batch int) *backwardPass {
	const samples = 200
	source, labels := blobs(1, samples, dim, 4, 0)
	target, _ := blobs(2, samples, dim, 4, 0.1)
	p := Defaults(PTDSC)
	p.Mu = 1e3
	d := startedTrainer[float64](t, mustData(t, source, target, labels, nil, 4), p)
	weights, _ := blobs(3, 4, dim, 4, -0.3)
	classifier := linearClassifier{matrixOf(weights), kernel.New[float64](1, 4)}

	members := rand.New(rand.NewPCG(1, 2)).Perm(samples)[:batch/2]
	b := &backwardPass{fineTuner: newFineTuner(d), mu: p.Mu * float64(batch/2) / samples}
	b.load(members, members)
	d.coder.tolerance = 1e-6
	if _, err := b.gradient(classifier); err != nil {
		t.Fatal(err)
	}
	b.crossEntropy(classifier)
	b.der, b.residual = kernel.Clone[float64](b.codesGrad), kernel.Clone[float64](b.z)
	b.projected = kernel.Product(b.batch.s.N(), d.dictionary.N())
	kernel.AddScaled(b.projected.Data, 1, b.residual.Data)
	return b
}

// entries returns how many entries B and P have together.
func (b *backwardPass) entries() int { return len(b.dictionary.Data) + len(b.projection.Data) }

// byAdjoint returns the gradient as training finds it: that of B, then that of P.
func (b *backwardPass) byAdjoint(t testing.TB) []float64 {
	kernel.Copy(b.codesGrad, b.der)
	kernel.Copy(b.z, b.projected)
	if err := b.backward(b.mu); err != nil || b.stopReason != "" {
		t.Fatal(err, b.stopReason)
	}
	return append(append([]float64(nil), b.dictionaryGrad.Data...), b.projectionGrad.Data...)
}

func (b *backwardPass) inverseHessian(t testing.TB) kernel.Matrix[float64] {
	s := b.batch.s
	h, m := kernel.New[float64](len(s.Data), len(s.Data)), gapWeights(b.batch.sources, s.Rows-b.batch.sources)
	for i := range s.Rows {
		kernel.Copy(h.Block(i*s.Cols, (i+1)*s.Cols, i*s.Cols, (i+1)*s.Cols), b.coder.gram)
		for j := range s.Rows {
			coupling := b.mu * m[domainOf(i, b.batch.sources)] * m[domainOf(j, b.batch.sources)]
			h.Block(i*s.Cols, (i+1)*s.Cols, j*s.Cols, (j+1)*s.Cols).AddDiagonal(coupling)
		}
	}
	for i, code := range s.Data {
		h.Row(i)[i] += b.params.Lambda / max(code, minCode)
	}
	if !new(kernel.Inverter).Invert(h) {
		t.Fatal("the Hessian is not positive definite")
	}
	return h
}

// rightSide sets dst, laid out like the codes, to the right-hand side for one entry.
func (b *backwardPass) rightSide(dst []float64, entry int) {
	clear(dst)
	atoms, dim := b.dictionary.Rows, b.dictionary.Cols
	for i := range b.batch.s.Rows {
		row := dst[i*atoms : (i+1)*atoms]
		var coordinate int
		var change float64 // of that coordinate of the sample's residual
		if at := entry - atoms*dim; at < 0 {
			atom := entry / dim
			coordinate, change = entry%dim, -b.batch.s.Row(i)[atom]
			row[atom] = b.residual.Row(i)[coordinate]
		} else if feature := at % b.projection.Cols; Domain(feature/dim) == domainOf(i, b.batch.sources) {
			coordinate, change = at/b.projection.Cols, b.batchX.row(i)[feature%dim]
		}
		for k := range row {
			row[k] += change * b.dictionary.Row(k)[coordinate]
		}
	}
}

// byEntry takes one entry at a time.
func (b *backwardPass) byEntry(t testing.TB) []float64 {
	inverse, grad := b.inverseHessian(t), make([]float64, b.entries())
	right := make([]float64, inverse.Rows)
	for entry := range grad {
		b.rightSide(right, entry)
		for i, g := range b.der.Data {
			grad[entry] += g * kernel.Dot(inverse.Row(i), right)
		}
	}
	return grad
}

// byTensor finds the derivatives for many entries in one matrix product. It takes the tensor in
// slabs, since the whole of it has 1.6 billion elements at the thesis's largest size.
func (b *backwardPass) byTensor(t testing.TB) []float64 {
	const slab = 960
	var inverse kernel.Packed[float64]
	inverse.Pack(b.inverseHessian(t).N())
	grad := make([]float64, b.entries())
	right, derivatives := kernel.New[float64](slab, len(b.der.Data)), kernel.New[float64](slab, len(b.der.Data))
	for lo := 0; lo < len(grad); lo += slab {
		n := min(slab, len(grad)-lo)
		for i := range n {
			b.rightSide(right.Row(i), lo+i)
		}
		inverse.Mul(derivatives.Slice(0, n), right.Slice(0, n))
		for i := range n {
			grad[lo+i] = kernel.Dot(derivatives.Row(i), b.der.Data)
		}
	}
	return grad
}

func TestBackwardPassesAgree(t *testing.T) {
	for _, size := range [][2]int{{8, 8}, {8, 32}, {20, 8}} {
		b := newBackwardPass(t, size[0], size[1])
		b.adjoint.tolerance = 1e-11
		want := kernel.View(1, b.entries(), b.byAdjoint(t))
		if maxAbs(want.Data) < 1e-3 {
			t.Fatal("the gradient is too small to compare")
		}
		assertClose(t, "entry by entry", kernel.View(1, b.entries(), b.byEntry(t)), want, 1e-8)
		assertClose(t, "by the tensor", kernel.View(1, b.entries(), b.byTensor(t)), want, 1e-8)
	}
}
