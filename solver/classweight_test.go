package solver

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// The file has scikit-learn's fits with C = 2 and balanced weights, for two classes and for three,
// and what its cross_val_predict gives with cv=3.
func TestBalancedFitsAndFoldsEqualScikitLearns(t *testing.T) {
	var cases []struct {
		X              table
		Labels         []int
		Probabilities  table          `json:"logistic_probabilities"`
		W              table          `json:"svm_W"`
		B              []float64      `json:"svm_b"`
		CrossValidated map[Kind][]int `json:"cross_validated"`
	}
	readOracle(t, "balanced.json", &cases)
	for _, o := range cases {
		x := denseOf(rowsOf[float64](o.X))
		results := map[Kind]*Result{}
		for kind, want := range o.CrossValidated {
			p := Defaults(kind)
			p.ClassifierC, p.ClassWeight = 2, ClassWeightBalanced
			results[kind] = mustTrain(t, mustData(t, x, x, o.Labels, nil, len(o.B)), p, Options{CrossValidate: true})
			if got := results[kind].CrossValidated; !slices.Equal(got, want) {
				t.Errorf("the folds of %s give\n%v, want\n%v", kind, got, want)
			}
		}
		assertClose(t, "probabilities", matrixOf(results[Logistic].Source.Probabilities), rowsOf[float64](o.Probabilities), 1e-6)
		assertClose(t, "weights", results[SVM].Model.classifier.weights, rowsOf[float64](o.W), 1e-4)
		assertClose(t, "intercepts", results[SVM].Model.classifier.intercepts, rowsOf[float64](table{o.B}), 1e-4)
	}
}

// noise returns samples that say nothing of their labels, of which every period-th is 1.
func noise(t *testing.T, n, features, period int) (*Data, []int) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, labels := mat.NewDense(n, features, nil), make([]int, n)
	x.Apply(func(int, int, float64) float64 { return rng.Float64() }, x)
	for i := 0; i < n; i += period {
		labels[i] = 1
	}
	return mustData(t, x, x, labels, nil, 2), labels
}

func TestClassWeightsReachEveryLossWithLabels(t *testing.T) {
	data, _ := noise(t, 100, 6, 10)
	for _, kind := range Kinds() {
		if !slices.Contains(kind.Parameters(), "class_weight") {
			continue
		}
		p := Defaults(kind)
		p.Iterations, p.Mu = 3, 1
		plain := mustTrain(t, data, p, Options{})
		p.ClassWeight = ClassWeightBalanced
		balanced := mustTrain(t, data, p, Options{})
		if kind != SVM && (slices.Contains(plain.Source.Labels, 1) || !slices.Contains(balanced.Source.Labels, 1)) {
			t.Errorf("%s answers %v, and with balanced weights %v", kind, plain.Source.Labels, balanced.Source.Labels)
		}
		if _, shared := p.Unsupervised(); kind == STSC && (shared || mat.Equal(plain.Model.Dictionary(), balanced.Model.Dictionary())) {
			t.Error("the dictionary of stsc does not depend on the weights")
		}
	}
}

// With balanced weights, the loss of a batch of all samples is the mean of the classes' mean losses.
func TestSupervisedPhaseWeighsClasses(t *testing.T) {
	data, labels := noise(t, 100, 6, 10)
	p := Defaults(DSC)
	p.ClassWeight, p.Epochs = ClassWeightBalanced, 1
	result := mustTrain(t, data, p, Options{})
	want := 0.0
	for i, label := range labels {
		want -= math.Log(result.Unsupervised.Source.Probabilities.At(i, label)) / []float64{90, 10}[label] / 2
	}
	if got := result.Steps[len(result.Steps)-1].Loss; math.Abs(got-want) > 1e-3 {
		t.Errorf("the loss is %v, want %v", got, want)
	}
}

func TestCrossValidationSeesNoLabelOfItsFold(t *testing.T) {
	data, labels := noise(t, 120, 60, 2)
	p := Defaults(DSC)
	p.ClassifierC, p.Epochs = 100, 0
	before := mustTrain(t, data, p, Options{CrossValidate: true})
	p.Epochs = 20
	after := mustTrain(t, data, p, Options{CrossValidate: true})
	fitted, heldOut := accuracy(after.Source, labels), accuracy(Prediction{Labels: after.CrossValidated}, labels)
	if fitted < 0.9 || heldOut > 0.62 || !slices.Equal(before.CrossValidated, after.CrossValidated) {
		t.Errorf("noise is fitted to %v, and cross-validated to %v", fitted, heldOut)
	}
	if mustTrain(t, data, Defaults(STSC), Options{CrossValidate: true}).CrossValidated != nil {
		t.Error("stsc is cross-validated on the labels that shaped its dictionary")
	}
}

func TestALargeSourceHoldsOutOneFold(t *testing.T) {
	data, _ := noise(t, oneFoldSamples, 2, 5)
	predicted := mustTrain(t, data, Defaults(Logistic), Options{CrossValidate: true}).CrossValidated
	if third := oneFoldSamples / 3; slices.Contains(predicted[:third], Unlabeled) || slices.Max(predicted[third:]) != Unlabeled {
		t.Errorf("got %v", predicted)
	}
}

func TestMajorityAnswersTheCommonestLabel(t *testing.T) {
	data := mustData(t, mat.NewDense(3, 2, nil), mat.NewDense(2, 5, nil), []int{0, 2, 0}, []int{2, 2}, 3)
	trained := mustTrain(t, data, Defaults(Majority), Options{}).Model
	m, err := NewModel(trained.Params(), trained.Arrays())
	if err != nil {
		t.Fatal(err)
	}
	p, err := m.Predict(Target, mat.NewDense(1, 5, nil))
	if err != nil || p.Labels[0] != 2 {
		t.Fatal(p, err)
	}
	assertClose(t, "probabilities", matrixOf(p.Probabilities), rowsOf[float64](table{{0.4, 0, 0.6}}), 1e-15)
}
