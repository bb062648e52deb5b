// Package sparse is the built-in objective: transfer sparse coding. A trial draws samples from a
// source and a target, preprocesses them, trains one of package solver's models, and scores it.
//
// Importing the package registers it as [objective.Default].
package sparse

import (
	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/params"
	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/solver"
)

func init() { objective.Register(objective.Default, sparseCoding{}) }

type sparseCoding struct{}

// Space has the objective's parameters and metrics.
var Space = objective.Space{
	Parameters: params.Table,
	Metrics: []objective.Metric{
		{Name: trial.ValidationAccuracy, Fraction: true, Stepwise: true, HiddenLabels: true, OnTest: trial.TestAccuracy},
		{Name: trial.UnsupervisedValidationAccuracy, Fraction: true, HiddenLabels: true},
		{Name: trial.TrainAccuracy, Fraction: true},
		{Name: trial.LabelFreeScore, Fraction: true, Stepwise: true},
		{Name: trial.TestAccuracy, Fraction: true, HeldOut: true},
		{Name: trial.SourceTestAccuracy, Fraction: true, HeldOut: true},
		{Name: trial.UnsupervisedTestAccuracy, Fraction: true, HeldOut: true},
		{Name: trial.ValidationBalancedAccuracy, Fraction: true, Stepwise: true, HiddenLabels: true, OnTest: trial.TestBalancedAccuracy},
		{Name: trial.TestBalancedAccuracy, Fraction: true, HeldOut: true},
		{Name: trial.ValidationMacroF1, Fraction: true, Stepwise: true, HiddenLabels: true, OnTest: trial.TestMacroF1},
		{Name: trial.TestMacroF1, Fraction: true, HeldOut: true},
		{Name: trial.ValidationAUC, Fraction: true, Stepwise: true, HiddenLabels: true, OnTest: trial.TestAUC},
		{Name: trial.TestAUC, Fraction: true, HeldOut: true},
		{Name: trial.SourceValidationAccuracy, Fraction: true},
	},
}

func (sparseCoding) Space() objective.Space { return Space }

func (sparseCoding) Plan(t objective.Trial) objective.Plan {
	p := solverParams(t.Config)
	plan := objective.Plan{Steps: p.Steps(), Memory: peakMemory(t.Data, preprocessing(t.Config), p)}
	if unsupervised, ok := p.Unsupervised(); ok {
		plan.CheckpointSteps = unsupervised.Iterations
	}
	return plan
}

func (sparseCoding) NewRunner(load objective.Loader) objective.Runner {
	return (&Trainer{loader: load}).run
}

var (
	solverFields        = param.FieldsOf[solver.Params](params.Table)
	preprocessingFields = param.FieldsOf[dataset.Preprocessing](params.Table)
)

func solverParams(c param.Config) solver.Params { return solverFields.Make(c.Value) }

func preprocessing(c param.Config) dataset.Preprocessing { return preprocessingFields.Make(c.Value) }
