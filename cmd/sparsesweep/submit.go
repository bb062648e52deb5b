package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/control"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

func newSubmitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit STUDY.yaml...",
		Short: "Queue studies for a coordinator",
		Long: `Submit reads the studies' data here, uploads it, and queues the studies: all of them, or none.
A file may hold several, as YAML documents.

Submitting a study again under its name adds the new trials, and drops those not yet started that
lie outside the new space. Trials that any study has finished are not trained again.`,
		Example: `  sparsesweep submit tonight/*.yaml --server http://head-node:8080 --wait`,
		Args:    cobra.MinimumNArgs(1),
	}
	var options store.SubmitOptions
	addSubmitFlags(cmd, &options)
	wait := cmd.Flags().Bool("wait", false, "wait until the studies have finished")
	place, flags, format := addPlaceFlags(cmd), addPrepareFlags(cmd), addFormatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		batch, err := flags.prepare(cmd, trial.Files(args...))
		if err != nil {
			return err
		}
		var receipts []store.Receipt
		err = place.write(ctx, new(flags.limits()), func(c control.Controller) (err error) {
			receipts, err = control.Send(ctx, c, batch, options)
			return err
		})
		if err != nil {
			return err
		}
		out := table.NewWriter(cmd.OutOrStdout(), *format, table.Named("study", "trials", "added", "finished", "dropped"))
		var unfinished []string
		for _, r := range receipts {
			if r.Finished < r.Trials {
				unfinished = append(unfinished, r.Study)
			}
			if err := out.Write(table.Text(r.Study), table.Int(r.Trials), table.Int(r.Added), table.Int(r.Finished), table.Int(r.Dropped)); err != nil {
				return err
			}
		}
		if err := out.Close(); err != nil {
			return err
		}
		place.warnIfUnattended(cmd, unfinished)
		if !*wait {
			return nil
		}
		return place.read(ctx, func(r reader) error { return place.await(ctx, cmd, r, studyNames(batch)) })
	}
	return cmd
}

func addSubmitFlags(cmd *cobra.Command, options *store.SubmitOptions) {
	cmd.Flags().BoolVar(&options.Replace, "replace", false, "start a study of the same name afresh, even with other data or another metric")
	cmd.Flags().BoolVar(&options.Upgrade, "upgrade", false, "start a study of the same name afresh if an older revision trained it")
}

func studyNames(batch *trial.Batch) []string {
	names := make([]string, len(batch.Studies))
	for i, s := range batch.Studies {
		names[i] = s.Name
	}
	return names
}

// send submits a batch, and says in a line for each study what became of it.
func send(ctx context.Context, log io.Writer, c control.Controller, batch *trial.Batch, options store.SubmitOptions) error {
	receipts, err := control.Send(ctx, c, batch, options)
	for _, r := range receipts {
		parts := []string{counted(r.Trials, "trial")}
		if r.Finished > 0 {
			parts = append(parts, fmt.Sprintf("%d of them finished before", r.Finished))
		}
		if r.Dropped > 0 {
			parts = append(parts, fmt.Sprintf("%d others dropped", r.Dropped))
		}
		fmt.Fprintf(log, "%s: %s\n", table.Harmless(r.Study), strings.Join(parts, ", "))
	}
	return err
}
