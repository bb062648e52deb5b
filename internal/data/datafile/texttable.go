package datafile

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
)

// textTable is the columnTable of every format whose cells are text. One pass over the rows reads
// the numbers. The few columns that are wanted as text take another.
type textTable struct {
	r         *reader
	samples   iter.Seq[record] // each has a cell for each column
	cols      []*column
	unit      string // what a record's line counts, for a message
	separator byte

	lines  []int          // of each sample
	values []float32      // of all columns, row by row; NaN where a cell is no number
	marks  []decimalMarks // of each column
}

// scan reads the numbers of a table that has at most maxValues cells.
func (t *textTable) scan(maxValues int) error {
	width := len(t.cols)
	t.values = make([]float32, 0, min(int64(max(maxValues, 0)), t.r.MaxBytes/4))
	t.marks = make([]decimalMarks, width)
	for _, c := range t.cols {
		c.isEmpty = c.kind == unknownKind // a declared column counts even without values
	}
	// Labels mostly lie at an end. Keeping those cells spares a table of numbers the second pass.
	ends := slices.Compact([]*column{t.cols[0], t.cols[width-1]})
	for _, c := range ends {
		c.cells = newCells(0)
	}
	for rec := range t.samples {
		if len(rec.cells) != width {
			return raggedError(rec, width)
		}
		// Labels and an id are no values, but each row costs its line number and two strings.
		if n := len(t.lines) + 1; int64(n)*int64(max(4*(width-2), 40)) > t.r.MaxBytes {
			return tooLarge(fmt.Sprintf("its first %d rows of %d values fill the memory allowed", n, width), t.r.MaxBytes)
		}
		if err := t.r.ctx.Err(); err != nil {
			return err
		}
		t.lines = append(t.lines, rec.line)
		for j, cell := range rec.cells {
			t.values = append(t.values, t.parse(j, cell, rec.line))
		}
		for _, c := range ends {
			if c.hasFractions {
				c.cells = nil
			} else {
				c.cells.add(rec.cells[c.position])
			}
		}
	}
	return nil
}

// parse returns the value of a cell, and records in its column what it was.
func (t *textTable) parse(j int, cell string, line int) float32 {
	c := t.cols[j]
	v, ok := parseShortDecimal(cell)
	if !ok || t.r.MissingValues != nil {
		if t.r.isMissing(cell) {
			return gap
		}
		if v, ok = parseTruth(cell); ok {
			c.hasTruths = true
		} else if v, ok = parseLooseNumber(cell); !ok || math.IsNaN(v) {
			c.hasWords, c.isEmpty = true, false
			return gap
		}
		t.marks[j].seeComma(cell, line)
	}
	if marks := &t.marks[j]; len(cell) > 1 && marks.point == "" && strings.IndexByte(cell, '.') >= 0 {
		marks.point, marks.pointLine = cell, line
	}
	c.isEmpty = false
	c.hasFractions = c.hasFractions || v != math.Trunc(v)
	if math.Abs(v) > math.MaxFloat32 {
		return float32(math.Inf(1))
	}
	return float32(v)
}

func (t *textTable) rows() int { return len(t.lines) }

func (t *textTable) columns() []*column { return t.cols }

func (t *textTable) location(row int) string { return fmt.Sprintf("%s %d", t.unit, t.lines[row]) }

func (t *textTable) load(cols []*column) {
	for _, c := range cols {
		c.cells = newCells(t.rows())
	}
	for rec := range t.samples {
		for _, c := range cols {
			c.cells.add(rec.cells[c.position])
		}
	}
}

// numbers moves the wanted values to the front of all values, so that no second matrix is needed.
func (t *textTable) numbers(cols []*column) ([]float32, error) {
	var marks decimalMarks
	positions := make([]int, len(cols))
	for k, c := range cols {
		positions[k] = c.position
		marks.merge(t.marks[c.position])
	}
	width := len(t.cols)
	values := t.values[:0]
	if len(cols) > width || 2*len(cols) < width {
		values = make([]float32, 0, t.rows()*len(cols))
	}
	picked := make([]float32, len(cols))
	for row := range slices.Chunk(t.values, width) {
		for k, j := range positions {
			picked[k] = row[j]
		}
		values = append(values, picked...)
	}
	return values, marks.check(t.separator, t.unit)
}

// hasDecimalComma reports whether a comma in a number marks decimals in this table.
func (t *textTable) hasDecimalComma() bool {
	return t.separator == ';' || slices.ContainsFunc(t.marks, func(m decimalMarks) bool { return m.commaIsDecimal })
}
