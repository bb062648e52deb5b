package dataset

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/data/datafile"
)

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

// read reads a domain's files, whose columns are those of want unless that is empty.
func (s Spec) read(ctx context.Context, opts Options, want Schema) (t domainTables, err error) {
	req, err := s.request(opts)
	if err != nil {
		return t, err
	}
	req.KnownFeatures = opts.knownFeatures
	if s.Name != "" {
		t.train, err = readKnown(ctx, s.Name, req, opts)
	} else {
		t.train, err = readTable(ctx, req, want, opts.Content)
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
	if t.test, err = s.readTest(ctx, req, t.train); err != nil {
		return t, fmt.Errorf("test set: %w", err)
	}
	if !s.CaseSensitive {
		t.respell(schemaOf(t.train).Features)
	}
	cols := max(t.train.Cols, t.test.Cols)
	if err := datafile.CheckSize(req.MaxBytes, max(t.train.Rows, t.test.Rows), cols); err != nil {
		return t, fmt.Errorf("%s: %w", s.displayName(), err)
	}
	t.widen(cols)
	return t, nil
}

// readTest reads the fixed test set that goes with train, which req has read.
func (s Spec) readTest(ctx context.Context, req datafile.Request, train *datafile.Table) (*datafile.Table, error) {
	req.Path = cmp.Or(s.TestPath, s.Path)
	req.Features = cmp.Or(s.TestFeatures, s.Features)
	req.Labels = s.TestLabels
	req.ExpectedFeatures = train.Cols
	if req.Labels == "" && !train.SeparateLabels && (s.TestPath != "" || s.Labels == NoLabels) {
		req.Labels = s.Labels // the training set's own labels would be wrong in any other case
	}
	want := schemaOf(train)
	test, err := readTable(ctx, req, want, nil)
	if err == nil || train.Names == nil {
		return test, err
	}
	// As with a target, a header that has nothing in common with the other says nothing of the order.
	unnamed := Schema{Features: columnsOf(train.Cols, nil, train.Categories)}
	if test, _ = readTable(ctx, req, unnamed, nil); test == nil || compareNames([2][]string{train.Names, test.Names}).shared > 0 {
		return nil, err
	}
	notePositions(req, want, test)
	return test, nil
}

// readTable reads a file, or content in its place if that is not nil.
func readTable(ctx context.Context, req datafile.Request, want Schema, content []byte) (*datafile.Table, error) {
	req.IDName, req.LabelName = want.ID, want.Labels
	read := func(columns []datafile.Column) (*datafile.Table, error) {
		if req.Columns = columns; content != nil {
			req.Stream = bytes.NewReader(content)
		}
		return datafile.Read(ctx, req)
	}
	var columns []datafile.Column
	for _, c := range want.Features {
		columns = append(columns, datafile.Column{Name: c.Name, Categorical: c.Categories != nil})
	}
	t, err := read(columns)
	if err == nil {
		notePositions(req, want, t)
		return t, nil
	}
	if slices.ContainsFunc(columns, func(c datafile.Column) bool { return c.Categorical && c.Name != "" }) {
		if t, _ = read(dummyColumns(want.Features)); t != nil && slices.EqualFunc(t.Names, oneHotNames(want.Features), strings.EqualFold) {
			if err = fromDummies(t, want.Features); err == nil {
				return t, nil
			}
			err = fmt.Errorf("%s: %w", req.Path, err)
		}
	}
	return nil, err
}

// notePositions says so if the columns of t stand for those of want by position, although t has
// names of its own.
func notePositions(req datafile.Request, want Schema, t *datafile.Table) {
	sameName := func(c Column, name string) bool { return strings.EqualFold(c.Name, name) }
	switch {
	case req.Note == nil || t.Names == nil || len(want.Features) != t.Cols || slices.EqualFunc(want.Features, t.Names, sameName):
	case want.Features[0].Name != "":
		req.Note(fmt.Sprintf("%s: its features do not have the names of training, so they are taken by position, from %q to %q",
			req.Path, want.Features[0].Name, want.Features[t.Cols-1].Name))
	case req.Predicting:
		req.Note(req.Path + ": the model knows no column names, so the features are taken by position; they must be in the order of training")
	}
}
