package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/report/progress"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [STUDY...]",
		Short: "Count the trials of studies by state, with the time left",
	}
	place, format := addPlaceFlags(cmd), addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx := cmd.Context()
		var statuses []store.Status
		err := place.read(ctx, func(r reader) (err error) {
			if len(names) == 0 {
				statuses, err = r.Statuses(ctx)
			} else {
				statuses, err = statusesOf(ctx, r, names)
			}
			if active := activeStudies(statuses); len(active) > 0 {
				if why := place.whyStill(ctx, r, active); why != "" {
					fmt.Fprintln(cmd.ErrOrStderr(), why)
				}
			}
			return err
		})
		if errors.Is(err, store.ErrEmpty) && len(names) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), err)
		} else if err != nil {
			return err
		}
		for _, s := range statuses {
			if s.Reason != "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "study %q is paused: %s\n", s.Study, s.Reason)
			}
		}
		return printAll(cmd, *format, statusColumns(*format), statuses)
	}
	return cmd
}

func statusColumns(format table.Format) []column[store.Status] {
	type s = store.Status
	columns := []column[s]{
		textColumn("study", func(s s) string { return s.Study }),
		textColumn("state", func(s s) string { return string(s.State) }),
		intColumn("priority", func(s s) int64 { return s.Priority }),
		intColumn("trials", func(s s) int { return s.Trials }),
		intColumn("pending", func(s s) int { return s.Pending }),
		intColumn("queued", func(s s) int { return s.Queued }),
		intColumn("running", func(s s) int { return s.Running }),
		intColumn("succeeded", func(s s) int { return s.Succeeded }),
		intColumn("failed", func(s s) int { return s.Failed }),
		intColumn("pruned", func(s s) int { return s.Pruned }),
		intColumn("cancelled", func(s s) int { return s.Cancelled }),
	}
	if format == table.Table {
		return append(columns, textColumn("left", func(s s) string {
			if s.SecondsLeft == nil {
				return ""
			}
			return progress.Duration(*s.SecondsLeft)
		}))
	}
	return append(columns,
		floatColumn("seconds_left", func(s s) *float64 { return s.SecondsLeft }),
		optionalTextColumn("reason", func(s s) *string { return nonEmpty(s.Reason) }),
		textColumn("method", func(s s) string { return s.Method }),
		textColumn("metric", func(s s) string { return s.Metric }),
		textColumn("goal", func(s s) string { return s.Goal }),
		intColumn("revision", func(s s) int { return s.Revision }),
		timeColumn("submitted_at", func(s s) *time.Time { return &s.SubmittedAt }))
}

func nonEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
