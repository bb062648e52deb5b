package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/study"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// compareFormat is a table.Format, or one of the two for a document.
type compareFormat string

const (
	markdownFormat compareFormat = "markdown"
	latexFormat    compareFormat = "latex"
)

func (f compareFormat) String() string { return string(f) }
func (compareFormat) Type() string     { return "format" }

func (f *compareFormat) Set(name string) error {
	if *f = compareFormat(name); *f != markdownFormat && *f != latexFormat && new(table.Format).Set(name) != nil {
		return errors.New("want table, markdown, latex, csv, json or parquet")
	}
	return nil
}

// forReaders tells the formats that are laid out for the eye from those for programs.
func (f compareFormat) forReaders() bool {
	return f == markdownFormat || f == latexFormat || table.Format(f) == table.Table
}

type compareFlags struct {
	by, where, against  []string
	againstStudy, score string
	limit               int
	details, percent    bool
	format              compareFormat
}

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare STUDY...",
		Short: "Compare configurations, models or studies",
		Long: `Compare prints test accuracy as mean ± sample standard deviation over seeds, with the paired
difference from a reference and its 95% confidence interval. One study gives its best
configurations, and several give the best of each. With --by there is a row for each group, and a
column for each study. The best is always chosen on the objective, never on test accuracy.`,
		Example: `  sparsesweep compare thesis
  sparsesweep compare thesis --by model --against model=logistic
  sparsesweep compare usps-mnist mnist-usps --by model,labeled_fraction --percent --format latex`,
		Args: cobra.MinimumNArgs(1),
	}
	place, f := addPlaceFlags(cmd), compareFlags{format: compareFormat(table.Table)}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.by, "by", nil, "compare the best of each combination of these `parameters`")
	flags.StringSliceVar(&f.where, "where", nil, "leave out configurations with another value than `NAME=VALUE`")
	flags.StringSliceVar(&f.against, "against", nil, "take differences from the best configuration with `NAME=VALUE`")
	flags.StringVar(&f.againstStudy, "against-study", "", "take differences from this one of the studies, by `name`")
	flags.StringVar(&f.score, "score", "", "report this `score` (default test_accuracy, or without test samples the objective)")
	flags.IntVar(&f.limit, "limit", 10, "for one study without --by, this many `configurations`; 0 for all")
	flags.BoolVar(&f.details, "details", false, "with --by and several studies, a row for each cell, with its configuration and difference")
	flags.BoolVar(&f.percent, "percent", false, "print scores from 0 to 100 in a table, Markdown or LaTeX")
	flags.Var(&f.format, "format", "how to print: table, markdown, latex, csv, json or parquet")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		q, err := f.question(names)
		if err != nil {
			return err
		}
		return place.read(cmd.Context(), func(r reader) error { return f.run(cmd, r, names, q) })
	}
	return cmd
}

func (f compareFlags) question(names []string) (q analysis.Question, err error) {
	q.Limit, q.Score = f.limit, study.Score(f.score)
	if err := checkLimit(f.limit); err != nil {
		return q, err
	}
	if f.score != "" && !slices.Contains(study.Scores, q.Score) {
		return q, usererr.Errorf("--score: unknown score %q; the scores are %v", f.score, study.Scores)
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

// findParameter refuses a parameter that the flag has named before.
func findParameter(flag, name string, before []*study.Parameter) (*study.Parameter, error) {
	p, err := study.Find(strings.TrimSpace(name))
	if err != nil {
		return nil, usererr.Errorf("%s: %w", flag, err)
	}
	if slices.Contains(before, p) {
		return nil, usererr.Errorf("%s names %s twice; give each parameter once", flag, p.Name)
	}
	return p, nil
}

func parseConditions(flag string, texts []string) (conditions []analysis.Condition, _ error) {
	var named []*study.Parameter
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
		named, conditions = append(named, p), append(conditions, analysis.Condition{Parameter: p, Value: v})
	}
	return conditions, nil
}

func (f compareFlags) run(cmd *cobra.Command, r reader, names []string, q analysis.Question) error {
	c := comparison{Question: q, scale: fraction}
	if f.percent {
		c.scale = percentage
	}
	for _, name := range names {
		t, err := loadToCompare(cmd, r, name)
		if err != nil {
			return err
		}
		if c.tables = append(c.tables, t); name == f.againstStudy {
			c.AgainstStudy = t
		}
	}
	if c.Score == "" {
		c.Score = study.TestAccuracy
		if !slices.ContainsFunc(c.tables, func(t *analysis.Table) bool { return t.Best() != nil && t.Best().Test.N > 0 }) {
			c.Score = c.tables[0].Study.Metric.Name
		}
	}
	var err error
	if c.rows, err = analysis.Compare(c.tables, c.Question); err != nil {
		return err
	}
	if !f.format.forReaders() {
		return printAll(cmd, table.Format(f.format), c.columns(), c.rows)
	}
	layout := c.byRow
	if len(c.By) > 0 && len(c.tables) > 1 && !f.details && len(c.Against) == 0 && c.AgainstStudy == nil {
		layout = c.byStudy
	}
	return layout().print(cmd.OutOrStdout(), f.format)
}

// loadToCompare warns of a study whose figures may yet change.
func loadToCompare(cmd *cobra.Command, r reader, name string) (*analysis.Table, error) {
	status, err := r.Status(cmd.Context(), name)
	if err != nil {
		return nil, err
	}
	if missing := status.Unfinished() + status.Cancelled + status.Failed; missing > 0 {
		warn(cmd, fmt.Sprintf("study %q has no result for %d of its %s", name, missing, counted(status.Trials, "trial")))
	}
	return analysis.Load(cmd.Context(), r, name)
}
