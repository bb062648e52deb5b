package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/report/progress"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/trial"
)

func newWorkersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workers",
		Short: "List the workers, and the trials that they run",
		Args:  cobra.NoArgs,
	}
	place, format := addPlaceFlags(cmd), addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var workers []store.Worker
		err := place.read(cmd.Context(), func(r reader) (err error) {
			if workers, err = r.Workers(cmd.Context()); err == nil && len(workers) == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), cmp.Or(place.whyStill(cmd.Context(), r, nil), "no worker is connected"))
			}
			return err
		})
		if errors.Is(err, store.ErrEmpty) {
			fmt.Fprintln(cmd.ErrOrStderr(), err)
		} else if err != nil {
			return err
		}
		return printAll(cmd, *format, workerColumns(*format), workers)
	}
	return cmd
}

func workerColumns(format table.Format) []column[store.Worker] {
	type w = store.Worker
	columns := []column[w]{
		textColumn("worker", func(w w) string { return w.Name }),
		intColumn("slots", func(w w) int { return w.Slots }),
		intColumn("busy", func(w w) int { return len(w.Running) }),
		textColumn("kernel", func(w w) string { return w.Kernel }),
		intColumn("revision", func(w w) int { return w.Revision }),
	}
	if format == table.Table {
		return append(columns,
			textColumn("memory", func(w w) string { return trial.FormatBytes(w.Memory) }),
			textColumn("running", describeRuns))
	}
	return append(columns,
		intColumn("memory", func(w w) int64 { return w.Memory }),
		textColumn("version", func(w w) string { return w.Version }),
		timeColumn("joined_at", func(w w) *time.Time { return &w.JoinedAt }),
		timeColumn("seen_at", func(w w) *time.Time { return &w.SeenAt }),
		jsonColumn("running", func(w w) []byte {
			runs, _ := json.Marshal(w.Running) // strings and times always encode
			return runs
		}))
}

func describeRuns(w store.Worker) string {
	const listed = 4
	if w.Revision != study.Revision {
		return fmt.Sprintf("nothing: trials need revision %d", study.Revision)
	}
	var parts []string
	for _, run := range w.Running[:min(len(w.Running), listed)] {
		parts = append(parts, fmt.Sprintf("%s/%.8s (%s)", run.Study, run.TrialID, progress.Duration(max(0, time.Since(run.StartedAt).Seconds()))))
	}
	if len(w.Running) > listed {
		parts = append(parts, fmt.Sprintf("and %d more", len(w.Running)-listed))
	}
	return strings.Join(parts, ", ")
}
