package hdf5

// fractalHeap holds the links of a large group. Its blocks lie in a table whose rows double in
// block size from the third on; a block larger than maxDirect is itself such a table.
type fractalHeap struct {
	r                           *reader
	width, firstSize, maxDirect uint64
	offsetSize                  uint64
	root, rootRows              uint64
}

func (r *reader) fractalHeap(address uint64) fractalHeap {
	c := r.cursorUpTo(address, 142).expect("FRHP").skip(3)
	if filters := c.uint(2); filters != 0 {
		r.unsupported("a group with compressed links")
	}
	c.skip(5 + 10*r.lengthSize + 2*r.addressSize) // flags and statistics
	h := fractalHeap{r: r, width: c.uint(2), firstSize: c.length(), maxDirect: c.length()}
	h.offsetSize = (c.uint(2) + 7) / 8
	h.root, h.rootRows = c.skip(2).address(), c.uint(2)
	if h.width == 0 || h.firstSize == 0 {
		r.damaged("a heap of empty blocks")
	}
	return h
}

// object returns the bytes that a heap ID points to.
func (h fractalHeap) object(id *cursor) *cursor {
	r := h.r
	if kind := id.uint(1); kind != 0 {
		r.unsupported("a link with a name of several kilobytes")
	}
	offset := id.uint(h.offsetSize)
	length := id.uint(uint64(len(id.rest)))
	block := h.root
	for indirect, depth := h.rootRows > 0, 0; indirect && r.err == nil; depth++ {
		row, size := uint64(0), h.firstSize
		for ; offset/size >= h.width; row++ {
			offset -= size * h.width
			if row > 0 {
				size = saturatingMul(size, 2)
			}
		}
		if depth > maxTreeDepth {
			r.damaged("its structures form a loop at address %d", block)
		}
		r.cursorAt(block, 4).expect("FHIB")
		entry := 5 + r.addressSize + h.offsetSize + (row*h.width+offset/size)*r.addressSize
		block = r.cursorAt(block+entry, r.addressSize).address()
		offset %= size
		indirect = size > h.maxDirect
	}
	r.cursorAt(block, 4).expect("FHDB")
	return r.cursorAt(block+offset, length)
}
