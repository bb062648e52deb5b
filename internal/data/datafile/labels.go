package datafile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

var (
	// codeLike is a whole number whose spelling may matter: 007, 1,000, 1.000 or 1e3.
	codeLike    = regexp.MustCompile(`^[-+]?(0\d+|[1-9]\d{0,2}[.,]\d{3}|\d+[eE]\d+)$`)
	twoCapitals = regexp.MustCompile(`^[A-Z]{2}$`)
)

// CanonicalLabel returns the name of the class that a cell stands for: a whole number in its
// plainest spelling, and otherwise the trimmed text in Unicode's form C.
func CanonicalLabel(cell string) string {
	cell = strings.TrimSpace(cell)
	if v, ok := parseLooseNumber(cell); ok && isWhole(v) {
		return strconv.FormatInt(int64(v), 10)
	}
	if !utf8.ValidString(cell) {
		cell = fromWindows1252(cell)
	}
	return strings.Clone(norm.NFC.String(cell)) // cloned so that the file's text can be freed
}

// fromWindows1252 gives the five bytes that the encoding leaves undefined their own code points, so
// that different texts stay different.
func fromWindows1252(cell string) string {
	runes := make([]rune, len(cell))
	for i := range runes {
		if runes[i] = charmap.Windows1252.DecodeByte(cell[i]); runes[i] == utf8.RuneError {
			runes[i] = rune(cell[i])
		}
	}
	return string(runes)
}

// className is CanonicalLabel under the keys of a request, for a trimmed cell. It is "" for
// a missing label.
func (r *reader) className(cell string) string {
	switch {
	case r.isMissing(cell):
		return ""
	case r.CaseSensitive && codeLike.MatchString(cell), !r.decimalComma && groupedThousands.MatchString(cell):
		return strings.Clone(cell)
	}
	return CanonicalLabel(cell)
}

// textLabels is classNames for cells that could also be measurements, which are refused.
func (r *reader) textLabels(cells []string, where func(i int) string) ([]string, error) {
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		if v, ok := parseLooseNumber(cell); ok && v != math.Trunc(v) && !math.IsNaN(v) && !r.isMissing(cell) {
			return nil, fractionalLabelError(where(i), v)
		}
	}
	return r.classNames(cells, where)
}

// classNames puts cells in canonical form, in place. It refuses to merge two that may be different
// classes. where locates a sample for a message.
func (r *reader) classNames(cells []string, where func(i int) string) ([]string, error) {
	names := map[string]string{}    // of each cell
	spelling := map[string]string{} // the first cell of each class
	var notUTF8, missingWord string
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		name, known := names[cell]
		if known {
			cells[i] = name
			continue
		}
		name = r.className(cell)
		names[cell], cells[i] = name, name
		other, merges := spelling[name]
		switch {
		case name == "" && r.MissingValues == nil && cell != "" && cell != "?":
			missingWord = cell
		case name == "":
		case merges && utf8.ValidString(cell) != utf8.ValidString(other):
			return nil, usererr.Errorf("%s: the label %s is there both as UTF-8 and as other bytes; save the file in one encoding, or set encoding", where(i), quote(name))
		case merges && (codeLike.MatchString(cell) || codeLike.MatchString(other)):
			return nil, usererr.Errorf("%s: the labels %s and %s are the same number; spell one class alike, or set case_sensitive to true if they are two", where(i), quote(other), quote(cell))
		case !utf8.ValidString(cell) && r.Encoding == "":
			notUTF8, spelling[name] = name, cell
		default:
			if err := r.checkDecoded(cell); err != nil {
				return nil, fmt.Errorf("%s: %w", where(i), err)
			}
			spelling[name] = cell
		}
	}
	if notUTF8 != "" {
		r.note("it is not UTF-8, so labels such as %s are read as Windows-1252; set encoding to that of the file", quote(notUTF8))
	}
	return cells, r.checkMissingWord(missingWord, spelling)
}

// checkMissingWord says that a word was taken for no label. Among codes such as EU and AS, NA is as
// likely a class, so it is refused.
func (r *reader) checkMissingWord(word string, classes map[string]string) error {
	amongCodes := len(classes) > 0
	for name := range classes {
		amongCodes = amongCodes && twoCapitals.MatchString(name)
	}
	switch {
	case word == "NA" && amongCodes:
		return usererr.Errorf(`the label "NA" could be a class or a missing label; set missing_values to [] if it is a class, or to [NA] if not`)
	case word != "":
		r.note("samples labelled %s count as unlabelled; set missing_values to [] if that is a class", quote(word))
	}
	return nil
}

// checkSpelling refuses two labels that differ only in case, width or a final full stop, since one
// class would silently become two.
func (r *reader) checkSpelling(labels []string) error {
	if k, i, found := findLookalikes(labels); found && !r.CaseSensitive {
		return usererr.Errorf("sample %d is labelled %s and sample %d %s; spell one class alike, or set case_sensitive to true if they are two", k+1, quote(labels[k]), i+1, quote(labels[i]))
	}
	return nil
}

// PlainSpelling is the same for words that differ only in case, width or a final full stop. Single
// letters stay apart, since they may differ in case, as in handwritten alphabets.
func PlainSpelling(word string) string {
	if utf8.RuneCountInString(word) < 2 {
		return word
	}
	return " " + strings.TrimSuffix(strings.ToLower(norm.NFKC.String(word)), ".") // which no single letter equals
}

// findLookalikes returns the indices of two words that have one [PlainSpelling].
func findLookalikes(words []string) (k, i int, found bool) {
	seen, first := map[string]bool{}, map[string]int{}
	for i, word := range words {
		if seen[word] || word == "" {
			continue
		}
		seen[word] = true
		plain := PlainSpelling(word)
		if k, ok := first[plain]; ok {
			return k, i, true
		}
		first[plain] = i
	}
	return 0, 0, false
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
