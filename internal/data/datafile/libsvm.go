package datafile

import (
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

var libsvmStart = regexp.MustCompile(`^(\S+\s+)?(qid:\d+\s+)?\d+:[^\s,;:]+(\s+\d+:|$)`)

// libsvmLines yields the lines that hold a sample, trimmed and without comments.
func libsvmLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number, line := range numberedLines(text) {
			line, _, _ = strings.Cut(line, "#")
			line = strings.TrimSpace(line)
			if line != "" && !yield(number, line) {
				return
			}
		}
	}
}

// isLIBSVM looks at the first line with more than a label, since a sample of zeros has only that.
func isLIBSVM(text string) bool {
	seen := 0
	for _, line := range libsvmLines(text) {
		seen++
		if !isNumber(line) || seen > 1000 {
			return libsvmStart.MatchString(line)
		}
	}
	return false
}

// readLIBSVM reads lines of a label and index:value pairs. Indices count from 1, unless some line
// has an index 0. The first pass finds the size, and the second fills in the values.
func (r *reader) readLIBSVM(text string) (*Table, error) {
	declaredCols, err := strconv.Atoi(r.Features)
	if err == nil && declaredCols > 0 {
		r.Features = ""
	} else {
		declaredCols = r.Shape[0] * r.Shape[1]
	}
	if err := r.checkNoSelectors("LIBSVM text"); err != nil {
		return nil, err
	}
	t := &Table{sparse: declaredCols == 0}
	base, highest := 1, 0
	var lines []int
	for number, line := range libsvmLines(text) {
		label, err := parseLIBSVMLine(line, number, false, func(index int, _ float32) {
			base = min(base, index)
			highest = max(highest, index)
		})
		if err != nil {
			return nil, err
		}
		t.Rows++
		t.Cols = max(declaredCols, highest+1-base)
		if err := r.checkGrowth(t); err != nil {
			return nil, err
		}
		t.Labels = append(t.Labels, label)
		lines = append(lines, number)
	}
	if declaredCols > 0 && t.Cols > declaredCols {
		return nil, usererr.Errorf("it has feature %d, but features or shape allows for %d; correct that key", highest, declaredCols)
	}
	t.Floats = make([]float32, t.Rows*t.Cols)
	row := t.Floats
	for number, line := range libsvmLines(text) {
		if _, err := parseLIBSVMLine(line, number, true, func(index int, v float32) { row[index-base] = v }); err != nil {
			return nil, err
		}
		row = row[t.Cols:]
	}
	if r.Labels == NoLabels {
		t.Labels = nil
		return t, nil
	}
	t.Labels, err = r.textLabels(t.Labels, func(i int) string { return "line " + strconv.Itoa(lines[i]) })
	return t, err
}

// checkGrowth checks the size of a table whose rows are still being counted.
func (r *reader) checkGrowth(t *Table) error {
	const valuesForLabel = 6 // a row's label and line number cost as much
	if err := r.ctx.Err(); err != nil {
		return err
	}
	return CheckSize(r.MaxBytes, t.Rows, max(t.Cols, valuesForLabel))
}

// parseLIBSVMLine passes each feature to use: with a value of 0, unless values is set.
func parseLIBSVMLine(line string, number int, values bool, use func(index int, v float32)) (label string, err error) {
	fail := func(format string, args ...any) (string, error) {
		return "", usererr.Errorf("line %d: "+format, append([]any{number}, args...)...)
	}
	previous, first := -1, true
	for field := range strings.FieldsSeq(line) {
		name, value, isPair := strings.Cut(field, ":")
		isLabel := first && !isPair
		first = false
		if isLabel {
			if strings.Contains(field, ",") {
				return fail("the sample has several labels, %s; keep one class for each sample", quote(field))
			}
			label = field
			if !isNumber(label) && !isUsualMissing(label) {
				return fail("the label %s is not a number, as LIBSVM text needs; number the classes, or save the data as CSV", quote(label))
			}
			continue
		}
		if name == "qid" {
			continue
		}
		index, err := strconv.Atoi(name)
		switch {
		case err != nil || value == "" || index < 0 || index > math.MaxInt32:
			return fail("%s is not index:value; correct it, or copy the file again if it is cut off", quote(field))
		case index <= previous:
			return fail("index %d follows %d; sort the indices of each line, and give each once", index, previous)
		}
		previous = index
		v, ok := 0.0, true
		if values {
			v, ok = parseNumber(value)
		}
		switch {
		case !ok:
			return fail("the value in %s is not a number; correct it", quote(field))
		case !(math.Abs(v) <= math.MaxFloat32):
			return fail("index %d: %s", index, notFiniteReason(v))
		}
		use(index, float32(v))
	}
	return label, nil
}
