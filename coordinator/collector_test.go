package coordinator

import (
	"errors"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

func TestAnInvalidReportFailsOnlyItsOwnTrial(t *testing.T) {
	s := newStepper(t, 1, fixture.Tiny("a", 1, 2))
	jobs := s.next(2)
	bad, good := newOutcome(jobs[0], trial.Succeeded, 0.5), newOutcome(jobs[1], trial.Succeeded, 0.5)
	bad.message, bad.invalid = []byte("{"), errors.New("unreadable")
	s.update(func(tx *store.Tx) error { return s.collector.record(tx, []outcome{bad, good}) })
	s.states("a", "failed succeeded")
	if _, leases := s.leases.size(); leases != 0 {
		t.Errorf("%d leases are left", leases)
	}
}

func TestAReportThatComesTwiceCountsOnce(t *testing.T) {
	s := newStepper(t, 1, fixture.Tiny("a", 1, 2))
	job := s.next(2)[0]
	s.end(job, trial.Succeeded, 0.5)
	s.end(job, trial.Failed, 0)
	s.states("a", "succeeded queued")
}
