package dataset

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/data/datafile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// A nameDifference compares the names of the source's and the target's columns, whatever their case.
type nameDifference struct {
	only   [2][]string // the names that one side has, and the other lacks
	shared int
	moved  bool // some shared name stands at another position
}

func compareNames(names [2][]string) (d nameDifference) {
	for side, own := range names {
		other, inOther := names[1-side], map[string]bool{}
		for _, name := range other {
			inOther[strings.ToLower(name)] = true
		}
		d.shared = 0
		for j, name := range own {
			if !inOther[strings.ToLower(name)] {
				d.only[side] = append(d.only[side], name)
				continue
			}
			d.shared++
			d.moved = d.moved || j >= len(other) || !strings.EqualFold(name, other[j])
		}
	}
	return d
}

// String names the columns that each side lacks.
func (d nameDifference) String() string {
	var parts []string
	for side, names := range d.only {
		if len(names) > 0 {
			parts = append(parts, fmt.Sprintf("the %s lacks the %s's %s", Side(1-side), Side(side), quoteSome(names)))
		}
	}
	return strings.Join(parts, ", and ")
}

// quoteSome lists the first few names.
func quoteSome(names []string) string {
	const shown = 8
	text := fmt.Sprintf("%q", names[0])
	for _, name := range names[1:min(len(names), shown)] {
		text += fmt.Sprintf(", %q", name)
	}
	if len(names) > shown {
		text += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return text
}

// MissingColumns names the columns that one domain has and the other lacks. It is "" if there are
// none, or if the domains have no name in common.
func (p *Pair) MissingColumns() string {
	if p.checkInitialized() != nil {
		return ""
	}
	if d := compareNames([2][]string{p.source.Set.names, p.target.Set.names}); d.shared > 0 {
		return d.String()
	}
	return ""
}

// tellingNames returns the names of a table's labels and features that mean the same in another
// table. Numbered ones do not: V257 may be the labels of one, and a pixel of the other.
func tellingNames(t *datafile.Table) (labels string, features []string) {
	isNumbered := func(name string) bool { return name == "" || strings.TrimRight(name, "0123456789") != name }
	if !isNumbered(t.LabelName) {
		labels = t.LabelName
	}
	return labels, slices.DeleteFunc(slices.Clone(t.Names), isNumbered)
}

// matchColumns gives the target the source's order and kinds of columns, if it has the same ones.
func matchColumns(ctx context.Context, specs [2]Spec, tables *[2]domainTables, opts Options) error {
	source, target := tables[Source].train, tables[Target].train
	d := compareNames([2][]string{source.Names, target.Names})
	sameColumns := source.Cols == target.Cols && (d.String() == "" || source.Names == nil || target.Names == nil)
	if sameColumns && !d.moved && categories(source.Categories).sameKinds(target.Categories) {
		return nil
	}
	// The reader may have left out of the target what looked empty there, or like names.
	mayHaveMore := d.shared > 0 && d.only[Target] == nil && specs[Target].Features == "" && specs[Target].Exclude == "" &&
		!slices.Contains(d.only[Source], target.LabelName)
	if sameColumns || mayHaveMore {
		quiet := opts
		quiet.Note = nil // the first reading has given its notes
		again, err := specs[Target].read(ctx, quiet, Schema{Features: schemaOf(source).Features, Labels: target.LabelName})
		if err == nil {
			tables[Target] = again
			return nil
		}
		if sameColumns && source.Names != nil && target.Names != nil {
			return fmt.Errorf("%s: %w; the source has numbers there, so set categorical on both if they are categories", Target, err)
		}
	}
	return checkUnmatched(specs, source, target, opts)
}

// checkUnmatched lets differing columns stay as they are, which suits the models with a projection
// for each domain. It refuses those that any other model would mistake for each other.
func checkUnmatched(specs [2]Spec, source, target *datafile.Table, opts Options) error {
	const advice = "name them alike, or leave them out with exclude"
	d := compareNames([2][]string{source.Names, target.Names})
	listed := specs[Source].Features != "" && specs[Target].Features != ""
	switch {
	case source.Cols != target.Cols:
		if d.shared > 0 && !(couldBeImages(source) && couldBeImages(target)) {
			opts.note("%s, so no column is paired with another; %s", cmp.Or(d.String(), "a column's name is repeated"), advice)
		}
	case !categories(source.Categories).sameKinds(target.Categories) && d.shared == 0:
		opts.note("the source and the target have words in different columns, so no column is paired with another")
	case d.shared == 0:
		if !listed {
			opts.note("the source and the target have no column name in common, so their columns are paired by position")
		}
	case d.moved && !listed:
		return usererr.Errorf("%s, and the other columns stand at different positions; %s, or list features on both to pair them in that order", d, advice)
	default:
		opts.note("%s, so all columns are paired by position; %s", d, advice)
	}
	return nil
}

// noteMismatches tells of what the domains' tables share and should not, or the other way round.
func (p *Pair) noteMismatches(specs [2]Spec, opts Options) {
	source, target := p.source.Set, p.target.Set
	if count := sharedRows(specs, p.sets()); count > 0 && !p.shared {
		opts.note("%d of the target's %d rows are also the source's, so training sees their labels and the scores are too high; give each row to one domain with where", count, target.rows)
	}
	if source.categories == nil || !canCorrespond(source, target) {
		return
	}
	if unknown := unknownWords(target.Schema().Features, source.Schema().Features); unknown != "" {
		opts.note("only the target has %s; if the source has that under another spelling, spell it alike", unknown)
	}
}

// couldBeImages is true of the tables whose columns are likely to be numbered pixels.
func couldBeImages(t *datafile.Table) bool {
	const leastSide = 6
	return t.Categories == nil && squareShape(t.Cols)[0] >= leastSide
}

func schemaOf(t *datafile.Table) Schema {
	return Schema{Features: columnsOf(t.Cols, t.Names, t.Categories), ID: t.IDName, Labels: t.LabelName}
}

// sharedRows counts the rows of one file that where has given to both domains.
func sharedRows(specs [2]Spec, sets [2]*Set) (count int) {
	place := func(s Spec) [2]string { return [2]string{filepath.Join(s.Dir, s.displayName()), s.Worksheet} }
	if place(specs[Source]) != place(specs[Target]) || specs[Source].Where == specs[Target].Where {
		return 0
	}
	inSource := map[int]bool{}
	for i := range sets[Source].rows {
		inSource[sets[Source].FileRow(i)] = true
	}
	for i := range sets[Target].rows {
		if inSource[sets[Target].FileRow(i)] {
			count++
		}
	}
	return count
}
