package dataset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/data/datafile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// DefaultMaxBytes is the default of [Options.MaxBytes].
const DefaultMaxBytes = 2 << 30

// Options holds the settings for reading. The zero value is usable.
type Options struct {
	// DataDir is where known sets are looked for, and downloaded to. It is the folder
	// sparsesweep/data in the user's cache directory by default.
	DataDir string

	// MaxBytes limits a set in memory, counted at four bytes a value, and a compressed file once
	// unpacked. 0 means DefaultMaxBytes.
	MaxBytes int64

	// Features, if not 0, is the number of features that the caller expects. It settles what a
	// file leaves open: the trailing zeros of LIBSVM text, whether a table without a header has
	// a label column, and whether unlabelled samples are rows or columns.
	Features int

	// Progress, if set, is called as a file downloads. Total is -1 when it is unknown.
	Progress func(file string, done, total int64)

	// Note, if set, is told of choices that the user should see, such as an id column left out.
	Note func(message string)
}

func (o Options) note(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

// Load reads a domain, downloading a known set if it has to. If it finds no labels, the set is
// unlabelled.
func Load(ctx context.Context, spec Spec, opts Options) (Domain, error) {
	tables, err := spec.read(ctx, opts)
	if err != nil {
		return Domain{}, err
	}
	tables.widen(opts.Features)
	return spec.domain(tables)
}

// LoadPair reads both domains, and checks them as [NewPair] does.
func LoadPair(ctx context.Context, source, target Spec, opts Options) (*Pair, error) {
	specs := [2]Spec{Source: source, Target: target}
	var (
		tables  [2]domainTables
		domains [2]Domain
		err     error
	)
	for side, spec := range specs {
		if tables[side], err = spec.read(ctx, opts); err != nil {
			return nil, fmt.Errorf("%s: %w", Side(side), err)
		}
		opts.Features = tables[Source].train.Cols
	}
	if source.Features == target.Features {
		if err := checkColumnOrder(tables[Source].train, tables[Target].train, source.displayName(), target.displayName()); err != nil {
			return nil, err
		}
	}
	for side, spec := range specs {
		tables[side].widen(tables[1-side].train.Cols)
		if domains[side], err = spec.domain(tables[side]); err != nil {
			return nil, fmt.Errorf("%s: %w", Side(side), err)
		}
	}
	pair, err := NewPair(domains[Source], domains[Target])
	if err != nil {
		return nil, fmt.Errorf("%s → %s: %w", source.displayName(), target.displayName(), err)
	}
	return pair, nil
}

// domainTables is a domain as its files have it. Test is nil without a fixed test set.
type domainTables struct{ train, test *datafile.Table }

// widen gives LIBSVM tables the trailing zero columns that their files leave out.
// Far more columns are another feature space, not the same one with zeros at its end.
func (t domainTables) widen(cols int) {
	if cols-t.train.Cols > max(t.train.Cols/4, 2) {
		return
	}
	t.train.Widen(cols)
	if t.test != nil {
		t.test.Widen(cols)
	}
}

func (s Spec) read(ctx context.Context, opts Options) (t domainTables, err error) {
	req, err := s.request(opts)
	if err != nil {
		return t, err
	}
	if s.Name != "" {
		t.train, err = readKnown(ctx, s.Name, req, opts)
	} else {
		t.train, err = datafile.Read(ctx, req)
	}
	if err != nil {
		return t, err
	}
	if s.Labels == NoLabels {
		t.train.Labels = nil
	}
	if s.TestSeed != nil && s.Test == 0 {
		opts.note("test_seed has no effect on %s, since it draws no test samples; set test, or remove test_seed", s.displayName())
	}
	if !s.hasFixedTest() {
		return t, nil
	}
	req.Path = cmp.Or(s.TestPath, s.Path)
	req.Features = cmp.Or(s.TestFeatures, s.Features)
	req.Labels = s.TestLabels
	req.ExpectedFeatures = t.train.Cols
	if req.Labels == "" && !t.train.SeparateLabels && (s.TestPath != "" || s.Labels == NoLabels) {
		req.Labels = s.Labels // the training set's own labels would be wrong in any other case
	}
	if t.test, err = datafile.Read(ctx, req); err != nil {
		return t, fmt.Errorf("test set: %w", err)
	}
	if req.Features == s.Features {
		if err := checkColumnOrder(t.train, t.test, s.displayName(), req.Path); err != nil {
			return t, fmt.Errorf("test set: %w", err)
		}
	}
	cols := max(t.train.Cols, t.test.Cols)
	if err := datafile.CheckSize(req.MaxBytes, max(t.train.Rows, t.test.Rows), cols); err != nil {
		return t, fmt.Errorf("%s: %w", s.displayName(), err)
	}
	t.widen(cols)
	return t, nil
}

// checkColumnOrder refuses two tables that have the same columns in another order, since features
// are matched by position. It does not reorder them: a saved model knows no names, and would
// misread the same file later.
func checkColumnOrder(a, b *datafile.Table, nameA, nameB string) error {
	sorted := func(names []string) []string {
		return slices.SortedFunc(slices.Values(names), func(x, y string) int { return cmp.Compare(strings.ToLower(x), strings.ToLower(y)) })
	}
	if !slices.EqualFunc(sorted(a.Names), sorted(b.Names), strings.EqualFold) {
		return nil
	}
	for j, name := range a.Names {
		if !strings.EqualFold(name, b.Names[j]) {
			return usererr.Errorf("%s and %s have the same columns in another order: feature %d is %q in one and %q in the other; store them in one order, or list them in features on both",
				nameA, nameB, j+1, name, b.Names[j])
		}
	}
	return nil
}

func (s Spec) domain(t domainTables) (d Domain, err error) {
	d.Counts = s.Counts
	if d.Set, err = s.set(t.train); err != nil {
		return Domain{}, fmt.Errorf("%s: %w", s.displayName(), err)
	}
	if t.test != nil {
		if d.FixedTest, err = s.set(t.test); err != nil {
			return Domain{}, fmt.Errorf("test set: %s: %w", cmp.Or(s.TestPath, s.Path), err)
		}
	}
	return d, nil
}

func (s Spec) set(t *datafile.Table) (*Set, error) {
	if missing := datafile.CanonicalLabel(s.MissingLabel); missing != "" {
		for i, label := range t.Labels {
			if label == missing {
				t.Labels[i] = ""
			}
		}
	}
	if err := offsetLabels(t.Labels, s.LabelOffset); err != nil {
		return nil, err
	}
	return setFromTable(t, s.Shape)
}

func offsetLabels(labels []string, offset int) error {
	for i, label := range labels {
		if offset == 0 || label == "" {
			continue
		}
		n, err := strconv.Atoi(label)
		if err != nil {
			return usererr.Errorf("label_offset is %d, but the label of sample %d, %q, is not a number; remove label_offset", offset, i+1, label)
		}
		labels[i] = strconv.Itoa(n + offset)
	}
	return nil
}
