package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

const quiet = 150 * time.Millisecond

// impatientClient gives up on a frozen coordinator after three times quiet.
func impatientClient(t *testing.T, servers ...string) *Client {
	t.Cleanup(netwatch.Shorten(quiet))
	c, err := NewClient(strings.Join(servers, ","), "", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		c.Close()
	})
	return c
}

// serve starts a server that leaves /healthz unanswered whenever healthy says no.
func serve(t *testing.T, healthy func() bool, handler http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthz" {
			handler(w, r)
		} else if !healthy() {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func always() bool { return true }
func never() bool  { return false }

func TestABusyCoordinatorIsWaitedFor(t *testing.T) {
	c := impatientClient(t, serve(t, always, func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(5 * quiet)
		fmt.Fprint(w, `{"trials": 7}`)
	}))
	if n, err := c.Act(t.Context(), store.Cancel, "a"); n != 7 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
}

// Such a transfer may fill the link, so that a health check does not get through.
func TestATransferThatMovesIsNotCutOff(t *testing.T) {
	const parts, part = 64, 1 << 20
	c := impatientClient(t, serve(t, never, func(w http.ResponseWriter, r *http.Request) {
		for range parts {
			if time.Sleep(quiet / 12); r.Method == http.MethodPut {
				_, _ = io.CopyN(io.Discard, r.Body, part)
			} else {
				fmt.Fprint(w, "x")
				w.(http.Flusher).Flush()
			}
		}
	}))
	response, _, err := c.try(t.Context(), http.MethodPut, c.servers[0], "/", make([]byte, parts*part))
	if err != nil {
		t.Fatalf("the upload: %v", err)
	}
	response.Body.Close()
	if content, err := c.Data(t.Context(), "hash"); err != nil || !bytes.Equal(content, bytes.Repeat([]byte("x"), parts)) {
		t.Errorf("the download: %q, %v", content, err)
	}
}

func TestASlowReaderIsNotHeldAgainstTheCoordinator(t *testing.T) {
	read := make(chan struct{})
	c := impatientClient(t, serve(t, never, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `[{"rank": 1}`)
		w.(http.Flusher).Flush()
		<-read
		fmt.Fprint(w, `]`)
	}))
	err := c.Leaderboard(t.Context(), "a", store.Page{}, func(store.Ranking) error {
		time.Sleep(5 * quiet) // as in a pager
		close(read)
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestACoordinatorThatFreezesHalfWayIsGivenUpOn(t *testing.T) {
	var asked atomic.Int64
	c := impatientClient(t, serve(t, func() bool { return asked.Load() == 0 }, func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); r.Method == http.MethodGet {
			fmt.Fprint(w, `[{"rank": 1},`)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	}))
	if _, err := c.Act(t.Context(), store.Retry, "a"); !errors.Is(err, netwatch.ErrFrozen) || !strings.Contains(err.Error(), "may yet") || asked.Load() != 1 {
		t.Errorf("after %d requests: %v", asked.Load(), err)
	}
	if err := c.Leaderboard(t.Context(), "a", store.Page{}, func(store.Ranking) error { return nil }); !errors.Is(err, netwatch.ErrFrozen) {
		t.Errorf("the list ended with %v", err)
	}
}

func TestAFrozenCoordinatorIsLeftForItsStandby(t *testing.T) {
	frozen, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer frozen.Close()
	standby := serve(t, always, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{}`) })
	for name, ask := range map[string]func(*Client) error{
		"read":   func(c *Client) error { _, err := c.Status(t.Context(), "a"); return err },
		"write":  func(c *Client) error { _, err := c.Act(t.Context(), store.Delete, "a"); return err },
		"upload": func(c *Client) error { return c.PutData(t.Context(), "hash", []byte("content")) },
		"health": func(c *Client) error { return c.Health(t.Context(), false, time.Hour) },
	} {
		for _, scheme := range []string{"http://", "https://"} {
			t.Run(name, func(t *testing.T) {
				if err := ask(impatientClient(t, scheme+frozen.Addr().String(), standby)); err != nil {
					t.Errorf("%s: %v", scheme, err)
				}
			})
		}
	}
}
