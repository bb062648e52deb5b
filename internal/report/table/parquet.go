package table

import (
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

const rowGroupSize = 65536

type parquetEncoder struct {
	out     *parquet.GenericWriter[any]
	columns []Column
	row     parquet.Row
}

// orderedGroup keeps its fields in the order given, where parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func newParquet(w io.Writer, columns []Column, first [][]Value) *parquetEncoder {
	columns = slices.Clone(columns)
	group := orderedGroup{Group: parquet.Group{}}
	for i, column := range columns {
		columns[i].Kind = columnKind(columns, i, first)
		node := parquet.Optional(parquetNode(columns[i].Kind))
		group.Group[column.Name] = node
		group.fields = append(group.fields, parquet.Group{column.Name: node}.Fields()...)
	}
	out := parquet.NewGenericWriter[any](w, parquet.NewSchema("rows", group),
		parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(rowGroupSize))
	return &parquetEncoder{out: out, columns: columns, row: make(parquet.Row, len(columns))}
}

func parquetNode(kind Kind) parquet.Node {
	switch kind {
	case KindBool:
		return parquet.Leaf(parquet.BooleanType)
	case KindInt:
		return parquet.Int(64)
	case KindFloat:
		return parquet.Leaf(parquet.DoubleType)
	case KindTime:
		return parquet.Timestamp(parquet.Microsecond)
	}
	return parquet.String()
}

func (e *parquetEncoder) write(row []Value) error {
	for i, value := range row {
		if value.kind == KindNull {
			e.row[i] = parquet.NullValue().Level(0, 0, i)
			continue
		}
		cell, ok := parquetValue(e.columns[i].Kind, value)
		if !ok {
			return fmt.Errorf("column %q changes type at the value %q, which Parquet cannot hold; cast it to one type, or use CSV",
				e.columns[i].Name, value)
		}
		e.row[i] = cell.Level(0, 1, i)
	}
	_, err := e.out.WriteRows([]parquet.Row{e.row})
	return err
}

func parquetValue(column Kind, v Value) (parquet.Value, bool) {
	switch column {
	case KindBool:
		return parquet.BooleanValue(v.integer != 0), v.kind == column
	case KindInt, KindTime:
		return parquet.Int64Value(v.integer), v.kind == column
	case KindFloat:
		if v.kind == KindInt {
			return parquet.DoubleValue(float64(v.integer)), true
		}
		return parquet.DoubleValue(v.float), v.kind == column
	}
	return parquet.ByteArrayValue([]byte(v.String())), true
}

func (e *parquetEncoder) close() error { return e.out.Close() }
