package studyfile

import (
	"fmt"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/parse"
)

// What W&B Sweeps has and a study lacks, each with advice. A similar name would mislead:
// max_iter is no slip for min_iter, and the ends of log_uniform are exponents.
const (
	runsNoProgram = "a study trains its own models and reports to no service, so remove it"
	placesRungs   = "the rungs are min_iter, min_iter·eta and so on up to the last step, so set min_iter in its place"
	listsValues   = "list the values"
)

// wandbKeys are by their place in the file. A parameter's own keys stand under "parameters".
var wandbKeys = map[string]string{
	"program": runsNoProgram, "command": runsNoProgram, "project": runsNoProgram, "entity": runsNoProgram,
	"metric.target":            "a study ends at run_cap, so remove it",
	"early_terminate.max_iter": placesRungs,
	"early_terminate.s":        placesRungs,
	"early_terminate.strict":   "every rung keeps the best 1/eta of the scores so far, so remove it",
	"parameters.probabilities": "listed values are equally likely, so remove it",
	"parameters.parameters":    "parameters are not nested",
}

var wandbDistributions = map[string]string{
	"log_uniform":            "use log_uniform_values, with exp(min) and exp(max) as its ends",
	"inv_log_uniform":        "use log_uniform_values, with exp(-max) and exp(-min) as its ends",
	"inv_log_uniform_values": "use log_uniform_values, which draws the same",
	"q_log_uniform":          listsValues,
	"q_log_uniform_values":   listsValues,
	"normal":                 "use uniform",
	"q_normal":               "use q_uniform",
	"log_normal":             "use log_uniform_values",
	"q_log_normal":           listsValues,
}

// unsupportedKey returns an error if a key is one that only W&B has.
func unsupportedKey(parent, typed string) error {
	if strings.HasPrefix(parent, "parameters.") {
		parent = "parameters"
	} else if parent == "parameters" {
		return nil
	}
	return unsupported("key", typed, wandbKeys[strings.TrimPrefix(parent+"."+typed, ".")])
}

func parseDistribution(text string) (param.Distribution, error) {
	if err := unsupported("distribution", text, wandbDistributions[text]); err != nil {
		return "", err
	}
	return parse.Word("distribution", fileDistributions)(text)
}

func unsupported(what, typed, advice string) error {
	if advice == "" {
		return nil
	}
	return fmt.Errorf("W&B's %s %q is not supported; %s", what, typed, advice)
}
