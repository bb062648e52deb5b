package arrayfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"

	"github.com/sparsesweep/sparsesweep/internal/data/arrayfile/hdf5"
)

var (
	// ErrCutOff is wrapped by the error for a file that ends before its contents do.
	ErrCutOff = errors.New("the file is cut off; copy or download it again")
	// ErrTooLarge is wrapped by the error for contents that would pass the caller's limit.
	ErrTooLarge = errors.New("over the limit for data in memory")
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged (%s); copy or save it again", fmt.Sprintf(format, args...))
}

// explain puts the errors of readers and decompressors in a user's terms.
func explain(err error) error {
	switch err := err.(type) {
	case hdf5.UnsupportedError:
		return fmt.Errorf("it holds %s", reasonUnsupported(err))
	case flate.CorruptInputError, hdf5.CorruptError:
		return damaged("%v", err)
	}
	switch err {
	case io.EOF, io.ErrUnexpectedEOF:
		return ErrCutOff
	case zip.ErrChecksum, zip.ErrFormat, zlib.ErrChecksum, zlib.ErrHeader, zlib.ErrDictionary:
		return damaged("%v", err)
	}
	return err
}
