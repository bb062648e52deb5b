package objective

import (
	"context"
	"math"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/trial"
)

type bare struct{ Objective }

func (bare) Space() Space { return Space{Metrics: []Metric{{Name: "share", Fraction: true}}} }

func init() { Register("bare", bare{}) }

func TestAnImpossibleMetricFailsItsTrial(t *testing.T) {
	for want, metrics := range map[string]trial.Metrics{
		"its loss is NaN":                           {"loss": math.NaN()},
		"its loss is -Inf":                          {"loss": math.Inf(-1)},
		"its share is 1.5, and must be from 0 to 1": {"share": 1.5},
		`a metric cannot be named "step"`:           {"step": 3},
	} {
		for prefix, run := range map[string]Runner{
			"": func(context.Context, Trial, Options) (trial.Result, error) {
				return trial.Result{Metrics: metrics}, nil
			},
			"at step 1, ": func(_ context.Context, _ Trial, options Options) (trial.Result, error) {
				return trial.Result{}, options.Report(trial.Step{Number: 1, Metrics: metrics})
			},
		} {
			result, err := run.Run(t.Context(), Trial{Objective: "bare", Revision: Revision}, Options{})
			if err == nil || err.Error() != prefix+want || result.Metrics != nil || result.Curve != nil {
				t.Errorf("got %+v and %v, want %s", result, err, prefix+want)
			}
		}
	}
}
