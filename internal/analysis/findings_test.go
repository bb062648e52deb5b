package analysis

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

func TestBaselineIsPlain(t *testing.T) {
	table := tableOf(t, study.Maximize,
		madeUp{"svm classifier_c=2", scores(.5, .5), scores(.9, .9)},
		madeUp{"svm", scores(.6, .6), scores(.60, .63)},
		madeUp{"logistic self_training_rounds=5", scores(.8, .8), scores(.70, .72)})
	const want = "The baseline, plain svm, has rank 2. The best differs from it by +0.0950 in test_accuracy (95% interval +0.0315 to +0.1585)."
	if got := table.Findings()[1]; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if c := tableOf(t, study.Maximize, madeUp{"svm", scores(.6), nil}, madeUp{"logistic", scores(.5), nil}).Baseline(); c.Model != "logistic" {
		t.Errorf("the baseline is %s, though the study has logistic", c.Label)
	}
	if c := tableOf(t, study.Maximize, madeUp{"ptdsc", scores(.5), nil}, madeUp{"svm", scores(nan), nil}).Baseline(); c != nil {
		t.Errorf("the baseline is %s, though none has finished", c.Label)
	}
}

func TestSeedsThatDrawNothingAreNoted(t *testing.T) {
	for _, c := range []struct {
		source, target int // drawn, of 50
		want           bool
	}{{50, 50, true}, {50, 40, false}, {40, 50, false}} {
		table := tableOf(t, study.Maximize, madeUp{"svm", scores(.6, .6), nil}, madeUp{"logistic", scores(.5, .5), nil})
		table.Study.Data.Source.Size = objective.Size{Samples: 50, Train: c.source}
		table.Study.Data.Target.Size = objective.Size{Samples: 50, Train: c.target}
		if findings := strings.Join(table.Findings(), " "); strings.Contains(findings, "the same samples") != c.want {
			t.Errorf("%+v: %s", c, findings)
		}
	}
}

func TestNothingFinished(t *testing.T) {
	for _, table := range []*Table{
		tableOf(t, study.Maximize),
		tableOf(t, study.Maximize, madeUp{"ptdsc mu=1", scores(nan), nil}, madeUp{"ptdsc mu=2", scores(nan), nil}),
	} {
		if table.Best() != nil || len(table.Findings())+len(table.Edges())+len(table.Effects())+len(table.History()) > 0 {
			t.Errorf("there are findings in %d trials without a result", len(table.Trials))
		}
	}
}

func TestEdges(t *testing.T) {
	peak := func(name string, at float64) func(param.Config) float64 {
		return func(c param.Config) float64 {
			v, used := c.Get(name)
			if x, _ := v.Float(); used {
				return 1 / (1 + math.Abs(x-at))
			}
			return 0
		}
	}
	const sampled = "method: sobol\nrun_cap: 64"
	for _, c := range []struct {
		keys, parameters, name string
		at                     float64
		want                   string
	}{
		{"", "mu: [0, 10, 100]", "mu", 100, "[mu=100 (highest)]"},
		{"", "mu: [0, 10, 100]", "mu", 10, "[]"},
		{"", "mu: [0, 10, 100]", "mu", 0, "[]"},
		{"", "mu: [10, 1, 100], model: [logistic, ptdsc]", "mu", 0, "[mu=1 (lowest)]"},
		{"", "mu: [1, 10], model: [logistic, ptdsc]", "none", 0, "[]"}, // logistic wins, and has no mu
		{"", "iterations: [1, 5]", "iterations", 1, "[]"},
		{"", "iterations: [2, 5]", "iterations", 1, "[iterations=2 (lowest)]"},
		{"", "labeled_fraction: [0.2, 0.4]", "labeled_fraction", 1, "[]"},
		{"run_cap: 2", "mu: [1, 2, 3]", "mu", 3, "[]"}, // the grid goes on
		{sampled, "mu: {distribution: uniform, min: 0, max: 8}", "mu", 0, "[]"},
		{sampled, "mu: {distribution: uniform, min: 1, max: 8}", "mu", 4, "[]"},
		{sampled, "mu: {distribution: uniform, min: 1, max: 8}", "mu", 9, "(near the highest, 8)]"},
		{sampled, "mu: {distribution: log_uniform_values, min: 1, max: 1e6}", "mu", 0, "(near the lowest, 1)]"},
		{sampled, "mu: {distribution: log_uniform_values, min: 1, max: 1e6}", "mu", 100, "[]"},
		{sampled, "iterations: {distribution: int_uniform, min: 2, max: 5}", "iterations", 9, "[iterations=5 (highest)]"},
	} {
		if got := fmt.Sprint(searched(t, c.keys, c.parameters, peak(c.name, c.at)).Edges()); !strings.HasSuffix(got, c.want) {
			t.Errorf("%s with its peak at %v has the edges %s, want %s", c.parameters, c.at, got, c.want)
		}
	}
}

func TestDefaultsOfModelsAreNoAxis(t *testing.T) {
	table := searched(t, "", "model: [sc, ptdsc, logistic], iterations: 3", func(param.Config) float64 { return 0.5 })
	if len(table.Axes) != 1 || table.Axes[0].Name != "model" {
		t.Errorf("there are %d axes, want the model alone", len(table.Axes))
	}
	for _, c := range table.Configs {
		if got := table.Params(c).String(); got != c.Label {
			t.Errorf("%s is read as %s", c.Label, got)
		}
	}
}

func TestLabelsOfAnotherVersionAreAnError(t *testing.T) {
	for _, label := range []string{"ptdsc novelty=1", "novelty", "ptdsc mu=-1", ""} {
		s := &study.Study{Metric: study.Metric{Name: trial.ValidationAccuracy}}
		if _, err := New(s, []store.ScoreRow{scoreRow(0, label, 0, 0.5, 0.5)}); err == nil {
			t.Errorf("%q is accepted", label)
		}
	}
}

func TestShort(t *testing.T) {
	for x, want := range map[float64]string{
		0: "0", 0.05: "0.05", 100000: "100000", 1e6: "1e6", 1234567: "1234567", 1e-7: "1e-7", 1e-5: "1e-5",
		0.123456789: "0.1235", 12345.678: "12350", 0.000123456: "1.235e-4",
	} {
		if got := Short(param.Number(x)); got != want {
			t.Errorf("%v is spelt %s, want %s", x, got, want)
		}
	}
}
