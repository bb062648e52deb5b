package coordinator

import (
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

func TestObjectsLastAsLongAsTheirStudy(t *testing.T) {
	s := newStepper(t, 1, fixture.Tiny("a", 1, 1))
	s.startNATS()
	job := s.next(1)[0]
	s.must(s.objects.ensure(t.Context(), job.Trial.Data.Blobs()))
	sweep := func() (left []string) {
		s.clock.advance(sweepInterval)
		s.must(s.sweeper.runIfDue(t.Context()))
		left, err := s.queue.List(t.Context())
		s.must(err)
		return left
	}
	if len(sweep()) == 0 {
		t.Error("the data of an unfinished study was deleted")
	}
	s.end(job, trial.Succeeded, 0.5)
	if left := sweep(); len(left) > 0 {
		t.Errorf("%v outlasted their study", left)
	}
}
