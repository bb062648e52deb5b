package coordinator

import (
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/search"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
)

// A tick can come between the commit of a submission and the news of it.
func TestAJobNeverMixesTwoSubmissions(t *testing.T) {
	s := newStepper(t, 1, fixture.Tiny("a", 1, 2))
	replaced := fixture.Batch(t, strings.Replace(fixture.Tiny("a", 1, 2), "test: 10", "test: 9", 1)).Studies[0]
	s.update(func(tx *store.Tx) error {
		_, err := tx.Submit(replaced, search.Trials, store.SubmitOptions{Replace: true})
		return err
	})
	jobs := s.dispatched()
	s.update(s.readStudies)
	if jobs = append(jobs, s.dispatched()...); len(jobs) != 2 {
		t.Errorf("%d jobs were dispatched, want 2", len(jobs))
	}
	for _, job := range jobs {
		if job.Trial.ID() != job.Hash {
			t.Errorf("the result of trial %s would be stored as that of %s", job.Trial.ID(), job.Hash)
		}
	}
}

func TestStudiesOfEqualPriorityTakeTurns(t *testing.T) {
	s := newStepper(t, 3, tinyStudy("a", "mu: [1, 2, 3]"), tinyStudy("b", "mu: [4, 5]"), tinyStudy("low", "mu: [6, 7]", "priority: -1"))
	var names []string
	for _, job := range s.next(6) {
		names = append(names, s.studies.find(job.Study).Study.Name)
	}
	if got, want := strings.Join(names, " "), "a b a b a low"; got != want {
		t.Errorf("the order is %s, want %s", got, want)
	}
}
