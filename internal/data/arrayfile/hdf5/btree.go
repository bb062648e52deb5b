package hdf5

import "math/bits"

const maxTreeDepth = 32

// walkBTreeV1 visits the children of a version 1 B-tree's leaves, each with the key before it.
func (r *reader) walkBTreeV1(root, keySize uint64, visit func(key *cursor, child uint64)) {
	var descend func(address uint64, depth int)
	descend = func(address uint64, depth int) {
		if depth > maxTreeDepth {
			r.damaged("a B-tree of over %d levels", maxTreeDepth)
		}
		if !r.markVisited(address) {
			return
		}
		header := r.cursorAt(address, 8).expect("TREE").skip(1)
		level, n := header.uint(1), header.uint(2)
		c := r.cursorAt(address+8+2*r.addressSize, n*(keySize+r.addressSize))
		for ; n > 0 && r.err == nil; n-- {
			key := r.newCursor(c.take(keySize))
			child := c.address()
			if level == 0 {
				visit(key, child)
			} else {
				descend(child, depth+1)
			}
		}
	}
	descend(root, 0)
}

// btreeV2 is a version 2 B-tree.
type btreeV2 struct {
	r          *reader
	recordSize uint64
	countSize  uint64   // of the field for the number of records in a child
	totalSizes []uint64 // by a child's depth, of the field for the records in and below it
	visit      func(record *cursor)
}

// walkBTreeV2 visits all records of a version 2 B-tree.
func (r *reader) walkBTreeV2(address uint64, visit func(record *cursor)) {
	const overhead = 10 // of a node: signature, version, type and checksum
	c := r.cursorUpTo(address, 34).expect("BTHD").skip(2)
	nodeSize, recordSize, depth := c.uint(4), c.uint(2), c.uint(2)
	root, n := c.skip(2).address(), c.uint(2)
	if recordSize == 0 || nodeSize < overhead+recordSize || depth > maxTreeDepth {
		r.damaged("a B-tree of impossible sizes")
	}
	if r.err != nil || root == undefined {
		return
	}
	// The fields that count records are as wide as the largest possible count needs.
	bytesFor := func(n uint64) uint64 { return uint64(bits.Len64(n|1)+7) / 8 }
	total := (nodeSize - overhead) / recordSize
	t := btreeV2{r: r, recordSize: recordSize, countSize: bytesFor(total), totalSizes: []uint64{0}, visit: visit}
	for d := range depth {
		pointer := r.addressSize + t.countSize + t.totalSizes[d]
		limit := (nodeSize - overhead - pointer) / (recordSize + pointer)
		total = (limit+1)*total + limit
		t.totalSizes = append(t.totalSizes, bytesFor(total))
	}
	t.node(root, n, depth)
}

func (t btreeV2) node(address, n, depth uint64) {
	r := t.r
	if !r.markVisited(address) {
		return
	}
	signature, pointers := "BTLF", uint64(0)
	if depth > 0 {
		signature, pointers = "BTIN", (n+1)*(r.addressSize+t.countSize+t.totalSizes[depth-1])
	}
	c := r.cursorAt(address, 6+n*t.recordSize+pointers).expect(signature).skip(2)
	for i := uint64(0); i < n && r.err == nil; i++ {
		t.visit(r.newCursor(c.take(t.recordSize)))
	}
	for len(c.rest) > 0 && r.err == nil {
		child, count := c.address(), c.uint(t.countSize)
		c.skip(t.totalSizes[depth-1])
		t.node(child, count, depth-1)
	}
}
