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
	unwatched := config.Copy()
	frozen := func() bool {
		conn, err := pgconn.ConnectConfig(context.Background(), unwatched) // within its ConnectTimeout
		if err == nil {
			conn.Close(context.Background())
		}
		return timedOut(err)
	}
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := unwatched.DialFunc(ctx, network, address)
		if err != nil {
			return nil, err
		}
		c := &watchedConn{Conn: conn}
		c.watchdog = netwatch.NewWatchdog(netwatch.ProbeDelay(ctx), frozen, func() {
			c.abandoned.Store(true)
			conn.Close()
		})
		return c, nil
	}
}

func timedOut(err error) bool { return pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded) }

type watchedConn struct {
	net.Conn
	watchdog  *netwatch.Watchdog
	abandoned atomic.Bool
}

func (c *watchedConn) Read(p []byte) (int, error)  { return c.watched(c.Conn.Read, p) }
func (c *watchedConn) Write(p []byte) (int, error) { return c.watched(c.Conn.Write, p) }

func (c *watchedConn) watched(transfer func([]byte) (int, error), p []byte) (int, error) {
	c.watchdog.Begin()
	defer c.watchdog.End()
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
