package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/sparsesweep/sparsesweep/internal/netwatch"
)

// watchConnections makes a statement fail, rather than wait for ever, when the server freezes or
// is cut off. One that merely takes long goes on, because the server still lets a new client in.
func watchConnections(config *pgconn.Config) {
	plain := config.Copy()
	frozen := func() bool {
		conn, err := pgconn.ConnectConfig(context.Background(), plain) // within its ConnectTimeout
		if err == nil {
			conn.Close(context.Background())
		}
		return timedOut(err)
	}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := plain.DialFunc(ctx, network, address)
		if err != nil {
			return nil, err
		}
		c := &watchedConn{Conn: conn}
		c.watch = netwatch.NewWatch(frozen, func() {
			c.abandoned.Store(true)
			conn.Close()
		})
		return c, nil
	}
}

func timedOut(err error) bool { return pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded) }

type watchedConn struct {
	net.Conn
	watch     *netwatch.Watch
	abandoned atomic.Bool
}

func (c *watchedConn) Read(p []byte) (int, error)  { return c.await(c.Conn.Read, p) }
func (c *watchedConn) Write(p []byte) (int, error) { return c.await(c.Conn.Write, p) }

func (c *watchedConn) await(transfer func([]byte) (int, error), p []byte) (int, error) {
	c.watch.Begin()
	defer c.watch.End()
	n, err := transfer(p)
	if err != nil && c.abandoned.Load() {
		err = fmt.Errorf("the Postgres server at %s %w", c.RemoteAddr(), netwatch.ErrFrozen)
	}
	return n, err
}

// Disconnected reports whether err is that of a connection to Postgres which broke or was given
// up on. The driver often keeps no more of the cause than that.
func Disconnected(err error) bool {
	return errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, driver.ErrBadConn)
}
