package main

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/cli/backend"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/params"
	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// trialChoiceFlags choose one trial of a study. At most one of them is given.
type trialChoiceFlags struct {
	trial, config string
	rank          int
	where         []string
}

func addTrialChoiceFlags(cmd *cobra.Command) *trialChoiceFlags {
	f := &trialChoiceFlags{}
	cmd.Flags().StringVar(&f.trial, "trial", "", "the trial's `ID`, or the start of it")
	cmd.Flags().StringVar(&f.config, "config", "", "the configuration with this `ID`, or the start of it")
	cmd.Flags().IntVar(&f.rank, "rank", 1, "the configuration at this `place` on the leaderboard")
	cmd.Flags().StringSliceVar(&f.where, "where", nil, "the best configuration with `NAME=VALUE`")
	cmd.MarkFlagsMutuallyExclusive("trial", "config", "rank", "where")
	return f
}

func (f *trialChoiceFlags) find(cmd *cobra.Command, r backend.Reader, name string) (store.Result, error) {
	ctx := cmd.Context()
	if f.trial != "" {
		detail, err := r.Trial(ctx, name, f.trial)
		return detail.Result, err
	}
	if f.config == "" && f.where == nil && f.rank == 1 {
		return analysis.FindBestTrial(ctx, r, name)
	}
	conditions, err := parseConditions("--where", f.where)
	if err != nil {
		return store.Result{}, err
	}
	var matches []string // IDs, best first
	err = r.Leaderboard(ctx, name, store.Page{}, func(row store.Ranking) error {
		config, err := params.Table.DecodeJSON(row.Params)
		differs := func(want param.Setting) bool {
			value, used := config.Get(want.Name)
			return !used || value != want.Value
		}
		if err == nil && strings.HasPrefix(row.ConfigID, strings.ToLower(f.config)) && !slices.ContainsFunc(conditions, differs) {
			matches = append(matches, row.ConfigID)
		}
		return err
	})
	switch {
	case err != nil:
	case f.config != "" && len(matches) == 0:
		err = usererr.Errorf("no finished configuration has the ID %q; results --format csv lists them as config_id", f.config)
	case f.config != "" && len(matches) > 1:
		err = usererr.Errorf("the IDs of %d configurations start with %q; give more digits", len(matches), f.config)
	case f.where != nil && len(matches) == 0:
		err = usererr.Errorf("no finished configuration has %s; the results command lists them", strings.Join(f.where, ","))
	case f.rank < 1 || f.rank > len(matches):
		err = usererr.Errorf("--rank is %d, but study %q has %s, ranked from 1", f.rank, name, english.Plural(len(matches), "finished configuration", ""))
	default:
		return analysis.FindTrial(ctx, r, name, matches[f.rank-1])
	}
	return store.Result{}, err
}
