package studyfile

import (
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func TestWhatOnlyWandBHas(t *testing.T) {
	for text, want := range map[string]string{
		"program: train.py": `key "program" is not supported; a study trains its own models`,
		"metric: {name: validation_accuracy, target: 0.9}":                           `key "target" is not supported; a study ends at run_cap`,
		"early_terminate: {type: hyperband, max_iter: 27}":                           `key "max_iter" is not supported; the rungs are`,
		"parameters: {mu: {values: [1, 2], probabilities: [0.1, 0.9]}}":              "listed values are equally likely",
		"parameters: {mu: {distribution: log_uniform, min: -3, max: 1}}":             "exp(min) and exp(max)",
		"parameters: {atoms: {distribution: q_log_uniform_values, min: 8, max: 64}}": "list the values",
		"target: {name: usps}": "belongs directly under data",
	} {
		_, err := Parse("s.yaml", []byte(someData+text))
		if !usererr.Is(err) || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "s.yaml:2: ") {
			t.Errorf("%s gives %v, want a refusal with %q", text, err, want)
		}
	}
}
