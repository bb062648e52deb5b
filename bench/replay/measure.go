package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/objective"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse"
	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/search"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// timed is how many configurations are trained again, to learn what scoring and stopping cost.
const timed = 16

// table is the content of table.json.
type table struct {
	Costs costs `json:"costs"`
	Rows  []row `json:"rows"`
}

type row struct {
	Weights   [5]float64 `json:"weights"` // lambda, mu, mu_p, gamma_p and lambda_retain
	Objective float64    `json:"objective"`
	Seconds   float64    `json:"seconds"` // of CPU time, with every step scored
	Curve     []float64  `json:"curve"`
}

func weights(c param.Config) [5]float64 {
	return [5]float64{c.Float("lambda"), c.Float("mu"), c.Float("mu_p"), c.Float("gamma_p"), c.Float("lambda_retain")}
}

// costs are CPU times as multiples of a row's Seconds.
type costs struct {
	Plain   float64         `json:"plain"`   // with no step scored
	Judged  float64         `json:"judged"`  // scored at the rungs, and run to the end
	Stopped map[int]float64 `json:"stopped"` // scored at the rungs, and stopped at this one
}

func measure(ctx context.Context, dir string) (t table, err error) {
	db, err := store.Open(store.Location{Dir: dir})
	if err != nil {
		return t, err
	}
	defer db.Close()
	s, err := db.Definition(ctx, "replay")
	if err != nil {
		return t, err
	}
	for planned := range search.Trials(s, nil) {
		d, err := db.Trial(ctx, s.Name, planned.ID())
		if err != nil {
			return t, err
		}
		if d.State != study.Succeeded {
			return t, fmt.Errorf("the trial of %s is %s; run the grid to its end", planned.Config, d.State)
		}
		r := row{Weights: weights(planned.Config), Objective: *d.Objective, Seconds: math.Round(*d.CPUSeconds*1e3) / 1e3}
		for _, p := range d.Curve {
			r.Curve = append(r.Curve, p.Metrics[trial.ValidationAccuracy])
		}
		t.Rows = append(t.Rows, r)
	}
	t.Costs, err = timeSample(ctx, *s, sparse.NewTrainer(db.Data))
	return t, err
}

// timeSample trains a random sample of the grid in each of the ways that costs lists, side by side.
func timeSample(ctx context.Context, s study.Study, runner *sparse.Trainer) (c costs, err error) {
	s.Method, s.RunCap, s.EarlyTerminate = study.Random, timed, &earlyTerminate
	errStop := errors.New("stopped")
	seconds := func(t objective.Trial, score func(int) bool, stopAt int) float64 {
		result, _, fault := runner.Train(ctx, t, objective.Options{Score: score, Report: func(p trial.Step) error {
			if p.Number == stopAt {
				return errStop
			}
			return nil
		}})
		if !errors.Is(fault, errStop) {
			err = errors.Join(err, fault)
		}
		return result.CPUSeconds
	}
	seconds(s.Trial(s.Space().First(), s.Seeds[0]), nil, 1) // fills the caches, as a worker's first trial does

	c.Stopped = map[int]float64{}
	unit := 0.0
	for t := range search.Trials(&s, nil) {
		rungs := search.Rungs(&s, t.Config, t.Seed)
		atRungs := func(step int) bool { return slices.Contains(rungs, step) }
		unit += seconds(t, func(int) bool { return true }, 0)
		c.Plain += seconds(t, nil, 0)
		c.Judged += seconds(t, atRungs, 0)
		for _, step := range rungs {
			c.Stopped[step] += seconds(t, atRungs, step)
		}
	}
	c.Plain, c.Judged = c.Plain/unit, c.Judged/unit
	for step := range c.Stopped {
		c.Stopped[step] /= unit
	}
	return c, err
}
