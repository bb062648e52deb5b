package arrayfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// parquet-go decodes the metadata and the delta encodings. Pages are walked here, because its own
// reader allocates whatever a page or a run claims, and doubles a buffer without end on bad LZ4.

const (
	parquetMagic          = "PAR1"
	parquetEncryptedMagic = "PARE"
	maxSchemaDepth        = 16
	maxColumnName         = 1024
)

// parquetFooter is the part of format.FileMetaData that is needed. It takes far less memory.
type parquetFooter struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	RowGroups []struct {
		Columns []struct {
			Chunk parquetChunk `thrift:"3,optional"`
		} `thrift:"1,required"`
		Rows int64 `thrift:"3,required"`
	} `thrift:"4,required"`
	Properties []format.KeyValue `thrift:"5,optional"`
}

// parquetChunk is the part of a column that lies in one group of rows.
type parquetChunk struct {
	Codec        format.CompressionCodec `thrift:"4,required"`
	Values       int64                   `thrift:"5,required"` // nulls included
	Size         int64                   `thrift:"7,required"`
	DataAt       int64                   `thrift:"9,required"`
	DictionaryAt int64                   `thrift:"11,optional"`
}

// parquetColumn is a leaf of the schema.
type parquetColumn struct {
	name string
	leaf format.SchemaElement
	// A value's definition level counts the optional or repeated nodes above it that are present.
	// At present it is there; below inList its list is null or empty.
	present, inList uint32
	lists           int // how many lists it lies in
	chunks          []parquetChunk
	rows, width     int

	in       input
	unpacker *pageUnpacker
}

// isParquet also asks for what follows the magic to be binary, for text can begin with "PAR1".
func isParquet(head []byte) bool {
	if len(head) < 8 {
		return false
	}
	magic := string(head[:4])
	return magic == parquetMagic && head[4] < ' ' && !unicode.IsSpace(rune(head[4])) ||
		magic == parquetEncryptedMagic && head[7] == 0 // the top byte of a length
}

func readParquetFooter(in input) (footer parquetFooter, err error) {
	const tailSize = 8
	tail, err := readBytes(io.NewSectionReader(in, max(in.Size()-tailSize, 0), tailSize), tailSize)
	switch {
	case err != nil:
		return footer, err
	case string(in.head(4)) == parquetEncryptedMagic:
		return footer, errors.New("the file is encrypted; save it without encryption")
	case string(tail[4:]) != parquetMagic:
		return footer, ErrCutOff
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if size > in.Size()-tailSize {
		return footer, damaged("its footer is larger than itself")
	}
	b, err := readBytes(io.NewSectionReader(in, in.Size()-tailSize-size, size), int(size))
	if err != nil {
		return footer, err
	}
	if _, err := decodeThrift(b, &footer); err != nil {
		return footer, damaged("footer: %v", err)
	}
	return footer, nil
}

func listParquet(in input) ([]Entry, error) {
	footer, err := readParquetFooter(in)
	if err != nil {
		return nil, err
	}
	schema := parquetSchema{rest: footer.Schema}
	if err := schema.descend(parquetColumn{in: in, unpacker: new(pageUnpacker)}, 0); err != nil {
		return nil, err
	}
	columns, rows := schema.columns, 0
	for _, group := range footer.RowGroups {
		if len(group.Columns) != len(columns) || group.Rows < 0 || group.Rows > int64(math.MaxInt32-rows) {
			return nil, damaged("a group of %d rows and %d columns", group.Rows, len(group.Columns))
		}
		rows += int(group.Rows)
		for i, c := range group.Columns {
			if c.Chunk.Values < group.Rows || c.Chunk.Values > math.MaxUint32 {
				return nil, damaged("%d values of %q in %d rows", c.Chunk.Values, columns[i].name, group.Rows)
			}
			columns[i].chunks = append(columns[i].chunks, c.Chunk)
		}
	}
	indexes := pandasIndexes(footer.Properties)
	entries := make([]Entry, len(columns))
	for i, c := range columns {
		c.rows = rows
		entries[i] = c.entry()
		entries[i].Index = indexes[c.name] || strings.HasPrefix(c.name, "__index_level_")
	}
	return entries, nil
}

func pandasIndexes(properties []format.KeyValue) map[string]bool {
	names := map[string]bool{}
	for _, p := range properties {
		var pandas struct {
			Indexes []json.RawMessage `json:"index_columns"` // a name, or an object for a range, which has no column
		}
		if p.Key != "pandas" || json.Unmarshal([]byte(p.Value), &pandas) != nil {
			continue
		}
		for _, index := range pandas.Indexes {
			var name string
			if json.Unmarshal(index, &name) == nil {
				names[name] = true
			}
		}
	}
	return names
}

// parquetSchema turns the schema's nodes, which are listed depth first, into columns.
type parquetSchema struct {
	rest    []format.SchemaElement
	columns []parquetColumn
}

// descend takes the next node. c describes the path down to its parent.
func (s *parquetSchema) descend(c parquetColumn, depth int) error {
	if len(s.rest) == 0 || depth > maxSchemaDepth || len(s.rest[0].Name) > maxColumnName {
		return damaged("its schema is incomplete or too deep")
	}
	node, parent := s.rest[0], c.leaf
	s.rest, c.leaf = s.rest[1:], node
	if depth > 0 {
		// The nodes that spell out a list ("x.list.element") add nothing to its name.
		spellsList := parent.ConvertedType.Valid && parent.ConvertedType.V == deprecated.List ||
			depth > 1 && parent.RepetitionType.V == format.Repeated && parent.NumChildren.V == 1
		if depth == 1 {
			c.name = node.Name
		} else if !spellsList {
			c.name += "." + node.Name
		}
		if node.RepetitionType.V != format.Required {
			c.present++
		}
		if node.RepetitionType.V == format.Repeated {
			c.lists, c.inList = c.lists+1, c.present
		}
		if len(c.name) > maxColumnName {
			return damaged("a name of %d bytes", len(c.name))
		}
		if node.NumChildren.V == 0 && node.Type.Valid {
			s.columns = append(s.columns, c)
		}
	}
	for range node.NumChildren.V {
		if err := s.descend(c, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c parquetColumn) entry() Entry {
	e := Entry{Name: c.name, Shape: []int{c.rows}}
	c.width = 1
	if c.lists > 0 {
		values := 0
		for _, chunk := range c.chunks {
			values += int(chunk.Values)
		}
		c.width = values / max(c.rows, 1) // reading finds the row at fault if the lists differ
		e.Shape = append(e.Shape, c.width)
	}
	item, kind, reason := parquetType(c.leaf)
	switch {
	case c.lists > 1:
		e.Reason = "lists of lists; flatten each row to one list"
	case kind == Numeric:
		e.Kind, e.numbers = Numeric, func(out numberSink) error {
			put := func(at int, run []float64) error { out.put(at, run); return nil }
			return newColumnScan(c, item.parquetNumbers, math.NaN(), out.allowNulls, put).run()
		}
	case kind == Text:
		e.Kind, e.texts = Text, func(out textSink) error {
			return newColumnScan(c, parquetStrings, "", out.allowNulls, func(at int, run []string) error {
				for i, s := range run {
					if err := out.put(at+i, s); err != nil {
						return err
					}
				}
				return nil
			}).run()
		}
	default:
		e.Reason = reason
	}
	return e
}

var parquetElements = map[format.Type]element{
	format.Boolean: {class: 'b', size: 1},
	format.Int32:   {class: 'i', size: 4},
	format.Int64:   {class: 'i', size: 8},
	format.Float:   {class: 'f', size: 4},
	format.Double:  {class: 'f', size: 8},
}

// parquetType reads a leaf's logical type, or the converted type that older writers give.
func parquetType(leaf format.SchemaElement) (item element, kind Kind, reason string) {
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
			return element{class: 'f', size: 2}, Numeric, ""
		}
	default:
		isPlain = false
	}
	item, isNumber := parquetElements[leaf.Type.V]
	switch {
	case isText && leaf.Type.V == format.ByteArray:
		return item, Text, ""
	case isNumber && isPlain:
		if isUnsigned && item.class == 'i' {
			item.class = 'u'
		}
		return item, Numeric, ""
	case converted(deprecated.Decimal):
		return item, Unusable, "decimals; save it with astype(float)"
	case isNumber || leaf.Type.V == format.Int96:
		return item, Unusable, "dates or times; drop the column, or save it as numbers"
	}
	return item, Unusable, "raw bytes, such as encoded images; save numbers or strings"
}
