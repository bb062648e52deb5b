package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/coordinator"
	"github.com/sparsesweep/sparsesweep/internal/api"
	"github.com/sparsesweep/sparsesweep/internal/report/progress"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
	"github.com/sparsesweep/sparsesweep/worker"
)

// runLimit is how many configurations of a study run prints as a table.
const runLimit = 20

type runFlags struct {
	prepareFlags
	location store.Location
	worker   worker.Config
	submit   store.SubmitOptions
	listen   string
	server   *serverFlags
	logs     *logFlags
	format   *table.Format
}

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run STUDY.yaml...",
		Short: "Run studies on this machine, and print their leaderboards",
		Long: `Run is a coordinator, a NATS server and a worker in one. It works on the named studies only, and
prints their leaderboards at the end. Run again, it resumes, and trains only what is missing.

With --listen it also serves the dashboard, and stays until it is interrupted. It then needs no
study file, so it can show what --dir holds.`,
		Example: `  sparsesweep run examples/thesis.yaml
  sparsesweep run --listen 127.0.0.1:8080`,
	}
	flags := addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && flags.listen == "" {
			return usererr.Errorf("name a study file, or try one that is built in with sparsesweep demo")
		}
		return flags.run(cmd, trial.Files(args...))
	}
	return cmd
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	f := &runFlags{prepareFlags: addPrepareFlags(cmd), server: addServerFlags(cmd), logs: addLogFlags(cmd, "error"), format: addFormatFlag(cmd)}
	addDatabaseFlags(cmd, &f.location)
	addSlotFlags(cmd, &f.worker)
	addSubmitFlags(cmd, &f.submit)
	cmd.Flags().StringVar(&f.listen, "listen", "", "serve the dashboard and the HTTP API at this `address`")
	return f
}

func (f *runFlags) run(cmd *cobra.Command, files []trial.File) (err error) {
	display := progress.New(cmd.ErrOrStderr())
	defer display.Close()
	config := coordinator.Config{
		DB: f.location.URL, Dir: f.location.Dir, NoWAL: f.location.NoWAL, Listen: f.listen, Token: f.server.token,
	}
	limits := f.limits()
	config.MaxDataSize, config.MaxTrialMemory = limits.DataSize, limits.TrialMemory
	if config.Logger, err = f.logs.logger(display); err != nil {
		return err
	}
	if config.TLS, err = f.server.tls(); err != nil {
		return err
	}
	if err := f.worker.Validate(); err != nil {
		return err
	}
	batch := &trial.Batch{}
	if len(files) > 0 {
		if batch, err = f.prepare(cmd, files); err != nil {
			return err
		}
	}
	config.OnlyStudies = studyNames(batch)

	// The coordinator outlasts the worker, to store what that hands back.
	serving, stopServing := context.WithCancel(context.WithoutCancel(cmd.Context()))
	defer stopServing()
	c, err := coordinator.Start(serving, config)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(cmd.Context())
	defer fail(nil)
	go func() { fail(c.Wait()) }()
	defer func() {
		stopServing()
		err = cmp.Or(c.Wait(), err)
	}()
	if f.listen != "" {
		scheme := map[bool]string{false: "http", true: "https"}[config.TLS != nil]
		fmt.Fprintf(display, "the dashboard is at %s://%s\n", scheme, c.HTTPAddress())
	}
	if len(files) > 0 {
		err = f.work(ctx, cmd, c, batch, display)
	}
	if _, ended := errors.AsType[shortfall](err); f.listen != "" && (err == nil || ended) {
		fmt.Fprintln(display, "serving the dashboard; press Ctrl-C to stop")
		if len(files) > 0 { // its studies may be retried, or submitted again
			if err := f.train(ctx, c, display); err != nil {
				return err
			}
		}
		<-ctx.Done()
	}
	return err
}

// train runs a worker for c until ctx ends.
func (f *runFlags) train(ctx context.Context, c *coordinator.Coordinator, display *progress.Display) (err error) {
	config := f.worker
	config.NATSOptions = c.WorkerOptions()
	if config.Logger, err = f.logs.logger(display); err != nil {
		return err
	}
	if config.SlotCommand, err = slotCommand(); err != nil {
		return err
	}
	return worker.Run(ctx, config)
}

// work submits a batch to c, trains it, and prints the leaderboards.
func (f *runFlags) work(ctx context.Context, cmd *cobra.Command, c *coordinator.Coordinator, batch *trial.Batch, display *progress.Display) (err error) {
	client := api.NewHandlerClient(c.Handler())
	defer client.Close()
	if err := send(ctx, display, client, batch, f.submit); err != nil {
		return err
	}
	names := studyNames(batch)
	batch.Blobs = nil // the database has them now

	working, stop := context.WithCancelCause(ctx)
	var done sync.WaitGroup
	done.Go(func() { stop(f.train(working, c, display)) })
	statuses, err := follow(working, client, names, display, nil) // the coordinator logs what holds it up
	awaitPruned(working, client)
	stop(nil)
	done.Wait()
	display.Close()
	if err != nil {
		if cmd.Context().Err() != nil {
			fmt.Fprintln(display, "finished trials are kept; the same command resumes")
		}
		return err
	}
	limit := 0
	if *f.format == table.Table {
		limit = runLimit
	}
	if err := printLeaderboards(ctx, cmd, client, *f.format, names, limit); err != nil {
		return err
	}
	return judge(ctx, display, client, statuses)
}

// awaitPruned gives the trials that were pruned last a moment to report their curves and CPU time.
func awaitPruned(ctx context.Context, r reader) {
	unwanted := func(w store.Worker) bool {
		return slices.ContainsFunc(w.Running, func(run store.Run) bool { return run.Study == "" })
	}
	for deadline := time.Now().Add(2 * time.Second); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if workers, err := r.Workers(ctx); err != nil || !slices.ContainsFunc(workers, unwanted) {
			return
		}
	}
}
