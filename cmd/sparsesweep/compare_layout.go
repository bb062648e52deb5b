package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/analysis"
	"github.com/sparsesweep/sparsesweep/internal/report/table"
	"github.com/sparsesweep/sparsesweep/internal/study"
)

// comparison is a question with its answer.
type comparison struct {
	analysis.Question
	tables []*analysis.Table
	rows   []analysis.Row
	scale  scale
}

func (c comparison) difference(r analysis.Row) cell {
	switch d := r.Difference; {
	case r.Reference == r.Choice:
		return words("reference")
	case r.Reference.Config != nil && !analysis.SameDraws(r.Table, r.Reference.Table):
		return words("other data")
	case d.N == 0:
		return cell{}
	case d.N == 1:
		return figures(c.scale.signed(d.Mean))
	default:
		return figures(fmt.Sprintf("%s [%s, %s]", c.scale.signed(d.Mean), c.scale.signed(d.Low), c.scale.signed(d.High)))
	}
}

// score marks a mean that lacks some of the study's seeds.
func (c comparison) score(r analysis.Row) cell {
	text := meanAndSpread(r.Score, c.scale)
	if text != "" && !r.Config.Complete {
		text += fmt.Sprintf(" (%d)", r.Score.N)
	}
	return figures(text)
}

func (c comparison) groupHeads() []string {
	heads := make([]string, len(c.By))
	for i, p := range c.By {
		heads[i] = p.Name
	}
	return heads
}

func groupCells(r analysis.Row) []cell {
	cells := make([]cell, len(r.Group))
	for i, v := range r.Group {
		cells[i] = valueCell(v)
	}
	return cells
}

// byStudy is a paper's table: a row for each group, and a column for each study.
func (c comparison) byStudy() exhibit {
	e := exhibit{heads: c.groupHeads(), notes: c.notes()}
	for _, t := range c.tables {
		e.heads = append(e.heads, t.Study.Name)
	}
	sorted := slices.SortedStableFunc(slices.Values(c.rows), c.CompareGroups)
	for i, r := range sorted {
		if i == 0 || c.CompareGroups(sorted[i-1], r) != 0 {
			e.cells = append(e.cells, append(groupCells(r), make([]cell, len(c.tables))...))
		}
		e.cells[len(e.cells)-1][len(c.By)+slices.Index(c.tables, r.Table)] = c.score(r)
	}
	return e
}

// byRow has a line for each row of the comparison.
func (c comparison) byRow() exhibit {
	e := exhibit{notes: append(c.notes(), c.referenceNotes()...)}
	add := func(head string, get func(analysis.Row) cell) {
		if e.heads = append(e.heads, head); e.cells == nil {
			e.cells = make([][]cell, len(c.rows))
		}
		for i, r := range c.rows {
			e.cells[i] = append(e.cells[i], get(r))
		}
	}
	head := string(c.Score)
	switch {
	case len(c.tables) > 1:
		add("study", func(r analysis.Row) cell { return words(r.Table.Study.Name) })
	case len(c.By) > 0:
		head = c.tables[0].Study.Name
	default:
		add("rank", func(r analysis.Row) cell { return figures(strconv.Itoa(r.Config.Rank)) })
	}
	for i, p := range c.By {
		add(p.Name, func(r analysis.Row) cell { return valueCell(r.Group[i]) })
	}
	add(head, c.score)
	add("difference [95% interval]", c.difference)
	if slices.ContainsFunc(c.rows, func(r analysis.Row) bool { return c.chosen(r) != "" }) {
		add("configuration", func(r analysis.Row) cell { return words(c.chosen(r)) })
	}
	return e
}

// ranksOnly reports whether the rows are the first configurations of one study, with one reference.
func (c comparison) ranksOnly() bool { return len(c.By) == 0 && len(c.tables) == 1 }

// chosen describes a row's configuration, apart from what its group or the notes say.
func (c comparison) chosen(r analysis.Row) string {
	parts := strings.Fields(r.Table.Describe(r.Config))
	if c.ranksOnly() {
		common := strings.Fields(r.Table.Describe(r.Reference.Config))[1:]
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return slices.Contains(common, part) }), " ")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool {
		name, _, isSetting := strings.Cut(part, "=")
		return slices.ContainsFunc(c.By, func(p *study.Parameter) bool { return p.Name == name || !isSetting && p.Name == "model" })
	}), " ")
}

// notes say what the figures are, so that a table can be understood apart from its command.
func (c comparison) notes() []string {
	var metrics, seeds []string
	incomplete := false
	for _, r := range c.rows {
		if metric := string(r.Table.Study.Metric.Name); !slices.Contains(metrics, metric) {
			metrics = append(metrics, metric)
		}
		n := strconv.Itoa(max(len(r.Config.Trials), len(r.Table.Study.Seeds)))
		if !slices.Contains(seeds, n) {
			seeds = append(seeds, n)
		}
		incomplete = incomplete || !r.Config.Complete
	}
	score, spread := string(c.Score), "mean ± sample standard deviation over "+strings.Join(seeds, " or ")+" seeds"
	if c.scale == percentage {
		score += " in percent"
	}
	if slices.Equal(seeds, []string{"1"}) {
		spread = "one seed"
	}
	notes := []string{fmt.Sprintf("%s: %s. Configurations are chosen on %s.", score, spread, strings.Join(metrics, " or "))}
	if slices.Contains(metrics, string(c.Score)) {
		notes = append(notes, "The score is also the one that chose them, which flatters the best.")
	}
	if c.mixesLabels() {
		notes = append(notes, "The choice is across values of labeled_fraction, and so favours the most labels; --by or --where keeps them apart.")
	}
	if incomplete {
		notes = append(notes, "A number in parentheses counts the seeds of a configuration that lacks some.")
	}
	return notes
}

// mixesLabels reports whether the best of a group is chosen among tasks with more and fewer labels.
func (c comparison) mixesLabels() bool {
	const name = "labeled_fraction"
	return !c.ranksOnly() && !slices.Contains(c.groupHeads(), name) &&
		!slices.ContainsFunc(c.Where, func(w analysis.Condition) bool { return w.Name == name }) &&
		slices.ContainsFunc(c.tables, func(t *analysis.Table) bool { return t.Axis(name) != nil })
}

// referenceNotes describe the references that the rows do not.
func (c comparison) referenceNotes() []string {
	notes := []string{"Differences from the reference are paired over the seeds that both have."}
	described := map[analysis.Choice]bool{}
	for _, r := range c.rows {
		described[r.Choice] = !c.ranksOnly()
	}
	for _, r := range c.rows {
		ref := r.Reference
		if ref.Config == nil || described[ref] {
			continue
		}
		described[ref] = true
		note := fmt.Sprintf("Reference: %s, in %s, with %s.", ref.Table.Describe(ref.Config), ref.Table.Study.Name,
			plainly(figures(meanAndSpread(ref.Config.Summary(c.Score), c.scale))))
		if c.ranksOnly() && len(ref.Table.Axes) > 0 {
			note += " A row names the parameters in which it differs."
		}
		notes = append(notes, note)
	}
	return notes
}

// columns are those of the formats for programs.
func (c comparison) columns() []column[analysis.Row] {
	type r = analysis.Row
	number := func(name string, get func(r) float64) column[r] {
		return floatColumn(name, func(row r) *float64 { return new(get(row)) })
	}
	reference := func(name string, get func(analysis.Choice) string) column[r] {
		return optionalTextColumn(name, func(row r) *string {
			if row.Reference.Config == nil {
				return nil
			}
			return new(get(row.Reference))
		})
	}
	id := func(c analysis.Choice) string { return c.Table.Params(c.Config).ID() }
	columns := []column[r]{
		textColumn("study", func(r r) string { return r.Table.Study.Name }),
		textColumn("model", func(r r) string { return r.Config.Model }),
	}
	for i, p := range c.By {
		if p.Name != "model" {
			columns = append(columns, column[r]{table.Column{Name: p.Name}, func(r r) table.Value { return parameterValue(r.Group[i]) }})
		}
	}
	return append(columns,
		intColumn("rank", func(r r) int { return r.Config.Rank }),
		intColumn("seeds", func(r r) int { return r.Config.Objective.N }),
		number("objective_mean", func(r r) float64 { return r.Config.Objective.Mean }),
		number("objective_std", func(r r) float64 { return r.Config.Objective.Std }),
		textColumn("standing", func(r r) string { return string(r.Table.Standing(r.Config)) }),
		number(string(c.Score)+"_mean", func(r r) float64 { return r.Score.Mean }),
		number(string(c.Score)+"_std", func(r r) float64 { return r.Score.Std }),
		intColumn("shared_seeds", func(r r) int { return r.Difference.N }),
		number("difference", func(r r) float64 { return r.Difference.Mean }),
		number("difference_low", func(r r) float64 { return r.Difference.Low }),
		number("difference_high", func(r r) float64 { return r.Difference.High }),
		reference("reference_study", func(c analysis.Choice) string { return c.Table.Study.Name }),
		reference("reference_config_id", id),
		textColumn("config_id", func(r r) string { return id(r.Choice) }),
		jsonColumn("params", func(r r) []byte {
			params, _ := r.Table.Params(r.Config).MarshalJSON() // fails for an unknown model, which a table cannot have
			return params
		}))
}

// parameterValue keeps a value's type. The zero Value is null.
func parameterValue(v study.Value) table.Value {
	switch x, _ := v.Float(); v.Kind() {
	case study.KindNumber:
		return table.Float(x)
	case study.KindBool:
		return table.Bool(x != 0)
	case study.KindText:
		return table.Text(v.String())
	}
	return table.Null
}
