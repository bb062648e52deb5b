package dataset

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func errorOf[T any](_ T, err error) error { return err }

func TestMisuseIsAnError(t *testing.T) {
	steps, pair := DefaultPreprocessing(), randomPair(12, 4, 4)
	draw := must(pair.Draw(0))
	transform := must(draw.Prepare(steps)).Transform
	replaced := *draw
	replaced.TargetTest = must(NewSet(mat.NewDense(1, 4, nil), []string{"other"}, [2]int{}))
	unlabelled := Domain{Set: numbered(50, make([]string, 6))}
	withLabels := steps
	withLabels.LabeledFraction = 0.5
	_, _, noPair := new(Pair).Dimensions(steps)

	for _, c := range []struct {
		err  error
		want string
	}{
		{errorOf(NewSet(nil, nil, [2]int{})), "0 samples"},
		{errorOf(NewSet((*mat.Dense)(nil), nil, [2]int{})), "0 samples"},
		{errorOf(NewPair(Domain{Set: new(Set)}, pair.target)), "the source has no data"},
		{errorOf(NewPair(pair.source, Domain{Set: new(Set)})), "the target has no data"},
		{errorOf(new(Pair).Draw(0)), "NewPair"},
		{noPair, "NewPair"},
		{errorOf((&Draw{SourceTrain: draw.SourceTrain, TargetTrain: draw.TargetTrain}).Prepare(steps)), "Pair.Draw"},
		{errorOf(replaced.Prepare(steps)), `no class "other"`},
		{errorOf(must(must(NewPair(Domain{Set: numbered(0, cycle(6, 0, 2))}, unlabelled)).Draw(0)).Prepare(withLabels)), "the target has no labels"},
		{errorOf(new(Transform).Apply(Source, draw.SourceTrain)), "there is no transform"},
		{errorOf(transform.Apply(2, draw.SourceTrain)), "neither Source nor Target"},
		{errorOf(transform.Apply(Target, nil)), "no samples"},
		{errorOf(transform.Apply(Target, (*Set)(nil))), "no samples"},
		{errorOf(transform.Apply(Target, mat.NewDense(1, 4, []float64{0, 0, math.NaN(), 0}))), "sample 1, feature 3 is NaN"},
	} {
		if !usererr.Is(c.err) || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want a refusal with %q", c.err, c.want)
		}
	}

	in, _ := transform.Input(-1)
	out, _ := transform.Output(2)
	lo, hi := new(Set).Range()
	if in != 0 || out != 0 || lo != hi || pair.Domain(2).Set != nil || new(Pair).Classes() != nil || new(Pair).Warnings(steps) != nil {
		t.Error("what does not exist is not described by zeros")
	}
}

func TestHiddenLabelsScoreOnlyAClassForEachSample(t *testing.T) {
	h := HiddenLabels{labels: []int{0, Unlabeled, 1}, classes: 2}
	if accuracy, ok := h.Accuracy([]int{0, 0, 0}); !ok || accuracy != 0.5 {
		t.Errorf("accuracy %v, %v", accuracy, ok)
	}
	for _, predicted := range [][]int{nil, {0, 1}, {0, 0, 1, 1}, {0, 0, 2}, {-1, 0, 1}} {
		if _, ok := h.Accuracy(predicted); ok || h.Confusion(predicted) != nil {
			t.Errorf("%v is scored", predicted)
		}
	}
}
