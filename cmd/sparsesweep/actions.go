package main

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/control"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

// actions has each action's help, and its message, in which %s stands for a number of trials.
var actions = map[store.Action]struct{ help, message string }{
	store.Pause:  {"Start no more trials of a study, and let the running ones end", "paused, with %s unfinished"},
	store.Resume: {"Go on with a paused or cancelled study", "resumed, with %s to go"},
	store.Cancel: {"Stop a study's unfinished trials, the running ones too", "cancelled %s"},
	store.Retry:  {"Queue a study's failed trials again", "queued %s again"},
	store.Delete: {"Remove a study, and the results that no other study shares", "deleted, with its %s"},
}

func newActionCommand(action store.Action) *cobra.Command {
	cmd := &cobra.Command{Use: string(action) + " STUDY...", Short: actions[action].help, Args: cobra.MinimumNArgs(1)}
	studies := addBackendFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx := cmd.Context()
		var queued []string
		err := studies.Write(ctx, nil, func(c control.Controller) error {
			var notFound []error
			for _, name := range names {
				trials, err := c.Act(ctx, action, name)
				if errors.Is(err, store.ErrNotFound) { // one mistyped name should not hold up the others
					notFound = append(notFound, err)
					continue
				}
				if err != nil {
					return err
				}
				if trials > 0 && (action == store.Resume || action == store.Retry) {
					queued = append(queued, name)
				}
				message := fmt.Sprintf(actions[action].message, english.Plural(trials, "trial", ""))
				fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", table.Sanitize(name), message)
			}
			return errors.Join(notFound...)
		})
		warn(cmd, studies.QueueWarnings(ctx, queued)...)
		return err
	}
	return cmd
}
