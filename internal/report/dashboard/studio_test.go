package dashboard

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

func detailOf(id string) store.Detail { return store.Detail{Result: store.Result{TrialID: id}} }

// slowStudio takes a second for each of 30 steps, and then fails for the trial "bad".
func slowStudio(t *testing.T) (s *studio, started func() []string) {
	var ids []string
	s = &studio{ctx: t.Context(), memory: 1 << 40, draw: func(ctx context.Context, d store.Detail, progress func(trial.Point) error) ([]figure, error) {
		ids = append(ids, d.TrialID)
		for step := range 30 {
			time.Sleep(time.Second)
			if err := errors.Join(ctx.Err(), progress(trial.Point{Step: step + 1})); err != nil {
				return nil, err
			}
		}
		if d.TrialID == "bad" {
			return nil, errors.New("no")
		}
		return make([]figure, 3), nil
	}}
	return s, func() []string { synctest.Wait(); return ids }
}

// watch asks for trials every second, as their pages do.
func watch(s *studio, seconds int, ids ...string) {
	for range seconds {
		for _, id := range ids {
			s.ask(detailOf(id), "")
		}
		time.Sleep(time.Second)
		synctest.Wait()
	}
}

func TestStudioDrawsOneTrialAtATimeAndOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, started := slowStudio(t)
		watch(s, 5, "a", "b")
		a, _ := s.look("a")
		b, _ := s.look("b")
		if a.Done || a.Step != 5 || b.Ahead != 1 || len(started()) != 1 {
			t.Errorf("a is at step %d, b has %d ahead, and %v have started", a.Step, b.Ahead, started())
		}
		watch(s, 100, "a", "b")
		if b, _ := s.look("b"); !b.Done || len(b.Figures) != 3 || !slices.Equal(started(), []string{"a", "b"}) {
			t.Errorf("b has %d pictures, and %v have started", len(b.Figures), started())
		}
	})
}

func TestStudioPassesOverWhatNobodyWaitsFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, started := slowStudio(t)
		watch(s, 1, "a", "b")
		watch(s, 45, "c")
		_, known := s.look("a")
		if c, _ := s.look("c"); !c.Done || known || !slices.Equal(started(), []string{"a", "c"}) {
			t.Errorf("c done: %t, a known: %t, and %v have started", c.Done, known, started())
		}
	})
}

func TestStudioRepeatsAFailureOnlyOnOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, started := slowStudio(t)
		watch(s, 100, "bad")
		for range 100 {
			s.ask(detailOf("bad"), "1")
			time.Sleep(time.Second)
		}
		if p, _ := s.look("bad"); p.Err == nil || len(started()) != 2 {
			t.Errorf("the error is %v after %d attempts", p.Err, len(started()))
		}
	})
}

func TestALargeModelWaitsForAnOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, started := slowStudio(t)
		domain := study.Domain{Size: study.Size{Samples: 500_000, Features: 784, Train: 500_000}}
		large := study.Trial{Config: study.DefaultConfig("ptdsc"), Data: study.Data{Source: domain, Target: domain, Classes: 10}}
		shows := func(a address, want string) {
			p, html := trialPage{Trial: trialView{Detail: detailOf("a")}}, strings.Builder{}
			(&dashboard{studio: s}).addPortrait(&p, large, a)
			must(t, templates.ExecuteTemplate(&html, p.template(), p))
			if !strings.Contains(html.String(), want) {
				t.Errorf("the page lacks %q:\n%s", want, &html)
			}
		}
		shows(at("trial", "s"), "Train it and draw them")
		if len(started()) != 0 {
			t.Error("it is trained unasked")
		}
		s.memory = 1 << 30
		shows(at("trial", "s").with("train", "1"), "more than it can spare")
		if len(started()) != 0 {
			t.Error("it is trained beyond the limit")
		}
		s.memory = 1 << 40
		shows(at("trial", "s").with("train", "1"), "under way")
		watch(s, 3, "a")
		shows(at("trial", "s"), "trained again: step 3 of")
		time.Sleep(time.Minute)
	})
}

func TestStudioStopsWhenThePageIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var drawing atomic.Int32
		s := &studio{ctx: t.Context(), draw: func(ctx context.Context, _ store.Detail, _ func(trial.Point) error) ([]figure, error) {
			defer drawing.Add(-drawing.Add(1))
			<-ctx.Done() // a step without end
			return nil, ctx.Err()
		}}
		for range 5 { // a page in the background
			watch(s, 1, "a")
			time.Sleep(time.Minute)
			if drawing.Load() != 1 {
				t.Fatal("it stopped while the page was open")
			}
		}
		time.Sleep(abandonedAfter)
		if _, known := s.look("a"); known || drawing.Load() != 0 {
			t.Errorf("known: %t, and %d are being drawn", known, drawing.Load())
		}
	})
}

func TestStudioKeepsAShortLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, started := slowStudio(t)
		for i := range 1000 {
			if p := s.ask(detailOf(strconv.Itoa(i)), ""); p.Ahead > longestLine {
				t.Fatalf("%d are in the line", p.Ahead)
			}
		}
		watch(s, 45, "late")
		if p, _ := s.look("late"); !p.Done || !slices.Equal(started(), []string{"0", "late"}) {
			t.Errorf("done: %t, and %v have started", p.Done, started())
		}
	})
}
