//go:build unix

package store

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/testenv"
)

func TestAFrozenPostgresIsToldFromASlowOne(t *testing.T) {
	ctx := netwatch.WithProbeDelay(t.Context(), 50*time.Millisecond)
	server := testenv.StartPostgres(t)
	s, err := Open(Location{URL: server.Database(t) + "&connect_timeout=2"})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var conn *sql.Conn
	testenv.Eventually(t, "a connection", func() bool { // a busy machine may miss the short connect_timeout
		conn, err = s.db.Conn(ctx)
		return err == nil
	})
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `SELECT pg_sleep(0.4)`); err != nil {
		t.Errorf("a slow statement: %v", err)
	}

	thaw := server.Freeze(t)
	defer thaw()
	if _, err := conn.ExecContext(ctx, `SELECT pg_sleep(60)`); !errors.Is(err, netwatch.ErrFrozen) && !Disconnected(err) {
		t.Errorf("a statement on a frozen server ended with %v", err)
	}
}
