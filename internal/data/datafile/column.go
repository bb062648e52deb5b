package datafile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A columnTable is a file of rows and columns: delimited text, a worksheet, ARFF or Parquet.
type columnTable interface {
	rows() int
	columns() []*column
	location(row int) string // for a message

	// load sets the cells of each column, or else its fault.
	load(cols []*column)
	// numbers returns the values row by row, with NaN for a gap. It is called once.
	numbers(cols []*column) ([]float32, error)
}

// A kind says what a column holds.
type kind int

const (
	unknownKind kind = iota
	numberKind       // truth values included
	wordKind         // categories
	dateKind
	nameKind // words that are too many to be categories
)

type column struct {
	position int
	name     string // may be ""
	width    int    // the values in a cell
	kind     kind   // as the file declares it, until the request or the cells settle it
	index    bool   // it is a pandas index
	class    bool   // the format keeps the labels here by custom

	// What a first look at the cells found.
	hasWords, hasTruths, hasFractions, isEmpty bool

	isRounded bool // its cells are whole numbers that have lost their last digits

	cells *cells       // nil until they are loaded
	stats *columnStats // nil until they are needed

	// These refuse the file only if the column is used: fault in any role, featureFault as a feature.
	fault, featureFault error
}

func (c *column) String() string {
	if c.name == "" {
		return fmt.Sprintf("column %d", c.position+1)
	}
	return "column " + quote(c.name)
}

// shortName is for a list of columns.
func (c *column) shortName() string {
	if c.name == "" {
		return c.String()
	}
	return quote(c.name)
}

// featureName names value k of a cell.
func (c *column) featureName(k int) string {
	if c.width == 1 {
		return c.name
	}
	return fmt.Sprintf("%s[%d]", c.name, k)
}

// columnName returns a header's cell as valid text. Bytes that are not UTF-8 are spelled out, as in \xe9.
func columnName(cell string) string {
	if !utf8.ValidString(cell) {
		return strings.Trim(strconv.Quote(cell), `"`)
	}
	return strings.Clone(norm.NFC.String(cell)) // cloned so that the file's text can be freed
}

// cells is a column as text, with each distinct value stored once.
type cells struct {
	values []string // in order of first appearance
	codes  []int32  // for each row, an index into values
	known  map[string]int32
}

func newCells(rows int) *cells {
	return &cells{codes: make([]int32, 0, rows), known: map[string]int32{}}
}

func (c *cells) add(cell string) {
	code, ok := c.known[cell]
	if !ok {
		code = int32(len(c.values))
		c.known[cell] = code
		c.values = append(c.values, cell)
	}
	c.codes = append(c.codes, code)
}

// firstRow returns the first row that has the value of that index.
func (c *cells) firstRow(code int) int { return slices.Index(c.codes, int32(code)) }

// at returns the cells of the given rows.
func (c *cells) at(rows []int) []string {
	picked := make([]string, len(rows))
	for i, row := range rows {
		picked[i] = c.values[c.codes[row]]
	}
	return picked
}
