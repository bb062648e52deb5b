package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/control"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

// actions has each action's help, and its message with a place for a number of trials.
var actions = map[store.Action]struct{ help, message string }{
	store.Pause:  {"Start no more trials of a study, and let the running ones end", "paused, with %s unfinished"},
	store.Resume: {"Go on with a paused or cancelled study", "resumed, with %s to go"},
	store.Cancel: {"Stop a study's unfinished trials, the running ones too", "cancelled %s"},
	store.Retry:  {"Queue a study's failed trials again", "queued %s again"},
	store.Delete: {"Remove a study, and the results that no other study shares", "deleted, with its %s"},
}

func newActionCommand(action store.Action) *cobra.Command {
	cmd := &cobra.Command{Use: string(action) + " STUDY...", Short: actions[action].help, Args: cobra.MinimumNArgs(1)}
	place := addPlaceFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		var queued []string
		defer func() { place.warnIfUnattended(cmd, queued) }()
		return place.write(cmd.Context(), nil, func(c control.Controller) error {
			var refused []error
			for _, name := range names {
				trials, err := c.Act(cmd.Context(), action, name)
				if errors.Is(err, store.ErrNotFound) { // a slip in one name holds up no other
					refused = append(refused, err)
					continue
				}
				if err != nil {
					return err
				}
				if trials > 0 && (action == store.Resume || action == store.Retry) {
					queued = append(queued, name)
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", table.Harmless(name), fmt.Sprintf(actions[action].message, counted(trials, "trial")))
			}
			return errors.Join(refused...)
		})
	}
	return cmd
}
