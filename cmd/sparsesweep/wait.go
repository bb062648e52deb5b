package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/report/progress"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

const (
	pollInterval = 100 * time.Millisecond
	// stillTime is how long nothing may run before the user is told why.
	stillTime = 5 * time.Second
)

// pollPatience is how long a question about a study may go unanswered before it is asked again.
var pollPatience = 15 * time.Second

var errNoAnswer = fmt.Errorf("the coordinator or the database %w", netwatch.ErrFrozen)

func newWaitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait STUDY...",
		Short: "Show progress until studies have finished",
		Long: `Wait shows progress until the studies have finished, through any restart of the coordinator or the
database. Its exit status is 1 if a study was cancelled, or a trial of its present space failed.`,
		Args: cobra.MinimumNArgs(1),
	}
	place := addPlaceFlags(cmd)
	timeout := cmd.Flags().Duration("timeout", 0, "give up after this long, with exit status 1")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		ctx := cmd.Context()
		if *timeout < 0 {
			return usererr.Errorf("--timeout is %s; it should be a time such as 2h, or 0 for no limit", *timeout)
		}
		if *timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, *timeout, fmt.Errorf("not finished within --timeout %s", *timeout))
			defer cancel()
		}
		return place.read(ctx, func(r reader) error { return place.await(ctx, cmd, r, names) })
	}
	return cmd
}

func (p *place) await(ctx context.Context, cmd *cobra.Command, r reader, names []string) error {
	display := progress.New(cmd.ErrOrStderr())
	statuses, err := follow(ctx, r, names, display, func(waiting []string) string { return p.whyStill(ctx, r, waiting) })
	display.Close()
	if err != nil {
		return err
	}
	return judge(ctx, cmd.ErrOrStderr(), r, statuses)
}

// follow shows the studies' progress until none has a trial left. Once it has seen them, it
// outwaits any fault of the coordinator or the database. It asks explain, if that is not nil, why
// nothing runs.
func follow(ctx context.Context, r reader, names []string, display *progress.Display, explain func(waiting []string) string) ([]store.Status, error) {
	said, moved := "", time.Now()
	say := func(text string) {
		if text != said && text != "" {
			fmt.Fprintln(display, text)
		}
		said = text
	}
	for seen := false; ; {
		statuses, err := statusesOf(ctx, impatient{r}, names)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case seen && errors.Is(err, store.ErrNotFound):
			return nil, errors.New("the study has been deleted")
		case err != nil && !errors.Is(err, netwatch.ErrFrozen) && (!seen || usererr.Is(err)):
			return nil, err
		case err != nil:
			say("still waiting: " + err.Error())
		}
		waiting := err != nil
		for _, s := range statuses {
			display.Show(s)
			seen, waiting = true, waiting || s.Unfinished() > 0 && s.Reason == ""
			if s.Running > 0 || s.SecondsLeft != nil {
				moved = time.Now()
			}
		}
		if !waiting {
			return statuses, nil
		}
		if err == nil && explain != nil && time.Since(moved) > stillTime {
			say(explain(activeStudies(statuses)))
			moved = time.Now()
		}
		// Many studies, or a distant coordinator, are asked less often.
		netwatch.Sleep(ctx, pollInterval*time.Duration(min(len(names), 10)))
	}
}

// impatient gives up on a status that does not come: a frozen coordinator still takes connections.
type impatient struct{ reader }

func (r impatient) Status(ctx context.Context, name string) (store.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, pollPatience)
	defer cancel()
	status, err := r.reader.Status(ctx, name)
	if err != nil && ctx.Err() != nil {
		err = errNoAnswer
	}
	return status, err
}

func statusesOf(ctx context.Context, r reader, names []string) ([]store.Status, error) {
	statuses := make([]store.Status, len(names))
	for i, name := range names {
		var err error
		if statuses[i], err = r.Status(ctx, name); err != nil {
			return nil, err
		}
	}
	return statuses, nil
}
