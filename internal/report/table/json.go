package table

import "io"

// jsonEncoder prints an array with an object on each line.
type jsonEncoder struct {
	out     io.Writer
	columns []Column
	line    []byte
	started bool
}

func (e *jsonEncoder) write(row []Value) error {
	prefix := ",\n  "
	if !e.started {
		prefix = "[\n  "
	}
	e.started = true
	e.line = appendObject(append(e.line[:0], prefix...), e.columns, row)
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

// appendObject appends one row as a JSON object, with its keys in the order of the columns.
func appendObject(dst []byte, columns []Column, row []Value) []byte {
	dst = append(dst, '{')
	for i, value := range row {
		if i > 0 {
			dst = append(dst, ',')
		}
		key, _ := Text(columns[i].Name).MarshalJSON() // never fails
		text, _ := value.MarshalJSON()
		dst = append(dst, key...)
		dst = append(dst, ':')
		dst = append(dst, text...)
	}
	return append(dst, '}')
}
