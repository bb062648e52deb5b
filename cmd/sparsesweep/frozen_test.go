//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
)

func TestCommandsGiveUpOnAFrozenCoordinator(t *testing.T) {
	dir := t.TempDir()
	p := launch(t, "coordinator", "--listen=127.0.0.1:0", "--nats-listen=127.0.0.1:0", "--dir", dir)
	server, file := "--server="+awaitLog(t, p, `url=(\S+)`), tinyStudies(t, fixture.Tiny("tiny", 1, 2))
	invoke(t, exitDone, "submit", file, server)
	thaw := p.Freeze(t)
	defer thaw()

	ctx := netwatch.WithProbeDelay(t.Context(), 50*time.Millisecond)
	for _, args := range [][]string{
		{"status", server}, {"workers", server}, {"results", "tiny", server}, {"compare", "tiny", server},
		{"submit", file, server}, {"cancel", "tiny", server}, {"delete", "tiny", server},
		{"model", "tiny", "--out", filepath.Join(dir, "model.npz"), server},
		{"submit", file, "--dir", dir}, {"pause", "tiny", "--dir", dir},
	} {
		var out, log strings.Builder
		if status := execute(ctx, args, &out, &log); status != exitFailed || !strings.Contains(log.String(), "does not answer") {
			t.Errorf("%q ended with status %d: %s", args, status, &log)
		}
		checkNoSecret(t, out.String()+log.String())
	}
	if statuses := invokeJSON[store.Status](t, "status", "--dir", dir); statuses[0].State != store.StudyActive {
		t.Errorf("the study stands at %+v", statuses[0])
	}
}
