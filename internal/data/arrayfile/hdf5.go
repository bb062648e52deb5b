package arrayfile

import (
	"bytes"
	"slices"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile/hdf5"
)

func reasonUnsupported(feature hdf5.UnsupportedError) string {
	return string(feature) + ", which is not read; save the values as a plain or gzip-compressed dataset of numbers"
}

func isHDF5(in input) bool {
	_, found := hdf5.Locate(in, in.Size())
	return found
}

func listHDF5(in input) ([]Entry, error) {
	f, err := hdf5.Open(in, in.Size())
	if err != nil {
		return nil, err
	}
	var entries []Entry
	err = f.Walk(func(path string, o *hdf5.Object) bool {
		if o.Dataset == nil && o.Unsupported == "" {
			return true
		}
		entries = append(entries, datasetEntry(in, f, path, o))
		return false
	})
	return entries, err
}

func datasetEntry(in input, f *hdf5.File, name string, o *hdf5.Object) Entry {
	d := o.Dataset
	if d == nil {
		return unusable(name, nil, reasonUnsupported(o.Unsupported))
	}
	e := Entry{Name: name, Shape: d.Shape()}
	switch d.Type.Class {
	case hdf5.Complex:
		e.Reason = reasonComplex
	case hdf5.Compound:
		e.Reason = reasonRecords
	case hdf5.Reference:
		e.Reason = reasonUnsupported("references to other objects")
	case hdf5.FixedString, hdf5.VariableString:
		e.Kind = Text
		e.texts = func(put textSink) error { return scanStrings(in, f, d, put) }
	default:
		if len(e.Shape) == 0 {
			return unusable(name, nil, reasonScalar)
		}
		e.Kind = Numeric
		e.numbers = func(put numberSink) error { return scanNumbers(in, d, d.Scan, put) }
	}
	return e
}

// scanNumbers decodes the values that scan finds in d.
func scanNumbers(in input, d *hdf5.Dataset, scan func(hdf5.Sink) error, put numberSink) error {
	if d.Type.Class > hdf5.Float {
		return damaged("no numbers where they belong")
	}
	if err := in.checkSize(d.BufferSize()); err != nil {
		return err
	}
	dt := dtype{"iuf"[d.Type.Class], d.Type.Size, d.Type.BigEndian}
	values := make([]float64, min(Product(d.Shape()...), blockLen))
	return scan(func(at int, raw []byte) error {
		for len(raw) > 0 {
			run := values[:min(len(values), len(raw)/dt.size)]
			dt.decode(run, raw)
			put(at, run)
			at += len(run)
			raw = raw[len(run)*dt.size:]
		}
		return nil
	})
}

// scanEach passes put the bytes of one value at a time.
func scanEach(in input, d *hdf5.Dataset, put func(at int, value []byte) error) error {
	if err := in.checkSize(max(d.BufferSize(), Product(Product(d.Shape()...), d.Type.Size))); err != nil {
		return err
	}
	return d.Scan(func(at int, raw []byte) error {
		for value := range slices.Chunk(raw, d.Type.Size) {
			if err := put(at, value); err != nil {
				return err
			}
			at++
		}
		return nil
	})
}

func scanStrings(in input, f *hdf5.File, d *hdf5.Dataset, put textSink) error {
	resolver := f.NewResolver()
	return scanEach(in, d, func(at int, value []byte) (err error) {
		if d.Type.Class == hdf5.FixedString {
			value, _, _ = bytes.Cut(value, []byte{0})
			value = bytes.TrimRight(value, " ")
		} else if value, err = resolver.String(value); err != nil {
			return err
		}
		return put(at, bytesToText(value))
	})
}
