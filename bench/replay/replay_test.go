package main

import (
	"math"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/study"
)

func TestReplay(t *testing.T) {
	g, err := openGrid("table.json")
	if err != nil {
		t.Fatal(err)
	}
	if len(g.rows) < 500 || g.near()*100 > 3*len(g.rows) {
		t.Errorf("%d of %d configurations are near the best: the grid is too easy", g.near(), len(g.rows))
	}
	s := g.study
	if whole := g.replay(&s, false); math.Abs(whole.share-1) > 1e-9 || whole.best != g.best {
		t.Errorf("the whole grid replays as %+v", whole)
	}
	s.Method, s.EarlyTerminate = study.Bayes, &earlyTerminate
	for s.SearchSeed = range int64(5) {
		if o := g.replay(&s, true); o.share > 0.2 {
			t.Errorf("search seed %d takes %.0f%% of the grid's time", s.SearchSeed, 100*o.share)
		}
	}
}
