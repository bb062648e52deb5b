package coordinator

import (
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/trial"
)

func TestAnotherTrialSavesTheCheckpointOfOneThatFails(t *testing.T) {
	s := newStepper(t, 8, tinyStudy("a", "epochs: [1, 2, 3]"))
	first := s.next(1)[0]
	s.end(first, trial.Failed, 0)
	second := s.next(1)[0]
	if second.Save == "" || second.Save == first.Save {
		t.Fatalf("the first saves %q, and the second %q", first.Save, second.Save)
	}
	s.handle(workerEvents{saved: []string{first.Save}}) // too late to count
	s.next(0)
	s.handle(workerEvents{saved: []string{second.Save}})
	if third := s.next(1)[0]; third.Resume != second.Save {
		t.Errorf("the third resumes from %q", third.Resume)
	}
}

func TestACheckpointIsKeptWhileItsJobsAreLeased(t *testing.T) {
	s := newStepper(t, 8, tinyStudy("a", "epochs: [1, 2]"))
	s.next(1)
	kept := func() int {
		s.clock.advance(sweepInterval)
		return len(s.checkpoints.dropUnused())
	}
	if kept() != 1 {
		t.Error("it was dropped while in use")
	}
	s.leases.removeAll()
	if first, second := kept(), kept(); first != 1 || second != 0 {
		t.Errorf("the next two sweeps kept %d and %d, want 1 and 0", first, second)
	}
}
