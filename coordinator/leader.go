package coordinator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/queue"
	"github.com/sparsesweep/sparsesweep/internal/statedir"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const (
	retryDelay = 250 * time.Millisecond
	// lockPatience is how long a private coordinator waits for a command that writes the database.
	lockPatience = 3 * time.Second
)

// leader is the state that lasts from one term to the next.
type leader struct {
	*Coordinator
	conn      *queue.Conn
	begun     sync.Once
	recovered bool   // a session has taken over from the last process
	complaint string // the last one, which is not logged twice running
}

// lead competes for the database until ctx ends, and dispatches whenever it has it.
func (c *Coordinator) lead(ctx context.Context) error {
	l := &leader{Coordinator: c}
	leave, err := l.enterHome(ctx)
	if err != nil {
		return err
	}
	defer leave()
	defer l.hangUp()

	for start, first := time.Now(), true; ctx.Err() == nil; netwatch.Sleep(ctx, retryDelay) {
		w, err := c.store.Lock(ctx)
		switch {
		case err == nil:
			first = false
			if err := l.term(ctx, w); err != nil {
				return err
			}
		case ctx.Err() != nil:
		case errors.Is(err, store.ErrLocked) && first && c.config.private():
			if time.Since(start) > lockPatience {
				return usererr.Errorf("a coordinator is at work on %s; give it the study with submit --server", c.store)
			}
		case errors.Is(err, store.ErrLocked):
			if !c.config.private() {
				l.hangUp() // so that workers do not wait at an embedded server that has no jobs
			}
			l.complain("standing by: another coordinator has the database", nil)
		case first && (c.config.private() || usererr.Is(err)):
			return err
		default:
			l.complain("waiting for the database", err)
		}
	}
	return nil
}

// attend lets workers know that a coordinator is there, also while it cannot dispatch, so that
// they do not take an outage for the end of the work. It has a connection of its own, which lasts
// through terms and standing by.
func (c *Coordinator) attend(ctx context.Context) (leave func()) {
	ctx, cancel := context.WithCancel(ctx)
	var done sync.WaitGroup
	if c.config.NATS != "" {
		done.Go(func() {
			// The leader's connection meets the same faults, and reports them.
			conn, err := queue.Dial(ctx, c.config.NATS, c.config.NATSOptions, slog.New(slog.DiscardHandler))
			if err != nil {
				return
			}
			defer conn.Close()
			if conn.Attend() == nil {
				<-ctx.Done()
			}
		})
	}
	return func() {
		cancel()
		done.Wait()
	}
}

// enterHome locks Config.Dir, if the coordinator keeps anything there, and serves its socket.
func (l *leader) enterHome(ctx context.Context) (leave func(), err error) {
	if l.config.DB != "" && l.config.NATS != "" {
		return func() {}, nil
	}
	purpose := "sparsesweep coordinator"
	if l.config.private() {
		purpose = strings.TrimSpace("sparsesweep run " + strings.Join(l.config.OnlyStudies, ", "))
	}
	h, err := statedir.Lock(l.config.Dir, purpose)
	for errors.Is(err, statedir.ErrTaken) && !l.config.private() {
		l.complain("standing by: "+statedir.Holder(l.config.Dir)+" has the folder", nil)
		if netwatch.Sleep(ctx, retryDelay); ctx.Err() != nil {
			return func() {}, nil
		}
		h, err = statedir.Lock(l.config.Dir, purpose)
	}
	if err != nil {
		return nil, err
	}
	stop := func() {}
	if listener, err := h.Listen(); err != nil {
		l.log.Warn("other commands cannot change studies through --dir", "error", err)
	} else {
		stop = l.serve(listener, l.handler)
	}
	return func() {
		stop()
		if err := h.Close(); err != nil {
			l.log.Warn("could not tidy --dir", "error", err)
		}
	}, nil
}

// term runs sessions until the write lock is lost or ctx ends. Its error is fatal.
func (l *leader) term(ctx context.Context, w *store.Writer) error {
	defer w.Close()
	l.writer.Store(w)
	defer l.writer.Store(nil)
	l.metrics.terms.Inc()
	l.log.Info("leading", "database", l.store.String())
	l.complaint = ""

	held, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(w.Held(), func() { cancel(context.Cause(w.Held())) })()
	for ; held.Err() == nil; netwatch.Sleep(held, retryDelay) {
		if err := l.connect(held); err != nil {
			if held.Err() != nil {
				break
			}
			return err
		}
		l.begun.Do(func() { close(l.led) })
		if err := context.Cause(l.conn.Alive()); err != nil {
			return err
		}
		if !l.conn.Connected() {
			continue
		}
		if err := l.runSession(ctx, w); err != nil && held.Err() == nil {
			l.complain("dispatching will start again", err)
		}
	}
	if ctx.Err() == nil {
		l.complain("no longer leading", context.Cause(held))
	}
	return nil
}

// connect reaches NATS, and starts it first if it is embedded.
func (l *leader) connect(ctx context.Context) (err error) {
	if l.conn != nil {
		return nil
	}
	options := l.config.NATSOptions
	if l.config.NATS == "" {
		if l.server.Load() == nil {
			server, err := queue.StartServer(queue.ServerOptions{
				Dir: filepath.Join(l.config.Dir, "nats"), Listen: l.config.NATSListen, Token: l.config.Token, TLS: l.config.TLS,
			}, l.log)
			if err != nil {
				return err
			}
			l.server.Store(server)
			if !l.config.private() {
				l.log.Info("serving NATS", "address", server.Address())
			}
		}
		options = l.WorkerOptions()
	}
	if l.conn, err = queue.Dial(ctx, l.config.NATS, options, l.log); err != nil || l.config.NATS != "" {
		return err
	}
	return l.conn.Attend() // an embedded server is there for no longer than this connection
}

func (l *leader) hangUp() {
	if l.conn != nil {
		l.conn.Close()
		l.conn = nil
	}
	if server := l.server.Swap(nil); server != nil {
		server.Close()
	}
}

// complain logs a trouble, unless it is the last one still going on. One with a cause stops all
// progress, so it is an error.
func (l *leader) complain(message string, err error) {
	if text := fmt.Sprint(message, err); text != l.complaint {
		l.complaint = text
		if err == nil {
			l.log.Info(message)
		} else {
			l.log.Error(message, "error", err)
		}
	}
}
