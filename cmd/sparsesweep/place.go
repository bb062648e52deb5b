package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/api"
	"github.com/sparsesweep/sparsesweep/internal/besttrial"
	"github.com/sparsesweep/sparsesweep/internal/control"
	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/retrain"
	"github.com/sparsesweep/sparsesweep/internal/statedir"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// reader reads studies, from a database or through a coordinator.
type reader interface {
	io.Closer
	besttrial.Source
	retrain.Source
	analysis.Source
	Workers(ctx context.Context) ([]store.Worker, error)
	Statuses(ctx context.Context) ([]store.Status, error)
	Trial(ctx context.Context, name, id string) (store.Detail, error)
}

// addDatabaseFlags adds the flags that name a database.
func addDatabaseFlags(cmd *cobra.Command, location *store.Location) {
	cmd.Flags().StringVar(&location.Dir, "dir", ".sparsesweep", "`folder` of local state: the SQLite file and the JetStream store")
	cmd.Flags().StringVar(&location.URL, "db", "", "keep results in Postgres at this `URL`, not in --dir")
	cmd.Flags().BoolVar(&location.NoWAL, "no-wal", false, "treat --dir as a network file system, even if it does not look like one")
}

// place is where a command finds its studies.
type place struct {
	store.Location
	server, token, authority string
	remote                   *api.Client // kept, because it knows which of several coordinators answers
}

func addPlaceFlags(cmd *cobra.Command) *place {
	p := &place{}
	addDatabaseFlags(cmd, &p.Location)
	cmd.Flags().StringVar(&p.server, "server", "", "the coordinator's `URL`; with a standby, both, separated by a comma")
	cmd.Flags().StringVar(&p.token, "token", "", "the coordinator's `token`")
	addAuthorityFlag(cmd, &p.authority)
	return p
}

func (p *place) client() (*api.Client, error) {
	if p.remote != nil {
		return p.remote, nil
	}
	config, err := clientTLS(p.authority)
	if err != nil {
		return nil, err
	}
	p.remote, err = api.NewClient(p.server, p.token, config)
	return p.remote, err
}

// openStore opens a database that has to exist already.
func openStore(ctx context.Context, location store.Location) (*store.Store, error) {
	s, err := store.Open(location)
	if err != nil {
		return nil, err
	}
	if err := s.Check(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// read calls use with a reader of the place.
func (p *place) read(ctx context.Context, use func(reader) error) error {
	var r reader
	var err error
	if p.server != "" {
		r, err = p.client()
	} else {
		r, err = openStore(ctx, p.Location)
	}
	if err != nil {
		return err
	}
	defer r.Close()
	return use(r)
}

// lockPatience is how long a command waits for another that writes the database.
const lockPatience = 10 * time.Second

// write calls use with a controller of the place: the coordinator named, or the one at work in
// --dir, or with neither this process under the database's lock. Only a submission, which gives
// limits, may create the database.
func (p *place) write(ctx context.Context, limits *trial.Limits, use func(control.Controller) error) error {
	if p.server != "" {
		client, err := p.client()
		if err != nil {
			return err
		}
		defer client.Close()
		return use(client)
	}
	s, err := store.Open(p.Location)
	if err != nil {
		return err
	}
	defer s.Close()
	if limits == nil {
		if limits, err = &(trial.Limits{}), s.Check(ctx); err != nil {
			return err
		}
	}
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		w, err := s.Lock(ctx)
		if err == nil {
			defer w.Close()
			return use(&control.Service{Store: s, Limits: *limits, Writer: func() *store.Writer { return w }})
		}
		if !errors.Is(err, store.ErrLocked) {
			return err
		}
		client, _, err := p.resident(ctx, s)
		if err != nil {
			return err
		}
		if client != nil {
			defer client.Close()
			return use(client)
		}
		if dispatching, _ := s.Dispatching(ctx); dispatching || time.Since(start) > lockPatience {
			return usererr.Errorf("a coordinator is at work on %s, and only it may write there; name it with --server", s)
		}
	}
}

// resident returns a client of the coordinator that works in --dir, if there is one and it has the
// database s. It fails only for one that is frozen.
func (p *place) resident(ctx context.Context, s *store.Store) (*api.Client, api.About, error) {
	dial := func(ctx context.Context) (net.Conn, error) { return statedir.Dial(ctx, p.Dir) }
	conn, err := dial(ctx)
	if err != nil {
		return nil, api.About{}, nil
	}
	conn.Close()
	client := api.NewLocalClient(dial)
	about, err := client.About(ctx)
	if ours, ourErr := s.ID(ctx); err == nil && ourErr == nil && ours == about.Database {
		return client, about, nil
	}
	client.Close()
	if errors.Is(err, netwatch.ErrFrozen) {
		return nil, api.About{}, fmt.Errorf("%s has %s and %w; let it go on, or end it", statedir.Holder(p.Dir), p.Dir, netwatch.ErrFrozen)
	}
	return nil, api.About{}, nil
}
