package dataset

import (
	"cmp"
	"net/url"

	"github.com/sparsesweep/sparsesweep/internal/data/datafile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// NoLabels, as [Spec.Labels], marks samples as unlabelled.
const NoLabels = datafile.NoLabels

// A Spec says where a domain's data lies, and how much of it to draw. Its fields are the keys of a
// domain in a study file. Exactly one of Name and Path is set.
type Spec struct {
	Name string // a known set; see [Catalog]
	Path string // a file or folder
	Dir  string // what relative paths start from; "" is the working directory

	// Features and Labels name the variable, column or second file that holds them, where that
	// is not evident. For images, Labels may be a regular expression with one group, which is
	// matched against each file's name.
	Features, Labels string

	LabelOffset  int    // added to numeric labels
	MissingLabel string // a label that stands for none, such as "-1"; compared before LabelOffset
	Shape        [2]int // the height and width of images stored as rows; a square is assumed

	// SamplesIn is "rows" or "columns". It is needed only where the number of labels does not tell.
	SamplesIn string

	// Where keeps the rows of a table that have one of the given values in each of the given columns.
	// It is written as [url.Values.Encode] writes it: "site=A&site=B&year=2020".
	Where string

	ID                   string // the column that names the samples
	Exclude, Categorical string // columns that are no features, and that are categories; written like Features

	// These settle what a file does not. Their zero values leave it to the file.
	MissingValues *[]string // the spellings of a missing cell, in place of the usual ones
	Header        *bool     // whether a row names the columns
	Separator     string    // one character, "tab" or "space"
	Encoding      string    // of text, such as "shift-jis"
	Worksheet     string    // its name, or its number from 1
	CaseSensitive bool      // words that differ only in case are distinct

	// A fixed test set. TestPath and TestFeatures default to Path and Features.
	TestPath, TestFeatures, TestLabels string

	Counts
}

func (s Spec) displayName() string { return cmp.Or(s.Name, s.Path) }

func (s Spec) hasFixedTest() bool {
	return s.TestPath != "" || s.TestFeatures != "" || s.TestLabels != ""
}

func (s Spec) check() error {
	switch {
	case s.Name == "" && s.Path == "":
		return usererr.Errorf("no data is named; set name to a known set, or path to a file or folder")
	case s.Name != "" && s.Path != "":
		return usererr.Errorf("both name (%s) and path (%s) are set; remove one", s.Name, s.Path)
	case s.Name != "" && (s.Features != "" || s.Labels != "" && s.Labels != NoLabels):
		return usererr.Errorf("the known set %s has its own features and labels; remove those keys, or use path", s.Name)
	case s.Name != "" && s.hasFixedTest() && s.TestPath == "":
		return usererr.Errorf("test_features and test_labels need a test_path beside the known set %s", s.Name)
	case s.TestLabels != "" && s.TestPath == "" && s.TestFeatures == "":
		return usererr.Errorf("test_labels is set, but no test samples; set test_path or test_features")
	case s.SamplesIn != "" && s.SamplesIn != "rows" && s.SamplesIn != "columns":
		return usererr.Errorf("samples_in is %q; use rows or columns", s.SamplesIn)
	case s.Shape != [2]int{} && (min(s.Shape[0], s.Shape[1]) < 1 || max(s.Shape[0], s.Shape[1]) > 1<<20):
		return usererr.Errorf("shape is %v; give the height and width of an image in pixels", s.Shape)
	}
	return nil
}

// request asks for the samples that training draws from.
func (s Spec) request(opts Options) (datafile.Request, error) {
	req := datafile.Request{
		Dir: s.Dir, Path: s.Path, Features: s.Features, Labels: s.Labels, Shape: s.Shape, SamplesIn: s.SamplesIn,
		ID: s.ID, Exclude: s.Exclude, Categorical: s.Categorical,
		Header: s.Header, Separator: s.Separator, Encoding: s.Encoding, Worksheet: s.Worksheet, CaseSensitive: s.CaseSensitive,
		ExpectedFeatures: opts.Features, Predicting: opts.Schema.Features != nil,
		MaxBytes: cmp.Or(opts.MaxBytes, DefaultMaxBytes), Note: opts.Note,
	}
	if s.MissingValues != nil {
		req.MissingValues = append([]string{}, *s.MissingValues...) // nil would mean the usual spellings
	}
	if s.Where != "" {
		var err error
		if req.Where, err = url.ParseQuery(s.Where); err != nil {
			return req, usererr.Errorf("where is %q: %w; write it as in site=A&site=B", s.Where, err)
		}
	}
	return req, s.check()
}
