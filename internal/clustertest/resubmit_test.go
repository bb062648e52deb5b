package clustertest

import (
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/testenv"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
)

func TestFailuresOutsideThePresentSpaceDoNotCount(t *testing.T) {
	t.Parallel()
	for name, db := range map[string]string{"sqlite": "", "postgres": testenv.StartPostgres(t).Database(t)} {
		t.Run(name, func(t *testing.T) {
			ws := newWorkspace(t, db)
			exits := func(status int, want string, args ...string) {
				t.Helper()
				if stdout, stderr := ws.exits(status, append(args, ws.dbFlags...)...); !strings.Contains(stdout+stderr, want) {
					t.Errorf("%v does not say %q:\n%s%s", args, want, stdout, stderr)
				}
			}
			rates := func(seeds int, list string, extra ...string) string {
				return ws.file(digitStudy("a", 1, seeds, extra...) + "  atoms: 8\n  learning_rate: " + list + "\n")
			}
			exits(1, "2 of 4 trials failed", "run", rates(2, "[1e-3, 1e9]"))
			exits(1, "1 of 3 trials failed", "run", rates(1, "[1e-3, 1e9]"))
			exits(0, "keeps 2 failed trials", "run", rates(2, "[1e-3, 1e9]", "run_cap: 2"))
			exits(0, "keeps 2 failed trials", "run", rates(2, "1e-3"))
			exits(0, "keeps 2 failed trials", "wait", "a")
			exits(0, "queued 0 trials", "retry", "a")
			if s, _ := ws.store.Status(t.Context(), "a"); s.Failed != 2 || s.Succeeded != 2 {
				t.Errorf("the finished trials did not stay: %+v", s)
			}
			exits(1, "1 of 3 trials failed", "run", rates(1, "[1e-3, 1e9]"))
			exits(0, "queued 1 trial again", "retry", "a")
		})
	}
}

func TestALiveRunSaysWhatItWillNotTrain(t *testing.T) {
	t.Parallel()
	ws, listen := newWorkspace(t, ""), address(t)
	run := ws.start("run", ws.file(fixture.Tiny("own", 1, 2)), "--listen", listen)
	testenv.Eventually(t, "the end of the study", func() bool { return strings.Contains(run.Output(), "press Ctrl-C") })

	const notice = `started with, so not "other";`
	other := ws.file(fixture.Tiny("other", 10, 11))
	for _, place := range []string{"--dir=.sparsesweep", "--server=" + listen} {
		for _, args := range [][]string{{"submit", other}, {"resume", "other"}, {"status"}} {
			if _, stderr := ws.exits(0, append(args, place)...); !strings.Contains(stderr, notice) {
				t.Errorf("%v %s: %q", args, place, stderr)
			}
		}
	}
	waiting := ws.start("wait", "other")
	testenv.Eventually(t, "the notice of wait", func() bool { return strings.Contains(waiting.Output(), notice) })

	if _, stderr := ws.exits(0, "submit", ws.file(fixture.Tiny("own", 1, 3))); stderr != "" {
		t.Errorf("submitting its own study again: %q", stderr)
	}
	ws.until("own", "the added trial", func(s store.Status) bool { return s.Succeeded == 3 })
}
