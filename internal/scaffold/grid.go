package scaffold

import (
	"slices"
	"strconv"
)

var (
	zscore   = setting{"standardize", "zscore", "puts the features on one scale"}
	noEpochs = setting{"epochs", "0", "skips the supervised phase, which takes time, and can diverge on outliers"}
	mu       = setting{"mu", "[0, 1e4]", "pulls the domains' mean codes together"}
)

// grid returns the parameters: the models, the preprocessing, and the weights to search.
func (p plan) grid() []setting {
	if p.kind == unpaired {
		return p.unpairedGrid()
	}
	models := setting{"model", "[majority, logistic, ptdsc]", "two baselines, and sparse coding"}
	if p.kind == wide || p.kind == counts {
		models.value = "[majority, logistic, tdsc]" // projections, like PCA, would take minutes to fit
	}
	weights := p.adaptation()
	if min(p.train[0], p.train[1]) < leastToCode {
		models, weights = setting{"model", "[majority, logistic]", "there are too few samples for sparse coding"}, nil
	}
	return slices.Concat([]setting{models}, p.preprocessing(), p.classifier(), weights)
}

func (p plan) preprocessing() []setting {
	sampleNorm := setting{"sample_norm", "5", "a length that suits the models' defaults"}
	switch p.kind {
	case images:
		list := []setting{{"image_size", strconv.Itoa(min(p.imageSide, imageSize)), "the samples look like images"}, sampleNorm}
		if p.inked {
			list = append(list, setting{"crop", "true", "cuts away the background"}, setting{"deskew", "[false, true]", "sets slanted characters upright"})
		}
		return list
	case counts:
		return []setting{{"standardize", "histogram", "the features look like counts"}, p.scaleOn(), sampleNorm}
	case wide:
		return []setting{zscore, p.scaleOn(), sampleNorm}
	}
	return []setting{zscore, p.scaleOn()}
}

// scaleOn is searched only by labels. Without them, nothing tells a shift in calibration, which
// scaling should remove, from one in class shares, which it should keep.
func (p plan) scaleOn() setting {
	switch {
	case p.scored:
		return setting{"scale_on", "[source, each]", "source keeps a difference between the domains, and each removes it"}
	case p.kind == table:
		return setting{"scale_on", "source", "write each if the domains differ in units or calibration"}
	}
	return setting{"scale_on", "each", "write source if the domains differ in their classes' shares"}
}

func (p plan) classifier() (list []setting) {
	const strength = "less is more regularisation"
	switch {
	case !p.scored || p.kind == images:
	case p.kind == wide || p.kind == counts:
		list = append(list, setting{"classifier_c", "[0.01, 0.1, 1]", strength})
	default:
		list = append(list, setting{"classifier_c", "[0.1, 1, 10]", strength})
	}
	switch {
	case p.balanced() && p.kind == table:
		list = append(list, setting{"class_weight", "[none, balanced]", ""})
	case p.balanced():
		list = append(list, setting{"class_weight", "balanced", "as the metric counts them"})
	}
	return list
}

// adaptation returns the settings that move the domains together. Pseudo-labels need clusters and
// known class shares, which a table seldom has.
func (p plan) adaptation() []setting {
	selfTraining := []setting{
		{"self_training_rounds", "[0, 10]", "learns from its own labels for the target"},
		{"class_shares", "source", "what those labels expect of the target"},
	}
	switch p.kind {
	case table:
		return []setting{mu, {"mu_p", "0", "more also pulls their projected means together"}, noEpochs}
	case images:
		return append(selfTraining, setting{"matching_rounds", "[0, 30]", "turns the target onto the source"}, noEpochs)
	}
	const mostAtoms = 64
	return append(selfTraining, mu, noEpochs, setting{"atoms", strconv.Itoa(min(mostAtoms, p.train[0])), "the size of the dictionary"})
}

// unpairedGrid has the models with a projection for each domain.
func (p plan) unpairedGrid() []setting {
	const mostDimensions = 32
	dimensions := min(mostDimensions, p.features[0], p.features[1], p.train[0], p.train[1])
	list := []setting{
		{"model", "[majority, ptdsc]", "the domains have different features, which logistic cannot take"},
		zscore,
		{"projection_dim", strconv.Itoa(dimensions), "the size of the space that both are projected into"},
		{"lambda", "[0.01, 0.05, 0.2]", "the weight of sparsity"},
		mu,
		noEpochs,
	}
	if p.scored {
		list[0].value = "[majority, ptdsc, sddl]"
		list = append(list, setting{"labeled_fraction", "0.3", "training sees these target labels, since nothing else links the domains"})
	}
	return append(list, p.classifier()...)
}
