// Package coordinator expands studies into jobs on NATS JetStream, and stores what the workers
// report. It serves the HTTP API and the dashboard.
//
// [Start] runs one inside a Go program, as the command "sparsesweep coordinator" does. Studies
// reach it through the HTTP API, and errors name a field of [Config] by that command's flag.
//
// It keeps nothing that it cannot rebuild from the database, and has one answer to every fault:
// drop what is in memory, and start again from there. Two loops do that. The outer one holds the
// database's write lock for a term (leader.go). The inner one dispatches for as long as the
// database and NATS both answer (session.go).
package coordinator

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/sparsesweep/sparsesweep/internal/api"
	"github.com/sparsesweep/sparsesweep/internal/control"
	"github.com/sparsesweep/sparsesweep/internal/queue"
	"github.com/sparsesweep/sparsesweep/internal/report/dashboard"
	"github.com/sparsesweep/sparsesweep/internal/retrain"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

// DefaultLease is the default of Config.Lease.
const DefaultLease = 30 * time.Second

// Config configures a coordinator.
type Config struct {
	// DB is a Postgres address. Without it, results go to a SQLite file in Dir.
	DB string
	// Dir holds the SQLite file and the embedded NATS server's store. With both DB and NATS, it
	// may be empty.
	Dir string
	// NoWAL keeps SQLite from using its write-ahead log, which is unsafe on a network file system.
	// The common ones are recognised without it.
	NoWAL bool

	// NATS is the address of an external NATS server, or several separated by commas.
	NATS string
	// NATSOptions hold its credentials and TLS settings.
	NATSOptions []nats.Option
	// NATSReplicas is how many copies a NATS cluster keeps of the streams. 0 means three in a
	// cluster of that size, and otherwise one.
	NATSReplicas int
	// NATSListen is the host and port of the server that is embedded when NATS is empty.
	//
	// With neither, the coordinator is private: its only workers are in this process (see
	// [Coordinator.WorkerOptions]), and it fails rather than stand by for another.
	NATSListen string

	// Listen is the host and port of the HTTP API, or empty for none.
	Listen string
	// Token guards the HTTP API and the embedded NATS server. An address other than loopback needs one.
	Token string
	// TLS, if not nil, secures them both.
	TLS *tls.Config

	// Lease is how long a silent worker keeps a trial. 0 means [DefaultLease].
	Lease time.Duration
	// OnlyStudies, if not nil, names the only studies whose trials are dispatched.
	OnlyStudies []string
	// MaxDataSize and MaxTrialMemory bound what a study may ask for, in bytes. 0 means the default.
	MaxDataSize, MaxTrialMemory int64

	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

func (c Config) private() bool { return c.NATS == "" && c.NATSListen == "" }

// Coordinator is a running coordinator.
type Coordinator struct {
	config  Config
	log     *slog.Logger
	store   *store.Store
	metrics *metrics
	handler http.Handler
	address string // of the HTTP API

	writer  atomic.Pointer[store.Writer] // during a term
	session atomic.Pointer[session]      // during a session
	server  atomic.Pointer[queue.Server] // while NATS is embedded

	led  chan struct{} // closed when the first term has begun
	done chan struct{}
	err  error // set before done is closed
}

// Start starts a coordinator, which runs until ctx ends. While another one has its database, or
// the database or NATS is away, it waits.
func Start(ctx context.Context, config Config) (*Coordinator, error) {
	config.Lease, config.OnlyStudies = cmp.Or(config.Lease, DefaultLease), slices.Clone(config.OnlyStudies)
	if err := config.validate(); err != nil {
		return nil, err
	}
	s, err := store.Open(store.Location{URL: config.DB, Dir: config.Dir, NoWAL: config.NoWAL})
	if err != nil {
		return nil, err
	}
	c := &Coordinator{
		config: config, log: cmp.Or(config.Logger, slog.Default()), store: s, metrics: newMetrics(s),
		led: make(chan struct{}), done: make(chan struct{}),
	}
	limits := trial.Limits{DataSize: cmp.Or(config.MaxDataSize, trial.DefaultMaxDataSize), TrialMemory: config.MaxTrialMemory}
	c.handler = api.NewHandler(api.Options{
		Store:       s,
		Controller:  &control.Service{Store: s, Limits: limits, Writer: c.writer.Load, Changed: c.changed},
		MaxDataSize: limits.DataSize, Metrics: c.metrics.handler(), Ready: c.ready, OnlyStudies: config.OnlyStudies, Logger: c.log,
	})
	c.handler = dashboard.Mount(ctx, c.handler, dashboard.Options{Store: s, ModelDir: retrain.CacheDir(), Logger: c.log})
	stopHTTP, err := c.listen()
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	go func() {
		defer close(c.done)
		leave := c.attend(ctx)
		c.err = c.lead(ctx)
		leave()
		stopHTTP()
		c.err = errors.Join(c.err, s.Close())
	}()
	if config.private() {
		select {
		case <-c.led:
		case <-c.done:
			return nil, cmp.Or(c.err, ctx.Err())
		}
	}
	return c, nil
}

// Wait returns when the coordinator has stopped: with nil after its context has ended, or with
// the fault that waiting could not mend.
func (c *Coordinator) Wait() error {
	<-c.done
	return c.err
}

// Handler returns the HTTP API and the dashboard for use within this process. It asks for no token.
func (c *Coordinator) Handler() http.Handler { return c.handler }

// HTTPAddress returns the host and port that the HTTP API listens on, or "".
func (c *Coordinator) HTTPAddress() string { return c.address }

// WorkerOptions returns the options with which a worker in this process reaches a private
// coordinator's NATS server.
func (c *Coordinator) WorkerOptions() []nats.Option {
	if server := c.server.Load(); server != nil {
		return server.InProcess()
	}
	return nil
}

func (c *Coordinator) ready() error {
	switch {
	case c.writer.Load() == nil:
		return control.ErrStandby
	case c.session.Load() == nil:
		return errors.New("this coordinator cannot reach NATS")
	}
	return nil
}

// changed tells the session, if there is one, that the studies have changed. The next session
// reads them anyway.
func (c *Coordinator) changed(ctx context.Context) {
	if s := c.session.Load(); s != nil {
		s.notify(ctx)
	}
}
