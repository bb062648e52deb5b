package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
)

func newDataCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "data", Short: "List, download and inspect data sets"}
	cmd.AddCommand(newDataListCommand(), newDataFetchCommand(), newDataInspectCommand())
	return cmd
}

func newDataListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the data sets that a study can name, and which of them are here",
		Args:  cobra.NoArgs,
	}
	format, dataDir := addFormatFlag(cmd), addDataDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := table.NewWriter(cmd.OutOrStdout(), *format, table.Named("name", "state", "samples", "features", "classes", "description", "credit"))
		for _, set := range dataset.Catalog(dataset.Options{DataDir: *dataDir}) {
			state := "absent"
			if set.Embedded {
				state = "embedded"
			} else if set.Path != "" {
				state = "present"
			}
			if err := out.Write(table.Text(set.Name), table.Text(state), table.Int(set.Samples), table.Int(set.Features), table.Int(set.Classes),
				table.Text(set.Description), table.Text(set.Credit)); err != nil {
				return err
			}
		}
		return out.Close()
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
	dataDir := addDataDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		for _, name := range names {
			path, err := dataset.Fetch(cmd.Context(), name, reportingDataOptions(cmd.ErrOrStderr(), *dataDir, 0))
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

// reportingDataOptions returns options that tell w of downloads, and of the readers' choices.
func reportingDataOptions(w io.Writer, dataDir string, maxBytes int64) dataset.Options {
	file, isFile := w.(*os.File)
	progress := &downloadProgress{w: w, live: isFile && term.IsTerminal(int(file.Fd()))}
	return dataset.Options{
		DataDir:  dataDir,
		MaxBytes: maxBytes,
		Progress: progress.report,
		Note:     func(message string) { fmt.Fprintln(w, "note:", table.Harmless(message)) },
	}
}

// downloadProgress redraws one line on a terminal, and elsewhere prints a line for each quarter.
type downloadProgress struct {
	w    io.Writer
	live bool
	last string
}

func (p *downloadProgress) report(file string, done, total int64) {
	const mebibyte = 1 << 20
	line := fmt.Sprintf("downloading %s: %d MiB", file, done/mebibyte)
	if total > 0 {
		percent := 100 * done / total
		if !p.live {
			percent -= percent % 25
		}
		line = fmt.Sprintf("downloading %s: %3d%% of %.1f MiB", file, percent, float64(total)/mebibyte)
	}
	if line == p.last {
		return
	}
	p.last = line
	if p.live && done < total {
		fmt.Fprint(p.w, line, "\r")
	} else {
		fmt.Fprintln(p.w, line)
	}
}
