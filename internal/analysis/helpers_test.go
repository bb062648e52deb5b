package analysis

import (
	"math"
	"slices"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/objective/sparse"
	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/search"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

var nan = math.NaN()

// madeUp is a configuration with its scores for the seeds 0, 1, …. NaN stands for a failure.
type madeUp struct {
	label            string
	validation, test []float64
}

func scoreRow(position int, label string, seed int64, validation, test float64) store.ScoreRow {
	b := store.ScoreRow{Position: int64(position), Config: label, Seed: seed, State: study.Succeeded}
	names := sparse.Space.MetricNames(nil)
	b.Metrics = slices.Repeat([]float64{nan}, len(names))
	if math.IsNaN(validation) {
		b.State = study.Failed
		return b
	}
	b.Metrics[slices.Index(names, trial.ValidationAccuracy)] = validation
	b.Metrics[slices.Index(names, trial.TestAccuracy)] = test
	return b
}

func mustBeNew(t *testing.T, s *study.Study, rows []store.ScoreRow) *Table {
	t.Helper()
	table, err := New(s, rows)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// tableOf makes a study of the given configurations. Test scores that are left out equal the others.
func tableOf(t *testing.T, goal study.Goal, configs ...madeUp) *Table {
	t.Helper()
	s := &study.Study{Name: "made-up", Method: study.Grid, Metric: study.Metric{Name: trial.ValidationAccuracy, Goal: goal}}
	var rows []store.ScoreRow
	for _, c := range configs {
		if c.test == nil {
			c.test = c.validation
		}
		for seed, x := range c.validation {
			if seed == len(s.Seeds) {
				s.Seeds = append(s.Seeds, int64(seed))
			}
			rows = append(rows, scoreRow(len(rows), c.label, int64(seed), x, c.test[seed]))
		}
	}
	return mustBeNew(t, s, rows)
}

// searched runs a study, given as its keys and its parameters, on a made-up objective.
func searched(t *testing.T, keys, parameters string, objective func(param.Config) float64) *Table {
	t.Helper()
	s := fixture.Batch(t, "name: made-up\n"+keys+"\n"+fixture.TinyData+"parameters: {"+parameters+"}\n").Studies[0]
	var rows []store.ScoreRow
	for trial := range search.Trials(s, nil) {
		rows = append(rows, scoreRow(len(rows), trial.Config.Encode(), trial.Seed, objective(trial.Config), 0.5))
	}
	return mustBeNew(t, s, rows)
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > tolerance {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func scores(x ...float64) []float64 { return x }
