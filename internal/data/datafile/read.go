// Package datafile reads samples and labels from the files that people keep them in. It tells a
// format by content, finds the features and labels within a file, and refuses what it would have
// to guess at.
package datafile

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// NoLabels, as [Request.Labels], asks for the samples alone.
const NoLabels = "none"

// A Request names the data to read.
type Request struct {
	FS   fs.FS  // nil means the operating system's files
	Dir  string // what relative paths start from
	Path string

	Features, Labels string // a variable, columns or a second file; "" means the evident one
	Shape            [2]int // of an image, if it is known
	SamplesIn        string // "rows", "columns", or "" to tell from the labels
	Expected         int    // the likely number of features, or 0; it only settles doubts

	MaxBytes int64
	Note     func(message string) // may be nil
}

// A reader reads one file of a Request.
type reader struct {
	ctx context.Context
	Request

	// labels is set when they come from a second file. Request.Labels is then NoLabels.
	labels     []string
	labelsPath string
}

// Read reads the samples and their labels. An error that the files cause is a refusal, and
// starts with the name of the file.
func Read(ctx context.Context, req Request) (*Table, error) {
	r := &reader{ctx: ctx, Request: req}
	labelsPath, selector := r.locate()
	if labelsPath != "" {
		second := &reader{ctx: ctx, Request: r.Request}
		second.Path, second.Features, second.Labels = labelsPath, "", selector
		err := second.withInput(labelsPath, func(in input) (err error) {
			r.labels, err = second.readLabelFile(in)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", labelsPath, err)
		}
		r.Labels, r.labelsPath = NoLabels, labelsPath
	}
	t, err := r.readSamples()
	if err == nil && labelsPath != "" {
		t.Labels, t.LabelsApart = r.labels, true
		if len(r.labels) != t.Rows {
			err = usererr.Errorf("it has %d samples, but %s has %d labels; name the labels that belong to these samples", t.Rows, labelsPath, len(r.labels))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Path, err)
	}
	if err := checkSpelling(t.Labels); err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(labelsPath, r.Path), err)
	}
	return t, nil
}

// locate sets Path to the file or folder with the samples. If the labels lie in another file, it
// returns that, and the variable or column that was named for them.
func (r *reader) locate() (labelsPath, selector string) {
	r.Path = r.resolve(r.Dir, r.Path)
	if strings.EqualFold(r.Labels, NoLabels) {
		r.Labels = NoLabels
	}
	named := r.Path
	labelsPath = r.secondFile(r.Labels)
	if path := r.secondFile(r.Features); path != "" {
		r.Path, r.Features = path, ""
		if labelsPath == "" && r.Labels != NoLabels && r.Labels != "" && r.isFile(named) && named != path {
			return named, r.Labels
		}
	}
	if r.Labels == "" {
		labelsPath = r.idxLabelsBeside()
	}
	return labelsPath, ""
}

func (r *reader) resolve(dir, path string) string {
	switch {
	case r.FS != nil:
		return path
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// secondFile returns the file that name stands for, or "". It looks from Dir, within Path if that
// is a folder, and beside Path.
func (r *reader) secondFile(name string) string {
	if name == "" || name == NoLabels {
		return ""
	}
	for _, dir := range []string{r.Dir, r.Path, filepath.Dir(r.Path)} {
		if path := r.resolve(dir, name); r.isFile(path) {
			return path
		}
	}
	return ""
}

// idxLabelsBeside returns the labels' file that MNIST's way of naming files implies, or "".
func (r *reader) idxLabelsBeside() string {
	name := filepath.Base(r.Path)
	if !strings.Contains(name, "images") || !strings.Contains(name, "idx3") {
		return ""
	}
	name = strings.NewReplacer("images", "labels", "idx3", "idx1").Replace(name)
	for _, name := range []string{name, name + ".gz", strings.TrimSuffix(name, ".gz")} {
		if path := filepath.Join(filepath.Dir(r.Path), name); r.isFile(path) {
			return path
		}
	}
	return ""
}

func (r *reader) readSamples() (t *Table, err error) {
	if info, err := r.stat(r.Path); err == nil && info.IsDir() {
		return r.readImageFolder()
	}
	err = r.withInput(r.Path, func(in input) (err error) {
		t, err = r.readContent(in)
		return err
	})
	return t, err
}

func (r *reader) readContent(in input) (*Table, error) {
	switch {
	case arrayfile.Detect(in, in.Size()) != arrayfile.Unknown:
		return r.readArrayFile(in)
	case isIDX(in):
		return r.readIDX(in)
	case in.startsWith("PK\x03\x04"), in.startsWith("PK\x05\x06"):
		return r.readImageZip(in)
	case isImage(in):
		return r.readOneImage(in)
	}
	text, err := r.readText(in)
	if err != nil {
		return nil, err
	}
	if isLIBSVM(text) {
		return r.readLIBSVM(text)
	}
	table, err := r.parseDelimited(text)
	if err != nil {
		return nil, err
	}
	return r.readColumns(table)
}

func (r *reader) readLabelFile(in input) ([]string, error) {
	switch {
	case arrayfile.Detect(in, in.Size()) != arrayfile.Unknown:
		return r.readArrayLabels(in)
	case isIDX(in):
		return r.readIDXLabels(in)
	}
	text, err := r.readText(in)
	if err != nil {
		return nil, err
	}
	return r.readTextLabels(text)
}

func (r *reader) note(format string, args ...any) {
	if r.Note != nil {
		r.Note(r.Path + ": " + fmt.Sprintf(format, args...))
	}
}

// refuseSelectors is for formats that have neither variables nor columns.
func (r *reader) refuseSelectors(format string) error {
	switch {
	case r.Features != "":
		return usererr.Errorf("features is %q, which is not a file, and %s has no variables or columns; correct or remove it", r.Features, format)
	case r.Labels != "" && r.Labels != NoLabels:
		return usererr.Errorf("labels is %q, which is not a file, and %s has no variables or columns; correct or remove it", r.Labels, format)
	}
	return nil
}

// features returns the number of features that the request makes likely, or 0.
func (r *reader) features() int { return cmp.Or(r.Shape[0]*r.Shape[1], r.Expected) }

// samplesLast reports whether the samples of an array lie along its last axis, not its first.
// Labels is their number, or 0 if there are none.
func (r *reader) samplesLast(shape []int, labels int) (bool, error) {
	first, last := shape[0], shape[len(shape)-1]
	switch {
	case len(shape) == 1 || r.SamplesIn == "rows" && (labels == 0 || labels == first):
		return false, nil
	case r.SamplesIn == "columns" && (labels == 0 || labels == last):
		return true, nil
	case r.SamplesIn != "":
		return false, usererr.Errorf("it is %s, which with samples_in: %s does not fit %d labels; correct samples_in or labels", formatShape(shape), r.SamplesIn, labels)
	case labels == 0:
		alongFirst, alongLast := product(shape[1:]), product(shape[:len(shape)-1])
		squares := len(shape) == 3 && first == shape[1] && first != last && last > 1 && r.features() == 0
		turn := squares || alongLast == r.features() && alongFirst != alongLast
		if turn {
			r.note("it is %s, and is read as %d samples of %d features; set samples_in: rows if that is wrong", formatShape(shape), last, alongLast)
		}
		return turn, nil
	case labels == first && labels == last && labels > 1:
		return false, usererr.Errorf("it is %s with %d labels, so the samples could be rows or columns; set samples_in: rows or samples_in: columns", formatShape(shape), labels)
	case labels != first && labels != last:
		return false, usererr.Errorf("it is %s, but there are %d labels%s; name the labels that belong to these samples", formatShape(shape), labels, r.inLabelFile())
	}
	return labels != first, nil
}

func (r *reader) inLabelFile() string {
	if r.labelsPath == "" {
		return ""
	}
	return " in " + r.labelsPath
}

func product(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

// imageShape returns the height and width of a sample with the given axes, which axes of length
// 1 aside must be two. Otherwise it returns zeros.
func imageShape(axes []int) (height, width int) {
	if len(axes) == 3 && axes[2] == 1 {
		axes = axes[:2]
	} else if len(axes) == 3 && axes[0] == 1 {
		axes = axes[1:]
	}
	if len(axes) != 2 || axes[0] == 1 || axes[1] == 1 {
		return 0, 0
	}
	return axes[0], axes[1]
}
