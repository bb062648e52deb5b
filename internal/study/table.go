package study

import (
	"math"
	"slices"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/data/imaging"
	"github.com/sparsesweep/sparsesweep/solver"
)

// This file is the table that drives validation, identity, the JSON Schema and the reference
// page. Defaults, and which model uses what, come from packages solver and dataset. After a
// change, run go generate here.

//go:generate go test -run TestGeneratedFilesAreCurrent -update

const (
	modelName    = "model"
	defaultModel = string(solver.PTDSC)
)

// model is a row of the table of models.
type model struct {
	kind     solver.Kind
	help     string
	baseline bool
}

var models = []model{
	{kind: solver.Logistic, help: "Logistic regression on the preprocessed features", baseline: true},
	{kind: solver.SVM, help: "A linear support vector machine on the preprocessed features", baseline: true},
	{kind: solver.SC, help: "L1 sparse coding"},
	{kind: solver.TSC, help: "Transfer sparse coding"},
	{kind: solver.STSC, help: "Supervised transfer sparse coding"},
	{kind: solver.DSC, help: "Differentiable, KL-regularised sparse coding"},
	{kind: solver.TDSC, help: "`dsc` with the mean penalty on codes"},
	{kind: solver.PTDSC, help: "`tdsc` with a projection for each domain"},
	{kind: solver.SDDL, help: "Shared domain-adaptive dictionary learning; needs labelled target samples"},
}

func modelNamed(name string) model {
	if i := slices.IndexFunc(models, func(m model) bool { return string(m.kind) == name }); i >= 0 {
		return models[i]
	}
	return model{}
}

func modelKinds() []solver.Kind {
	kinds := make([]solver.Kind, len(models))
	for i, m := range models {
		kinds[i] = m.kind
	}
	return kinds
}

func modelNames() []string { return slices.Clone(parameters[0].Choices) }

const (
	maxDimension = 1 << 20
	maxSteps     = 1 << 30
)

var (
	weight   = bounds{most: math.MaxFloat64, wholeFrom: math.Inf(1)}
	positive = bounds{most: math.MaxFloat64, wholeFrom: math.Inf(1), aboveLeast: true}
	share    = bounds{most: 1, wholeFrom: math.Inf(1)}
)

// parameters stand in the order of the params column and of a grid, whose last axis varies
// fastest. So they go by stage, and what a worker caches (the graph of neighbors) comes early.
var parameters = slices.Concat(
	inStage(StageUnsupervised,
		word(Parameter{Name: modelName, Help: "The model"}, func(c *Config) *solver.Kind { return &c.Model }, modelKinds()...)),
	inStage(StagePreprocessing, preprocessingParameters...),
	inStage(StageUnsupervised, unsupervisedParameters...),
	inStage(StageSupervised, supervisedParameters...),
)

func inStage(stage Stage, rows ...*Parameter) []*Parameter {
	for _, p := range rows {
		p.Stage = stage
	}
	return rows
}

var preprocessingParameters = []*Parameter{
	word(Parameter{Name: "rescale", Help: "`range` maps each domain's overall minimum and maximum to 0 and 1"},
		func(c *Config) *dataset.Rescale { return &c.Rescale }, dataset.RescaleRange, dataset.RescaleNone),
	truth(Parameter{Name: "deskew", sizing: true, Help: "Shears an image upright by its second moments"},
		func(c *Config) *bool { return &c.Deskew }),
	truth(Parameter{Name: "crop", sizing: true, Help: "Cuts an image to the square around its ink"},
		func(c *Config) *bool { return &c.Crop }),
	whole(Parameter{Name: "image_size", sizing: true, Help: "Resizes images to this height and width; 0 leaves them as they are"},
		0, imaging.MaxSize, func(c *Config) *int { return &c.ImageSize }),
	word(Parameter{Name: "standardize", Help: "`zscore` standardises each feature in each domain; `histogram` first makes each sample sum to 1"},
		func(c *Config) *dataset.Standardize { return &c.Standardize }, dataset.StandardizeNone, dataset.StandardizeZScore, dataset.StandardizeHistogram),
	number(Parameter{Name: "pca", sizing: true, Help: "One centred basis for both domains: below 1 the share of variance to keep, otherwise the number of components; 0 for none"},
		bounds{most: maxDimension, wholeFrom: 1}, func(c *Config) *float64 { return &c.PCA }),
	number(Parameter{Name: "sample_norm", Help: "Scales each sample to this length; 0 leaves it as it is"},
		bounds{most: 1e30, wholeFrom: math.Inf(1)}, func(c *Config) *float64 { return &c.SampleNorm }),
	number(Parameter{Name: "labeled_fraction", sizing: true, Help: "The share of each class of target training samples whose labels training may use"},
		share, func(c *Config) *float64 { return &c.LabeledFraction }),
}

var unsupervisedParameters = []*Parameter{
	whole(Parameter{Name: "neighbors", sizing: true, Help: "Neighbours of each sample in the graph"},
		1, maxDimension, func(c *Config) *int { return &c.Neighbors }),
	word(Parameter{Name: "optimizer", sizing: true, Help: "`published` runs the papers' own algorithms"},
		func(c *Config) *solver.Optimizer { return &c.Optimizer }, solver.OptimizerFast, solver.OptimizerPublished),
	whole(Parameter{Name: "projection_dim", sizing: true, Help: "Dimension d of the projected data; 0 chooses it from the input dimensions"},
		0, maxDimension, func(c *Config) *int { return &c.ProjectionDim }),
	whole(Parameter{Name: "atoms", sizing: true, Help: "Atoms K in the dictionary; 0 means d, and for `sddl` 15 for each class"},
		0, maxDimension, func(c *Config) *int { return &c.Atoms }),
	whole(Parameter{Name: "iterations", Help: "Rounds of the unsupervised phase"},
		1, maxSteps, func(c *Config) *int { return &c.Iterations }),
	number(Parameter{Name: "lambda", Symbol: "λ", Help: "Weight of sparsity"},
		positive, func(c *Config) *float64 { return &c.Lambda }),
	number(Parameter{Name: "prior", Help: "The value p of a code that costs nothing"},
		positive, func(c *Config) *float64 { return &c.Prior }),
	number(Parameter{Name: "mu", Symbol: "μ", Help: "Weight of the gap between the domains' mean codes"},
		weight, func(c *Config) *float64 { return &c.Mu }),
	number(Parameter{Name: "gamma", Symbol: "γ", Help: "Weight of the graph term on the codes"},
		weight, func(c *Config) *float64 { return &c.Gamma }),
	number(Parameter{Name: "mu_p", Symbol: "μP", Help: "Weight of the gap between the domains' projected means"},
		weight, func(c *Config) *float64 { return &c.MuP }),
	number(Parameter{Name: "gamma_p", Symbol: "γP", Help: "Weight of the graph term on the projected data"},
		weight, func(c *Config) *float64 { return &c.GammaP }),
	number(Parameter{Name: "lambda_retain", Symbol: "λretain", Help: "Weight of the projections' signal fidelity"},
		weight, func(c *Config) *float64 { return &c.LambdaRetain }),
	number(Parameter{Name: "lambda_ortho", Symbol: "λo", Help: "Weight of the projections' orthogonality; 0 adapts it"},
		weight, func(c *Config) *float64 { return &c.LambdaOrtho }),
	number(Parameter{Name: "lambda_basis", Symbol: "λB", Help: "Weight of the atoms' unit length; 0 makes it exact"},
		weight, func(c *Config) *float64 { return &c.LambdaBasis }),
	number(Parameter{Name: "kappa", Symbol: "κ", Help: "Weight of the SVM in the loss"},
		weight, func(c *Config) *float64 { return &c.Kappa }),
	number(Parameter{Name: "svm_c", Help: "C of the SVM in the loss"},
		positive, func(c *Config) *float64 { return &c.SVMC }),
	whole(Parameter{Name: "sparsity", sizing: true, Help: "Atoms for each sample"},
		1, maxDimension, func(c *Config) *int { return &c.Sparsity }),
	number(Parameter{Name: "in_class", Help: "Weight of the reconstruction by a sample's own class"},
		weight, func(c *Config) *float64 { return &c.InClass }),
	number(Parameter{Name: "out_class", Help: "Weight of the penalty on atoms of other classes"},
		weight, func(c *Config) *float64 { return &c.OutClass }),
}

var supervisedParameters = []*Parameter{
	word(Parameter{Name: "classifier", Help: "The linear classifier on the codes"},
		func(c *Config) *solver.Classifier { return &c.Classifier }, solver.ClassifierLogistic, solver.ClassifierSVM),
	number(Parameter{Name: "classifier_c", Help: "C in ½‖W‖² + C·Σ loss, as in scikit-learn"},
		positive, func(c *Config) *float64 { return &c.ClassifierC }),
	whole(Parameter{Name: "matching_rounds", sizing: true, Help: "Rounds of turning the target onto the source, which gives it pseudo-labels"},
		0, maxSteps, func(c *Config) *int { return &c.MatchingRounds }),
	whole(Parameter{Name: "self_training_rounds", sizing: true, Help: "Rounds of pseudo-labelling the target with the classifier"},
		0, maxSteps, func(c *Config) *int { return &c.SelfTrainingRounds }),
	word(Parameter{Name: "class_shares", Help: "The shares of the target's classes that matching and self-training expect"},
		func(c *Config) *solver.Shares { return &c.ClassShares }, solver.SharesEqual, solver.SharesSource),
	whole(Parameter{Name: "epochs", Help: "Epochs of the supervised phase; 0 skips it"},
		0, maxSteps, func(c *Config) *int { return &c.Epochs }),
	whole(Parameter{Name: "batch_size", sizing: true, Help: "Source samples in a batch"},
		1, maxSteps, func(c *Config) *int { return &c.BatchSize }),
	number(Parameter{Name: "learning_rate", Symbol: "α0", Help: "The first step size"},
		positive, func(c *Config) *float64 { return &c.LearningRate }),
	number(Parameter{Name: "learning_rate_decay", Help: "k: batch i takes a step of α0/(k·i + 1)"},
		weight, func(c *Config) *float64 { return &c.LearningRateDecay }),
}
