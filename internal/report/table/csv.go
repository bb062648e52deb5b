package table

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
)

type csvEncoder struct {
	out    *csv.Writer
	record []string
}

func newCSV(w io.Writer, columns []Column) *csvEncoder {
	e := &csvEncoder{out: csv.NewWriter(w), record: make([]string, len(columns))}
	for i, column := range columns {
		e.record[i] = escapeFormula(column.Name)
	}
	_ = e.out.Write(e.record) // a failure stays in the writer, and close reports it
	return e
}

func (e *csvEncoder) write(row []Value) error {
	for i, value := range row {
		e.record[i] = value.String()
		if value.kind == KindText {
			e.record[i] = escapeFormula(value.text)
		}
	}
	return e.out.Write(e.record)
}

func (e *csvEncoder) close() error {
	e.out.Flush()
	return e.out.Error()
}

var signedNumber = regexp.MustCompile(`^[+-]\d+(\.\d+)?([eE][+-]?\d+)?$`)

// escapeFormula puts an apostrophe before text that a spreadsheet would run as a formula.
// A plain signed number, such as the label -1, is harmless and stays as it is.
func escapeFormula(text string) string {
	start := strings.TrimLeft(text, " \n")
	if start == "" || !strings.ContainsAny(start[:1], "=+-@\t\r") || signedNumber.MatchString(text) {
		return text
	}
	return "'" + text
}
