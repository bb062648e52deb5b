package arrayfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"unicode"

	"github.com/parquet-go/parquet-go/format"
)

// parquet-go decodes the metadata and every encoding. Its file reader is not used, because it
// allocates whatever a damaged file claims, never returns from bad LZ4, and stops at 65,535 columns.

const (
	parquetMagic          = "PAR1"
	parquetEncryptedMagic = "PARE"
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
	name  string
	leaf  format.SchemaElement
	dtype dtype
	// A value's definition level counts the optional or repeated nodes above it that are present.
	// Below maxDefinition the value is null; below listDefinition its list is null or empty.
	maxDefinition, listDefinition uint8

	lists       int // how many lists it lies in
	chunks      []parquetChunk
	rows, width int
	pages       *pageReader
}

// isParquet also asks for what follows the magic to be binary, for text can begin with "PAR1".
func isParquet(in input) bool {
	head := in.head(8)
	if len(head) < 8 {
		return false
	}
	magic := string(head[:4])
	return magic == parquetMagic && head[4] < ' ' && !unicode.IsSpace(rune(head[4])) ||
		magic == parquetEncryptedMagic && head[7] == 0 // the top byte of a length
}

func readParquetFooter(in input) (footer parquetFooter, err error) {
	const tailSize = 8
	tail, err := in.bytesAt(max(in.Size()-tailSize, 0), tailSize)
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
	b, err := in.bytesAt(in.Size()-tailSize-size, int(size))
	if err != nil {
		return footer, err
	}
	if _, err := decodeThrift(b, &footer); err != nil {
		return footer, damaged("footer: %v", err)
	}
	return footer, nil
}

// recoverDamaged, when deferred, turns into an error the panic with which parquet-go meets some
// damaged input.
func recoverDamaged(err *error) {
	if p := recover(); p != nil {
		*err = damaged("%v", p)
	}
}

func listParquet(in input) (_ []Entry, err error) {
	defer recoverDamaged(&err)
	footer, err := readParquetFooter(in)
	if err != nil {
		return nil, err
	}
	schema := parquetSchema{rest: footer.Schema}
	if err := schema.addNode(parquetColumn{pages: &pageReader{in: in}}, 0); err != nil {
		return nil, err
	}
	columns := schema.columns
	rows := 0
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
	c.dtype, e.Kind, e.Reason = parquetType(c.leaf)
	if c.lists > 1 {
		return unusable(e.Name, e.Shape, "lists of lists; flatten each row to one list")
	}
	e.numbers, e.texts = c.scanners()
	return e
}

// scanners returns the functions that read the column as numbers and as strings. A null is NaN or "".
func (c parquetColumn) scanners() (numbers func(numberSink) error, texts func(textSink) error) {
	numbers = func(put numberSink) error {
		scan := columnScan[float64]{parquetColumn: c, decode: c.dtype.decodeParquetPage, null: math.NaN()}
		return scan.run(func(at int, run []float64) error {
			put(at, run)
			return nil
		})
	}
	texts = func(put textSink) error {
		scan := columnScan[string]{parquetColumn: c, decode: decodeParquetStrings}
		return scan.run(func(at int, run []string) error {
			for i, s := range run {
				if err := put(at+i, s); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return numbers, texts
}
