package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/search"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
)

// shortfall is the error of studies that have ended without a result for every trial.
type shortfall string

func (s shortfall) Error() string { return string(s) }

// judge returns a shortfall that says what went wrong with the studies, or nil. Failed trials that
// a study no longer asks for are only mentioned in the log.
func judge(ctx context.Context, log io.Writer, r reader, statuses []store.Status) error {
	var lines []string
	for _, s := range statuses {
		if s.Reason != "" {
			lines = append(lines, fmt.Sprintf("study %q is paused: %s", s.Study, s.Reason))
		}
		if s.Cancelled > 0 {
			lines = append(lines, fmt.Sprintf("study %q was cancelled with %s unfinished; resume queues them again", s.Study, counted(s.Cancelled, "trial")))
		}
		if s.Failed == 0 {
			continue
		}
		f, err := readFailures(ctx, r, s.Study)
		if err != nil {
			return err
		}
		if f.outside > 0 {
			fmt.Fprintf(log, "study %q keeps %s from an earlier space, which it no longer asks for\n", s.Study, counted(f.outside, "failed trial"))
		}
		if f.inside > 0 {
			lines = append(lines, fmt.Sprintf("study %q: %d of %s failed; results --state failed lists them, and retry queues them again",
				s.Study, f.inside, counted(s.Trials-f.outside, "trial")))
			lines = append(lines, f.examples...)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return shortfall(strings.Join(lines, "\n"))
}

// failures counts a study's failed trials, within its present space and outside it.
type failures struct {
	inside, outside int
	examples        []string // of those inside
}

func readFailures(ctx context.Context, r reader, name string) (f failures, err error) {
	const examples = 3
	definition, err := r.Definition(ctx, name)
	if err != nil {
		return f, err
	}
	planned := search.Planned(definition)
	err = r.Results(ctx, name, store.Filter{State: store.Failed}, func(t store.Result) error {
		var config study.Config
		if err := json.Unmarshal(t.Params, &config); err != nil {
			return err
		}
		if !planned(config, t.Seed) {
			f.outside++
		} else if f.inside++; f.inside <= examples {
			f.examples = append(f.examples, fmt.Sprintf("  %.8s (%s, seed %d): %s", t.TrialID, t.Model, t.Seed, table.Harmless(optionalText(t.Error).String())))
		}
		return nil
	})
	return f, err
}
