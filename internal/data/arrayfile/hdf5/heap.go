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
	c := r.upTo(address, 142).expect("FRHP").skip(3)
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
				size = times(size, 2)
			}
		}
		if depth > maxTreeDepth {
			r.damaged("its structures form a loop at address %d", block)
		}
		r.at(block, 4).expect("FHIB")
		entry := 5 + r.addressSize + h.offsetSize + (row*h.width+offset/size)*r.addressSize
		block, offset, indirect = r.at(block+entry, r.addressSize).address(), offset%size, size > h.maxDirect
	}
	r.at(block, 4).expect("FHDB")
	return r.at(block+offset, length)
}

// Strings resolves the values of a dataset of [VariableString], which lie in global heaps.
type Strings struct {
	r     *reader
	heaps map[uint64]map[uint64][]byte // by address, then by index
}

// NewStrings starts a pass over the strings of one dataset.
func (f *File) NewStrings() Strings { return Strings{f.newReader(), map[uint64]map[uint64][]byte{}} }

// Lookup returns the string that the bytes of a value point to.
func (s Strings) Lookup(value []byte) ([]byte, error) {
	r := s.r
	c := r.over(value)
	length, address, index := c.uint(4), c.address(), c.uint(4)
	if length == 0 {
		return nil, r.err
	}
	if s.heaps[address] == nil {
		s.heaps[address] = r.globalHeap(address)
	}
	text := r.over(s.heaps[address][index]).take(length)
	return text, r.err
}

func (r *reader) globalHeap(address uint64) map[uint64][]byte {
	const headerSize = 16 // of the heap and of each object, once padded
	objects := map[uint64][]byte{}
	size := r.at(address, headerSize).expect("GCOL").skip(4).length()
	for c := r.at(address, size).skip(headerSize); len(c.rest) >= headerSize; {
		header := r.over(c.take(headerSize))
		index, size := header.uint(2), header.skip(6).length()
		if index == 0 { // the free space at the end
			break
		}
		objects[index] = c.take(size)
		c.skip(padded(size) - size)
	}
	return objects
}
