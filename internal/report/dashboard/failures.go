package dashboard

import (
	"cmp"
	"context"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
)

const (
	maxFailuresRead = 1000 // of a study, for their reasons
	maxReasonsShown = 5
)

// failures are the commonest reasons for which a study's trials failed.
type failures struct {
	Total, Read int
	Reasons     []reason
	Others      int // trials that were read, and failed for rarer reasons
}

type reason struct {
	Text    string
	Trials  int
	TrialID string // of the first
}

func readFailures(ctx context.Context, source Source, status store.Status) (failures, error) {
	f := failures{Total: status.Failed}
	if f.Total == 0 {
		return f, nil
	}
	index := map[string]int{}
	err := source.Results(ctx, status.Study, store.Filter{State: study.Failed, Page: store.Page{Limit: min(f.Total, maxFailuresRead)}}, func(r store.Result) error {
		text := *cmp.Or(r.Error, new("no reason was recorded"))
		if _, known := index[text]; !known {
			index[text] = len(f.Reasons)
			f.Reasons = append(f.Reasons, reason{Text: text, TrialID: r.TrialID})
		}
		f.Reasons[index[text]].Trials++
		f.Read++
		return nil
	})
	slices.SortStableFunc(f.Reasons, func(a, b reason) int { return cmp.Compare(b.Trials, a.Trials) })
	shown := min(len(f.Reasons), maxReasonsShown)
	for _, r := range f.Reasons[shown:] {
		f.Others += r.Trials
	}
	f.Reasons = f.Reasons[:shown]
	return f, err
}
