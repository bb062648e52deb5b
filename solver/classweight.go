package solver

import "slices"

// ClassWeight says how much the samples of each class count in a classifier's loss.
type ClassWeight string

// The weightings.
const (
	ClassWeightNone     ClassWeight = "none"     // every sample counts the same
	ClassWeightBalanced ClassWeight = "balanced" // every class does
)

// of returns the weight of each sample. Among n labelled samples of k classes, a balanced weight is
// n/(k·size of the class), as in scikit-learn. Either way, the weights of those samples average 1.
func (w ClassWeight) of(labels []int, classes int) []float64 {
	weights := slices.Repeat([]float64{1}, len(labels))
	if w != ClassWeightBalanced {
		return weights
	}
	sizes := classSizes(labels, classes)
	var labeled, present float64
	for _, size := range sizes {
		labeled += size
		present += min(size, 1)
	}
	for i, label := range labels {
		if label != Unlabeled {
			weights[i] = labeled / (present * sizes[label])
		}
	}
	return weights
}

// classSizes counts the labelled samples of each class.
func classSizes(labels []int, classes int) []float64 {
	sizes := make([]float64, classes)
	for _, label := range labels {
		if label != Unlabeled {
			sizes[label]++
		}
	}
	return sizes
}
