package table

import "io"

// jsonEncoder prints an array with an object on each line.
type jsonEncoder struct {
	out     io.Writer
	columns []Column
	line    []byte
	started bool
}

func newJSON(w io.Writer, columns []Column) *jsonEncoder {
	return &jsonEncoder{out: w, columns: columns}
}

func (e *jsonEncoder) write(row []Value) error {
	lead := ",\n  "
	if !e.started {
		lead, e.started = "[\n  ", true
	}
	e.line = AppendObject(append(e.line[:0], lead...), e.columns, row)
	_, err := e.out.Write(e.line)
	return err
}

func (e *jsonEncoder) close() error {
	end := "\n]\n"
	if !e.started {
		end = "[]\n"
	}
	_, err := io.WriteString(e.out, end)
	return err
}

// AppendObject appends one row as a JSON object, with its keys in the order of the columns.
func AppendObject(dst []byte, columns []Column, row []Value) []byte {
	dst = append(dst, '{')
	for i, value := range row {
		if i > 0 {
			dst = append(dst, ',')
		}
		key, _ := Text(columns[i].Name).MarshalJSON() // never fails
		text, _ := value.MarshalJSON()
		dst = append(append(append(dst, key...), ':'), text...)
	}
	return append(dst, '}')
}
