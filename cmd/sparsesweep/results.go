package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/store"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

func newResultsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "results STUDY",
		Short: "Print a study's leaderboard, or its trials",
		Long: `Results prints a study's configurations, best first, or with --trials every trial. A table shows
the parameters that vary, marks with = what cannot be told apart from the best, and always has
the baseline. The other formats have the columns of the views leaderboard and results.`,
		Example: `  sparsesweep results thesis --limit 10
  sparsesweep results thesis --trials --format csv > trials.csv`,
		Args: cobra.ExactArgs(1),
	}
	place, format := addPlaceFlags(cmd), addFormatFlag(cmd)
	trials := cmd.Flags().Bool("trials", false, "print a row for each trial")
	state := cmd.Flags().String("state", "", "print the trials in this `state`, such as failed")
	limit := cmd.Flags().Int("limit", 0, "print at most this many `rows`")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if err := checkLimit(*limit); err != nil {
			return err
		}
		ctx := cmd.Context()
		return place.read(ctx, func(r reader) error {
			if !*trials && *state == "" {
				return printLeaderboards(ctx, cmd, r, *format, names, *limit)
			}
			columns := resultColumns()
			if *format == table.Table {
				t, err := analysis.Load(ctx, r, names[0])
				if err != nil {
					return err
				}
				columns = briefResultColumns(t)
			}
			filter := store.Filter{State: store.State(*state), Page: store.Page{Limit: *limit}}
			return printEach(cmd, *format, columns, func(yield func(store.Result) error) error { return r.Results(ctx, names[0], filter, yield) })
		})
	}
	return cmd
}

func checkLimit(limit int) error {
	if limit < 0 {
		return usererr.Errorf("--limit is %d; it should be 1 or more, or 0 for all rows", limit)
	}
	return nil
}

// settingColumns are those that the two views have in common.
func settingColumns() []column[store.Setting] {
	type s = store.Setting
	return []column[s]{
		textColumn("model", func(s s) string { return s.Model }),
		floatColumn("lambda", func(s s) *float64 { return s.Lambda }),
		floatColumn("mu", func(s s) *float64 { return s.Mu }),
		floatColumn("mu_p", func(s s) *float64 { return s.MuP }),
		floatColumn("gamma_p", func(s s) *float64 { return s.GammaP }),
		floatColumn("lambda_retain", func(s s) *float64 { return s.LambdaRetain }),
		jsonColumn("params", func(s s) []byte { return s.Params }),
		textColumn("config_id", func(s s) string { return s.ConfigID }),
	}
}

// searchedColumns are the model and the parameters that vary in a study.
func searchedColumns(t *analysis.Table) []column[store.Setting] {
	columns := settingColumns()[:1]
	var id string // of the configuration that params holds
	var params map[string]study.Value
	for _, a := range t.Axes {
		if a.Name == "model" {
			continue
		}
		columns = append(columns, column[store.Setting]{table.Column{Name: a.Name}, func(s store.Setting) table.Value {
			if s.ConfigID != id {
				id, params = s.ConfigID, nil
				_ = json.Unmarshal(s.Params, &params) // what cannot be read is left blank
			}
			return parameterValue(params[a.Name])
		}})
	}
	return columns
}

func resultSetting(r store.Result) store.Setting { return r.Setting }

func resultColumns() []column[store.Result] {
	type r = store.Result
	columns := []column[r]{
		textColumn("study", func(r r) string { return r.Study }),
		textColumn("trial_id", func(r r) string { return r.TrialID }),
		textColumn("state", func(r r) string { return string(r.State) }),
		intColumn("seed", func(r r) int64 { return r.Seed }),
	}
	columns = append(columns, within(resultSetting, settingColumns())...)
	columns = append(columns, floatColumn("objective", func(r r) *float64 { return r.Objective }))
	for _, score := range study.Scores {
		columns = append(columns, floatColumn(string(score), func(r r) *float64 { return r.Get(score) }))
	}
	return append(columns,
		intColumn("attempts", func(r r) int { return r.Attempts }),
		optionalTextColumn("worker", func(r r) *string { return r.Worker }),
		floatColumn("cpu_seconds", func(r r) *float64 { return r.CPUSeconds }),
		timeColumn("started_at", func(r r) *time.Time { return r.StartedAt }),
		timeColumn("finished_at", func(r r) *time.Time { return r.FinishedAt }),
		optionalTextColumn("error", func(r r) *string { return r.Error }),
		optionalTextColumn("stop_reason", func(r r) *string { return r.StopReason }),
		intColumn("revision", func(r r) int { return r.Revision }),
		optionalTextColumn("kernel", func(r r) *string { return r.Kernel }),
		textColumn("data_hash", func(r r) string { return r.DataHash }),
		optionalTextColumn("version", func(r r) *string { return r.Version }))
}

func briefResultColumns(t *analysis.Table) []column[store.Result] {
	type r = store.Result
	return slices.Concat(
		[]column[r]{
			textColumn("trial_id", func(r r) string { return fmt.Sprintf("%.8s", r.TrialID) }),
			textColumn("state", func(r r) string { return string(r.State) }),
		},
		within(resultSetting, searchedColumns(t)),
		[]column[r]{
			intColumn("seed", func(r r) int64 { return r.Seed }),
			floatColumn(string(t.Study.Metric.Name), func(r r) *float64 { return r.Objective }),
			floatColumn("test_accuracy", func(r r) *float64 { return r.TestAccuracy }),
			floatColumn("cpu_seconds", func(r r) *float64 { return r.CPUSeconds }),
			optionalTextColumn("error", func(r r) *string { return r.Error }),
		})
}
