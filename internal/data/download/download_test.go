package download

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const content = "the whole of the file"

var (
	whole http.HandlerFunc = func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, content) }
	wrong http.HandlerFunc = func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, "<html>sign in to see this file</html>")
	}
	busy    http.HandlerFunc = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
	silent  http.HandlerFunc = func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	partial http.HandlerFunc = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		io.WriteString(w, content[:5])
	}
)

// serve answers each request with the next handler, and with the last one from then on.
func serve(t *testing.T, handlers ...http.HandlerFunc) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(requests.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func fileAt(urls ...string) File {
	return File{Path: "set/file", SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content))), URLs: urls}
}

func TestRetriesUntilWhole(t *testing.T) {
	for name, handlers := range map[string][]http.HandlerFunc{
		"busy and cut off": {busy, partial, whole},
		"wrong content":    {wrong, whole},
	} {
		dead, deadRequests := serve(t, http.NotFound)
		url, requests := serve(t, handlers...)
		var progress [2]int64
		client := Client{retryDelay: time.Millisecond, Progress: func(_ string, done, total int64) { progress = [2]int64{done, total} }}
		dir := t.TempDir()
		for range 2 { // the second time finds the file
			if err := client.Ensure(t.Context(), dir, fileAt(dead, url)); err != nil {
				t.Fatal(name, err)
			}
		}
		got, _ := os.ReadFile(filepath.Join(dir, "set", "file"))
		size := int64(len(content))
		if string(got) != content || progress != [2]int64{size, size} || deadRequests.Load() != 1 || int(requests.Load()) != len(handlers) {
			t.Errorf("%s: content %q, progress %v, requests %d and %d", name, got, progress, deadRequests.Load(), requests.Load())
		}
	}
}

func TestFailureLeavesNoFile(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{"wrong checksum": wrong, "unexpected EOF": partial, "404": http.NotFound, "no answer": silent} {
		url, _ := serve(t, handler)
		client, dir := Client{retryDelay: time.Millisecond}, t.TempDir()
		if want == "no answer" {
			client.idleTimeout = 20 * time.Millisecond
		}
		err := client.Ensure(t.Context(), dir, fileAt(url))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "save it as "+filepath.Join(dir, "set", "file")) {
			t.Errorf("got %v, want %q and where to put the file", err, want)
		}
		if left, _ := os.ReadDir(filepath.Join(dir, "set")); len(left) > 0 {
			t.Errorf("%s: left %v behind", want, left)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) { cancel(); silent(w, r) })
	if err := (Client{}).Ensure(ctx, t.TempDir(), fileAt(url)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
