package solver

import (
	"math"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// Kind names a model.
type Kind string

// The models. docs/models.md has their mathematics.
const (
	Logistic Kind = "logistic" // logistic regression on the features
	SVM      Kind = "svm"      // a linear support vector machine on the features
	SC       Kind = "sc"       // L1 sparse coding
	TSC      Kind = "tsc"      // transfer sparse coding
	STSC     Kind = "stsc"     // supervised transfer sparse coding
	DSC      Kind = "dsc"      // differentiable, KL-regularised sparse coding
	TDSC     Kind = "tdsc"     // DSC with the mean penalty on codes
	PTDSC    Kind = "ptdsc"    // TDSC with a projection for each domain
	SDDL     Kind = "sddl"     // shared domain-adaptive dictionary learning
)

// Classifier names the linear classifier that is fitted on codes.
type Classifier string

// The classifiers.
const (
	ClassifierLogistic Classifier = "logistic"
	ClassifierSVM      Classifier = "svm"
)

// Optimizer names the algorithms that minimise a model's loss.
type Optimizer string

// The optimizers.
const (
	OptimizerFast      Optimizer = "fast"
	OptimizerPublished Optimizer = "published" // the papers' own algorithms
)

// Shares says how pseudo-labelling expects the target to be divided among the classes.
type Shares string

// The expectations.
const (
	SharesEqual  Shares = "equal"
	SharesSource Shares = "source" // as the labelled samples are
)

// Params selects a model and sets its parameters. Start from [Defaults]. A model ignores the
// fields that [Kind.Parameters] does not list. The JSON keys are the names in a study file.
// Unmarshal onto [Defaults], so that a parameter which the JSON lacks has its default.
type Params struct {
	Model      Kind       `json:"model"`
	Classifier Classifier `json:"classifier"`
	Optimizer  Optimizer  `json:"optimizer"`

	Atoms         int `json:"atoms"`          // K; 0 means the projected dimension, and for SDDL 15 for each class
	ProjectionDim int `json:"projection_dim"` // d; 0 means the smaller input dimension, and for SDDL half that, kept from 32 to 40 where it can be
	Neighbors     int `json:"neighbors"`      // of each sample in the graph
	Iterations    int `json:"iterations"`     // rounds of the unsupervised phase

	Lambda       float64 `json:"lambda"`        // λ, sparsity
	Prior        float64 `json:"prior"`         // p, the code that costs nothing
	Mu           float64 `json:"mu"`            // μ, mean gap of the codes
	Gamma        float64 `json:"gamma"`         // graph term on the codes
	MuP          float64 `json:"mu_p"`          // μP, mean gap of the projected data
	GammaP       float64 `json:"gamma_p"`       // γP, graph term on the projected data
	LambdaRetain float64 `json:"lambda_retain"` // signal fidelity of the projections
	LambdaOrtho  float64 `json:"lambda_ortho"`  // λo, orthogonality of the projections; 0 means adaptive
	LambdaBasis  float64 `json:"lambda_basis"`  // λB, length of the atoms; 0 means exactly 1

	Epochs            int     `json:"epochs"`              // of the supervised phase; 0 skips it
	BatchSize         int     `json:"batch_size"`          // source samples in a batch
	LearningRate      float64 `json:"learning_rate"`       // α0
	LearningRateDecay float64 `json:"learning_rate_decay"` // k: batch i takes a step of α0/(k·i + 1)

	ClassifierC float64 `json:"classifier_c"` // C in ½‖W‖² + C·Σ loss

	MatchingRounds     int    `json:"matching_rounds"`      // of turning the target onto the source, for its first pseudo-labels
	SelfTrainingRounds int    `json:"self_training_rounds"` // of pseudo-labelling the target with the classifier
	ClassShares        Shares `json:"class_shares"`         // that both expect of the target

	Kappa float64 `json:"kappa"` // κ, weight of the SVM inside STSC
	SVMC  float64 `json:"svm_c"` // c of that SVM

	Sparsity int     `json:"sparsity"`  // atoms for each sample in SDDL
	InClass  float64 `json:"in_class"`  // SDDL's reward for atoms of a sample's own class
	OutClass float64 `json:"out_class"` // SDDL's penalty on atoms of other classes
}

// Defaults returns the default parameters of a model. They never change.
func Defaults(model Kind) Params {
	p := Params{
		Model: model, Classifier: ClassifierLogistic, Optimizer: OptimizerFast,
		Neighbors: 5, Iterations: 15,
		Lambda: 0.05, Prior: 0.005, Mu: 1e4, MuP: 1e4, GammaP: 1,
		Epochs: 3, BatchSize: 256, LearningRate: 1, LearningRateDecay: 0.1,
		ClassifierC: 1, ClassShares: SharesEqual, Kappa: 0.35, SVMC: 1,
		Sparsity: 5, InClass: 1, OutClass: 1,
	}
	if model == SDDL {
		p.LambdaRetain = 1
	}
	return p
}

// Bounds that keep sizes and step counts from overflowing.
const (
	maxDimension = 1 << 20
	maxCount     = 1 << 30
)

// field is a parameter's name in a study file, with what can be done to its field of Params.
type field struct {
	name  string
	check func(p *Params) error
	copy  func(dst, src *Params)
}

var fields = []field{
	choice("classifier", func(p *Params) *Classifier { return &p.Classifier }, ClassifierLogistic, ClassifierSVM),
	choice("optimizer", func(p *Params) *Optimizer { return &p.Optimizer }, OptimizerFast, OptimizerPublished),
	count("atoms", func(p *Params) *int { return &p.Atoms }, 0, maxDimension),
	count("projection_dim", func(p *Params) *int { return &p.ProjectionDim }, 0, maxDimension),
	count("neighbors", func(p *Params) *int { return &p.Neighbors }, 1, maxDimension),
	count("iterations", func(p *Params) *int { return &p.Iterations }, 1, maxCount),
	positive("lambda", func(p *Params) *float64 { return &p.Lambda }),
	positive("prior", func(p *Params) *float64 { return &p.Prior }),
	weight("mu", func(p *Params) *float64 { return &p.Mu }),
	weight("gamma", func(p *Params) *float64 { return &p.Gamma }),
	weight("mu_p", func(p *Params) *float64 { return &p.MuP }),
	weight("gamma_p", func(p *Params) *float64 { return &p.GammaP }),
	weight("lambda_retain", func(p *Params) *float64 { return &p.LambdaRetain }),
	weight("lambda_ortho", func(p *Params) *float64 { return &p.LambdaOrtho }),
	weight("lambda_basis", func(p *Params) *float64 { return &p.LambdaBasis }),
	count("epochs", func(p *Params) *int { return &p.Epochs }, 0, maxCount),
	count("batch_size", func(p *Params) *int { return &p.BatchSize }, 1, maxCount),
	positive("learning_rate", func(p *Params) *float64 { return &p.LearningRate }),
	weight("learning_rate_decay", func(p *Params) *float64 { return &p.LearningRateDecay }),
	positive("classifier_c", func(p *Params) *float64 { return &p.ClassifierC }),
	count("matching_rounds", func(p *Params) *int { return &p.MatchingRounds }, 0, maxCount),
	count("self_training_rounds", func(p *Params) *int { return &p.SelfTrainingRounds }, 0, maxCount),
	choice("class_shares", func(p *Params) *Shares { return &p.ClassShares }, SharesEqual, SharesSource),
	weight("kappa", func(p *Params) *float64 { return &p.Kappa }),
	positive("svm_c", func(p *Params) *float64 { return &p.SVMC }),
	count("sparsity", func(p *Params) *int { return &p.Sparsity }, 1, maxDimension),
	weight("in_class", func(p *Params) *float64 { return &p.InClass }),
	weight("out_class", func(p *Params) *float64 { return &p.OutClass }),
}

func newField[V comparable](name string, at func(*Params) *V, check func(V) error) field {
	return field{
		name:  name,
		check: func(p *Params) error { return check(*at(p)) },
		copy:  func(dst, src *Params) { *at(dst) = *at(src) },
	}
}

func choice[V ~string](name string, at func(*Params) *V, values ...V) field {
	return newField(name, at, func(v V) error {
		if !slices.Contains(values, v) {
			return usererr.Errorf("%s is %q; it must be one of %q", name, v, values)
		}
		return nil
	})
}

func count(name string, at func(*Params) *int, least, most int) field {
	return newField(name, at, func(v int) error {
		if v < least || v > most {
			return usererr.Errorf("%s is %d; it must be from %d to %d", name, v, least, most)
		}
		return nil
	})
}

func positive(name string, at func(*Params) *float64) field {
	return newField(name, at, func(v float64) error {
		if !(v > 0) || math.IsInf(v, 0) {
			return usererr.Errorf("%s is %v; it must be a finite number above 0", name, v)
		}
		return nil
	})
}

func weight(name string, at func(*Params) *float64) field {
	return newField(name, at, func(v float64) error {
		if !(v >= 0) || math.IsInf(v, 0) {
			return usererr.Errorf("%s is %v; it must be a finite number, 0 or more", name, v)
		}
		return nil
	})
}

// Validate returns an error that names the first parameter of p's model that is out of range.
func (p Params) Validate() error {
	m := methodOf(p.Model)
	if m == nil {
		return usererr.Errorf("model is %q; it must be one of %q", p.Model, Kinds())
	}
	for _, f := range fields {
		if slices.Contains(m.parameters, f.name) {
			if err := f.check(&p); err != nil {
				return err
			}
		}
	}
	return nil
}

// only returns p's model with the named parameters as in p, and all others zero.
func (p Params) only(names []string) Params {
	kept := Params{Model: p.Model}
	for _, f := range fields {
		if slices.Contains(names, f.name) {
			f.copy(&kept, &p)
		}
	}
	return kept
}

// Unsupervised returns p with every parameter zeroed that the unsupervised phase does not depend
// on, and whether p's model has such a phase. Trials with the same data, seed, kernel and
// Unsupervised value can share a checkpoint: see [Options].
func (p Params) Unsupervised() (Params, bool) {
	m := methodOf(p.Model)
	if m == nil || m.unsupervised == nil {
		return Params{}, false
	}
	return p.only(m.unsupervised), true
}

// Steps returns how many steps training with p takes: its unsupervised rounds and its epochs.
func (p Params) Steps() int {
	m := methodOf(p.Model)
	if m == nil {
		return 0
	}
	p = p.only(m.parameters)
	return p.Iterations + p.Epochs
}
