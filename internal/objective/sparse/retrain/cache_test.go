package retrain

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTheCacheKeepsTheNewestModelsThatFit(t *testing.T) {
	dir := t.TempDir()
	for age, name := range []string{"b.npz", "c.npz", "a.npz", "notes.txt"} {
		path, written := filepath.Join(dir, name), time.Now().Add(-time.Duration(age)*time.Hour)
		if err := errors.Join(os.WriteFile(path, make([]byte, 10), 0o666), os.Chtimes(path, written, written)); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct {
		size int64
		want string
	}{{30, "a.npz b.npz c.npz notes.txt"}, {29, "b.npz c.npz notes.txt"}, {1, "b.npz notes.txt"}} {
		trim(dir, test.size)
		entries, err := os.ReadDir(dir)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		if got := strings.Join(names, " "); err != nil || got != test.want {
			t.Errorf("%d bytes keep %q (%v), want %q", test.size, got, err, test.want)
		}
	}
}
