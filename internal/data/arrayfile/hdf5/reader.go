package hdf5

import (
	"bytes"
	"fmt"
	"io"
	"math"
)

// undefined is the address of what was never written, and the size of an axis without a maximum.
const undefined = math.MaxUint64

// CorruptError is the error for a file that contradicts itself or the format.
type CorruptError string

func (d CorruptError) Error() string { return string(d) }

// UnsupportedError is the error for a part of the format that is not read. It names that part.
type UnsupportedError string

func (u UnsupportedError) Error() string { return string(u) }

// reader holds the state of one operation on a file. After its first error every read gives
// zeros, so parsing code checks only where it loops or passes values on.
//
// The structures of a file can point to each other in cycles, or many times to the same bytes.
// So a node of a tree is entered only once, and an operation reads at most budget bytes.
type reader struct {
	*File
	err     error
	budget  int64
	visited map[uint64]bool
}

func (f *File) newReader() *reader {
	return &reader{File: f, budget: 8*f.size + 1<<16, visited: map[uint64]bool{}}
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) damaged(format string, args ...any) {
	r.fail(CorruptError(fmt.Sprintf(format, args...)))
}

func (r *reader) unsupported(format string, args ...any) {
	r.fail(UnsupportedError(fmt.Sprintf(format, args...)))
}

// spend takes n bytes from the budget, and reports whether reading may go on.
func (r *reader) spend(n uint64) bool {
	r.budget -= int64(n)
	if r.budget < 0 {
		r.damaged("its structures overlap")
	}
	return r.err == nil
}

// markVisited marks a node as visited, and reports whether reading may go on.
func (r *reader) markVisited(address uint64) bool {
	if r.visited[address] {
		r.damaged("its structures form a loop at address %d", address)
	}
	r.visited[address] = true
	return r.err == nil
}

// checkBounds reports whether n bytes at an address lie inside the file.
func (r *reader) checkBounds(address, n uint64) bool {
	if size := uint64(r.size); address > size || n > size-address {
		r.damaged("%d bytes at address %d lie past its end", n, address)
	}
	return r.err == nil
}

// readInto reads n bytes at an address, into buf if they fit.
func (r *reader) readInto(buf []byte, address, n uint64) []byte {
	if !r.checkBounds(address, n) || !r.spend(n) {
		return nil
	}
	if uint64(cap(buf)) < n {
		buf = make([]byte, n)
	}
	if _, err := io.ReadFull(io.NewSectionReader(r.source, int64(address), int64(n)), buf[:n]); err != nil {
		r.fail(err)
		return nil
	}
	return buf[:n]
}

// cursorAt reads n bytes at an address.
func (r *reader) cursorAt(address, n uint64) *cursor { return r.newCursor(r.readInto(nil, address, n)) }

// cursorUpTo is cursorAt for a structure of at most n bytes, which may lie at the very end.
func (r *reader) cursorUpTo(address, n uint64) *cursor {
	return r.cursorAt(address, min(n, uint64(r.size)-min(address, uint64(r.size))))
}

func (r *reader) newCursor(b []byte) *cursor { return &cursor{r, b} }

// cursor reads the little-endian fields of a structure.
type cursor struct {
	r    *reader
	rest []byte
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.r.damaged("a structure ends early")
	}
	if c.r.err != nil {
		c.rest = nil
		return nil
	}
	b := c.rest[:n:n]
	c.rest = c.rest[n:]
	return b
}

func (c *cursor) uint(size uint64) (v uint64) {
	for i, b := range c.take(size) {
		v |= uint64(b) << (8 * i)
	}
	return v
}

// uintOrUndefined reads a field in which all ones mean undefined.
func (c *cursor) uintOrUndefined(size uint64) uint64 {
	if v := c.uint(size); v != undefined>>(64-8*size) {
		return v
	}
	return undefined
}

func (c *cursor) address() uint64 { return c.uintOrUndefined(c.r.addressSize) }
func (c *cursor) length() uint64  { return c.uintOrUndefined(c.r.lengthSize) }

func (c *cursor) expect(signature string) *cursor {
	if string(c.take(uint64(len(signature)))) != signature {
		c.r.damaged("a %s structure is missing", signature)
	}
	return c
}

func (c *cursor) skip(n uint64) *cursor {
	c.take(n)
	return c
}

func cString(b []byte) []byte {
	b, _, _ = bytes.Cut(b, []byte{0})
	return b
}

func padTo8(n uint64) uint64 { return (n + 7) &^ 7 }

// saturatingMul multiplies, and stops at the largest int.
func saturatingMul(a, b uint64) uint64 {
	if b != 0 && a > math.MaxInt/b {
		return math.MaxInt
	}
	return a * b
}

// product multiplies sizes, and stops at the largest int.
func product(sizes []uint64) uint64 {
	n := uint64(1)
	for _, size := range sizes {
		n = saturatingMul(n, size)
	}
	return n
}
