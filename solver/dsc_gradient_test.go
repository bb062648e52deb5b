package solver

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/kernel"
)

// perturbedTrainer returns training in float64 with every term of the loss, domains of different
// dimension and some target labels, at a point that is not a minimum of anything.
func perturbedTrainer(t *testing.T, dim int) *dscTrainer[float64] {
	source, labels := blobs(1, 10, 7, 3, 0)
	target, _ := blobs(2, 6, 5, 3, 0.2)
	p := Defaults(PTDSC)
	p.ProjectionDim, p.Atoms, p.Neighbors = dim, 6, 2
	p.Lambda, p.Prior, p.Mu, p.MuP, p.GammaP = 0.2, 0.1, 5, 2, 0.3
	p.LambdaRetain, p.LambdaOrtho, p.LambdaBasis = 0.7, 1.1, 0.9
	d := startedTrainer[float64](t, mustData(t, source, target, labels, []int{0, Unlabeled, 2, Unlabeled, Unlabeled, 2}, 3), p)
	rng := rand.New(rand.NewPCG(3, 4))
	for _, m := range []kernel.Matrix[float64]{d.dictionary, d.projection, d.codes.s} {
		for i := range m.Data {
			m.Data[i] += 0.3 * rng.Float64()
		}
	}
	lossAt(t, d)
	return d
}

func TestProjectionGradientMatchesDifferences(t *testing.T) {
	for _, dim := range []int{2, 5} { // either way of computing the fidelity term
		d := perturbedTrainer(t, dim)
		_, grad := lossAt(t, d)
		for domain, p := range d.projections() {
			assertClose(t, "∂/∂P", grad[domain], differences(p, func() float64 { loss, _ := lossAt(t, d); return loss }), 1e-6)
		}
	}
}

func TestCodesAreStationary(t *testing.T) {
	d := perturbedTrainer(t, 3)
	if err := d.solveAllCodes(); err != nil {
		t.Fatal(err)
	}
	grad := differences(d.codes.s, func() float64 { loss, _ := lossAt(t, d); return loss })
	assertClose(t, "∂/∂S", grad, kernel.New[float64](grad.Rows, grad.Cols), 1e-5)
}

func TestDictionaryStepReachesStationaryPoint(t *testing.T) {
	d := perturbedTrainer(t, 3)
	for range 2000 {
		d.dictionaryStep.update(d.dictionary, d.gram, d.projected, penalisedLength(d.params.LambdaBasis))
	}
	grad := differences(d.dictionary, func() float64 { loss, _ := lossAt(t, d); return loss })
	assertClose(t, "∂/∂B", grad, kernel.New[float64](grad.Rows, grad.Cols), 1e-6)
}

// The step works on groups of atoms, and must equal a pass that takes them one by one.
func TestDictionaryStepIsCoordinateDescent(t *testing.T) {
	const atoms, dim, unused = 53, 9, 30
	codes, _ := blobs(1, 70, atoms, 5, 0)
	x, _ := blobs(2, 70, dim, 5, 0)
	start, _ := blobs(3, atoms, dim, 5, 0)
	codes.SetCol(unused, make([]float64, 70))
	s, b := matrixOf(codes), matrixOf(start)
	gram, cross := kernel.New[float64](atoms, atoms), kernel.New[float64](atoms, dim)
	var work kernel.Workspace[float64]
	work.Gram(gram, s.T())
	work.Mul(cross, s.T(), matrixOf(x).N())

	want := kernel.Clone[float64](b)
	for k := range atoms {
		if k == unused {
			continue
		}
		copy(want.Row(k), cross.Row(k))
		for j := range atoms {
			if j != k {
				kernel.AddScaled(want.Row(k), -gram.Row(k)[j], want.Row(j))
			}
		}
		setLength(want.Row(k), 1)
	}
	new(dictionaryStep[float64]).update(b, gram, cross, penalisedLength(0))
	assertClose(t, "B", b, want, 1e-10)
}

// assertSupervisedGradients checks the gradients of one batch of all samples against differences,
// and returns that batch and its loss.
func assertSupervisedGradients(t *testing.T, d *dscTrainer[float64], classifier linearClassifier) (*fineTuner[float64], float64) {
	t.Helper()
	u := wholeBatch(d)
	loss := func() float64 {
		if err := d.coder.setDictionary(d.dictionary); err != nil {
			t.Fatal(err)
		}
		value, err := u.gradient(classifier)
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	dictionary, projection := differences(d.dictionary, loss), differences(d.projection, loss)
	value := loss()
	assertClose(t, "∂/∂B", u.dictionaryGrad, dictionary, 1e-6)
	assertClose(t, "∂/∂P", u.projectionGrad, projection, 1e-6)
	return u, value
}

func TestSupervisedGradientsMatchDifferences(t *testing.T) {
	d := perturbedTrainer(t, 3)
	weights, _ := blobs(5, 3, 6, 3, -0.5)
	classifier := linearClassifier{matrixOf(weights), kernel.View(1, 3, []float64{0.1, -0.2, 0.3})}
	u, value := assertSupervisedGradients(t, d, classifier)

	var want float64
	p := probabilities(classifier, u.batch.s)
	for _, i := range d.data.labeled {
		want -= math.Log(p.Row(i)[d.data.labels[i]]) / 13
	}
	assertClose(t, "the loss over 10 source and 3 target labels", scalar(value), scalar(want), 1e-12)
}

func TestLogisticIsStationary(t *testing.T) {
	for _, c := range []struct {
		name              string
		features, classes int
		scale, penalty    float64 // with two classes the one weight vector is the difference of the rows
	}{
		{"two classes", 4, 2, 1, 2},
		{"pixels of 0 to 255", 30, 4, 255, 1},
		{"too many features to whiten", maxWhitened + 1, 3, 1, 1},
	} {
		dense, labels := blobs(1, 40, c.features, c.classes, 1)
		dense.Scale(c.scale, dense)
		rand.New(rand.NewPCG(1, 1)).Shuffle(10, func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
		x := matrixOf(dense)
		l, converged, err := fitLogistic(t.Context(), kernel.Clone[float64](x), classification{labels: labels, classes: c.classes, c: 3})
		if err != nil || !converged {
			t.Fatal(c.name, converged, err)
		}
		grad, p := kernel.Clone[float64](l.weights), probabilities(l, x)
		kernel.Scale(grad.Data, c.penalty)
		for i, label := range labels {
			p.Row(i)[label]--
		}
		new(kernel.Workspace[float64]).MulAdd(grad, 3, p.T(), x.N())
		assertClose(t, c.name, grad, kernel.New[float64](grad.Rows, grad.Cols), 1e-4*c.scale)
	}
}
