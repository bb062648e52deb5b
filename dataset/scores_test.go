package dataset

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The file has scikit-learn's scores. Its probabilities are multiples of 1/4, so many are tied.
func TestScoresEqualScikitLearns(t *testing.T) {
	var cases []struct {
		Name          string
		Labels        []int
		Probabilities [][]float64
		Balanced      *float64 `json:"balanced_accuracy"`
		F1            *float64 `json:"macro_f1"`
		AUC           *float64
	}
	text, err := os.ReadFile("testdata/scores.json")
	if err := errors.Join(err, json.Unmarshal(text, &cases)); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		truth := HiddenLabels{labels: c.Labels, classes: len(c.Probabilities[0])}
		var predicted []int
		for _, row := range c.Probabilities {
			predicted = append(predicted, floats.MaxIdx(row))
		}
		check := func(name string, want *float64, got float64, ok bool) {
			if ok != (want != nil) || ok && !(math.Abs(got-*want) <= 1e-12) {
				t.Errorf("%s: the %s is %v, %t", c.Name, name, got, ok)
			}
		}
		got, ok := truth.BalancedAccuracy(predicted)
		check("balanced accuracy", c.Balanced, got, ok)
		got, ok = truth.MacroF1(predicted)
		check("macro F1", c.F1, got, ok)
		got, ok = truth.AUC(mat.NewDense(len(predicted), truth.classes, slices.Concat(c.Probabilities...)))
		check("AUC", c.AUC, got, ok)
	}
}

func TestScoresRefuseWhatDoesNotFit(t *testing.T) {
	for _, truth := range []HiddenLabels{{}, {labels: []int{0, 1, 1}, classes: 2}, {labels: []int{Unlabeled, Unlabeled}, classes: 2}} {
		_, balanced := truth.BalancedAccuracy([]int{0, 1})
		_, f1 := truth.MacroF1([]int{0, 1})
		_, auc := truth.AUC(mat.NewDense(2, 2, nil))
		if _, none := truth.AUC(nil); balanced || f1 || auc || none {
			t.Errorf("%v has a score", truth)
		}
	}
}
