package datafile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// ARFF is Weka's format: a line that declares each attribute, then @data, then the samples. See
// https://waikato.github.io/weka-wiki/formats_and_processing/arff_stable/.

var arffStart = regexp.MustCompile(`(?i)^@(relation|attribute)(\s|['"]|$)`)

// isARFF looks at the first line that is not a comment.
func isARFF(text string) bool {
	for _, line := range numberedLines(text) {
		if line = strings.TrimSpace(line); !isARFFComment(line) {
			return arffStart.MatchString(line)
		}
	}
	return false
}

func isARFFComment(line string) bool { return line == "" || line[0] == '%' || line[0] == '#' }

// arffTable is the columnTable of an ARFF file.
type arffTable struct {
	textTable
	text       string
	dataLine   int               // of @data
	zeros      []string          // what each column holds where a sparse row leaves it out
	declared   []map[string]bool // the values of each nominal column
	inRelation bool              // the attributes that follow belong to a relational one
	weighted   bool
	err        error // what ended the samples early
}

func (r *reader) readARFF(text string) (*Table, error) {
	r.useOwnNulls()
	r.CaseSensitive = true // its values are declared, so that hid and hId are no slip
	a := &arffTable{text: text, textTable: textTable{r: r, unit: "line", separator: ','}}
	a.samples = a.eachSample
	if err := a.readHeader(); err != nil {
		return nil, err
	}
	if err := a.scan(min((lineCount(text)-a.dataLine)*len(a.cols), len(text))); err != nil {
		return nil, err
	}
	if a.err != nil {
		return nil, a.err
	}
	if a.weighted {
		r.note("the weights of its samples are ignored")
	}
	return r.readColumns(a)
}

func (a *arffTable) readHeader() error {
	declaration, start := "", 0 // a list of values may run over several lines
	for number, line := range numberedLines(a.text) {
		if line = strings.TrimSpace(line); isARFFComment(line) {
			continue
		}
		if line[0] != '@' && len(declaration) < maxDeclarationBytes {
			declaration += "\n" + line
			continue
		}
		if err := a.declare(declaration); err != nil {
			return usererr.Errorf("line %d: %w", start, err)
		}
		declaration, start = line, number
		if _, isData := cutKeyword(line, "@data"); isData && len(a.cols) > 0 {
			a.dataLine = number
			last := len(a.cols) - 1
			a.cols[last].class = a.declared[last] != nil
			return nil
		}
	}
	return usererr.Errorf("it is ARFF, but has no attributes followed by @data; copy or download it again")
}

// maxDeclarationBytes bounds the lines that are joined into one declaration.
const maxDeclarationBytes = 1 << 16

func cutKeyword(text, keyword string) (rest string, found bool) {
	if len(text) < len(keyword) || !strings.EqualFold(text[:len(keyword)], keyword) {
		return text, false
	}
	return text[len(keyword):], true
}

// declare adds the column of an @attribute, and passes over other declarations.
func (a *arffTable) declare(declaration string) error {
	if _, isEnd := cutKeyword(declaration, "@end"); isEnd {
		a.inRelation = false
	}
	rest, isAttribute := cutKeyword(declaration, "@attribute")
	if !isAttribute || a.inRelation {
		return nil
	}
	tokens := arffTokens{rest: rest}
	name, _ := tokens.next()
	c := &column{position: len(a.cols), name: columnName(name), width: 1}
	zero := "0"
	var declared map[string]bool
	switch typeName, _ := tokens.next(); strings.ToLower(strings.SplitN(typeName, "[", 2)[0]) {
	case "numeric", "real", "integer":
		c.kind = numberKind
	case "string":
		c.kind, zero = wordKind, ""
	case "date":
		c.kind = dateKind
	case "{":
		values := tokens.list(nil)
		declared = map[string]bool{"": true}
		for _, value := range values {
			declared[value] = true
		}
		if len(values) > 0 {
			zero = values[0]
		}
		c.kind = wordKind
		if !slices.ContainsFunc(values, func(value string) bool { key := matchKey(value); return key != "0" && key != "1" }) {
			c.kind = numberKind // truth values
		}
	case "relational":
		c.fault = usererr.Errorf("%s holds a table in each cell, which is not read; save one row for each sample, or name it in exclude", c)
		a.inRelation = true
	default:
		return usererr.Errorf("attribute %s has the type %s; use numeric, string, date or a list in braces, and quote a name that has blanks", quote(name), quote(typeName))
	}
	a.cols, a.zeros, a.declared = append(a.cols, c), append(a.zeros, zero), append(a.declared, declared)
	return nil
}

// eachSample yields the rows below @data, with "" for a missing value.
func (a *arffTable) eachSample(yield func(record) bool) {
	var cells []string
	for number, line := range numberedLines(a.text) {
		if line = strings.TrimSpace(line); number <= a.dataLine || line == "" || line[0] == '%' {
			continue
		}
		tokens := arffTokens{rest: line}
		if line[0] == '{' {
			tokens.next()
			cells, a.err = a.sparseRow(cells[:0], tokens.list(nil), number)
		} else {
			cells = tokens.list(cells[:0])
		}
		switch {
		case a.err != nil:
			return
		case tokens.unclosed || line[0] == '{' && tokens.closer != "}":
			a.err = usererr.Errorf("line %d: a quote or brace is not closed; correct it, or copy the file again if it is cut off", number)
			return
		case len(cells) != len(a.cols):
			a.err = usererr.Errorf("line %d: the row has %d values, but there are %d attributes; quote values that have blanks, or copy the file again if it is cut off", number, len(cells), len(a.cols))
			return
		}
		a.weighted = a.weighted || tokens.closer == "{" || strings.HasPrefix(strings.TrimLeft(tokens.rest, ", \t"), "{")
		a.checkDeclared(cells, number)
		if !yield(record{line: number, cells: cells}) {
			return
		}
	}
}

// sparseRow expands pairs of an index and a value.
func (a *arffTable) sparseRow(cells, pairs []string, line int) ([]string, error) {
	cells = append(cells, a.zeros...)
	previous := -1
	for pair := range slices.Chunk(pairs, 2) {
		j, err := strconv.Atoi(pair[0])
		if err != nil || len(pair) < 2 || j <= previous || j >= len(cells) {
			return nil, usererr.Errorf("line %d: %s is not an index and a value; give indices from 0 to %d, in rising order", line, quote(strings.Join(pair, " ")), len(cells)-1)
		}
		cells[j], previous = pair[1], j
	}
	return cells, nil
}

func (a *arffTable) checkDeclared(cells []string, line int) {
	for j, cell := range cells {
		if c := a.cols[j]; a.declared[j] != nil && c.fault == nil && !a.declared[j][cell] && !a.r.isMissing(cell) {
			c.fault = usererr.Errorf("line %d, %s: %s is not among the values that its @attribute lists; correct it, or list it in missing_values", line, c, quote(cell))
		}
	}
}
