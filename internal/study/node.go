package study

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// node is a value in a study file, with the place to blame for it. Its methods read what people
// type, whatever type YAML would give it: 1e3, 1000 and "1e3" are one number.
type node struct {
	yaml *yaml.Node
	key  string // such as "data.source.train"; "" for the whole document
	line int
	doc  *Document
}

func (n node) child(key string, line int, value *yaml.Node) node {
	if value.Kind == yaml.AliasNode && value.Alias != nil {
		value = value.Alias
	}
	return node{yaml: value, key: key, line: line, doc: n.doc}
}

// fail returns err as a refusal with the node's file, line and key, and nil for nil.
func (n node) fail(err error) error {
	if err == nil {
		return nil
	}
	return usererr.Errorf("%s:%d: %w", n.doc.File, n.line, keyError{key: n.key, err: err})
}

func (n node) failf(format string, args ...any) error { return n.fail(fmt.Errorf(format, args...)) }

func (n node) isNull() bool    { return n.yaml.Kind == yaml.ScalarNode && n.yaml.ShortTag() == "!!null" }
func (n node) isMapping() bool { return n.yaml.Kind == yaml.MappingNode }
func (n node) isList() bool    { return n.yaml.Kind == yaml.SequenceNode }

// keys describes the keys that a mapping may have.
type keys struct {
	what    string // "key" or "parameter"
	names   []string
	resolve func(typed string) (string, bool) // nil to match against names
}

// each calls visit with the proper name and the value of each key of a mapping, in the file's
// order, and then with those that a merge key (<<) adds.
func (n node) each(valid keys, visit func(name string, value node) error) error {
	if n.isNull() {
		return nil
	}
	seen := map[string]bool{}
	for pending, merged := []node{n}, map[*yaml.Node]bool{}; len(pending) > 0; {
		m := pending[0]
		pending = pending[1:]
		if merged[m.yaml] {
			continue
		}
		merged[m.yaml] = true
		more, err := m.eachOwn(valid, func(name string, value node) error {
			if seen[name] {
				return nil
			}
			seen[name] = true
			n.doc.lines[value.key] = value.line
			return visit(name, value)
		})
		if err != nil {
			return err
		}
		pending = append(more, pending...)
	}
	return nil
}

// eachOwn visits the keys written in the mapping itself, and returns the mappings that it merges.
func (n node) eachOwn(valid keys, visit func(name string, value node) error) (merges []node, err error) {
	if n.isList() {
		return nil, n.failf("want keys such as \"%s: …\", not a list; remove the dashes or brackets", valid.names[0])
	}
	if !n.isMapping() {
		return nil, n.failf("want keys such as \"%s: …\", with a space after the colon, not %s", valid.names[0], n.describe())
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(n.yaml.Content, 2) {
		key := n.child(n.key, pair[0].Line, pair[0])
		if key.yaml.Value == "<<" {
			merges = append(merges, n.child(n.key, key.line, pair[1]).items()...)
			continue
		}
		name, ok := match(key.yaml.Value, valid.names)
		if !ok && valid.resolve != nil {
			name, ok = valid.resolve(key.yaml.Value)
		}
		if !ok {
			return nil, key.fail(unknownKey(n.key, key.yaml.Value, valid))
		}
		value := n.child(strings.TrimPrefix(n.key+"."+name, "."), key.line, pair[1])
		if first, twice := lines[name]; twice {
			return nil, value.failf("given twice, first on line %d; keep one", first)
		}
		lines[name] = key.line
		if err := visit(name, value); err != nil {
			return nil, err
		}
	}
	return merges, nil
}

// items returns the items of a list, or else the node itself.
func (n node) items() []node {
	if !n.isList() {
		return []node{n}
	}
	items := make([]node, len(n.yaml.Content))
	for i, item := range n.yaml.Content {
		items[i] = n.child(n.key, item.Line, item)
	}
	return items
}

// checkCommas refuses a list such as [0,1, 0,5], which sets its items apart with a comma and a
// space and has no decimal point, and so may well mean one by a comma alone between digits.
func (n node) checkCommas() error {
	var tight string
	spaced, points := false, false
	for i := 1; n.isList() && i < len(n.yaml.Content); i++ {
		a, b := n.yaml.Content[i-1], n.yaml.Content[i]
		if a.Line != b.Line || b.Column != a.Column+len(a.Value)+1 {
			spaced = true
		} else if pair := a.Value + "," + b.Value; tight == "" && decimalComma.MatchString(pair) {
			tight = pair
		}
		points = points || strings.Contains(a.Value+b.Value, ".")
	}
	if spaced && !points && tight != "" {
		return n.failf("%s reads as two values; write decimals with a point and thousands without a comma, or put a space after the comma", tight)
	}
	return nil
}

func (n node) describe() string {
	switch {
	case n.isMapping():
		return "keys"
	case n.isList():
		return "a list"
	}
	return fmt.Sprintf("%.40q", n.yaml.Value)
}

func (n node) text() (string, error) {
	if n.yaml.Kind != yaml.ScalarNode {
		return "", n.failf("want a single value, not %s", n.describe())
	}
	if n.isNull() {
		return "", n.failf("has no value; give one, or leave the key out")
	}
	return n.yaml.Value, nil
}

// scalar reads the node's text with parse into *dst.
func scalar[T any](n node, dst *T, parse func(string) (T, error)) error {
	text, err := n.text()
	if err != nil {
		return err
	}
	*dst, err = parse(text)
	return n.fail(err)
}

func parseText(text string) (string, error) { return strings.Trim(text, " "), nil }

// tidy undoes what word processors and PDFs do to a value.
func tidy(text string) string {
	return strings.ReplaceAll(strings.Trim(norm.NFKC.String(text), " \t\n“”‘’"), "−", "-")
}

func parseWord[T ~string](what string, valid []T) func(string) (T, error) {
	return func(text string) (T, error) {
		if word, ok := match(tidy(text), valid); ok {
			return word, nil
		}
		if strings.Contains(text, ",") {
			return "", fmt.Errorf("%.60q is not one %s; write a list in brackets, as in [a, b]", text, what)
		}
		return "", unknown(what, text, valid)
	}
}

var (
	decimalNumber = regexp.MustCompile(`^[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	decimalComma  = regexp.MustCompile(`^\d+,\d+$`)
	leadingZero   = regexp.MustCompile(`^[+-]?0\d`)
)

func parseNumber(typed string) (float64, error) {
	text := tidy(typed)
	switch {
	case strings.Contains(text, ","):
		return 0, fmt.Errorf("%.40q is not a number; write decimals with a point (0.05), thousands without a comma, and a list in brackets", typed)
	case !decimalNumber.MatchString(text) || strings.ContainsAny(typed, "⁰¹²³⁴⁵⁶⁷⁸⁹"):
		return 0, fmt.Errorf("%.40q is not a number; write one as 1000, 0.05 or 1e-3", typed)
	case leadingZero.MatchString(text):
		// YAML reads [0,05] as 0 and 05, and [1,000] as 1 and 000.
		return 0, fmt.Errorf("%.40q starts with a zero; write decimals with a point (0.05), and thousands without a comma", typed)
	}
	x, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil {
		return 0, fmt.Errorf("%.40s is too large", text)
	}
	return x, nil
}

func parseWhole[T int | int64](text string) (T, error) {
	x, err := parseNumber(text)
	switch {
	case err != nil:
		return 0, err
	case x != math.Trunc(x):
		return 0, fmt.Errorf("must be a whole number, not %s", Number(x))
	case math.Abs(x) > maxSeed:
		return 0, fmt.Errorf("%.40s is too large", text)
	}
	return T(x), nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(tidy(text)) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("must be true or false, not %.40q", text)
}

// parseDuration reads "90s", "1h 30m", "10 min", or a bare number of seconds.
func parseDuration(text string) (time.Duration, error) {
	units := strings.NewReplacer(" ", "", "seconds", "s", "second", "s", "sec", "s",
		"minutes", "m", "minute", "m", "min", "m", "hours", "h", "hour", "h")
	text = units.Replace(strings.ToLower(tidy(text)))
	if seconds, err := parseNumber(text); err == nil {
		text = strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, errors.New("want a length of time such as 90s, 10m or 2h")
	}
	return d, nil
}
