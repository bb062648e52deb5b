package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/api"
	"github.com/sparsesweep/sparsesweep/internal/netwatch"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

// hintPatience bounds the questions behind a hint, which no command should wait for.
const hintPatience = 2 * time.Second

// about describes the coordinator that works on the studies of r, as far as that is known.
func (p *place) about(ctx context.Context, r reader) (api.About, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, hintPatience, errNoAnswer)
	defer cancel()
	s, direct := r.(*store.Store)
	if !direct {
		return r.(*api.Client).About(ctx)
	}
	dispatching, err := s.Dispatching(ctx)
	client, about, frozen := p.resident(ctx, s)
	switch {
	case client != nil:
		return about, client.Close()
	case dispatching:
		return api.About{Dispatching: true}, err
	}
	return api.About{}, cmp.Or(err, frozen)
}

func activeStudies(statuses []store.Status) (names []string) {
	for _, s := range statuses {
		if s.State == store.StudyActive {
			names = append(names, s.Study)
		}
	}
	return names
}

// whyStill explains, if it can, why some studies with trials left are not being trained.
func (p *place) whyStill(ctx context.Context, r reader, waiting []string) string {
	about, err := p.about(ctx, r)
	switch {
	case errors.Is(err, netwatch.ErrFrozen):
		return err.Error()
	case err != nil:
		return ""
	case about.OnlyStudies != nil:
		return leftOut(about, waiting)
	case !about.Dispatching:
		return "no coordinator is at work; start one with sparsesweep coordinator, or use sparsesweep run"
	}
	if workers, err := r.Workers(ctx); err == nil && len(workers) == 0 {
		return "no worker is connected; start one with sparsesweep worker"
	}
	return ""
}

// warnIfUnattended tells the user if nothing is going to train studies that have just been queued.
func (p *place) warnIfUnattended(cmd *cobra.Command, queued []string) {
	if len(queued) == 0 {
		return
	}
	_ = p.read(cmd.Context(), func(r reader) error { // the command has done its job either way
		about, err := p.about(cmd.Context(), r)
		if text := leftOut(about, queued); text != "" {
			warn(cmd, text)
		} else if s, direct := r.(*store.Store); direct && err == nil && !about.Dispatching {
			warn(cmd, fmt.Sprintf("the trials wait in %s, where no coordinator is at work; "+
				"start one there with sparsesweep coordinator or sparsesweep run, or name another with --server", s))
		}
		return err
	})
}

// leftOut returns a notice of those of the studies that a live run does not work on, or "".
func leftOut(about api.About, names []string) string {
	var quoted []string
	for _, name := range names {
		if about.OnlyStudies != nil && !slices.Contains(about.OnlyStudies, name) {
			quoted = append(quoted, fmt.Sprintf("%q", name))
		}
	}
	if len(quoted) == 0 {
		return ""
	}
	return fmt.Sprintf("the run at work here trains only the studies that it was started with, so not %s; "+
		"once it has ended, use sparsesweep run on the study file, or sparsesweep coordinator, which trains every study", strings.Join(quoted, ", "))
}
