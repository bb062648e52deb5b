//go:build unix

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
)

var awkwardNames = []string{
	`it's "quoted"`, `'; DROP TABLE studies; --`, "a.b.c", "...", "two words", "case", "CASE",
	"*", ">", "a.*.>", "//", "a/b", "a%2Fb", "a/", "a/trials", "../up", "../../", `back\slash`,
	"%", "100%d", "a?b=c#d&e+f", "--help", "=1+1", "a,b", "{study}", "$HOME",
	"試験", "بحث", "λ=0.1", "é", "e\u0301", "🔬", "<script>alert(1)</script>", strings.Repeat("é", 100),
}

func TestAwkwardStudyNamesWork(t *testing.T) {
	var studies []string
	for _, name := range awkwardNames {
		studies = append(studies, fixture.Tiny(name, 1, 2))
	}
	file := tinyStudies(t, studies...)

	t.Run("dir", func(t *testing.T) {
		parent := t.TempDir()
		dir := filepath.Join(parent, "state")
		if status := launch(t, "run", file, "--dir", dir).Wait(t); status != exitDone {
			t.Fatalf("run ended with status %d", status)
		}
		checkAwkwardNames(t, "--dir="+dir)
		if entries, _ := os.ReadDir(parent); len(entries) != 1 {
			t.Errorf("beside --dir there is now %v", entries)
		}
	})
	t.Run("server", func(t *testing.T) {
		s := startService(t)
		launch(t, "worker", "--nats", s.nats)
		invoke(t, exitDone, "submit", file, "--server", s.url)
		invoke(t, exitDone, slices.Concat([]string{"wait", "--server", s.url, "--"}, awkwardNames)...)
		if _, metrics := fetch(t, "GET", s.url+"/metrics", nil); !strings.Contains(string(metrics), `{state="succeeded",study="it's \"quoted\""} 2`) {
			t.Errorf("the metrics lack a quoted name:\n%s", metrics)
		}
		checkAwkwardNames(t, "--server="+s.url)
	})
}

// checkAwkwardNames checks that each name reaches its own study and no other.
func checkAwkwardNames(t *testing.T, backendFlag string) {
	on := func(names []string, words ...string) []string {
		return slices.Concat(words, []string{backendFlag, "--"}, names)
	}
	named := func(args ...string) (names []string) {
		for _, status := range invokeJSON[store.Status](t, args...) {
			names = append(names, status.Study)
		}
		return names
	}
	if names := named(on(awkwardNames, "status")...); !slices.Equal(names, awkwardNames) {
		t.Errorf("status shows %q", names)
	}
	var deleted, kept []string
	for i, name := range awkwardNames {
		if results := invokeJSON[store.Result](t, "results", "--trials", backendFlag, "--", name); len(results) != 2 || results[0].Study != name || results[0].State != study.Succeeded {
			t.Errorf("the trials of %q are %+v", name, results)
		}
		if rankings := invokeJSON[store.Ranking](t, "results", backendFlag, "--", name); len(rankings) != 2 || rankings[0].Study != name {
			t.Errorf("the leaderboard of %q is %+v", name, rankings)
		}
		if i%2 == 0 {
			deleted = append(deleted, name)
		} else {
			kept = append(kept, name)
		}
	}
	invoke(t, exitDone, on(awkwardNames, "pause")...)
	invoke(t, exitDone, on(deleted, "delete")...)
	if left := named("status", backendFlag); !slices.Equal(left, kept) {
		t.Errorf("deleting %q leaves %q", deleted, left)
	}
}

func TestImpossibleStudyNamesAreRefused(t *testing.T) {
	dir := t.TempDir()
	s := startService(t, "SPARSESWEEP_DIR="+dir)
	invoke(t, exitDone, "submit", tinyStudies(t, fixture.Tiny("tiny", 1, 2)), "--server", s.url)
	for _, backendFlag := range []string{"--dir=" + dir, "--server=" + s.url} {
		for name, reason := range map[string]string{
			"": "empty", " ": "empty", ".": "URL", "..": "URL", "/": "URL", strings.Repeat("é", 101): "200 bytes",
			"a\nb": "control character", "\x1b[2J": "control character", "tiny\x00": "control character", "a\u202eb": "control character",
		} {
			if _, log := invoke(t, exitRefused, "submit", tinyStudies(t, fixture.Tiny(name, 1, 2)), backendFlag); !strings.Contains(log, reason) {
				t.Errorf("submitting %q: %s", name, log)
			}
			for _, command := range []string{"status", "results", "cancel", "delete"} {
				if name == "tiny\x00" {
					break // a command line cannot hold it
				}
				if _, log := invoke(t, exitRefused, command, backendFlag, name); !strings.Contains(log, "not found") || strings.ContainsAny(log, "\x1b\u202e") {
					t.Errorf("%s %q %s: %q", command, name, backendFlag, log)
				}
			}
		}
		for _, id := range []string{".", "..", "/", "%"} {
			if _, log := invoke(t, exitRefused, "model", "tiny", backendFlag, "--trial", id, "--out", filepath.Join(dir, "model.npz")); !strings.Contains(log, "not found") {
				t.Errorf("trial %q %s: %s", id, backendFlag, log)
			}
		}
	}
	for _, path := range []string{"tiny%00", "ti%FFny"} {
		if response, body := fetch(t, "DELETE", s.url+"/api/v1/studies/"+path, nil); response.StatusCode != 404 {
			t.Errorf("deleting %s: status %d, %s", path, response.StatusCode, body)
		}
	}
}
