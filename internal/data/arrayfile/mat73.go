package arrayfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile/hdf5"
)

// mat73 is an HDF5 file in which attributes give each variable its MATLAB class, and every
// dataset has its axes in reverse order.
type mat73 struct {
	in   input
	file *hdf5.File
}

var matNumericClasses = strings.Fields("double single logical int8 uint8 int16 uint16 int32 uint32 int64 uint64")

func isMAT73(in input) bool {
	version := matVersion(in)
	return version == "\x00\x02IM" || version == "\x02\x00MI"
}

func listMAT73(in input) ([]Entry, error) {
	file, err := hdf5.Open(in, in.Size())
	if err != nil {
		return nil, err
	}
	var entries []Entry
	err = file.Walk(func(name string, o *hdf5.Object) bool {
		if !strings.HasPrefix(name, "#") { // #refs# holds the cells
			entries = append(entries, mat73{in, file}.entry(name, o))
		}
		return false
	})
	return entries, err
}

func matClass(o *hdf5.Object) string {
	class, _ := o.Attribute("MATLAB_class")
	return string(bytes.TrimRight(class, "\x00"))
}

// isEmptyMatrix reports whether o is an empty matrix, whose dataset holds its sizes in place of values.
func isEmptyMatrix(o *hdf5.Object) bool {
	flag, _ := o.Attribute("MATLAB_empty")
	return len(bytes.Trim(flag, "\x00")) > 0
}

func (m mat73) entry(name string, o *hdf5.Object) Entry {
	class := matClass(o)
	if rows, isSparse := o.Attribute("MATLAB_sparse"); isSparse {
		return m.sparseEntry(name, o, rows)
	}
	e := datasetEntry(m.in, m.file, name, o).Transposed()
	switch {
	case o.Unsupported != "":
	case isEmptyMatrix(o):
		return unusable(name, nil, reasonEmpty)
	case class == "struct", class == "" && o.Dataset == nil:
		return m.structEntry(name, o)
	case o.Dataset == nil:
		return unusable(name, nil, reasonObject)
	case class == "char":
		return charEntry(m.in, name, e.Shape, func() ([]rune, error) { return m.readIndices(o.Dataset, o.Dataset.Scan) })
	case class == "cell":
		return m.cellEntry(name, e.Shape, o.Dataset)
	case class != "" && !slices.Contains(matNumericClasses, class):
		return unusable(name, nil, reasonObject)
	}
	return e
}

// readIndices reads a dataset of characters or indices, in which -1 stands for any other value.
func (m mat73) readIndices(d *hdf5.Dataset, scan func(hdf5.Sink) error) ([]int32, error) {
	n := Product(d.Shape()...)
	if err := m.in.checkSize(Product(n, 4)); err != nil {
		return nil, err
	}
	if !m.in.isPlausible(4 * n) {
		if err := scanNumbers(m.in, d, scan, func(int, []float64) {}); err != nil {
			return nil, err
		}
	}
	values := make([]int32, n)
	return values, scanNumbers(m.in, d, scan, func(at int, run []float64) {
		window := values[at:at] // appending to it fills values in place
		appendIndices(&window)(at, run)
	})
}

// errStopScan ends a scan early.
var errStopScan = errors.New("scan stopped")

func (m mat73) cellEntry(name string, shape []int, d *hdf5.Dataset) Entry {
	if d.Type.Class != hdf5.Reference {
		return unusable(name, shape, reasonCell)
	}
	texts := func(put textSink) error {
		resolver := m.file.NewResolver()
		known := map[string]string{}
		return scanEach(m.in, d, func(at int, reference []byte) (err error) {
			text, ok := known[string(reference)]
			if !ok {
				if text, err = m.cell(resolver, at, reference); err != nil {
					return err
				}
				known[string(reference)] = text
			}
			return put(at, text)
		})
	}
	e := Entry{Name: name, Shape: shape, Kind: Text, columnMajor: true, texts: texts}
	if !startsWithStrings(texts) {
		e = unusable(name, shape, reasonCell)
	}
	return e.withParts(m.in, func() ([]Entry, error) {
		return m.referredParts(d, func(at int) string { return cellName(name, at) })
	})
}

// startsWithStrings judges a cell array by its first few cells, so that listing stays cheap.
func startsWithStrings(texts func(textSink) error) bool {
	seen := 0
	err := texts(func(int, string) error {
		if seen++; seen == sampledCells {
			return errStopScan
		}
		return nil
	})
	return err == errStopScan || err == nil && seen > 0
}

func (m mat73) cell(resolver *hdf5.Resolver, at int, reference []byte) (string, error) {
	o, err := resolver.Object(reference)
	if err != nil || isEmptyMatrix(o) {
		return "", err
	}
	d := o.Dataset
	if d == nil || matClass(o) != "char" || len(d.Shape()) != 2 || d.Shape()[1] != 1 {
		return "", errCellNotString(at)
	}
	chars, err := m.readIndices(d, func(put hdf5.Sink) error { return resolver.Scan(d, put) })
	return charRow(chars, 0, 1), err
}

// sparseEntry describes a group with the datasets jc, ir and data. The last two are missing when
// all values are zero.
func (m mat73) sparseEntry(name string, group *hdf5.Object, rowCount []byte) Entry {
	members, err := m.file.Members(group)
	if err != nil {
		return unreadable(name, err)
	}
	datasets := map[string]*hdf5.Dataset{}
	for _, member := range members {
		if member.Unsupported != "" {
			return unusable(name, nil, reasonUnsupported(member.Unsupported))
		}
		datasets[member.Name] = member.Dataset
	}
	starts, rowOf, data := datasets["jc"], datasets["ir"], datasets["data"]
	rows := binary.LittleEndian.Uint64(slices.Concat(rowCount, make([]byte, 8)))
	if starts == nil || Product(starts.Shape()...) == 0 || rows > math.MaxInt32 || (rowOf == nil) != (data == nil) {
		return unusable(name, nil, "a sparse matrix with parts missing; save it again")
	}
	shape := []int{int(rows), Product(starts.Shape()...) - 1}
	if data != nil && data.Type.Class == hdf5.Complex {
		return unusable(name, shape, reasonComplex)
	}
	return Entry{Name: name, Shape: shape, Kind: Numeric, columnMajor: true, numbers: func(put numberSink) (err error) {
		s := cscIndex{rows: shape[0], cols: shape[1]}
		if s.starts, err = m.readIndices(starts, starts.Scan); err != nil {
			return err
		}
		if rowOf != nil {
			if s.rowOf, err = m.readIndices(rowOf, rowOf.Scan); err != nil {
				return err
			}
		}
		if _, err := s.count(); err != nil || data == nil {
			return err
		}
		if Product(data.Shape()...) != len(s.rowOf) {
			return errSparseIndex
		}
		return scanNumbers(m.in, data, data.Scan, s.denseSink(put))
	}}
}
