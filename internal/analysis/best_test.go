package analysis

import (
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/study"
)

func TestFirstSeedFollowsTheStudysOrder(t *testing.T) {
	s := &study.Study{Seeds: []int64{3, 2, 1}}
	for want, succeeded := range map[int64]map[int64]bool{
		3: {1: true, 2: true, 3: true},
		2: {0: true, 1: true, 2: true},
		7: {9: true, 7: true},
	} {
		if got := firstSeed(s, succeeded); got != want {
			t.Errorf("of %v, the first is %d, want %d", succeeded, got, want)
		}
	}
}
