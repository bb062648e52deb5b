package coordinator

import (
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
)

func TestADamagedDataSetIsPutAgain(t *testing.T) {
	s := newStepper(t, 1, fixture.Tiny("a", 1, 1))
	s.startNATS()
	hashes := s.next(1)[0].Trial.Data.Blobs()
	s.must(s.objects.ensure(t.Context(), hashes))
	s.must(s.queue.Put(t.Context(), hashes[0], strings.NewReader("not the data")))

	s.objects.verify(t.Context(), hashes[0])
	s.must(s.objects.ensure(t.Context(), hashes))
	if !s.queue.Intact(t.Context(), hashes[0]) {
		t.Error("it is still damaged")
	}
}
