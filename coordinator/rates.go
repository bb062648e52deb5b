package coordinator

import "time"

// countAt is a number of trials at a moment.
type countAt struct {
	at     time.Time
	trials int
}

// recentCount counts the trials that have ended within the last few ticks.
type recentCount struct {
	batches []countAt
	window  time.Duration
}

// fitWindow sets the window to a few ticks that take the given time. A long one shrinks slowly.
func (r *recentCount) fitWindow(tick time.Duration) {
	r.window = min(max(4*tick, r.window*7/8, 10*tickSpacing), 2*time.Second)
}

func (r *recentCount) add(now time.Time, trials int) {
	r.batches = append(r.batches, countAt{now, trials})
}

func (r *recentCount) count(now time.Time) (trials int) {
	for len(r.batches) > 0 && now.Sub(r.batches[0].at) > r.window {
		r.batches = r.batches[1:]
	}
	for _, batch := range r.batches {
		trials += batch.trials
	}
	return trials
}

// trialRate measures how fast a study's trials finish, over at least rateWindow and rateTrials.
type trialRate struct{ totals []countAt }

const (
	rateWindow = 20 * time.Second
	rateTrials = 20
)

func (r *trialRate) started() bool { return len(r.totals) > 0 }

// start begins the measurement, unless it is under way.
func (r *trialRate) start(now time.Time) {
	if !r.started() {
		r.totals = []countAt{{at: now}}
	}
}

func (r *trialRate) add(now time.Time, finished int) {
	if !r.started() || finished <= 0 {
		return
	}
	total := r.totals[len(r.totals)-1].trials + finished
	r.totals = append(r.totals, countAt{now, total})
	for now.Sub(r.totals[1].at) > rateWindow && total-r.totals[1].trials >= rateTrials {
		r.totals = r.totals[1:]
	}
}

// perSecond returns the rate, or 0 before the first trial has finished. The time since the last one
// counts only as far as the next is overdue, so that the estimate holds still between them.
func (r *trialRate) perSecond(now time.Time) float64 {
	if len(r.totals) < 2 {
		return 0
	}
	first, last := r.totals[0], r.totals[len(r.totals)-1]
	span := max(last.at.Sub(first.at), now.Sub(last.at), time.Millisecond)
	return float64(last.trials-first.trials) / span.Seconds()
}
