package hdf5

import (
	"cmp"
	"fmt"
	"slices"
)

// maxPath bounds the depth of groups, and the memory for names.
const maxPath = 4096

type link struct {
	name        string
	address     uint64
	unsupported UnsupportedError // of a link that gives a path in place of an address
}

// Walk visits all objects by path ("train/data"), in the order of their names. It enters a group
// when visit returns true, and only under the first of its names, so cycles end.
func (f *File) Walk(visit func(path string, o *Object) (enter bool)) error {
	w := walk{r: f.newReader(), visit: visit, objects: map[uint64]*Object{}, walked: map[uint64]bool{f.root: true}}
	w.group("", w.r.object(f.root))
	return w.r.err
}

// Member is an object with its name in a group.
type Member struct {
	Name string
	*Object
}

// Members lists the objects directly inside a group, in the order of their names.
func (f *File) Members(group *Object) (members []Member, err error) {
	w := walk{r: f.newReader(), objects: map[uint64]*Object{}, visit: func(name string, o *Object) bool {
		members = append(members, Member{name, o})
		return false
	}}
	w.group("", group)
	return members, w.r.err
}

type walk struct {
	r       *reader
	visit   func(string, *Object) bool
	objects map[uint64]*Object
	walked  map[uint64]bool
}

func (w *walk) group(prefix string, group *Object) {
	for _, l := range w.r.links(group) {
		path := prefix + l.name
		if len(path) > maxPath {
			w.r.unsupported("a path of over %d bytes", maxPath)
		}
		if !w.r.spend(uint64(len(path))) {
			return
		}
		if l.unsupported != "" {
			w.visit(path, &Object{Unsupported: l.unsupported})
			continue
		}
		o := w.objects[l.address]
		if o == nil {
			o = w.r.object(l.address)
			w.objects[l.address] = o
		}
		if w.r.err == nil && w.visit(path, o) && !w.walked[l.address] {
			w.walked[l.address] = true
			w.group(path+"/", o)
		}
	}
}

// links lists a group in any of its three forms: a symbol table, messages in its header, or, from
// nine links on, a B-tree over a fractal heap.
func (r *reader) links(group *Object) (links []link) {
	for _, m := range group.messages {
		c := r.newCursor(m.data)
		switch m.kind {
		case msgSymbolTable:
			links = append(links, r.symbolTable(c.address(), c.address())...)
		case msgLink:
			links = append(links, c.link())
		case msgLinkInfo:
			if flags := c.skip(1).uint(1); flags&1 != 0 {
				c.skip(8)
			}
			heapAddress, tree := c.address(), c.address()
			if heapAddress != undefined {
				heap := r.fractalHeap(heapAddress)
				r.walkBTreeV2(tree, func(record *cursor) {
					links = append(links, heap.object(record.skip(4)).link()) // after the name's hash
				})
			}
		}
	}
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(a.name, b.name) })
	return links
}

func (c *cursor) link() link {
	const hard, soft = 0, 1
	flags, kind := c.skip(1).uint(1), uint64(hard)
	if flags&0x08 != 0 {
		kind = c.uint(1)
	}
	if flags&0x04 != 0 {
		c.skip(8) // the order of creation
	}
	if flags&0x10 != 0 {
		c.skip(1) // the name's character set
	}
	l := link{name: string(c.take(c.uint(1 << (flags & 3))))}
	switch kind {
	case hard:
		l.address = c.address()
	case soft:
		l.unsupported = softLink(c.take(c.uint(2)))
	default:
		l.unsupported = "a link to another file"
	}
	return l
}

func softLink(target []byte) UnsupportedError {
	return UnsupportedError(fmt.Sprintf("a soft link to %.200q", target))
}

func (r *reader) symbolTable(tree, heap uint64) (links []link) {
	const cachedSoftLink = 2
	header := r.cursorUpTo(heap, 32).expect("HEAP").skip(4)
	size, _, address := header.length(), header.length(), header.address()
	names := r.readInto(nil, address, size)
	name := func(offset uint64) []byte {
		b := cString(r.newCursor(names).skip(offset).rest)
		r.spend(uint64(len(b)))
		return b
	}
	r.walkBTreeV1(tree, r.lengthSize, func(_ *cursor, node uint64) {
		n := r.cursorAt(node, 8).expect("SNOD").skip(2).uint(2)
		c := r.cursorAt(node+8, n*(r.lengthSize+r.addressSize+24))
		for ; n > 0 && r.err == nil; n-- {
			l := link{name: string(name(c.length())), address: c.address()}
			cached, scratch := c.uint(4), r.newCursor(c.skip(4).take(16))
			if cached == cachedSoftLink {
				l.unsupported = softLink(name(scratch.uint(4)))
			}
			links = append(links, l)
		}
	})
	return links
}
