package clustertest

import (
	"context"
	"math"

	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// quadratic is a second objective, with no data and no models. Its reward is never positive, and
// peaks at x = -2 with the shape "deep well". Its curve rises towards the final reward.
type quadratic struct{}

func init() { objective.Register("quadratic", quadratic{}) }

var quadraticSpace = objective.Space{
	Parameters: param.NewTable(
		&param.Parameter{Name: "x", Type: param.Real(-10, 10)},
		&param.Parameter{Name: "shape", Type: param.Choice("deep well", "3 bumps"), Default: param.Text("3 bumps")},
		&param.Parameter{Name: "steps", Type: param.Integer(1, 1e6), Default: param.Number(9)},
	),
	Metrics: []objective.Metric{{Name: "reward", Stepwise: true}, {Name: "tiny"}},
}

func (quadratic) Space() objective.Space                         { return quadraticSpace }
func (quadratic) Check(context.Context, objective.Request) error { return nil }

func (quadratic) Plan(t objective.Trial) objective.Plan {
	return objective.Plan{Steps: int(t.Config.Float("steps"))}
}

func (quadratic) NewRunner(objective.Loader) objective.Runner {
	return func(_ context.Context, t objective.Trial, options objective.Options) (trial.Result, error) {
		reward := -1e9*math.Pow(t.Config.Float("x")+2, 2) - float64(t.Seed)
		if shape, _ := t.Config.Get("shape"); shape != param.Text("deep well") {
			reward -= 1e6
		}
		for step := 1; step <= t.Plan().Steps; step++ {
			metrics := trial.Metrics{"reward": reward - 1e12/float64(step)}
			if err := options.Report(trial.Step{Number: step, Metrics: metrics}); err != nil {
				return trial.Result{}, err
			}
		}
		return trial.Result{Metrics: trial.Metrics{"reward": reward, "tiny": reward * 1e-200}}, nil
	}
}
