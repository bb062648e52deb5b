package coordinator

import (
	"cmp"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/queue"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

// lookahead is how many postponed trials of a study are skipped in search of one that can start.
const lookahead = 4096

// dispatcher chooses the trials that run next, and leases them. The queue is first in, first out,
// so the dispatcher keeps it short, and applies priority and fair shares as it fills it.
type dispatcher struct {
	leases      *leaseTable
	studies     *studySet
	sampler     *sampler
	pruner      *pruner
	checkpoints *checkpoints
	finished    *recentCount // of attempts that have ended
	wake        wakeup
	now         clock

	turns int // given out so far
	// searchPending is set when sampling or pruning ran out of time, so that the next tick goes on with it.
	searchPending bool
}

// jobsWanted returns how many more jobs belong in the queue. Each slot has one to run and one
// waiting. Quick trials need more: as many again as finish while a few ticks go by.
func (d *dispatcher) jobsWanted() int {
	slots, leases := d.leases.size()
	if slots == 0 {
		return 0
	}
	return 2*slots + min(d.finished.count(d.now()), queue.ReportBatch) - leases
}

// eligible reports whether a study may have a turn. It may not while an adaptive study of higher
// priority has more to propose: that one leaves the queue empty, and a job put there would take
// the next free slot from it.
func (d *dispatcher) eligible(s *activeStudy) bool {
	outranks := func(other *activeStudy) bool {
		return other.Unproposed > 0 && !other.Paused && other.Study.Priority > s.Study.Priority
	}
	return !s.Paused && !s.stalled && !slices.ContainsFunc(d.studies.all, outranks)
}

func (d *dispatcher) canDispatch() bool {
	return slices.ContainsFunc(d.studies.all, d.eligible) && d.jobsWanted() > 0
}

// dispatch leases trials, and returns their jobs, which are to be published once tx is committed.
func (d *dispatcher) dispatch(tx *store.Tx) ([]queue.Job, error) {
	var jobs []queue.Job
	for wanted := d.jobsWanted(); len(jobs) < wanted; {
		turns := d.assignTurns(wanted - len(jobs))
		if len(turns) == 0 {
			break
		}
		counts := map[*activeStudy]int{}
		for _, s := range turns {
			counts[s]++
		}
		// A study leases all its trials at its first turn, and queues one at each.
		leased := map[*activeStudy][]queue.Job{}
		for _, s := range turns {
			own, asked := leased[s]
			if !asked {
				var err error
				if own, err = d.leaseTrials(tx, s, counts[s]); err != nil {
					return nil, err
				}
			}
			if len(own) > 0 {
				jobs = append(jobs, own[0])
				own = own[1:]
			}
			leased[s] = own
		}
	}
	d.leases.setJobsToCome(slices.ContainsFunc(d.studies.all, func(s *activeStudy) bool { return s.postponed && !s.Paused }))
	return jobs, nil
}

// assignTurns gives out n turns among the eligible studies of the highest priority. Each goes to
// the one with the fewest leases, and among those to the one that has waited longest.
func (d *dispatcher) assignTurns(n int) []*activeStudy {
	type contender struct {
		*activeStudy
		leases int
	}
	var contenders []*contender
	for _, s := range d.studies.all {
		if !d.eligible(s) || len(contenders) > 0 && s.Study.Priority < contenders[0].Study.Priority {
			continue
		}
		if len(contenders) > 0 && s.Study.Priority > contenders[0].Study.Priority {
			contenders = nil
		}
		contenders = append(contenders, &contender{s, d.leases.countOf(s.ID)})
	}
	var turns []*activeStudy
	for len(contenders) > 0 && len(turns) < n {
		next := slices.MinFunc(contenders, func(a, b *contender) int {
			return cmp.Or(cmp.Compare(a.leases, b.leases), cmp.Compare(a.lastTurn, b.lastTurn))
		})
		d.turns++
		next.leases++
		next.lastTurn = d.turns
		turns = append(turns, next.activeStudy)
	}
	return turns
}

// leaseTrials leases up to n trials of a study. With fewer, the study is stalled.
func (d *dispatcher) leaseTrials(tx *store.Tx, s *activeStudy, n int) ([]queue.Job, error) {
	// A job takes its data from s and its hash from the database, so the two must agree. A study
	// that has been submitted again is about to be read again.
	if current, err := tx.Current(s.Work); err != nil || !current {
		s.stalled = true
		return nil, err
	}
	proposedAll, err := d.sampler.propose(tx, s)
	if err != nil {
		return nil, err
	}
	filter := d.pruner.newFilter(s)
	s.postponed = s.Unproposed > 0
	var jobs []queue.Job
	done := func() bool { return len(jobs) == n || filter.exhausted() }
	for skip, page := 0, n; !done() && skip < lookahead; page = max(n, 64, skip) {
		candidates, err := tx.Candidates(s.Work, skip, page)
		if err != nil {
			return nil, err
		}
		var leases []store.Lease
		for _, c := range candidates {
			if done() {
				break
			}
			decision, err := filter.check(tx, c)
			if err != nil {
				return nil, err
			}
			if decision == drop {
				continue
			}
			l := store.NewLease(c.Trial)
			job := newJob(s, c, l.Ticket)
			if decision == postpone || !d.checkpoints.assign(s, &job) {
				skip++
				s.postponed = true
				continue
			}
			setRungs(s.Study, &job)
			d.leases.add(l, c.Hash, s.ID)
			jobs = append(jobs, job)
			leases = append(leases, l)
		}
		if err := tx.Enqueue(leases); err != nil {
			return nil, err
		}
		if len(candidates) < page {
			break
		}
	}
	if !proposedAll || filter.exhausted() {
		d.searchPending = true
		d.wake.signal()
	}
	s.stalled = len(jobs) < n
	if len(jobs) > 0 {
		s.rate.start(d.now())
	}
	return jobs, nil
}

func newJob(s *activeStudy, c store.Candidate, ticket int64) queue.Job {
	return queue.Job{
		Ref:   queue.Ref{Ticket: ticket, Row: c.Trial, Hash: c.Hash},
		Study: s.ID, Trial: s.Study.Trial(c.Config, c.Seed), Timeout: c.Timeout, Curves: s.Study.Curves,
		Alone: c.Losses >= store.MaxLosses-1,
	}
}
