// Package netwatch is about waiting: for a time, and for a peer that may be slow or may be frozen.
package netwatch

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// Sleep returns after d, or as soon as ctx ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// ErrFrozen is wrapped by the error for a peer that a [Watch] has given up on.
var ErrFrozen = errors.New("does not answer")

// shortened is atomic, because a driver may still dial when the test that set it has ended.
var shortened atomic.Int64

// Quiet returns how long a peer may be silent before a [Watch] looks into it.
func Quiet() time.Duration { return cmp.Or(time.Duration(shortened.Load()), 5*time.Second) }

// Shorten sets [Quiet] for a test, until restore is called.
func Shorten(quiet time.Duration) (restore func()) {
	usual := shortened.Swap(int64(quiet))
	return func() { shortened.Store(usual) }
}

// Watch tells a peer that is busy from one that is frozen, which no time limit can: a large
// request may rightly take minutes, and a frozen process still takes connections. Whenever a wait
// for the peer has lasted for [Quiet], it asks the peer something easy, on another connection.
//
// It is safe for concurrent use.
type Watch struct {
	quiet  time.Duration
	frozen func() bool
	giveUp func()

	mu    sync.Mutex
	timer *time.Timer
	waits int // under way
	moves int // how often one has begun or ended
}

// NewWatch returns a watch that calls giveUp if frozen, which asks the easy question, reports
// that no answer came, and nothing else has moved meanwhile.
func NewWatch(frozen func() bool, giveUp func()) *Watch {
	w := &Watch{quiet: Quiet(), frozen: frozen, giveUp: giveUp}
	w.timer = time.AfterFunc(time.Hour, w.check)
	w.timer.Stop()
	return w
}

// Begin marks the start of a wait for the peer. Time between waits is not held against it.
func (w *Watch) Begin() { w.move(1) }

// End marks the end of a wait.
func (w *Watch) End() { w.move(-1) }

// Progress marks a sign of life in the middle of a wait.
func (w *Watch) Progress() { w.move(0) }

func (w *Watch) move(waits int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.moves++
	if w.waits += waits; w.waits > 0 {
		w.timer.Reset(w.quiet)
	} else {
		w.timer.Stop()
	}
}

func (w *Watch) check() {
	w.mu.Lock()
	before := w.moves
	w.mu.Unlock()

	frozen := w.frozen()

	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.moves != before || w.waits == 0:
	case frozen:
		w.giveUp()
	default:
		w.timer.Reset(w.quiet)
	}
}
