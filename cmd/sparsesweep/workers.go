package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/cli/backend"
	"github.com/sparsesweep/sparsesweep/internal/report/listing"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

func newWorkersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workers",
		Short: "List the workers, and the trials that they run",
		Args:  cobra.NoArgs,
	}
	studies := addBackendFlags(cmd)
	format := addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var workers []store.Worker
		err := studies.Read(cmd.Context(), func(r backend.Reader) (err error) {
			workers, err = r.Workers(cmd.Context())
			if err == nil && len(workers) == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), cmp.Or(studies.WhyIdle(cmd.Context(), r, nil), "no worker is connected"))
			}
			return err
		})
		if errors.Is(err, store.ErrEmpty) {
			fmt.Fprintln(cmd.ErrOrStderr(), err)
		} else if err != nil {
			return err
		}
		return listing.Workers(cmd.OutOrStdout(), *format, workers)
	}
	return cmd
}
