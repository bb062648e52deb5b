// Package netwatch helps the clients of a server. It tells a server that is slow from one that is
// frozen, explains a certificate that was refused, and sleeps between retries.
package netwatch

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Sleep returns after d, or as soon as ctx ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// ErrFrozen is wrapped by the error for a peer that a [Watchdog] has given up on.
var ErrFrozen = errors.New("does not answer")

type probeDelayKey struct{}

// WithProbeDelay sets the [ProbeDelay] of the requests and connections that are made with ctx.
func WithProbeDelay(ctx context.Context, delay time.Duration) context.Context {
	return context.WithValue(ctx, probeDelayKey{}, delay)
}

// ProbeDelay returns how long a peer may be silent before a [Watchdog] probes it.
func ProbeDelay(ctx context.Context) time.Duration {
	if delay, ok := ctx.Value(probeDelayKey{}).(time.Duration); ok {
		return delay
	}
	return 5 * time.Second
}

// Watchdog tells a peer that is busy from one that is frozen, which no time limit can: a large
// request may rightly take minutes, and a frozen process still takes connections. Whenever a wait
// for the peer has lasted for a delay, it probes the peer with a cheap request on another connection.
//
// It is safe for concurrent use.
type Watchdog struct {
	delay  time.Duration
	frozen func() bool
	giveUp func()

	mu       sync.Mutex
	timer    *time.Timer
	waits    int // under way
	activity int // counts the calls of Begin, End and Progress
}

// NewWatchdog returns a watchdog that calls giveUp if frozen, which sends the probe, reports that
// no answer came, and there has been no other activity meanwhile.
func NewWatchdog(delay time.Duration, frozen func() bool, giveUp func()) *Watchdog {
	w := &Watchdog{delay: delay, frozen: frozen, giveUp: giveUp}
	w.timer = time.AfterFunc(time.Hour, w.check)
	w.timer.Stop()
	return w
}

// Begin marks the start of a wait for the peer. Time between waits is not held against it.
func (w *Watchdog) Begin() { w.record(1) }

// End marks the end of a wait.
func (w *Watchdog) End() { w.record(-1) }

// Progress marks a sign of life in the middle of a wait.
func (w *Watchdog) Progress() { w.record(0) }

func (w *Watchdog) record(waits int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.activity++
	w.waits += waits
	if w.waits > 0 {
		w.timer.Reset(w.delay)
	} else {
		w.timer.Stop()
	}
}

func (w *Watchdog) check() {
	w.mu.Lock()
	before := w.activity
	w.mu.Unlock()

	frozen := w.frozen()

	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.activity != before || w.waits == 0:
	case frozen:
		w.giveUp()
	default:
		w.timer.Reset(w.delay)
	}
}
