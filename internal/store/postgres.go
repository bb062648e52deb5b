package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

type postgres struct{ config *pgx.ConnConfig }

func newPostgres(url string) (*postgres, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || leaksPassword(url, config) {
		// The cause is left out, because it may quote the password.
		return nil, usererr.Errorf("--db is not a valid Postgres address; it should look like " +
			"postgres://user:password@host:5432/database, with special characters percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "sparsesweep"
	}
	watchConnections(&config.Config)
	return &postgres{config}, nil
}

// leaksPassword reports whether a password has landed where messages would show it. That happens when
// an @ or a / in it is not percent-encoded, or the address has a slip in its scheme.
func leaksPassword(url string, config *pgx.ConnConfig) bool {
	for name := range config.RuntimeParams {
		if strings.Contains(name, ":") {
			return true
		}
	}
	return strings.Contains(url, "://") && !strings.HasPrefix(config.Host, "/") &&
		(strings.Contains(config.Host, "@") || strings.Contains(config.Database, "@") && strings.Contains(url, "/"+config.Database))
}

func (p *postgres) String() string {
	address := net.JoinHostPort(p.config.Host, strconv.Itoa(int(p.config.Port)))
	return fmt.Sprintf("the Postgres database %q at %s", p.config.Database, address)
}

func (p *postgres) exists() bool { return true }

func (p *postgres) open(a access) (*sql.DB, error) {
	// Compiling a query costs more than it saves on the views' aggregates, and the larger
	// work_mem lets them sort and group more rows in memory.
	settings := `SET jit = off; SET work_mem = '32MB'; SET default_transaction_read_only = on`
	if a == writing {
		// The tables grow a thousandfold in one submission, and a plan made for a small one
		// would scan it whole for every batch of results. The time limit frees the epoch's row
		// from a writer that froze in a transaction.
		settings = `SET jit = off; SET enable_seqscan = off; SET idle_in_transaction_session_timeout = '20s'`
	}
	db := stdlib.OpenDB(*p.config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, settings)
		return err
	}))
	db.SetMaxOpenConns(8)
	return db, nil
}

// advisoryLock lives on a connection of its own: through a pool, it would be granted twice and
// vanish when the connection is recycled.
type advisoryLock struct{ conn *pgx.Conn }

func (p *postgres) lock(ctx context.Context) (lock, error) {
	conn, err := pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return nil, err
	}
	l := advisoryLock{conn}
	// The server ends a holder that stops checking, so a standby can replace one that is frozen
	// or cut off. The setting exists from Postgres 14.
	_, err = conn.Exec(ctx, `SELECT set_config(name, '10s', false) FROM pg_settings WHERE name = 'idle_session_timeout'`)
	var granted bool
	if err == nil {
		err = conn.QueryRow(ctx,
			`SELECT pg_try_advisory_lock(hashtext('sparsesweep'), hashtext(coalesce(current_schema(), '')))`).Scan(&granted)
	}
	if err == nil && !granted {
		err = ErrLocked
	}
	if err != nil {
		conn.Close(ctx)
		return nil, err
	}
	return l, nil
}

func (l advisoryLock) check(ctx context.Context) error { return l.conn.Ping(ctx) }

// Close unlocks before it disconnects, so that the lock is free by the time it returns.
func (l advisoryLock) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_, _ = l.conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`) // a dead connection holds no lock
	return l.conn.Close(ctx)
}

func (p *postgres) migrations() (goose.Dialect, string) { return goose.DialectPostgres, "postgres" }

func (p *postgres) statements() statements {
	return statements{
		begin:    `BEGIN`,
		hasTable: `SELECT count(to_regclass($1))`,
		analyze:  `ANALYZE trials, study_trials`,
		inInts:   `= ANY(CAST(CAST($1 AS TEXT) AS BIGINT[]))`,
		inTexts:  `= ANY(CAST(CAST($1 AS TEXT) AS TEXT[]))`,
	}
}

func (p *postgres) list(values []string) string { return "{" + strings.Join(values, ",") + "}" }

func (p *postgres) send(ctx context.Context, conn *sql.Conn, writes []write) error {
	var batch pgx.Batch
	for _, w := range writes {
		for _, args := range w.rows {
			batch.Queue(w.query, args...)
		}
	}
	return conn.Raw(func(raw any) error {
		return raw.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close()
	})
}

func (p *postgres) load(ctx context.Context, conn *sql.Conn, table string, columns []string, rows [][]any) error {
	return conn.Raw(func(raw any) error {
		_, err := raw.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromRows(rows))
		return err
	})
}

func (p *postgres) rejects(err error) bool {
	const dataException, constraintViolation = "22", "23"
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(e.Code, dataException) || strings.HasPrefix(e.Code, constraintViolation))
}

func (p *postgres) isUserError(err error) bool {
	const invalidAuthorization, noDatabase, noPrivilege, foreignTable = "28", "3D000", "42501", "42P07"
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(e.Code, invalidAuthorization) || e.Code == noDatabase || e.Code == noPrivilege || e.Code == foreignTable)
}

// serverError picks a server's refusal from the errors of all attempts to connect, of which the
// first is often a mere lack of TLS.
func serverError(err error) error {
	const noDatabase = "3D000"
	e, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err
	case e.Code == noDatabase:
		return fmt.Errorf("%w; create it, as with createdb, or name another", e)
	}
	return e
}
