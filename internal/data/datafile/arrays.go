package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile"
	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

var (
	featuresVariable = regexp.MustCompile(`(?i)^(x|data|fts|fea|feats?|features|images|samples|inputs)$`)
	labelsVariable   = regexp.MustCompile(`(?i)^y([^a-z]|s$|t$|tr|te|src|tar|$)|label|target|class|gnd`)
)

func isArrayFile(in input) bool { return arrayfile.Detect(in, in.Size()) != arrayfile.Unknown }

func (r *reader) readArrayFile(in input) (*Table, error) {
	file, err := arrayfile.Open(in, in.Size(), r.MaxBytes)
	if err != nil {
		return nil, r.arrayError(err)
	}
	if file.Format == arrayfile.Parquet {
		t, err := r.readParquet(file.Entries)
		return t, r.arrayError(err)
	}
	t, err := r.readVariables(file.Entries)
	return t, r.arrayError(err)
}

// arrayError adds advice to an error about the size limit.
func (r *reader) arrayError(err error) error {
	if errors.Is(err, arrayfile.ErrTooLarge) {
		return fmt.Errorf("%w; use fewer samples, or raise --max-data-size from %s", err, formatBytes(float64(r.MaxBytes)))
	}
	return err
}

func (r *reader) readVariables(entries []arrayfile.Entry) (*Table, error) {
	features, err := r.featuresEntry(entries)
	if err != nil {
		return nil, err
	}
	if features.Kind == arrayfile.Unusable {
		_, err := features.Float32s() // says why
		return nil, err
	}
	for _, e := range entries {
		if e.Err() != nil && (r.Features == "" || r.Labels == "") {
			r.note("a variable is passed over: %v", e.Err())
		}
	}
	named := func(err error) error {
		if err == nil || features.Name == "" {
			return err
		}
		return fmt.Errorf("variable %q: %w", features.Name, err)
	}
	shape := features.Shape
	if len(shape) == 0 || features.Len() == 0 {
		return nil, named(usererr.Errorf("it is %s, so it holds no samples; set features to an array of samples", arrayfile.FormatShape(shape)))
	}
	if err := CheckSize(r.MaxBytes, shape...); err != nil {
		return nil, named(err)
	}
	labels, count, err := r.labelsFor(features, entries)
	if err != nil {
		return nil, err
	}
	last, err := r.samplesLast(shape, count)
	if err != nil {
		return nil, named(err)
	}
	t, err := readStack(features, last)
	if err != nil {
		return nil, err
	}
	if len(shape) == 1 && count == 0 && t.Rows == r.expectedFeatures() { // a single sample
		t.Rows, t.Cols = 1, t.Rows
	}
	if labels != nil && len(labels) != t.Rows {
		return nil, named(usererr.Errorf("it has %d samples, but there are %d labels; name the labels that belong to these samples", t.Rows, len(labels)))
	}
	t.Labels = labels
	return t, named(r.checkValues(t))
}

// checkValues takes NaN for a missing value, as in a table, and refuses an infinite one.
func (r *reader) checkValues(t *Table) error {
	r.blankMissingNumbers(t.Floats)
	place := func(k int) string { return numberedSample(k/t.Cols) + ", " + numberedFeature(k%t.Cols) }
	if k := slices.IndexFunc(t.Floats, isInfinite); k >= 0 {
		return usererr.Errorf("%s: %s", place(k), notFiniteReason(float64(t.Floats[k])))
	}
	first, gaps := 0, 0
	for k, v := range slices.Backward(t.Floats) {
		if v != v {
			first, gaps = k, gaps+1
		}
	}
	if gaps > 0 {
		r.note("missing values are filled in: %d of %d, starting at %s", gaps, len(t.Floats), place(first))
	}
	return nil
}

// readStack reads samples that lie along the first axis of an entry, or along its last.
func readStack(e arrayfile.Entry, last bool) (t *Table, err error) {
	n := len(e.Shape)
	t = &Table{Rows: e.Shape[0], Cols: arrayfile.Product(e.Shape[1:]...)}
	axes := e.Shape[1:]
	switch {
	case last && n == 2:
		t.Rows, t.Cols = t.Cols, t.Rows
		e = e.Transposed()
	case last:
		axes = e.Shape[:n-1]
		t.Rows, t.Cols = arrayfile.Product(axes...), e.Shape[n-1]
	}
	t.Height, t.Width = imageShape(axes)
	t.Floats, err = e.Float32s()
	if err == nil && last && n > 2 {
		t.transpose()
	}
	return t, err
}

func (r *reader) featuresEntry(entries []arrayfile.Entry) (arrayfile.Entry, error) {
	if r.Features != "" {
		e, err := namedEntry(entries, "features", r.Features)
		return e, cmp.Or(err, checkNotContainer(e, "features"))
	}
	e, found := r.likelyFeatures(entries)
	switch {
	case found && !isContainer(e):
		return e, nil
	case found:
		if part, found := r.likelyFeatures(allArrays([]arrayfile.Entry{e})); found && !isContainer(part) {
			return part, nil
		}
		return e, checkNotContainer(e, "features")
	}
	entries = allArrays(entries)
	if e, found = r.likelyFeatures(entries); !found || isContainer(e) {
		return e, usererr.Errorf("it is not evident which variable holds the samples; set features and labels to two of: %s", describeEntries(entries))
	}
	return e, nil
}

// likelyFeatures returns the only entry, the only one with a usual name, or the only matrix.
func (r *reader) likelyFeatures(entries []arrayfile.Entry) (e arrayfile.Entry, found bool) {
	if len(entries) == 1 {
		return entries[0], true
	}
	matrices := filter(entries, func(e arrayfile.Entry) bool {
		return e.Kind == arrayfile.Numeric && e.Len() > 0 && !isVector(e) && e.Name != r.Labels
	})
	usual := filter(entries, func(e arrayfile.Entry) bool {
		return featuresVariable.MatchString(e.Name) || e.IsPart && featuresVariable.MatchString(baseName(e))
	})
	switch {
	case len(usual) == 1 && (len(matrices) != 1 || !isVector(usual[0])):
		return usual[0], true
	case len(matrices) == 1:
		return matrices[0], true
	}
	return e, false
}

// labelsFor returns the labels of an entry, if it has any in this file. Count is the number of
// labels, even of ones that lie elsewhere or are not wanted, since it tells rows from columns.
func (r *reader) labelsFor(features arrayfile.Entry, entries []arrayfile.Entry) (labels []string, count int, err error) {
	if r.labels != nil {
		return nil, len(r.labels), nil
	}
	if r.Labels != "" && r.Labels != NoLabels {
		e, err := namedEntry(entries, "labels", r.Labels)
		if err == nil {
			labels, err = r.entryLabels(e)
		}
		return labels, len(labels), err
	}
	first, last := features.Shape[0], features.Shape[len(features.Shape)-1]
	others := labelCandidates(features, entries)
	fitting := filter(others, func(e arrayfile.Entry) bool {
		n := labelCount(e)
		return e.Kind != arrayfile.Unusable && (isVector(e) || hasLabelsName(e)) && (n == first || n == last)
	})
	fitting = prefer(fitting, func(e arrayfile.Entry) bool { return samePlace(e, features) })
	fitting = prefer(fitting, hasLabelsName)
	switch {
	case r.Labels == NoLabels && len(fitting) == 1 && hasLabelsName(fitting[0]):
		return nil, labelCount(fitting[0]), nil
	case r.Labels == NoLabels:
		return nil, 0, nil
	case len(fitting) > 1:
		return nil, 0, usererr.Errorf("it is not evident which variable holds the labels; set labels to none, or to one of: %s", describeEntries(fitting))
	case len(fitting) == 0: // labels of the wrong length or kind must be refused, not passed over
		fitting = filter(others, func(e arrayfile.Entry) bool {
			return labelName.MatchString(e.Name) || e.IsPart && labelName.MatchString(baseName(e))
		})
		if len(fitting) == 0 {
			return nil, 0, nil
		}
	case !hasLabelsName(fitting[0]):
		r.note("the labels are taken from variable %q; set labels to choose another, or to none", fitting[0].Name)
	}
	labels, err = r.entryLabels(fitting[0])
	return labels, len(labels), err
}

func (r *reader) readArrayLabels(in input) ([]string, error) {
	file, err := arrayfile.Open(in, in.Size(), r.MaxBytes)
	if err != nil {
		return nil, r.arrayError(err)
	}
	entries := prefer(file.Entries, func(e arrayfile.Entry) bool { return isVector(e) && !e.Index })
	entries = prefer(entries, func(e arrayfile.Entry) bool { return labelsVariable.MatchString(e.Name) })
	if r.Labels != "" {
		e, err := namedEntry(file.Entries, "labels", r.Labels)
		if err != nil {
			return nil, err
		}
		entries = []arrayfile.Entry{e}
	}
	if len(entries) != 1 {
		return nil, usererr.Errorf("it is not evident which variable holds the labels: %s; set path to this file, labels to the variable, and features to the file of samples", describeEntries(entries))
	}
	labels, err := r.entryLabels(entries[0])
	return labels, r.arrayError(err)
}

// entryLabels reads a vector of numbers or text, or a one-hot matrix.
func (r *reader) entryLabels(e arrayfile.Entry) (labels []string, err error) {
	if err := checkNotContainer(e, "labels"); err != nil {
		return nil, err
	}
	name := fmt.Sprintf("variable %q", cmp.Or(e.Name, "labels"))
	if e.Kind == arrayfile.Text && isVector(e) {
		if labels, err = e.Strings(); err != nil {
			return nil, err
		}
		return r.textLabels(labels, func(i int) string { return name + ", " + numberedSample(i) })
	}
	shape, line := e.Shape, "row"
	if len(shape) == 2 && shape[0] < shape[1] {
		e, line = e.Transposed(), "column"
	}
	values, err := e.Float64s()
	if err != nil {
		return nil, err
	}
	if len(values) > 0 && isVector(e) {
		if labels, err = numericLabels(values); err != nil {
			return nil, fmt.Errorf("%s, %w", name, err)
		}
		return labels, nil
	}
	if len(values) > 0 && len(shape) == 2 && isIndicator(values) {
		return indicatedLabels(values, e.Shape[1], name+", "+line)
	}
	return nil, usererr.Errorf("%s is %s, which is neither a label for each sample nor one-hot; set labels to a vector of classes", name, arrayfile.FormatShape(shape))
}

// isIndicator reports whether the values are ones among zeros, or ones among minus ones.
func isIndicator(values []float64) bool {
	absent := min(slices.Min(values), 0)
	return absent >= -1 && isWhole(absent) && !slices.ContainsFunc(values, func(v float64) bool { return v != 1 && v != absent })
}

// indicatedLabels reads rows that each have a 1 at their class, or none for a missing label.
// where precedes the number of a row in a message.
func indicatedLabels(values []float64, classes int, where string) (labels []string, err error) {
	for row := range slices.Chunk(values, classes) {
		var marked []string
		for class, v := range row {
			if v == 1 {
				marked = append(marked, strconv.Itoa(class))
			}
		}
		if len(marked) > 1 {
			return nil, usererr.Errorf("%s %d: it has %d labels, and a sample can have only one; keep one label for each sample, or set labels to a vector of classes", where, len(labels)+1, len(marked))
		}
		labels = append(labels, strings.Join(marked, ""))
	}
	return labels, nil
}

func labelCount(e arrayfile.Entry) int { return slices.Max(append([]int{1}, e.Shape...)) }

func isVector(e arrayfile.Entry) bool { return e.Len() == labelCount(e) }

func describeEntries(entries []arrayfile.Entry) string {
	names := make([]string, len(entries))
	for i, e := range entries {
		what := arrayfile.FormatShape(e.Shape)
		if e.Kind == arrayfile.Unusable {
			what, _, _ = strings.Cut(e.Reason, ";")
		}
		names[i] = fmt.Sprintf("%s (%s)", cmp.Or(e.Name, "one unnamed array"), what)
	}
	return cmp.Or(abridge(names), "nothing")
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}

// prefer is filter, unless that would leave nothing.
func prefer[T any](all []T, keep func(T) bool) []T {
	if kept := filter(all, keep); len(kept) > 0 {
		return kept
	}
	return all
}
