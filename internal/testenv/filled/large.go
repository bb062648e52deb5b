package filled

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// Large returns a study of 100,000 trials of ptdsc, with a number of seeds that divides 10.
func Large(name string, seeds int) string { return grid(name, seeds, 10/seeds) }

// grid has 10,000 trials for each seed and each value of lambda.
func grid(name string, seeds, lambdas int) string {
	const decades = "[0, 0.01, 0.1, 1, 10, 100, 1e3, 1e4, 1e5, 1e6]"
	values := strings.Fields("0.1, 0.05, 0.2, 0.01, 0.02, 0.03, 0.3, 0.5, 1, 2, 3, 4,")
	return fmt.Sprintf("name: %s\nseeds: [%s]\n%s  model: ptdsc\n  lambda: [%s]\n  mu: %[5]s\n  mu_p: %[5]s\n  gamma_p: %[5]s\n  lambda_retain: %[5]s\n",
		name, "0,1,2,3,4,5,6,7,8,9"[:2*seeds-1], fixture.DigitData, strings.Join(values[:lambdas], " "), decades)
}

// LargeStudy is a database with a study "large", of which at least 100,000 trials have ended.
type LargeStudy struct {
	Store    *store.Store
	Location store.Location
	Seeds    int

	outcome Outcome // nil for a study at rest
}

// EachLarge runs a benchmark on both stores, for a study of one seed and of five. It runs it for the
// first again as "live", with 20,000 trials added, whose results arrive after a call of Live.
func EachLarge(b *testing.B, outcome Outcome, run func(*testing.B, LargeStudy)) {
	for _, kind := range []string{"sqlite", "postgres"} {
		for _, seeds := range []int{1, 5} {
			b.Run(fmt.Sprintf("%s/seeds=%d", kind, seeds), func(b *testing.B) {
				large := LargeStudy{Location: Location(b, kind), Seeds: seeds}
				large.Store = Studies(b, large.Location, outcome, Large("large", seeds))
				b.Run("finished", func(b *testing.B) { run(b, large) })
				if seeds > 1 {
					return
				}
				b.Run("live", func(b *testing.B) {
					Studies(b, large.Location, func(param.Config, int64) trial.Attempt { return trial.Attempt{} }, grid("large", 1, 12))
					large.outcome = outcome
					run(b, large)
				})
			})
		}
	}
}

// Results arrive at up to 800 a second, the pace of a coordinator whose trials take no time.
const (
	batchSpacing = 20 * time.Millisecond
	batchTrials  = 16
	queuedTrials = 200
)

// Live keeps results arriving until the benchmark ends, if the study is a live one.
func (l LargeStudy) Live(b *testing.B) {
	if l.outcome == nil {
		return
	}
	writer, err := l.Store.Lock(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- l.arrive(b.Context().Done(), writer) }()
	b.Cleanup(func() {
		if err := errors.Join(<-ended, writer.Close()); err != nil {
			b.Error(err)
		}
	})
}

func (l LargeStudy) arrive(stop <-chan struct{}, writer *store.Writer) error {
	ticker := time.NewTicker(batchSpacing)
	defer ticker.Stop()
	for clock := time.Now(); ; {
		if err := writer.Update(context.Background(), func(tx *store.Tx) error { return l.advance(tx, &clock) }); err != nil {
			return err
		}
		select {
		case <-stop:
			return nil
		case <-ticker.C:
		}
	}
}

// advance ends one batch of trials, and sees that others are queued.
func (l LargeStudy) advance(tx *store.Tx, clock *time.Time) error {
	studies, err := tx.Work()
	if err != nil {
		return err
	}
	held, err := tx.Leases()
	if err != nil {
		return err
	}
	candidates, err := tx.Candidates(studies[0], 0, batchTrials+queuedTrials-len(held))
	if err != nil {
		return err
	}
	if len(candidates) < batchTrials {
		return errors.New("the live study has run out of trials; lower -benchtime")
	}
	var leases []store.Lease
	for _, c := range candidates[batchTrials:] {
		leases = append(leases, store.NewLease(c.Trial))
	}
	_, err = finish(tx, candidates[:batchTrials], l.outcome, clock)
	return errors.Join(err, tx.Enqueue(leases))
}
