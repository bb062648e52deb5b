package sparse

import (
	"context"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/solver"
)

// score measures a trained model.
func score(ctx context.Context, task *dataset.Task, scorer *solver.LabelFreeScorer, trained *solver.Result) (trial.Result, error) {
	sourceTest, test, err := predictTests(ctx, task, trained.Model)
	if err != nil {
		return trial.Result{}, err
	}
	// For a model without a supervised phase, the unsupervised scores equal the final ones.
	validationBefore, testBefore := trained.Target, test
	if before := trained.Unsupervised; before != nil && before.Model != trained.Model {
		validationBefore = before.Target
		if testBefore, err = predict(ctx, before.Model, solver.Target, task.TargetTest); err != nil {
			return trial.Result{}, err
		}
	}
	labelFree, err := scorer.Score(trained.Target.Labels)
	if err != nil {
		return trial.Result{}, err
	}

	metrics := trial.Metrics{trial.TrainAccuracy: trainAccuracy(task.Training, trained.Fit), trial.LabelFreeScore: labelFree}
	addAccuracy(metrics, trial.ValidationAccuracy, task.Validation, trained.Target)
	addAccuracy(metrics, trial.TestAccuracy, task.TargetTest.Labels, test)
	addAccuracy(metrics, trial.SourceTestAccuracy, task.SourceTest.Labels, sourceTest)
	addAccuracy(metrics, trial.UnsupervisedValidationAccuracy, task.Validation, validationBefore)
	addAccuracy(metrics, trial.UnsupervisedTestAccuracy, task.TargetTest.Labels, testBefore)

	result := trial.Result{Metrics: metrics, StopReason: string(trained.Stop), Kernel: solver.Kernel()}
	if sourceTest.Unconverged+test.Unconverged+testBefore.Unconverged > 0 {
		result.StopReason = string(solver.StopCodingLimit)
	}
	if counts := task.TargetTest.Labels.Confusion(test.Labels); counts != nil {
		result.Confusion = &trial.Confusion{Samples: "test", Classes: task.Classes, Counts: counts}
	} else if counts := task.Validation.Confusion(trained.Target.Labels); counts != nil {
		result.Confusion = &trial.Confusion{Samples: "validation", Classes: task.Classes, Counts: counts}
	}
	return result, nil
}

// predictTests classifies the test samples of both domains.
func predictTests(ctx context.Context, task *dataset.Task, model *solver.Model) (source, target solver.Prediction, err error) {
	if task.SourceTest.Samples != nil && task.TargetTest.Samples != nil {
		// One batch, since a graph term on the codes spans the test samples of both domains.
		return model.PredictBoth(task.SourceTest.Samples, task.TargetTest.Samples)
	}
	if target, err = predict(ctx, model, solver.Target, task.TargetTest); err != nil {
		return source, target, err
	}
	source, err = predict(ctx, model, solver.Source, task.SourceTest)
	return source, target, err
}

// predict classifies test samples, unless none has a label to be scored by.
func predict(ctx context.Context, model *solver.Model, domain solver.Domain, test dataset.Holdout) (solver.Prediction, error) {
	if err := ctx.Err(); err != nil || test.Labels.Count() == 0 {
		return solver.Prediction{}, err
	}
	return model.Predict(domain, test.Samples)
}

// addAccuracy sets a metric, unless there is no label to measure it on.
func addAccuracy(metrics trial.Metrics, name string, truth dataset.HiddenLabels, p solver.Prediction) {
	if share, ok := truth.Accuracy(p.Labels); ok {
		metrics[name] = share
	}
}

// trainAccuracy is measured on the samples of both domains whose labels training saw.
func trainAccuracy(seen dataset.Training, fit solver.Fit) float64 {
	right, total := 0, 0
	count := func(labels []int, p solver.Prediction) {
		for i, label := range labels {
			if label != dataset.Unlabeled {
				total++
			}
			if label == p.Labels[i] {
				right++
			}
		}
	}
	count(seen.SourceLabels, fit.Source)
	count(seen.TargetLabels, fit.Target)
	return float64(right) / float64(total)
}
