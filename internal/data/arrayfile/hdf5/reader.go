package hdf5

import (
	"bytes"
	"fmt"
	"io"
	"math"
)

// undefined is the address of what was never written, and the size of an axis without a maximum.
const undefined = math.MaxUint64

// Damage is the error for a file that contradicts itself or the format.
type Damage string

func (d Damage) Error() string { return string(d) }

// Unsupported is the error for a part of the format that is not read. It names that part.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// reader carries one operation on a file. Its first error sticks: after it every read gives
// zeros, so parsing code checks only where it loops or hands values over.
//
// The structures of a file can point to each other in cycles, or many times to the same bytes.
// So a node of a tree is entered only once, and an operation reads at most budget bytes.
type reader struct {
	*File
	err     error
	budget  int64
	entered map[uint64]bool
}

func (f *File) newReader() *reader {
	return &reader{File: f, budget: 8*f.size + 1<<16, entered: map[uint64]bool{}}
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) damaged(format string, args ...any) { r.fail(Damage(fmt.Sprintf(format, args...))) }

func (r *reader) unsupported(format string, args ...any) {
	r.fail(Unsupported(fmt.Sprintf(format, args...)))
}

func (r *reader) spend(n uint64) bool {
	if r.budget -= int64(n); r.budget < 0 {
		r.damaged("its structures overlap")
	}
	return r.err == nil
}

func (r *reader) enter(address uint64) bool {
	if r.entered[address] {
		r.damaged("its structures form a loop at address %d", address)
	}
	r.entered[address] = true
	return r.err == nil
}

// holds reports whether n bytes at an address lie inside the file.
func (r *reader) holds(address, n uint64) bool {
	if size := uint64(r.size); address > size || n > size-address {
		r.damaged("%d bytes at address %d lie past its end", n, address)
	}
	return r.err == nil
}

// readInto reads n bytes at an address, into buf if they fit.
func (r *reader) readInto(buf []byte, address, n uint64) []byte {
	if !r.holds(address, n) || !r.spend(n) {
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

func (r *reader) at(address, n uint64) *cursor { return r.over(r.readInto(nil, address, n)) }

// upTo is at for a structure of at most n bytes, which may lie at the very end.
func (r *reader) upTo(address, n uint64) *cursor {
	return r.at(address, min(n, uint64(r.size)-min(address, uint64(r.size))))
}

func (r *reader) over(b []byte) *cursor { return &cursor{r, b} }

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

// wide reads a field in which all ones mean undefined.
func (c *cursor) wide(size uint64) uint64 {
	if v := c.uint(size); v != undefined>>(64-8*size) {
		return v
	}
	return undefined
}

func (c *cursor) address() uint64 { return c.wide(c.r.addressSize) }
func (c *cursor) length() uint64  { return c.wide(c.r.lengthSize) }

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

func beforeZero(b []byte) []byte {
	b, _, _ = bytes.Cut(b, []byte{0})
	return b
}

func padded(n uint64) uint64 { return (n + 7) &^ 7 }

// times multiplies, and stops at the largest int.
func times(a, b uint64) uint64 {
	if b != 0 && a > math.MaxInt/b {
		return math.MaxInt
	}
	return a * b
}

func volume(sizes []uint64) uint64 {
	n := uint64(1)
	for _, size := range sizes {
		n = times(n, size)
	}
	return n
}
