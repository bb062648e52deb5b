package dataset

import (
	"slices"
	"sort"

	"gonum.org/v1/gonum/mat"
)

// BalancedAccuracy returns the mean recall of the classes that the scored samples have, as
// scikit-learn's balanced_accuracy_score does. ok is as for [HiddenLabels.Accuracy].
func (h HiddenLabels) BalancedAccuracy(predicted []int) (score float64, ok bool) {
	return h.meanOverClasses(predicted, func(c classCounts) (float64, bool) {
		return c.right / c.actual, c.actual > 0
	})
}

// MacroF1 returns the mean F1 score of the classes that the scored samples have or are given, as
// scikit-learn's f1_score does with average="macro". ok is as for [HiddenLabels.Accuracy].
func (h HiddenLabels) MacroF1(predicted []int) (score float64, ok bool) {
	return h.meanOverClasses(predicted, func(c classCounts) (float64, bool) {
		return 2 * c.right / (c.actual + c.predicted), c.actual+c.predicted > 0
	})
}

// classCounts counts the scored samples that have a class, that are given it, and both.
type classCounts struct{ actual, predicted, right float64 }

// meanOverClasses averages a score over the classes for which it is defined.
func (h HiddenLabels) meanOverClasses(predicted []int, score func(classCounts) (value float64, defined bool)) (float64, bool) {
	if !h.canScore(predicted) {
		return 0, false
	}
	counts := make([]classCounts, h.classes)
	for i, class := range h.labels {
		if class == Unlabeled {
			continue
		}
		counts[class].actual++
		counts[predicted[i]].predicted++
		if predicted[i] == class {
			counts[class].right++
		}
	}
	var sum, classes float64
	for _, c := range counts {
		if value, defined := score(c); defined {
			sum += value
			classes++
		}
	}
	return sum / classes, true
}

// AUC returns the area under the ROC curve, given a row for each sample with a probability for each
// class. With two classes it is that of the second. With more, it is the mean over the classes that
// the scored samples have, each against the rest: scikit-learn's roc_auc_score with
// multi_class="ovr". ok is false unless they have two classes or more, and the shape fits.
func (h HiddenLabels) AUC(probabilities *mat.Dense) (score float64, ok bool) {
	if probabilities == nil {
		return 0, false
	}
	if rows, cols := probabilities.Dims(); rows != len(h.labels) || cols != h.classes {
		return 0, false
	}
	var sum, classes float64
	for class := range h.classes {
		if h.classes == 2 && class == 0 {
			continue
		}
		if area, defined := h.classAUC(probabilities, class); defined {
			sum += area
			classes++
		}
	}
	return sum / max(1, classes), classes > 0
}

// classAUC is the share of pairs, of a sample of the class and one of another, in which the first
// has the higher probability of the class. A tie counts half.
func (h HiddenLabels) classAUC(probabilities *mat.Dense, class int) (area float64, defined bool) {
	var members []float64
	for i, label := range h.labels {
		if label == class {
			members = append(members, probabilities.At(i, class))
		}
	}
	slices.Sort(members)
	var won, pairs float64
	for i, label := range h.labels {
		if label == class || label == Unlabeled {
			continue
		}
		p := probabilities.At(i, class)
		lower, tied := slices.BinarySearch(members, p)
		ties := 0
		if tied {
			ties = sort.Search(len(members)-lower, func(j int) bool { return members[lower+j] > p })
		}
		won += float64(len(members)-lower) - float64(ties)/2
		pairs += float64(len(members))
	}
	return won / pairs, pairs > 0
}

// Majority returns a prediction that gives every sample the commonest class of the scored ones, or
// nil if none is scored. No other constant answer is more accurate.
func (h HiddenLabels) Majority() []int {
	if h.Count() == 0 {
		return nil
	}
	sizes := make([]int, h.classes)
	for _, class := range h.labels {
		if class != Unlabeled {
			sizes[class]++
		}
	}
	return slices.Repeat([]int{slices.Index(sizes, slices.Max(sizes))}, len(h.labels))
}
