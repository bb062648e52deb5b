package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/store"
)

// printLeaderboards prints at most limit configurations of each study, or with 0 all of them: as
// a table each, or together in any other format.
func printLeaderboards(ctx context.Context, cmd *cobra.Command, r reader, format table.Format, names []string, limit int) error {
	if format != table.Table {
		return printEach(cmd, format, rankingColumns(), func(yield func(store.Ranking) error) error {
			for _, name := range names {
				if err := r.Leaderboard(ctx, name, store.Page{Limit: limit}, yield); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for _, name := range names {
		if len(names) > 1 {
			fmt.Fprintf(cmd.OutOrStdout(), "\n%s\n", table.Harmless(name))
		}
		t, err := analysis.Load(ctx, r, name)
		if err != nil {
			return err
		}
		if err := leaderboardExhibit(t, limit).print(cmd.OutOrStdout(), compareFormat(format)); err != nil {
			return err
		}
	}
	return nil
}

func rankingSetting(r store.Ranking) store.Setting { return r.Setting }

func rankingColumns() []column[store.Ranking] {
	type r = store.Ranking
	return slices.Concat(
		[]column[r]{
			textColumn("study", func(r r) string { return r.Study }),
			intColumn("rank", func(r r) int { return r.Rank }),
		},
		within(rankingSetting, settingColumns()),
		[]column[r]{
			intColumn("seeds", func(r r) int { return r.Seeds }),
			floatColumn("objective_mean", func(r r) *float64 { return &r.ObjectiveMean }),
			floatColumn("objective_std", func(r r) *float64 { return r.ObjectiveStd }),
			floatColumn("test_accuracy_mean", func(r r) *float64 { return r.TestAccuracyMean }),
			floatColumn("test_accuracy_std", func(r r) *float64 { return r.TestAccuracyStd }),
		})
}
