// Package filled stores studies with made-up scores, for tests and benchmarks of what reads them.
package filled

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/search"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/testenv"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// Outcome makes up how a trial ends. With no Ending, the trial stays pending.
type Outcome func(c param.Config, seed int64) trial.Attempt

// Location returns an empty database of a kind, "sqlite" or "postgres".
func Location(t testing.TB, kind string) store.Location {
	if kind == "postgres" {
		return store.Location{URL: testenv.StartPostgres(t).Database(t)}
	}
	return store.Location{Dir: t.TempDir()}
}

// Plausible is an Outcome whose scores peak at mu = 1000 and lambda = 0.1, with an effect of the
// seed and some noise. It has a curve and a confusion matrix, so that rows are as wide as real ones.
func Plausible(c param.Config, seed int64) trial.Attempt {
	hash := fnv.New64a()
	fmt.Fprint(hash, c)
	noise := rand.New(rand.NewPCG(hash.Sum64(), uint64(seed)))
	level := 0.55
	if !c.Baseline() {
		level = 0.7 - 0.02*math.Abs(math.Log10(c.Float("mu")+1)-3) - 0.05*math.Abs(math.Log10(c.Float("lambda"))+1) + 0.003*math.Log10(c.Float("mu_p")+1)
	}
	level += 0.01 * math.Sin(float64(seed))
	score := func(shift float64) float64 {
		return min(1, max(0, math.Round(2000*(level+shift+0.005*noise.NormFloat64()))/2000))
	}
	result := trial.Result{
		Metrics: trial.Metrics{
			trial.TrainAccuracy: score(0.25), trial.ValidationAccuracy: score(0), trial.TestAccuracy: score(-0.01), trial.SourceTestAccuracy: score(0.2),
			trial.UnsupervisedValidationAccuracy: score(-0.03), trial.UnsupervisedTestAccuracy: score(-0.04), trial.LabelFreeScore: score(-0.2),
		},
		StopReason: "converged", Kernel: "portable", CPUSeconds: 1 + noise.Float64(),
		Confusion: &trial.Confusion{Samples: "test", Classes: strings.Split("0123456789", "")},
	}
	for _, name := range trial.AddedMetrics {
		result.Metrics[name] = score(0) / 1.01 // with as many digits as a real one
	}
	for step := range 20 {
		result.Curve = append(result.Curve, trial.Step{Phase: "unsupervised", Number: step + 1, Metrics: trial.Metrics{trial.Loss: 100 / (float64(step) + 1.1)}})
	}
	for class := range 10 {
		row := []int{2, 0, 1, 0, 3, 0, 1, 0, 2, 1}
		row[class] = 20
		result.Confusion.Counts = append(result.Confusion.Counts, row)
	}
	return trial.Attempt{Ending: trial.Succeeded, Result: result}
}

// Studies submits study files, which may use the data of package fixture, one after the other,
// and ends their trials as outcome says. It returns the store, with its write lock free.
func Studies(t testing.TB, location store.Location, outcome Outcome, files ...string) *store.Store {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := store.Open(location)
	must(err)
	t.Cleanup(func() { s.Close() })
	writer, err := s.Lock(t.Context())
	must(err)
	defer writer.Close()
	clock := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, file := range files {
		batch := fixture.Batch(t, file)
		var work store.Work
		must(writer.Update(t.Context(), func(tx *store.Tx) (err error) {
			work, err = submit(tx, batch)
			return err
		}))
		for left, more := 0, true; more; {
			must(writer.Update(t.Context(), func(tx *store.Tx) error {
				candidates, err := tx.Candidates(work, left, 2000)
				if more = len(candidates) > 0; err != nil {
					return err
				}
				ended, err := finish(tx, candidates, outcome, &clock)
				left += len(candidates) - ended
				return err
			}))
		}
	}
	return s
}

// submit returns the study, with an ID of 0 if it has no trial to run.
func submit(tx *store.Tx, batch *study.Batch) (store.Work, error) {
	for hash, content := range batch.Blobs {
		if err := tx.PutData(hash, content); err != nil {
			return store.Work{}, err
		}
	}
	s := batch.Studies[0]
	if _, err := tx.Submit(s, search.Trials, store.SubmitOptions{}); err != nil {
		return store.Work{}, err
	}
	work, err := tx.Work()
	for _, w := range work {
		if w.Study.Name == s.Name {
			return w, nil
		}
	}
	return store.Work{Study: s}, err
}

func finish(tx *store.Tx, candidates []store.Candidate, outcome Outcome, clock *time.Time) (ended int, err error) {
	var leases []store.Lease
	var outcomes []store.Outcome
	for _, c := range candidates {
		attempt, lease := outcome(c.Config, c.Seed), store.NewLease(c.Trial)
		if attempt.Ending == "" {
			continue
		}
		if attempt.Ending != trial.Succeeded { // a success counts without its lease
			leases = append(leases, lease)
		}
		attempt.Worker, attempt.Started, attempt.Finished = "made-up", *clock, clock.Add(time.Second)
		*clock = attempt.Finished
		outcomes = append(outcomes, store.Outcome{Attempt: attempt, Trial: c.Trial, Hash: c.Hash, Ticket: lease.Ticket})
	}
	if err := tx.Enqueue(leases); err != nil {
		return 0, err
	}
	_, err = tx.Finish(outcomes)
	return len(outcomes), err
}
