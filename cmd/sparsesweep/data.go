package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/report/progress"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
)

func newDataCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "data", Short: "List, download, inspect and draw from data sets"}
	cmd.AddCommand(newDataListCommand(), newDataFetchCommand(), newDataInspectCommand(), newDataDrawCommand())
	return cmd
}

func newDataListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the data sets that a study can name, and which of them are here",
		Args:  cobra.NoArgs,
	}
	var options dataset.Options
	addDataDirFlag(cmd, &options.DataDir)
	format := addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return table.Print(cmd.OutOrStdout(), *format, dataset.Catalog(options), func(row *table.Row, set dataset.Known) {
			state := "absent"
			if set.Embedded {
				state = "embedded"
			} else if set.Path != "" {
				state = "present"
			}
			row.Text("name", set.Name)
			row.Text("state", state)
			row.Int("samples", set.Samples)
			row.Int("features", set.Features)
			row.Int("classes", set.Classes)
			row.Text("description", set.Description)
			row.Text("credit", set.Credit)
		})
	}
	return cmd
}

func newDataFetchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fetch NAME...",
		Short: "Download named data sets, and print where they are",
		Long: `Download named data sets into --data-dir, and print where they are.

A file that is there already is kept if its checksum is right, and otherwise downloaded again.`,
		Args: cobra.MinimumNArgs(1),
	}
	var options dataset.Options
	addDataDirFlag(cmd, &options.DataDir)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		for _, name := range names {
			path, err := dataset.Fetch(cmd.Context(), name, withProgress(cmd, options))
			if err != nil {
				return err
			}
			if path == "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "%s is part of the program, and needs no download\n", name)
			} else {
				fmt.Fprintln(cmd.OutOrStdout(), path)
			}
		}
		return nil
	}
	return cmd
}

// withProgress makes options report downloads, and the guesses of file readers, on standard error.
func withProgress(cmd *cobra.Command, options dataset.Options) dataset.Options {
	options.Progress = progress.Download(cmd.ErrOrStderr())
	noted := map[string]bool{} // a file may be read more than once
	options.Note = func(message string) {
		if !noted[message] {
			fmt.Fprintln(cmd.ErrOrStderr(), "note:", table.Sanitize(message))
		}
		noted[message] = true
	}
	return options
}
