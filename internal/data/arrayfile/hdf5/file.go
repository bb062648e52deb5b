// Package hdf5 reads the groups and datasets of HDF5 files, after version 3.0 of the HDF5 File
// Format Specification. It returns the bytes of values and leaves their meaning to the caller.
//
// Its errors are [CorruptError], [UnsupportedError], io.ErrUnexpectedEOF for a file that is cut off, and
// those of the source and of zlib.
package hdf5

import (
	"io"
	"slices"
)

const signature = "\x89HDF\r\n\x1a\n"

// File is an open file. It is not safe for concurrent use.
type File struct {
	source                  io.ReaderAt // from the superblock on, which is where addresses count from
	size                    int64
	addressSize, lengthSize uint64
	root                    uint64
}

// Locate finds the superblock: at the start, or after a user block of 512, 1024, 2048… bytes.
func Locate(r io.ReaderAt, size int64) (offset int64, found bool) {
	b := make([]byte, len(signature))
	for ; offset < size; offset = max(512, 2*offset) {
		if n, _ := r.ReadAt(b, offset); string(b[:n]) == signature {
			return offset, true
		}
	}
	return 0, false
}

// Open reads the superblock.
func Open(source io.ReaderAt, size int64) (*File, error) {
	start, found := Locate(source, size)
	if !found {
		return nil, io.ErrUnexpectedEOF
	}
	f := &File{source: io.NewSectionReader(source, start, size-start), size: size - start}
	const longestSuperblock = 100
	if f.size < longestSuperblock {
		return nil, io.ErrUnexpectedEOF
	}
	r := f.newReader()
	c := r.cursorAt(0, longestSuperblock).expect(signature)
	version := c.uint(1)
	switch version {
	case 0, 1:
		f.addressSize, f.lengthSize = c.skip(4).uint(1), c.uint(1)
		c.skip(9 + 4*version)
	case 2, 3:
		f.addressSize, f.lengthSize = c.uint(1), c.uint(1)
		c.skip(1)
	default:
		r.unsupported("superblock version %d", version)
	}
	if sizes := []uint64{2, 4, 8}; !slices.Contains(sizes, f.addressSize) || !slices.Contains(sizes, f.lengthSize) {
		r.unsupported("addresses of %d bytes and lengths of %d", f.addressSize, f.lengthSize)
	}
	if r.err != nil {
		return nil, r.err
	}
	base, _, end := c.address(), c.address(), c.address()
	if version < 2 {
		c.skip(f.addressSize + f.lengthSize) // the driver's block, and the root's name
	}
	f.root = c.address()
	if end > base && end-base > uint64(f.size) {
		return nil, io.ErrUnexpectedEOF
	}
	return f, r.err
}
