package solver

import (
	"context"
	"math"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

const (
	svmTolerance      = 1e-6 // on the margins, for a classifier that is kept
	svmRoughTolerance = 1e-3
	svmRounds         = 100
	svmNewtonSteps    = 50 // in a round
)

// svm is a linear support vector machine for each class against the rest, with free intercepts:
//
//	½‖w‖² + C Σᵢ vᵢ·max(0, 1 − yᵢ(wᵀxᵢ + b)),    yᵢ = ±1, vᵢ the class weight
//
// It uses the proximal method of multipliers (Rockafellar 1976). A round minimises a smoothed
// hinge loss by Newton's method, in which only samples near the margin have curvature, and then
// moves each dual αᵢ to clip(αᵢ + σ(1 − marginᵢ), 0, C·vᵢ). Unlike coordinate descent, it takes about
// as long for any C and any scale of the features. It stops when no margin is further than the
// tolerance from where its dual says it should be.
//
// A fit starts from the last one, so a caller whose samples change little keeps the svm.
type svm struct {
	c       float64
	classes int
	present []int // the classes that have samples
	labels  []int // indexes into present
	v       []float64

	duals   kernel.Matrix[float64] // α, a row for each present class
	weights kernel.Matrix[float64] // (w, b/bias) on the centred samples, likewise

	x          kernel.Matrix[float64] // the centred samples, each followed by bias
	bias       float64                // the constant feature that carries the intercept
	meanSquare float64                // the mean squared length of a row of x
	rounding   float64                // the error that float64 may leave in a margin

	hingeLoss float64 // the weighted sum of the hinge losses of the last fit
	newton    svmNewton
}

func newSVM(problem classification, features int) *svm {
	labels, classes := problem.labels, problem.classes
	m := &svm{c: problem.c, classes: classes, v: problem.weight.of(labels, classes)}
	m.present, m.labels = presentClasses(labels, classes)
	m.duals = kernel.New[float64](len(m.present), len(labels))
	m.weights = kernel.New[float64](len(m.present), features+1)
	m.x = kernel.New[float64](len(labels), features+1)
	m.newton = newSVMNewton(m)
	return m
}

// fitSVM fits a classifier to the rows of x, and reports whether it converged.
func fitSVM[T kernel.Float](ctx context.Context, x kernel.Matrix[T], problem classification) (linearClassifier, bool, error) {
	m := newSVM(problem, x.Cols)
	kernel.Copy(m.samples(), x)
	if problem.rough {
		return m.fit(ctx, svmRoughTolerance)
	}
	return m.fit(ctx, svmTolerance)
}

// samples returns the matrix that the caller fills before each fit.
func (m *svm) samples() kernel.Matrix[float64] { return m.x.Columns(0, m.x.Cols-1) }

// sign returns yᵢ in the problem of the k-th present class.
func (m *svm) sign(k, i int) float64 {
	if m.labels[i] == k {
		return 1
	}
	return -1
}

// fit centres the samples in place, fits every present class, and reports whether all converged.
func (m *svm) fit(ctx context.Context, tolerance float64) (fitted linearClassifier, converged bool, err error) {
	features := m.x.Cols - 1
	mean := center(m.samples())
	variance := kernel.Inner(m.samples(), m.samples()) / float64(m.x.Rows)
	if m.bias == 0 {
		m.bias = math.Sqrt(variance + 1/m.c)
	}
	m.meanSquare = variance + m.bias*m.bias
	m.rounding = 1e-14 + 1e-16*m.c*m.meanSquare*float64(m.x.Rows)
	if !finite(m.rounding) {
		return linearClassifier{}, false, diverged("the classifier's loss overflows; scale the features down or change classifier_c")
	}
	// With a small C the margins hardly differ, so the tolerance shrinks, as far as rounding allows.
	tolerance = max(tolerance*min(1, 1e-3+m.c*variance), min(10*m.rounding, 1e-3))
	for i := range m.x.Rows {
		m.x.Row(i)[features] = m.bias
	}

	fitted = newLinearClassifier(m.classes, features)
	converged = true
	m.hingeLoss = 0
	for k, class := range m.present {
		if k == 1 && len(m.present) == 2 {
			m.mirrorFirstClass()
		} else {
			ok, err := m.fitClass(ctx, k, tolerance)
			if err != nil {
				return linearClassifier{}, false, err
			}
			converged = converged && ok
		}
		for i, slack := range m.newton.slack {
			m.hingeLoss += m.v[i] * max(0, slack)
		}
		w := m.weights.Row(k)
		copy(fitted.weights.Row(class), w)
		fitted.intercepts.Data[class] = w[features]*m.bias - kernel.Dot(w[:features], mean)
	}
	return fitted, converged, nil
}

// mirrorFirstClass solves the second of two classes. Its problem is that of the first with every
// yᵢ negated, so it has the same duals and slacks, and the opposite weights, to the bit.
func (m *svm) mirrorFirstClass() {
	copy(m.duals.Row(1), m.duals.Row(0))
	copy(m.weights.Row(1), m.weights.Row(0))
	kernel.Scale(m.weights.Row(1), -1)
}

// fitClass solves the problem of the k-th present class.
func (m *svm) fitClass(ctx context.Context, k int, tolerance float64) (bool, error) {
	n := &m.newton
	n.start(m, k)
	n.sigma = 10 / m.meanSquare
	last := math.Inf(1)
	for range svmRounds {
		// An error in a margin is σ times as large in its dual.
		precision := min(tolerance/10, max(svmTolerance*m.c/n.sigma, m.rounding))
		solved, err := n.minimize(ctx, precision)
		if err != nil {
			return false, err
		}
		residual := n.moveDuals()
		if residual <= tolerance && solved {
			return true, nil
		}
		// A larger σ speeds the duals up, as far as Newton's equations can be solved.
		if solved && residual > last/10 {
			n.sigma = min(5*n.sigma, 1e12/m.meanSquare/float64(max(1, n.near.Rows)), m.c/(10*tolerance))
		}
		last = residual
	}
	return false, nil
}

// svmNewton is one class's smoothed problem, whose gradient is w − anchor − Σᵢ dual(i)·yᵢ·xᵢ.
// The anchor is 0 but for the intercept, which it holds near the last round's.
type svmNewton struct {
	sigma, bias float64
	bound       []float64 // of each dual: C·vᵢ
	x           kernel.Matrix[float64]
	w, alpha    []float64
	anchor      float64

	y, slack, change []float64 // yᵢ, 1 − marginᵢ, and how the margin moves along the direction
	grad, direction  []float64

	near     kernel.Matrix[float64] // the samples that have curvature
	cholesky activeSet
	work     kernel.Workspace[float64]
}

func newSVMNewton(m *svm) svmNewton {
	x, bound := m.x, slices.Clone(m.v)
	kernel.Scale(bound, m.c)
	return svmNewton{
		bound: bound, x: x,
		y: make([]float64, x.Rows), slack: make([]float64, x.Rows), change: make([]float64, x.Rows),
		grad: make([]float64, x.Cols), direction: make([]float64, x.Cols),
	}
}

// start turns to the k-th present class of m, whose weights and duals it will change in place.
func (n *svmNewton) start(m *svm, k int) {
	n.bias = m.bias
	n.w, n.alpha = m.weights.Row(k), m.duals.Row(k)
	n.anchor = n.w[len(n.w)-1]
	for i := range n.y {
		n.y[i] = m.sign(k, i)
		n.slack[i] = 1 - n.y[i]*kernel.Dot(n.w, n.x.Row(i))
	}
}

// dual returns the next dual of sample i after a step of t along the direction.
func (n *svmNewton) dual(i int, t float64) float64 {
	a := n.alpha[i] + n.sigma*(n.slack[i]-t*n.change[i])
	if a <= 0 {
		return 0
	}
	return min(a, n.bound[i])
}

// moveDuals ends a round, and returns how far the margins or the intercept were from optimal.
func (n *svmNewton) moveDuals() float64 {
	intercept := n.w[len(n.w)-1]
	worst := math.Abs(intercept-n.anchor) * n.bias
	n.anchor = intercept
	for i, old := range n.alpha {
		n.alpha[i] = n.dual(i, 0)
		worst = max(worst, math.Abs(n.alpha[i]-old)/n.sigma)
	}
	return worst
}

// minimize takes Newton steps until one is exact, or moves no margin by more than the tolerance.
func (n *svmNewton) minimize(ctx context.Context, tolerance float64) (bool, error) {
	for range svmNewtonSteps {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		n.linearize()
		n.solve()
		var largest float64
		for i := range n.change {
			n.change[i] = n.y[i] * kernel.Dot(n.direction, n.x.Row(i))
			largest = max(largest, math.Abs(n.change[i]))
		}
		t := n.lineSearch()
		exact := n.staysQuadratic()
		kernel.AddScaled(n.w, t, n.direction)
		kernel.AddScaled(n.slack, -t, n.change)
		if largest <= tolerance || exact && math.Abs(t-1)*largest <= tolerance {
			return true, nil
		}
	}
	return false, nil
}

// staysQuadratic reports whether a full step leaves every sample on its piece of the loss.
func (n *svmNewton) staysQuadratic() bool {
	for i := range n.alpha {
		from, to := n.dual(i, 0), n.dual(i, 1)
		if (from == 0) != (to == 0) || (from == n.bound[i]) != (to == n.bound[i]) {
			return false
		}
	}
	return true
}

// linearize sets grad, and near to the samples whose dual lies strictly between its bounds.
func (n *svmNewton) linearize() {
	copy(n.grad, n.w)
	n.grad[len(n.grad)-1] -= n.anchor
	n.near.Resize(n.x.Rows, n.x.Cols)
	count := 0
	for i := range n.alpha {
		a := n.dual(i, 0)
		if a == 0 {
			continue
		}
		kernel.AddScaled(n.grad, -a*n.y[i], n.x.Row(i))
		if a < n.bound[i] {
			copy(n.near.Row(count), n.x.Row(i))
			count++
		}
	}
	n.near.Resize(count, n.x.Cols)
}

// solve sets direction to −(I + σ·NᵀN)⁻¹·grad, where N is near. With fewer such samples than
// features it factors the smaller matrix of Woodbury's identity. If rounding defeats that, the
// direction is the steepest.
func (n *svmNewton) solve() {
	kernel.Combine(n.direction, -1, n.grad, 0, n.grad)
	rows, cols := n.near.Rows, n.near.Cols
	switch {
	case rows >= cols && n.factor(n.near.T(), cols):
		n.cholesky.solve(n.direction)
		kernel.Scale(n.direction, 1/n.sigma)
	case 0 < rows && rows < cols && n.factor(n.near.N(), rows):
		share := n.change[:rows]
		for i := range share {
			share[i] = kernel.Dot(n.near.Row(i), n.grad)
		}
		n.cholesky.solve(share)
		for i, v := range share {
			kernel.AddScaled(n.direction, v, n.near.Row(i))
		}
	}
}

// factor factors aaᵀ + I/σ, which has this size.
func (n *svmNewton) factor(a kernel.Operand[float64], size int) bool {
	set := &n.cholesky
	set.gram.Resize(size, size)
	set.factor.Resize(size, size)
	n.work.Gram(set.gram, a)
	set.reset(1 / n.sigma)
	for k := range size {
		if !set.add(k, 0) {
			return false
		}
	}
	return true
}

// lineSearch returns the step that minimises the smoothed loss along the direction. The slope is
// piecewise linear and rising, so Newton's method within a bracket ends on its root.
func (n *svmNewton) lineSearch() float64 {
	square := kernel.Dot(n.direction, n.direction)
	if square == 0 {
		return 1
	}
	ridge := kernel.Dot(n.direction, n.w) - n.direction[len(n.w)-1]*n.anchor
	t, lo, hi := 1.0, 0.0, math.Inf(1)
	for range 40 {
		slope, curvature := ridge+t*square, square
		for i, change := range n.change {
			if a := n.dual(i, t); a > 0 {
				slope -= a * change
				if a < n.bound[i] {
					curvature += n.sigma * change * change
				}
			}
		}
		next := t - slope/curvature
		if math.Abs(next-t) <= 1e-6*math.Abs(t) {
			return next
		}
		if slope < 0 {
			lo = t
		} else {
			hi = t
		}
		t = next
		if !(lo < t && t < hi) {
			t = (lo + hi) / 2
		}
	}
	return lo
}

// svmMemory estimates the bytes of a fit, with its predictions.
func svmMemory(s Sizes, features int) float64 {
	n, f, c := float64(s.Source+s.LabeledTarget), float64(features+1), float64(s.Classes)
	return 8 * (3*n*f + (c+5)*n + 2*c*f + 2*min(n, f)*min(n, f) + c*float64(s.Source+s.Target))
}

func linearSVMMemory(s Sizes, _ Params) int64 { return bytesOf(svmMemory(s, s.SourceFeatures)) }
