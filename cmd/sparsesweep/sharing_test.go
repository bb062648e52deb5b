package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/testenv"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// The six trials have one unsupervised phase in common. The first trains it, and five resume from it.
func TestTrialsThatShareAPhaseEqualThoseRunAlone(t *testing.T) {
	for name, test := range map[string]struct{ keys, parameters string }{
		"ptdsc":             {"", "iterations: 50\n  epochs: [0, 1]"},
		"tsc":               {"", "model: tsc\n  iterations: 150\n  classifier: [logistic, svm]"},
		"early termination": {"early_terminate: {min_iter: 3, eta: 6}\n", "iterations: 50\n  epochs: [0, 1]"},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "ptdsc" {
				t.Skip("one case is enough for a short run")
			}
			text := fmt.Sprintf("name: shared\n%s%s  atoms: 16\n  classifier_c: [1, 0.1, 10]\n  %s\n", test.keys, fixture.DigitData, test.parameters)
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "study.yaml"), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
			run := exec.Command("sparsesweep", "run", "--slots", "2", "--log-level", "debug", "--dir", dir, filepath.Join(dir, "study.yaml"))
			out, err := testenv.CombinedOutput(run)
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			resumed, failed := strings.Count(string(out), "resuming from a checkpoint"), strings.Count(string(out), "checkpoint was of no use")
			if resumed != 5 || failed != 0 {
				t.Errorf("%d trials were to resume, and %d could not; want 5 and 0", resumed, failed)
			}
			compareWithAlone(t, dir)
		})
	}
}

// compareWithAlone trains each trial of a finished study again by itself, and compares the results.
func compareWithAlone(t *testing.T, dir string) {
	db, err := store.Open(store.Location{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s, err := db.Definition(t.Context(), "shared")
	if err != nil {
		t.Fatal(err)
	}
	var results []store.Result
	err = db.Results(t.Context(), s.Name, store.Filter{State: study.Succeeded}, func(r store.Result) error {
		results = append(results, r)
		return nil
	})
	if err != nil || len(results) != 6 {
		t.Fatalf("%d trials succeeded, want 6: %v", len(results), err)
	}
	runner := sparse.NewTrainer(db.Data)
	for _, r := range results {
		config, err := s.Space().Table.DecodeJSON(r.Params)
		if err != nil {
			t.Fatal(err)
		}
		got, err := db.Trial(t.Context(), s.Name, r.TrialID)
		if err != nil {
			t.Fatal(err)
		}
		want, _, err := runner.Train(t.Context(), s.Trial(config, r.Seed), objective.Options{
			Score: func(step int) bool { return got.Curve[step-1].Metrics.Get(trial.LabelFreeScore) != nil },
		})
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got.Scores, store.NewScores(want.Metrics)) || !reflect.DeepEqual(got.Curve, want.Curve) || !reflect.DeepEqual(got.Confusion, want.Confusion) {
			t.Errorf("%s differs from the same trial run alone", config)
		}
	}
}
