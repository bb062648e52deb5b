// Package arrayfile reads the arrays of binary files: NumPy's .npy and .npz, MATLAB's MAT 4 to
// 7.3, HDF5 and Parquet. It also writes .npz.
//
// [Open] lists a file's entries without reading their values, and an [Entry] reads them. Every
// error is a refusal that names the entry; the caller adds the name of the file.
package arrayfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile/hdf5"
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

var (
	// ErrCutOff is wrapped by the error for a file that ends before its contents do.
	ErrCutOff = errors.New("the file is cut off; copy or download it again")
	// ErrTooLarge is wrapped by the error for contents that would pass the caller's limit.
	ErrTooLarge = errors.New("over the limit for data in memory")
)

// File is the table of contents of a file. It is not safe for concurrent use.
type File struct {
	Format Format
	// Table is set when the entries are the columns of one table.
	Table bool
	// Entries are in the file's order; those of HDF5 and MAT 7.3 are sorted by name.
	Entries []Entry
}

// input is an open file, and the most bytes that one read from it may take in memory.
type input struct {
	*io.SectionReader
	limit int64
}

// head returns the first n bytes, or as many as there are.
func (in input) head(n int) []byte {
	b := make([]byte, n)
	n, _ = in.ReadAt(b, 0)
	return b[:n]
}

// Detect tells the format from the content. A zip archive that is not an .npz is Unknown.
func Detect(r io.ReaderAt, size int64) Format {
	in := input{SectionReader: io.NewSectionReader(r, 0, size)}
	head := in.head(matHeaderSize)
	switch {
	case bytes.HasPrefix(head, []byte(npyMagic)):
		return NPY
	case bytes.HasPrefix(head, []byte(zipMagic)) && isNPZ(in):
		return NPZ
	case bytes.HasPrefix(head, []byte(zipMagic)):
		return Unknown // whatever its members hold
	case isParquet(head):
		return Parquet
	case matVersion(head) != Unknown:
		return matVersion(head)
	case len(head) < matHeaderSize && bytes.HasPrefix(head, []byte("MATLAB 5.0 MAT-file")):
		return MAT5
	case isMAT4(in):
		return MAT4
	}
	if _, found := hdf5.Locate(in, size); found {
		return HDF5
	}
	return Unknown
}

// Open lists the entries of a file, which must stay open while they are read. No read of an
// entry returns, or unpacks at once, more than limit bytes.
func Open(r io.ReaderAt, size, limit int64) (*File, error) {
	in := input{io.NewSectionReader(r, 0, size), limit}
	f := &File{Format: Detect(r, size)}
	f.Table = f.Format == Parquet
	var err error
	switch f.Format {
	case NPY:
		f.Entries, err = listNPY(in)
	case NPZ:
		f.Entries, err = listNPZ(in)
	case MAT4:
		f.Entries, err = listMAT4(in)
	case MAT5:
		f.Entries, err = listMAT5(in)
	case MAT73:
		f.Entries, err = listMAT73(in)
	case HDF5:
		f.Entries, err = listHDF5(in)
	case Parquet:
		f.Entries, err = listParquet(in)
	default:
		return nil, usererr.Errorf("not a NumPy, MAT, HDF5 or Parquet file")
	}
	if err != nil {
		return nil, usererr.Errorf("%s: %w", f.Format, explain(err))
	}
	if !f.Table {
		f.Entries = dropReplaced(f.Entries)
	}
	for i := range f.Entries {
		f.Entries[i].in = in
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
		if left[e.Name]--; left[e.Name] == 0 {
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

func damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged (%s); copy or save it again", fmt.Sprintf(format, args...))
}

// explain puts the errors of readers and decompressors in a user's terms.
func explain(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return ErrCutOff
	}
	if feature, ok := err.(hdf5.Unsupported); ok {
		return fmt.Errorf("it holds %s", reasonUnsupported(feature))
	}
	if isCorruptStream(err) {
		return damaged("%v", err)
	}
	return err
}
