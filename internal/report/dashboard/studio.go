package dashboard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/report/chart"
	"github.com/sparsesweep/sparsesweep/internal/retrain"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

const (
	portraitsKept = 16
	longestLine   = 16
	// A page that waits for pictures asks every second. After this long, another may have its turn.
	forgottenAfter = 10 * time.Second
	// A browser slows a page in the background to a request a minute. After this long, it is closed.
	abandonedAfter = 90 * time.Second
)

var errForgotten = errors.New("nobody waits for the pictures")

// studio makes the pictures that need a trial's model. That may mean training it again, so it
// works in the background, on one trial at a time, and no request waits for it. The work lasts only
// as long as a page keeps asking for it.
type studio struct {
	ctx    context.Context
	memory int64 // the most that a trial's pictures may take
	draw   func(ctx context.Context, detail store.Detail, progress func(trial.Point) error) ([]figure, error)

	mu       sync.Mutex
	line     []*portrait // the first is being drawn
	finished []*portrait // the newest last
}

// portrait is the pictures of one trial's model, or how far they have come.
type portrait struct {
	Figures []figure
	Err     error
	Done    bool
	Ahead   int // of it in the line
	Step    int // of the training

	detail store.Detail
	order  string // of the reader who asked for it in so many words
	wanted time.Time
}

func newStudio(ctx context.Context, source retrain.Source, modelDir string) *studio {
	return &studio{ctx: ctx, memory: trial.MachineMemory() / 4, draw: func(ctx context.Context, detail store.Detail, progress func(trial.Point) error) ([]figure, error) {
		return drawModel(ctx, source, detail, retrain.Options{CacheDir: modelDir, Progress: progress})
	}}
}

// pictureMemory estimates what a trial's pictures take. The coordinator's collector lets the heap
// grow to twice what is in use.
func pictureMemory(t study.Trial) int64 { return 2 * min(trial.Memory(t), 1<<60) }

func drawModel(ctx context.Context, source retrain.Source, detail store.Detail, options retrain.Options) (figures []figure, err error) {
	defer survive(&err)
	subject := chart.OfTrial(source, detail, options)
	for _, info := range subject.Charts() {
		if info.Trains {
			f := figure{Info: info}
			if f.svg, err = render(ctx, subject, info.Name, chart.Options{}); err != nil {
				return figures, err
			}
			figures = append(figures, f)
		}
	}
	return figures, nil
}

// survive turns a panic in the background into an error, as net/http does for a request. A fault
// in a picture must not end the coordinator.
func survive(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}

// look returns a trial's portrait, if it is finished or in the line.
func (s *studio) look(id string) (portrait, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.find(id)
}

func (s *studio) find(id string) (portrait, bool) {
	of := func(p *portrait) bool { return p.detail.TrialID == id }
	if i := slices.IndexFunc(s.line, of); i >= 0 {
		s.line[i].wanted, s.line[i].Ahead = time.Now(), i
		return *s.line[i], true
	}
	if i := slices.IndexFunc(s.finished, of); i >= 0 {
		return *s.finished[i], true
	}
	return portrait{}, false
}

// ask puts a trial in the line, unless its portrait is known. One that failed is tried again only
// for a new order, since pages ask over and over. So too, one that finds the line full joins it later.
func (s *studio) ask(detail store.Detail, order string) portrait {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p, known := s.find(detail.TrialID); known && (p.Err == nil || order <= p.order) {
		return p
	}
	s.finished = slices.DeleteFunc(s.finished, func(p *portrait) bool { return p.detail.TrialID == detail.TrialID })
	p := &portrait{Ahead: len(s.line), detail: detail, order: order, wanted: time.Now()}
	if len(s.line) >= longestLine {
		return *p
	}
	if s.line = append(s.line, p); len(s.line) == 1 {
		go s.work(p)
	}
	return *p
}

// work draws the first in the line, and goes on until the line is empty.
func (s *studio) work(p *portrait) {
	for p != nil {
		figures, err := s.drawWhileWanted(p)
		p = s.finish(p, figures, err)
	}
}

func (s *studio) drawWhileWanted(p *portrait) ([]figure, error) {
	ctx, cancel := context.WithCancelCause(s.ctx)
	defer cancel(nil)
	go func() {
		for netwatch.Sleep(ctx, time.Second); ctx.Err() == nil; netwatch.Sleep(ctx, time.Second) {
			if s.unwanted(p) {
				cancel(errForgotten)
			}
		}
	}()
	figures, err := s.draw(ctx, p.detail, func(point trial.Point) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		p.Step = point.Step
		return nil
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return figures, err
}

// unwanted reports whether the page of the portrait that is being drawn has been closed, or has
// gone quiet while another waits. It drops those in the line that have gone quiet.
func (s *studio) unwanted(p *portrait) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.line) == 0 || s.line[0] != p {
		return false
	}
	s.line = slices.DeleteFunc(s.line, func(other *portrait) bool { return other != p && other.forgotten() })
	return time.Since(p.wanted) > abandonedAfter || p.forgotten() && len(s.line) > 1
}

func (p *portrait) forgotten() bool { return time.Since(p.wanted) > forgottenAfter }

func (s *studio) finish(p *portrait, figures []figure, err error) (next *portrait) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !errors.Is(err, errForgotten) {
		p.Figures, p.Err, p.Done = figures, err, true
		if s.finished = append(s.finished, p); len(s.finished) > portraitsKept {
			s.finished = slices.Delete(s.finished, 0, 1)
		}
	}
	if s.line = slices.DeleteFunc(s.line[1:], (*portrait).forgotten); len(s.line) == 0 {
		return nil
	}
	return s.line[0]
}
