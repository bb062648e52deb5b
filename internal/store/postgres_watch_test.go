//go:build unix

package store

import (
	"errors"
	"syscall"
	"testing"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/testenv"
)

func TestAFrozenPostgresIsToldFromASlowOne(t *testing.T) {
	defer netwatch.Shorten(50 * time.Millisecond)()
	server := testenv.StartPostgres(t)
	s, err := Open(Location{URL: server.Database(t) + "&connect_timeout=2"})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	conn, err := s.db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(t.Context(), `SELECT pg_sleep(0.4)`); err != nil {
		t.Errorf("a slow statement: %v", err)
	}

	server.Signal(syscall.SIGSTOP)
	defer server.Signal(syscall.SIGCONT)
	if _, err := conn.ExecContext(t.Context(), `SELECT pg_sleep(60)`); !errors.Is(err, netwatch.ErrFrozen) && !Disconnected(err) {
		t.Errorf("a statement on a frozen server ended with %v", err)
	}
}
