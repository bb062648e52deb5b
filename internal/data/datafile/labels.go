package datafile

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

var (
	labelName = regexp.MustCompile(`(?i)^(y|gnd|(class|true|target)?[ _.-]?(labels?|class(es)?|targets?|category|digit|species)([ _.-]?(id|name))?)$`)
	idName    = regexp.MustCompile(`^(?i:(.*[ _.-])?(id|idx|index|uuid)|id[ _.-].*|(sample|row|image|record)[ _.-]?(id|no\.?|nr|num|number)|row|no\.|nr\.?|#|file([ _]?name)?|path|unnamed: \d+|__index_level_\d+__)$|[a-z](Id|ID)$`)
)

// isMissing reports whether a trimmed cell stands for no value.
func isMissing(cell string) bool {
	switch cell {
	case "", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "null", "NULL":
		return true
	}
	return false
}

// CanonicalLabel returns the name of the class that a cell stands for: "" if the label is missing,
// a whole number in its plainest spelling, and otherwise the trimmed text in Unicode's form C.
func CanonicalLabel(cell string) string {
	cell = strings.TrimSpace(cell)
	if isMissing(cell) {
		return ""
	}
	if v, ok := parseLooseNumber(cell); ok && isWhole(v) {
		return strconv.FormatInt(int64(v), 10)
	}
	if !utf8.ValidString(cell) {
		cell, _ = charmap.Windows1252.NewDecoder().String(cell) // every byte decodes
	}
	return strings.Clone(norm.NFC.String(cell)) // cloned so that the file's text can be freed
}

func isWhole(v float64) bool { return v == math.Trunc(v) && math.Abs(v) < 1<<53 }

// textLabels puts cells in canonical form, in place. where locates a sample for a message.
func textLabels(cells []string, where func(i int) string) ([]string, error) {
	known := map[string]string{}
	for i, cell := range cells {
		label, ok := known[cell]
		if !ok {
			if v, ok := parseLooseNumber(cell); ok && v != math.Trunc(v) && !math.IsNaN(v) {
				return nil, fractionalLabelError(where(i), v)
			}
			label = CanonicalLabel(cell)
			known[cell] = label
		}
		cells[i] = label
	}
	return cells, nil
}

// checkSpelling refuses two labels that differ only in case, width or a final full stop, since one
// class would silently become two. Single letters may differ in case, as in handwritten alphabets.
func checkSpelling(labels []string) error {
	seen, first := map[string]bool{}, map[string]int{}
	for i, label := range labels {
		if seen[label] || utf8.RuneCountInString(label) < 2 {
			continue
		}
		seen[label] = true
		plain := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(label)), ".")
		if k, ok := first[plain]; ok {
			return usererr.Errorf("sample %d is labelled %s and sample %d %s; spell one class alike, or tell two apart by more than that", k+1, quote(labels[k]), i+1, quote(label))
		}
		first[plain] = i
	}
	return nil
}

// numericLabels takes NaN for a missing label.
func numericLabels(values []float64) ([]string, error) {
	labels := make([]string, len(values))
	for i, v := range values {
		if math.IsNaN(v) {
			continue
		}
		if !isWhole(v) {
			return nil, fractionalLabelError(numberedSample(i), v)
		}
		labels[i] = strconv.FormatInt(int64(v), 10)
	}
	return labels, nil
}

func numberedSample(i int) string { return "sample " + strconv.Itoa(i+1) }

func fractionalLabelError(where string, v float64) error {
	return usererr.Errorf("%s: the label %g is not a whole number, so it names no class; set labels to what holds the classes, or to none", where, v)
}

// oneHotLabels reads rows that each have a single 1 among zeros, or only zeros for a missing label.
func oneHotLabels(values []float64, classes int) (labels []string, ok bool) {
	for row := range slices.Chunk(values, classes) {
		label := ""
		for c, v := range row {
			if v != 0 && (v != 1 || label != "") {
				return nil, false
			}
			if v == 1 {
				label = strconv.Itoa(c)
			}
		}
		labels = append(labels, label)
	}
	return labels, true
}

// readTextLabels reads a file with a label on each line, all labels on one line, or a table
// with a column of them.
func (r *reader) readTextLabels(in input) ([]string, error) {
	text, err := r.readText(in)
	if err != nil {
		return nil, err
	}
	table, err := r.parseDelimited(text)
	if err != nil {
		return nil, err
	}
	cols := table.columns()
	if table.rows() == 1 && len(cols) > 2 && r.Labels == "" {
		return textLabels(table.firstRow(), numberedSample)
	}
	p, err := r.newColumnRoles(table)
	if err != nil {
		return nil, err
	}
	if p.label < 0 {
		if err := p.dropIdentifiers(); err != nil {
			return nil, err
		}
		left := p.remaining()
		if len(left) > 1 && table.separator == whitespace && cols[left[0]].text && table.names == nil { // names such as "class 1"
			var cells []string
			for rec := range table.samples() {
				cells = append(cells, strings.Join(rec.cells[left[0]:], " "))
			}
			return textLabels(cells, table.location)
		}
		if len(left) != 1 {
			return nil, usererr.Errorf("it has %d columns, and none is evidently the labels; keep one column, or name it label", len(cols))
		}
		p.label = left[0]
	}
	return p.labels()
}
