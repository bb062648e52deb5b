package sparse_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/params"
)

// A worker of the first release has the same revision, but would ignore test_seed and leave out the
// newer scores. It refuses a job only because that names a parameter which it does not know.
func TestEveryJobNamesAParameterThatTheFirstReleaseLacks(t *testing.T) {
	for _, model := range params.Table.Models {
		job, err := json.Marshal(objective.Trial{Config: params.Table.Defaults(model.Name)})
		if err != nil || !strings.Contains(string(job), `"impute":`) {
			t.Errorf("%s: %s: %v", model.Name, job, err)
		}
	}
}
