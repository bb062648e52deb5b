package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/testenv"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// The six trials have one long unsupervised phase in common, so sharing it saves several times
// what the test asks for. That is CPU time, which a busy machine does not stretch.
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
			if out, err := testenv.CombinedOutput(exec.Command("sparsesweep", "run", "--slots", "2", "--dir", dir, filepath.Join(dir, "study.yaml"))); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			shared, alone := compareWithAlone(t, dir)
			if t.Logf("%.2f CPU seconds, and %.2f alone", shared, alone); shared >= alone*3/4 {
				t.Error("sharing the phase saved too little")
			}
		})
	}
}

// compareWithAlone trains each trial of a finished study again by itself, and returns both CPU times.
func compareWithAlone(t *testing.T, dir string) (shared, alone float64) {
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
		shared, alone = shared+*r.CPUSeconds, alone+want.CPUSeconds
	}
	return shared, alone
}
