package solver

import (
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func errorOf[T any](_ T, err error) error { return err }

func TestMisuseIsAnError(t *testing.T) {
	task := newSmallTask()
	model := mustTrain(t, task.data(t), Defaults(Logistic), Options{}).Model
	_, _, both := new(Model).PredictBoth(task.source, task.target)
	for _, c := range []struct {
		err  error
		want string
	}{
		{errorOf(NewData(task.source, (*mat.SymDense)(nil), task.sourceLabels, nil, 3)), "no target samples"},
		{errorOf(new(Model).Predict(Target, task.target)), "there is no model"},
		{errorOf(new(Model).Codes(Target, task.target)), "there is no model"},
		{errorOf(new(Model).Reconstruct(Target, task.target)), "there is no model"},
		{Defaults(PTDSC).Check(Sizes{}), "needs samples and features"},
		{both, "there is no model"},
		{errorOf(model.Project(2, task.target)), "neither Source nor Target"},
		{errorOf(model.Predict(Target, nil)), "no target samples"},
		{errorOf(Train(t.Context(), task.data(t), Params{Model: DSC}, Options{})), "optimizer"},
	} {
		if !usererr.Is(c.err) || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want a refusal with %q", c.err, c.want)
		}
	}
	if model.Features(2) != 0 || new(Model).Arrays() != nil {
		t.Error("what does not exist is not described by zeros")
	}
}
