package clustertest

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"testing"

	"github.com/sparsesweep/sparsesweep/coordinator"
	"github.com/sparsesweep/sparsesweep/internal/api"
	"github.com/sparsesweep/sparsesweep/internal/control"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/testenv"
	"github.com/sparsesweep/sparsesweep/internal/testenv/fixture"
	"github.com/sparsesweep/sparsesweep/worker"
)

const slotArgument = "-serve-slot"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == slotArgument {
		if err := worker.ServeSlot(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// TestInProcess uses the two packages as a program would, where the race detector sees them.
func TestInProcess(t *testing.T) {
	postgres, quiet := testenv.StartPostgres(t), slog.New(slog.DiscardHandler)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	nats := address(t)
	c, err := coordinator.Start(ctx, coordinator.Config{DB: postgres.Database(t), Dir: t.TempDir(), NATSListen: nats, Logger: quiet})
	if err != nil {
		t.Fatal(err)
	}
	var workers sync.WaitGroup
	for range 2 {
		workers.Go(func() {
			if err := worker.Run(ctx, worker.Config{NATS: nats, Slots: 2, SlotCommand: []string{os.Args[0], slotArgument}, Logger: quiet}); err != nil {
				t.Error(err)
			}
		})
	}
	defer func() {
		stop()
		workers.Wait()
		if err := c.Wait(); err != nil {
			t.Error(err)
		}
	}()

	client := api.NewHandlerClient(c.Handler())
	defer client.Close()
	batch := fixture.Batch(t,
		fixture.Tiny("quick", 1, 200), digitStudy("endless", endless, 1),
		digitStudy("shared", 2, 1, "early_terminate: {type: hyperband, min_iter: 1, eta: 2}")+"  atoms: 8\n  epochs: [1, 2]\n  mu: [0, 1e4]\n")
	testenv.Eventually(t, "the submission", func() bool {
		_, err := control.Send(ctx, client, batch, store.SubmitOptions{})
		return err == nil
	})
	until := func(name string, condition func(store.Status) bool) {
		testenv.Eventually(t, name, func() bool {
			status, err := client.Status(ctx, name)
			return err == nil && condition(status)
		})
	}
	until("endless", func(s store.Status) bool { return s.Running == 1 })
	postgres.Stop(true)
	postgres.Start(t)
	until("quick", func(s store.Status) bool { return s.Succeeded == 200 })
	until("shared", func(s store.Status) bool { return s.Succeeded+s.Pruned == 4 })
	testenv.Eventually(t, "the cancel", func() bool {
		_, err := client.Act(ctx, store.Cancel, "endless")
		return err == nil
	})
	until("endless", func(s store.Status) bool { return s.Cancelled == 1 })
}
