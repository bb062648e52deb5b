package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/cli/backend"
	"github.com/sparsesweep/sparsesweep/internal/objective/sparse/params"
	"github.com/sparsesweep/sparsesweep/internal/param"
	"github.com/sparsesweep/sparsesweep/internal/report/listing"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/trial"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

type compareFlags struct {
	by, where, against  []string
	againstStudy, score string
	limit               int
}

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare STUDY...",
		Short: "Compare configurations, models or studies",
		Long: `Compare prints test accuracy as mean ± sample standard deviation over seeds, with the paired
difference from a reference and its 95% confidence interval. One study gives its best
configurations, and several give the best of each. With --by there is a row for each group, and a
column for each study. The best is always chosen on the objective. With CSV, JSON or Parquet, the
notes go to standard error.`,
		Example: `  sparsesweep compare thesis
  sparsesweep compare thesis --by model --against model=logistic
  sparsesweep compare usps-mnist mnist-usps --by model,labeled_fraction --percent --format latex`,
		Args: cobra.MinimumNArgs(1),
	}
	var f compareFlags
	var style listing.ComparisonStyle
	format := formatValue{table.Table, []string{"table", "markdown", "latex", "csv", "json", "parquet"}}
	studies := addBackendFlags(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.by, "by", nil, "compare the best of each combination of these `parameters`")
	flags.StringSliceVar(&f.where, "where", nil, "leave out configurations with another value than `NAME=VALUE`")
	flags.StringSliceVar(&f.against, "against", nil, "take differences from the best configuration with `NAME=VALUE`")
	flags.StringVar(&f.againstStudy, "against-study", "", "take differences from this one of the studies, by `name`")
	flags.StringVar(&f.score, "score", "", "report this `score` (default test_accuracy, in a table the test score of the metric, or without test samples the objective)")
	flags.IntVar(&f.limit, "limit", 10, "for one study without --by, this many `configurations`; 0 for all")
	flags.BoolVar(&style.Details, "details", false, "with --by and several studies, a row for each cell, with its configuration and difference")
	flags.BoolVar(&style.Percent, "percent", false, "print scores from 0 to 100 in a table, Markdown or LaTeX")
	flags.Var(&format, "format", "how to print: "+format.choices())
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		q, err := f.question(names)
		if err != nil {
			return err
		}
		style.Format = format.value
		return studies.Read(cmd.Context(), func(r backend.Reader) error {
			score := q.Score
			if q.Score == "" { // without test samples, the first study's metric is shown for all
				first, err := r.Definition(cmd.Context(), names[0])
				if err != nil {
					return err
				}
				score = first.Metric.Name
			}
			tables := make([]*analysis.Table, len(names))
			for i, name := range names {
				if tables[i], err = loadToCompare(cmd, r, name, score); err != nil {
					return err
				}
				if name == f.againstStudy {
					q.AgainstStudy = tables[i]
				}
			}
			return listing.Comparison(cmd.OutOrStdout(), cmd.ErrOrStderr(), style, tables, q)
		})
	}
	return cmd
}

// question checks the flags, before any study is read.
func (f compareFlags) question(names []string) (q analysis.Question, err error) {
	q = analysis.Question{Limit: f.limit, Score: string(f.score)}
	if err := checkLimit(f.limit); err != nil {
		return q, err
	}
	if f.score != "" && !slices.Contains(trial.StandardMetrics[:], q.Score) {
		return q, usererr.Errorf("--score: unknown score %q; the scores are %v", f.score, trial.StandardMetrics)
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return q, usererr.Errorf("study %q is named twice", name)
		}
	}
	if f.againstStudy != "" && !slices.Contains(names, f.againstStudy) {
		return q, usererr.Errorf("--against-study: %q is not among the studies to compare; add it to them", f.againstStudy)
	}
	for _, name := range f.by {
		p, err := findParameter("--by", name, q.By)
		if err != nil {
			return q, err
		}
		q.By = append(q.By, p)
	}
	if q.Where, err = parseConditions("--where", f.where); err != nil {
		return q, err
	}
	q.Against, err = parseConditions("--against", f.against)
	return q, err
}

// findParameter looks a parameter up, and refuses one that the flag has named before.
func findParameter(flag, name string, before []*param.Parameter) (*param.Parameter, error) {
	p, err := params.Table.Find(strings.TrimSpace(name))
	if err != nil {
		return nil, usererr.Errorf("%s: %w", flag, err)
	}
	if slices.Contains(before, p) {
		return nil, usererr.Errorf("%s names %s twice; give each parameter once", flag, p.Name)
	}
	return p, nil
}

func parseConditions(flag string, texts []string) (conditions []param.Setting, _ error) {
	var named []*param.Parameter
	for _, text := range texts {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return nil, usererr.Errorf("%s is %q; it should be NAME=VALUE, such as model=logistic", flag, text)
		}
		p, err := findParameter(flag, name, named)
		if err != nil {
			return nil, err
		}
		v, err := p.Parse(strings.TrimSpace(value))
		if err != nil {
			return nil, usererr.Errorf("%s %s: %w", flag, p.Name, err)
		}
		named = append(named, p)
		conditions = append(conditions, param.Setting{Parameter: p, Value: v})
	}
	return conditions, nil
}

// loadToCompare loads a study, with a warning if its figures may yet change.
func loadToCompare(cmd *cobra.Command, r backend.Reader, name, score string) (*analysis.Table, error) {
	status, err := r.Status(cmd.Context(), name)
	if err != nil {
		return nil, err
	}
	if missing := status.Unfinished() + status.Cancelled + status.Failed; missing > 0 {
		warn(cmd, fmt.Sprintf("study %q has no result for %s of its %s", name, humanize.Comma(int64(missing)), english.Plural(status.Trials, "trial", "")))
	}
	return analysis.Load(cmd.Context(), r, name, score)
}
