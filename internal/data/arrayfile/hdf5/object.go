package hdf5

import (
	"errors"
	"slices"
)

// Types of the messages in an object's header.
const (
	msgDataspace    = 0x01
	msgLinkInfo     = 0x02
	msgDatatype     = 0x03
	msgFillValue    = 0x05
	msgLink         = 0x06
	msgExternal     = 0x07
	msgLayout       = 0x08
	msgFilters      = 0x0b
	msgAttribute    = 0x0c
	msgContinuation = 0x10
	msgSymbolTable  = 0x11
)

type message struct {
	kind   uint64
	shared bool // data only says where the message is
	data   []byte
}

// Object is a group, a dataset, or something else that a group can name.
type Object struct {
	// Dataset is nil for any other object.
	Dataset *Dataset
	// Unsupported is set for an object that cannot be read.
	Unsupported UnsupportedError

	file     *File
	messages []message
}

func (r *reader) object(address uint64) *Object {
	o := &Object{file: r.File, messages: r.messages(address)}
	if r.err != nil || !slices.ContainsFunc(o.messages, func(m message) bool { return m.kind == msgLayout }) {
		return o
	}
	o.Dataset = r.dataset(o.messages)
	if u, ok := errors.AsType[UnsupportedError](r.err); ok {
		o.Dataset, o.Unsupported = nil, u
		r.err = nil // the other objects stay readable
	}
	return o
}

// messages reads an object's header, with its continuations.
func (r *reader) messages(address uint64) (messages []message) {
	block, version2, extra := r.firstBlock(address)
	typeSize, tagSize := uint64(2), uint64(5)+extra
	if version2 {
		typeSize, tagSize = 1, 4+extra
	}
	continued := map[uint64]bool{}
	for blocks := []*cursor{block}; len(blocks) > 0; blocks = blocks[1:] {
		for c := blocks[0]; uint64(len(c.rest)) >= tagSize && r.err == nil; {
			kind, size, flags := c.uint(typeSize), c.uint(2), c.uint(1)
			m := message{kind, flags&2 != 0, c.skip(extra).take(size)}
			if kind != msgContinuation {
				if kind != 0 {
					messages = append(messages, m)
				}
				continue
			}
			link := r.newCursor(m.data)
			address, length := link.address(), link.length()
			if continued[address] {
				r.damaged("its structures form a loop at address %d", address)
			}
			continued[address] = true
			next := r.cursorAt(address, length)
			if version2 {
				next = r.newCursor(next.expect("OCHK").take(length - 8)) // less the signature and the checksum
			}
			blocks = append(blocks, next)
		}
	}
	return messages
}

// firstBlock returns the first messages of a header, and how many bytes follow each one's flags.
func (r *reader) firstBlock(address uint64) (block *cursor, version2 bool, extra uint64) {
	const longestPrefix = 34
	c := r.cursorUpTo(address, longestPrefix)
	if len(c.rest) > 0 && c.rest[0] == 1 {
		return r.cursorAt(address+16, c.skip(8).uint(4)), false, 3
	}
	before := len(c.rest)
	flags := c.expect("OHDR").skip(1).uint(1)
	if flags&0x20 != 0 {
		c.skip(16) // times
	}
	if flags&0x10 != 0 {
		c.skip(4) // when attributes move out of the header
	}
	if flags&0x04 != 0 {
		extra = 2 // the order of creation
	}
	size := c.uint(1 << (flags & 3))
	return r.cursorAt(address+uint64(before-len(c.rest)), size), true, extra
}

// Attribute returns the bytes of an attribute that is kept in the object's header, as MATLAB's are.
func (o *Object) Attribute(name string) (value []byte, found bool) {
	for _, m := range o.messages {
		if m.kind != msgAttribute || m.shared {
			continue
		}
		r := &reader{File: o.file}
		c := r.newCursor(m.data)
		version := c.uint(1)
		nameSize, typeSize, spaceSize := c.skip(1).uint(2), c.uint(2), c.uint(2)
		switch version {
		case 1:
			nameSize, typeSize, spaceSize = padTo8(nameSize), padTo8(typeSize), padTo8(spaceSize)
		case 3:
			c.skip(1) // the name's character set
		}
		if string(cString(c.take(nameSize))) != name {
			continue
		}
		size := r.newCursor(c.take(typeSize)).skip(4).uint(4)
		value = c.skip(spaceSize).take(size)
		return value, r.err == nil
	}
	return nil, false
}
