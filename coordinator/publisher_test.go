package coordinator

import (
	"testing"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
)

func TestProgressIsPublishedMoreOftenWhileTrialsRun(t *testing.T) {
	s := newStepper(t, 1, fixture.Tiny("a", 1, 2))
	s.update(s.publisher.publish)
	s.clock.advance(time.Second)
	if s.publisher.due() {
		t.Error("due after a second, with nothing to run")
	}
	s.next(2)
	if !s.publisher.due() {
		t.Error("not due after a second, with trials under way")
	}
}
