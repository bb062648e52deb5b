package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/coordinator"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const (
	defaultListen     = "127.0.0.1:8080"
	defaultNATSListen = "127.0.0.1:4222"
)

func newCoordinatorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "coordinator",
		Short: "Serve a cluster: queue trials for workers, and store their results",
		Long: `Coordinator is the long-running service. It hands the trials of submitted studies to workers through
NATS, stores their results, and serves the HTTP API, the dashboard, /healthz, /readyz and /metrics.

Without --nats it embeds a NATS server, and without --db it keeps results in SQLite. A second
coordinator on the same database stands by, and takes over when the first one goes.`,
		Example: `  sparsesweep coordinator
  SPARSESWEEP_TOKEN=… sparsesweep coordinator --listen :8080 --nats-listen :4222 --db postgres://db/sweeps`,
		Args: cobra.NoArgs,
	}
	var config coordinator.Config
	var location store.Location
	addDatabaseFlags(cmd, &location)
	cmd.Flags().StringVar(&config.Listen, "listen", defaultListen, "the `address` of the HTTP API and the dashboard")
	cmd.Flags().StringVar(&config.NATSListen, "nats-listen", "", "the `address` of the embedded NATS server (default "+defaultNATSListen+")")
	cmd.Flags().IntVar(&config.NATSReplicas, "nats-replicas", 0, "`copies` of each stream (default 3 in a NATS cluster of that size, else 1)")
	cmd.Flags().DurationVar(&config.Lease, "lease", coordinator.DefaultLease, "how long a silent worker keeps a trial")
	server, logs := addServerFlags(cmd), addLogFlags(cmd, "info")
	external := addNATSFlags(cmd, "use the NATS server at this `URL`; for a cluster, several, separated by commas")
	maxData, maxMemory := addMaxDataFlag(cmd), addMaxMemoryFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		config.DB, config.Dir, config.NoWAL = location.URL, location.Dir, location.NoWAL
		config.NATS, config.Token = external.url, server.token
		config.MaxDataSize, config.MaxTrialMemory = *maxData, *maxMemory
		if config.NATS == "" {
			config.NATSListen = cmp.Or(config.NATSListen, defaultNATSListen)
		}
		if config.Lease <= 0 {
			return usererr.Errorf("--lease is %s; it should be a time such as 30s", config.Lease)
		}
		if config.Logger, err = logs.logger(cmd.ErrOrStderr()); err != nil {
			return err
		}
		if config.TLS, err = server.tls(); err != nil {
			return err
		}
		if config.NATSOptions, err = external.options(""); err != nil {
			return err
		}
		c, err := coordinator.Start(cmd.Context(), config)
		if err != nil {
			return err
		}
		return c.Wait()
	}
	return cmd
}
