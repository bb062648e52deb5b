// Package scaffold writes a first study for a source and a target. It goes by their sizes, their
// features and their classes' shares. It trains nothing, so no score has a say in the study.
package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/dataset"
	"github.com/sparsesweep/sparsesweep/internal/studyfile"
)

// A Draft is a study file that has been checked against its data.
type Draft struct {
	Text     []byte
	Trials   int
	Warnings []string
}

// New drafts the study file that is to be saved at path. The specs' paths start from the working
// directory.
func New(ctx context.Context, source, target dataset.Spec, path string, options studyfile.Options) (*Draft, error) {
	reading := dataset.Options{DataDir: options.DataDir, MaxBytes: options.Limits.DataSize, Progress: options.Download}
	specs := [2]dataset.Spec{source, target}
	if err := checkDistinct(ctx, specs, reading); err != nil {
		return nil, err
	}
	var notes []string
	reading.Note = func(note string) {
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	pair, err := dataset.LoadPair(ctx, source, target, reading)
	if err != nil {
		return nil, withLabelsAdvice(err, target)
	}
	if excludeUnshared(&specs, pair) {
		notes = []string{"the columns that only one domain has are left out; see exclude in the study"}
		if pair, err = dataset.LoadPair(ctx, specs[0], specs[1], reading); err != nil {
			return nil, err
		}
	}
	for side := range specs {
		nameColumns(&specs[side], pair.Domain(dataset.Side(side)).Set.Schema())
		relocate(&specs[side], filepath.Dir(path))
	}
	text := newPlan(newProfile(pair)).text(specs)

	batch, err := studyfile.Load(ctx, []studyfile.File{{Path: path, Content: text}}, options)
	if err != nil {
		return nil, err
	}
	draft := &Draft{Text: text, Trials: batch.Studies[0].Count(), Warnings: notes}
	for _, warning := range batch.Warnings {
		if !slices.ContainsFunc(notes, func(note string) bool { return repeats(warning, note) }) {
			draft.Warnings = append(draft.Warnings, warning)
		}
	}
	return draft, nil
}

// withLabelsAdvice is for an error about the target's labels, which were named for both domains or
// guessed, and which the target may not have.
func withLabelsAdvice(err error, target dataset.Spec) error {
	text := err.Error()
	isAboutLabels := strings.HasPrefix(text, "target: ") && strings.Contains(text, "labels") || strings.Contains(text, "target labels")
	if isAboutLabels && target.Labels != dataset.NoLabels {
		return fmt.Errorf("%w; for a target without labels, add --target-labels none", err)
	}
	return err
}

// repeats reports whether a study's warning is a note from reading the data, under whatever path.
func repeats(warning, note string) bool {
	_, afterPath, _ := strings.Cut(note, ": ")
	return strings.HasSuffix(warning, cmp.Or(afterPath, note))
}
