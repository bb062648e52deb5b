package table

import (
	"bufio"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// textEncoder prints aligned columns. The first rows settle the widths, so that the rest can stream.
type textEncoder struct {
	out     *bufio.Writer
	columns alignment
	cells   []string // reused for each row
}

func newText(out *bufio.Writer, columns []Column, first [][]Value) *textEncoder {
	e := &textEncoder{out: out, columns: make(alignment, len(columns)), cells: make([]string, len(columns))}
	for _, row := range first {
		e.columns.fit(e.format(row))
	}
	for i, column := range columns {
		e.cells[i] = Sanitize(column.Name)
		e.columns[i].right = columnKind(columns, i, first).numeric()
	}
	e.columns.fit(e.cells)
	_, _ = out.WriteString(e.columns.line(e.cells)) // a failure stays in out, and its Flush reports it
	return e
}

func (e *textEncoder) format(row []Value) []string {
	for i, value := range row {
		e.cells[i] = shortText(value)
	}
	return e.cells
}

func (e *textEncoder) write(row []Value) error {
	_, err := e.out.WriteString(e.columns.line(e.format(row)))
	return err
}

func (e *textEncoder) close() error { return nil }

// shortText shortens a fraction to four decimals, or four digits when small, and a time to seconds.
func shortText(v Value) string {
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
	return Sanitize(v.String())
}

// Sanitize makes text safe to print on a terminal. It replaces control characters, line separators
// and the characters that reorder text with Go's escapes.
func Sanitize(s string) string {
	isControl := func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	}
	if !strings.ContainsFunc(s, isControl) {
		return strings.ToValidUTF8(s, "\uFFFD")
	}
	var out strings.Builder
	for _, r := range s {
		if isControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
