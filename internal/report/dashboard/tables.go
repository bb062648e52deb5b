package dashboard

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/store"
)

const (
	studiesKept = 4
	// While a study runs, its findings are kept for leastRest, and for restFactor times as long as
	// they took to work out. So watching a study takes little from the coordinator that runs it.
	leastRest  = 3 * time.Second
	restFactor = 20
)

// tables keeps the studies that were last looked at, since a page and its charts all need the same.
type tables struct {
	ctx    context.Context
	source Source

	mu    sync.Mutex
	loads []*load // the last used last
}

// load is one reading of a study, which all who ask for it meanwhile share.
type load struct {
	status store.Status // from just before
	done   chan struct{}

	// These are set before done is closed.
	snapshot  *snapshot
	err       error
	restUntil time.Time
}

func newTables(ctx context.Context, source Source) *tables {
	return &tables{ctx: ctx, source: source}
}

// get returns the study that has this status now.
func (t *tables) get(ctx context.Context, status store.Status) (*snapshot, error) {
	l := t.find(status)
	select {
	case <-l.done:
		return l.snapshot, l.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (t *tables) find(status store.Status) (l *load) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.IndexFunc(t.loads, func(l *load) bool { return l.status.Study == status.Study }); i >= 0 {
		l = t.loads[i]
		t.loads = slices.Delete(t.loads, i, i+1)
	}
	if l == nil || !l.serves(status) {
		l = &load{status: status, done: make(chan struct{})}
		go t.read(l)
	}
	if t.loads = append(t.loads, l); len(t.loads) > studiesKept {
		t.loads = slices.Delete(t.loads, 0, 1)
	}
	return l
}

func (t *tables) read(l *load) {
	defer close(l.done)
	defer survive(&l.err)
	start := time.Now()
	if l.snapshot, l.err = takeSnapshot(t.ctx, t.source, l.status); l.err == nil {
		l.snapshot.version = strconv.FormatInt(start.UnixMicro(), 36)
	}
	l.restUntil = time.Now().Add(max(leastRest, restFactor*time.Since(start)))
}

func (l *load) serves(now store.Status) bool {
	resting := true
	select {
	case <-l.done:
		if l.err != nil {
			return false
		}
		resting = time.Now().Before(l.restUntil)
	default:
	}
	then := l.status
	same := now.Trials == then.Trials && now.Succeeded == then.Succeeded && now.Failed == then.Failed &&
		now.Pruned == then.Pruned && now.Cancelled == then.Cancelled
	return now.SubmittedAt.Equal(then.SubmittedAt) && (same || resting && now.Unfinished() > 0)
}
