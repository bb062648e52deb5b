package arrayfile

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

const (
	maxSchemaDepth = 16
	maxColumnName  = 1024
)

// ReasonDates is the Reason of a column of dates or times.
const ReasonDates = "dates or times; drop the column, or save it as numbers"

// parquetSchema turns the schema's nodes, which are listed depth first, into columns.
type parquetSchema struct {
	rest    []format.SchemaElement
	columns []parquetColumn
}

// addNode consumes the next node and its children. c describes the path down to its parent.
func (s *parquetSchema) addNode(c parquetColumn, depth int) error {
	if len(s.rest) == 0 || depth > maxSchemaDepth || len(s.rest[0].Name) > maxColumnName {
		return damaged("its schema is incomplete or too deep")
	}
	node, parent := s.rest[0], c.leaf
	s.rest = s.rest[1:]
	c.leaf = node
	if depth > 0 {
		// The nodes that wrap a list ("x.list.element") add nothing to its name.
		isListWrapper := parent.ConvertedType.Valid && parent.ConvertedType.V == deprecated.List ||
			depth > 1 && parent.RepetitionType.V == format.Repeated && parent.NumChildren.V == 1
		if depth == 1 {
			c.name = node.Name
		} else if !isListWrapper {
			c.name += "." + node.Name
		}
		if node.RepetitionType.V != format.Required {
			c.maxDefinition++
		}
		if node.RepetitionType.V == format.Repeated {
			c.lists++
			c.listDefinition = c.maxDefinition
		}
		if len(c.name) > maxColumnName {
			return damaged("a name of %d bytes", len(c.name))
		}
		if node.NumChildren.V == 0 && node.Type.Valid {
			s.columns = append(s.columns, c)
		}
	}
	for range node.NumChildren.V {
		if err := s.addNode(c, depth+1); err != nil {
			return err
		}
	}
	return nil
}

var parquetDtypes = map[format.Type]dtype{
	format.Boolean: {class: 'b', size: 1},
	format.Int32:   {class: 'i', size: 4},
	format.Int64:   {class: 'i', size: 8},
	format.Float:   {class: 'f', size: 4},
	format.Double:  {class: 'f', size: 8},
}

// parquetType reads a leaf's logical type, or the converted type that older writers give.
func parquetType(leaf format.SchemaElement) (dt dtype, kind Kind, reason string) {
	converted := func(types ...deprecated.ConvertedType) bool {
		return leaf.ConvertedType.Valid && slices.Contains(types, leaf.ConvertedType.V)
	}
	isText := converted(deprecated.UTF8, deprecated.Enum)
	isUnsigned := converted(deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64)
	isPlain := !leaf.ConvertedType.Valid || isUnsigned || converted(deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64)
	switch logical := leaf.LogicalType.Value.(type) {
	case nil, *format.NullType:
	case *format.StringType, *format.EnumType:
		isText = true
	case *format.IntType:
		isUnsigned = !logical.IsSigned
	case *format.Float16Type:
		if leaf.Type.V == format.FixedLenByteArray && leaf.TypeLength.V == 2 {
			return dtype{class: 'f', size: 2}, Numeric, ""
		}
	default:
		isPlain = false
	}
	dt, isNumber := parquetDtypes[leaf.Type.V]
	switch {
	case isText && leaf.Type.V == format.ByteArray:
		return dt, Text, ""
	case isNumber && isPlain:
		if isUnsigned && dt.class == 'i' {
			dt.class = 'u'
		}
		return dt, Numeric, ""
	case converted(deprecated.Decimal):
		return dt, Unusable, "decimals; save it with astype(float)"
	case isNumber || leaf.Type.V == format.Int96:
		return dt, Unusable, ReasonDates
	}
	return dt, Unusable, "raw bytes, such as encoded images; save numbers or strings"
}
