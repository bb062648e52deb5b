package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/cli/backend"
)

const healthTimeout = 5 * time.Second

func newHealthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Check that a coordinator answers",
		Long: `Health asks a coordinator's /healthz once, and exits with status 0 if all is well. It needs no token.
It is the health check of a container, which has no other program.`,
		Args: cobra.NoArgs,
	}
	var b backend.Backend
	cmd.Flags().StringVar(&b.Server, "server", "http://"+defaultListen, "the coordinator's `URL`; of several, separated by commas, one has to pass")
	addCAFlag(cmd, &b.CAFile)
	cmd.Flags().StringVar(&b.Token, "token", "", "a `token` to send, which only a proxy in front of the coordinator may want")
	ready := cmd.Flags().Bool("ready", false, "ask /readyz: the coordinator has to lead, and to reach its database and NATS")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := b.Client()
		if err != nil {
			return err
		}
		defer client.Close()
		if err := client.Health(cmd.Context(), *ready, healthTimeout); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "ok")
		return nil
	}
	return cmd
}
