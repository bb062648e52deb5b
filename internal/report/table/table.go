package table

import (
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/text"
)

// tableEncoder aligns columns for a reader's eye. The first rows settle the widths, and a wider
// cell later on shifts the rest of its own line.
type tableEncoder struct {
	out    io.Writer
	widths []int
	right  []bool
	cells  []string
	err    error
}

func newTable(w io.Writer, columns []Column, first [][]Value) *tableEncoder {
	n := len(columns)
	e := &tableEncoder{out: w, widths: make([]int, n), right: make([]bool, n), cells: make([]string, n)}
	for i, column := range columns {
		e.cells[i] = Harmless(column.Name)
		e.right[i] = columnKind(columns, i, first).numeric()
		e.widths[i] = text.StringWidth(e.cells[i])
		for _, row := range first {
			e.widths[i] = max(e.widths[i], text.StringWidth(tableCell(row[i])))
		}
	}
	e.printCells()
	return e
}

func (e *tableEncoder) write(row []Value) error {
	for i, value := range row {
		e.cells[i] = tableCell(value)
	}
	e.printCells()
	return e.err
}

func (e *tableEncoder) close() error { return e.err }

func (e *tableEncoder) printCells() {
	var line strings.Builder
	for i, cell := range e.cells {
		padding := strings.Repeat(" ", max(0, e.widths[i]-text.StringWidth(cell)))
		if e.right[i] {
			line.WriteString(padding + cell + "  ")
		} else {
			line.WriteString(cell + padding + "  ")
		}
	}
	if e.err == nil {
		_, e.err = io.WriteString(e.out, strings.TrimRight(line.String(), " ")+"\n")
	}
}

// tableCell shortens a fraction to four decimals, or four digits when small, and a time to seconds.
func tableCell(v Value) string {
	switch v.kind {
	case KindNull:
		return "-"
	case KindFloat:
		if size := math.Abs(v.float); size < 0.01 || size >= 1e15 {
			return strconv.FormatFloat(v.float, 'g', 4, 64)
		}
		return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(v.float, 'f', 4, 64), "0"), ".")
	case KindTime:
		return v.time().Format(time.RFC3339)
	}
	return Harmless(v.String())
}

// Harmless spells out the characters that a terminal would obey rather than show, as Go's
// escapes do: control characters, line separators, and those that reorder text.
func Harmless(s string) string {
	obeyed := func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	}
	if !strings.ContainsFunc(s, obeyed) {
		return strings.ToValidUTF8(s, "\uFFFD")
	}
	var out strings.Builder
	for _, r := range s {
		if obeyed(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
