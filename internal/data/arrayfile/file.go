// Package arrayfile reads the arrays of binary files: NumPy's .npy and .npz, SciPy's sparse .npz,
// MATLAB's MAT 4 to 7.3, HDF5 and Parquet. It also writes .npz.
//
// [Open] lists a file's entries without reading their values, and an [Entry] reads them. Every
// error is a user error that names the entry; the caller adds the name of the file.
//
// A new format of named arrays is a file with two functions, one to detect it and one to list its
// entries, and a row in the formats table.
package arrayfile

import (
	"io"

	"github.com/sparsesweep/sparsesweep/internal/usererr"
)

// Format is a kind of file, named as a message would name it.
type Format string

// The formats that [Detect] tells apart.
const (
	Unknown Format = ""
	NPY     Format = "npy"
	NPZ     Format = "npz"
	MAT4    Format = "MAT 4"
	MAT5    Format = "MAT 5" // what MATLAB saves as -v6 and -v7
	MAT73   Format = "MAT 7.3"
	HDF5    Format = "HDF5"
	Parquet Format = "Parquet"
)

// File is the table of contents of a file. It is not safe for concurrent use.
type File struct {
	Format Format
	// Entries are in the file's order; those of HDF5 and MAT 7.3 are sorted by name.
	Entries []Entry
}

// formats is tried in order. MAT 7.3 precedes HDF5, because such a file is both.
var formats = []struct {
	name   Format
	detect func(input) bool
	list   func(input) ([]Entry, error)
}{
	{NPY, isNPY, listNPY},
	{NPZ, isNPZ, listNPZ},
	{Parquet, isParquet, listParquet},
	{MAT5, isMAT5, listMAT5},
	{MAT73, isMAT73, listMAT73},
	{MAT4, isMAT4, listMAT4},
	{HDF5, isHDF5, listHDF5},
}

// Detect tells the format from the content. A zip archive that is not an .npz is Unknown.
func Detect(r io.ReaderAt, size int64) Format {
	name, _ := detectFormat(input{SectionReader: io.NewSectionReader(r, 0, size)})
	return name
}

func detectFormat(in input) (name Format, list func(input) ([]Entry, error)) {
	isZip := in.hasPrefix(zipMagic) // its members must not pass for the file itself
	for _, f := range formats {
		if (!isZip || f.name == NPZ) && f.detect(in) {
			return f.name, f.list
		}
	}
	return Unknown, nil
}

// Open lists the entries of a file, which must stay open while they are read. No read of an
// entry returns, or unpacks at once, more than limit bytes.
func Open(r io.ReaderAt, size, limit int64) (*File, error) {
	in := input{io.NewSectionReader(r, 0, size), limit}
	name, list := detectFormat(in)
	if name == Unknown {
		return nil, usererr.Errorf("not a NumPy, MAT, HDF5 or Parquet file")
	}
	entries, err := list(in)
	if err != nil {
		return nil, usererr.Errorf("%s: %w", name, explain(err))
	}
	f := &File{Format: name, Entries: entries}
	if name != Parquet { // the columns of a table may share a name
		f.Entries = dropReplaced(f.Entries)
	}
	for i := range f.Entries {
		f.Entries[i].in = in
	}
	if name == NPZ || name == HDF5 {
		f.Entries = joinSparse(f.Entries)
	}
	return f, nil
}

// dropReplaced keeps the last of the entries that share a name, as NumPy and SciPy do with a file
// that was appended to.
func dropReplaced(entries []Entry) []Entry {
	left := map[string]int{}
	for _, e := range entries {
		left[e.Name]++
	}
	kept := entries[:0]
	for _, e := range entries {
		left[e.Name]--
		if left[e.Name] == 0 {
			kept = append(kept, e)
		}
	}
	return kept
}

// Entry returns the entry of that name.
func (f *File) Entry(name string) (Entry, bool) {
	for _, e := range f.Entries {
		if e.Name == name {
			return e, true
		}
	}
	return Entry{}, false
}
