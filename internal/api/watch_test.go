package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

// These tests run on the fake clock of synctest, with pipes for a network.

// long is more than a client waits for a coordinator that fails its health check.
const long = time.Minute

// network holds the test's servers by host name.
type network map[string]*pipeListener

// serve starts a server that leaves /healthz unanswered whenever healthy says no.
func serve(t *testing.T, healthy func() bool, handler http.HandlerFunc) *pipeListener {
	listener := newPipeListener()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthz" {
			handler(w, r)
		} else if !healthy() {
			<-r.Context().Done()
		}
	})}
	go server.Serve(listener)
	t.Cleanup(func() { server.Close() })
	return listener
}

// serveFrozen starts a server that takes connections and does nothing with them.
func serveFrozen(t *testing.T) *pipeListener {
	listener := newPipeListener()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
		}
	}()
	t.Cleanup(func() { listener.Close() })
	return listener
}

func (n network) client(t *testing.T, servers string) *Client {
	c, err := NewClient(servers, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	transport := c.http.Transport.(*http.Transport)
	transport.Proxy = nil
	transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) { return n[hostOf(address)].dial(ctx) }
	t.Cleanup(func() { c.Close() })
	return c
}

// clientOf returns a client of one server: see serve.
func clientOf(t *testing.T, healthy func() bool, handler http.HandlerFunc) *Client {
	return network{"only": serve(t, healthy, handler)}.client(t, "only")
}

func always() bool { return true }
func never() bool  { return false }

func TestABusyCoordinatorIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := clientOf(t, always, func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(long)
			fmt.Fprint(w, `{"trials": 7}`)
		})
		if n, err := c.Act(t.Context(), store.Cancel, "a"); n != 7 || err != nil {
			t.Errorf("got %d, %v", n, err)
		}
	})
}

// Such a transfer may fill the link, so that a health check does not get through.
func TestATransferThatMovesIsNotCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const parts, part = int(long / time.Second), 64 << 10
		c := clientOf(t, never, func(w http.ResponseWriter, r *http.Request) {
			for range parts {
				time.Sleep(time.Second)
				if r.Method == http.MethodPut {
					_, _ = io.CopyN(io.Discard, r.Body, part)
				} else {
					fmt.Fprint(w, "x")
					w.(http.Flusher).Flush()
				}
			}
		})
		response, _, err := c.try(t.Context(), http.MethodPut, c.servers[0], "/", make([]byte, parts*part))
		if err != nil {
			t.Fatalf("the upload: %v", err)
		}
		response.Body.Close()
		if content, err := c.Data(t.Context(), "hash"); err != nil || !bytes.Equal(content, bytes.Repeat([]byte("x"), parts)) {
			t.Errorf("the download: %q, %v", content, err)
		}
	})
}

func TestASlowReaderIsNotHeldAgainstTheCoordinator(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read := make(chan struct{})
		c := clientOf(t, never, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `[{"rank": 1}`)
			w.(http.Flusher).Flush()
			<-read
			fmt.Fprint(w, `]`)
		})
		err := c.Leaderboard(t.Context(), "a", store.Page{}, func(store.Ranking) error {
			time.Sleep(long) // as in a pager
			close(read)
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestACoordinatorThatFreezesHalfWayIsGivenUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int64
		c := clientOf(t, func() bool { return asked.Load() == 0 }, func(w http.ResponseWriter, r *http.Request) {
			asked.Add(1)
			if r.Method == http.MethodGet {
				fmt.Fprint(w, `[{"rank": 1},`)
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		})
		if _, err := c.Act(t.Context(), store.Retry, "a"); !errors.Is(err, netwatch.ErrFrozen) || !strings.Contains(err.Error(), "may yet") || asked.Load() != 1 {
			t.Errorf("after %d requests: %v", asked.Load(), err)
		}
		if err := c.Leaderboard(t.Context(), "a", store.Page{}, func(store.Ranking) error { return nil }); !errors.Is(err, netwatch.ErrFrozen) {
			t.Errorf("the list ended with %v", err)
		}
	})
}

func TestAFrozenCoordinatorIsLeftForItsStandby(t *testing.T) {
	for name, request := range map[string]func(context.Context, *Client) error{
		"read":   func(ctx context.Context, c *Client) error { _, err := c.Status(ctx, "a"); return err },
		"write":  func(ctx context.Context, c *Client) error { _, err := c.Act(ctx, store.Delete, "a"); return err },
		"upload": func(ctx context.Context, c *Client) error { return c.PutData(ctx, "hash", []byte("content")) },
		"health": func(ctx context.Context, c *Client) error { return c.Health(ctx, false, time.Hour) },
	} {
		for _, scheme := range []string{"http", "https"} {
			t.Run(name+" "+scheme, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					standby := serve(t, always, func(w http.ResponseWriter, r *http.Request) {
						_, _ = io.Copy(io.Discard, r.Body)
						fmt.Fprint(w, `{}`)
					})
					c := network{"frozen": serveFrozen(t), "standby": standby}.client(t, scheme+"://frozen,standby")
					if err := request(t.Context(), c); err != nil {
						t.Error(err)
					}
				})
			})
		}
	}
}
