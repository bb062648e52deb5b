package coordinator

import (
	"testing"
	"time"
)

func TestTheRateFollowsTheRecentTrials(t *testing.T) {
	now := time.Unix(0, 0)
	var r trialRate
	r.start(now)
	for _, step := range []time.Duration{time.Millisecond, 4 * time.Second} {
		for range 100 {
			now = now.Add(step)
			r.add(now, 2)
		}
	}
	if rate := r.perSecond(now.Add(time.Second)); rate != 0.5 {
		t.Errorf("the rate is %v, want 0.5", rate)
	}
	if rate := r.perSecond(now.Add(time.Hour)); rate > 0.01 {
		t.Errorf("after an idle hour the rate is %v", rate)
	}
}
