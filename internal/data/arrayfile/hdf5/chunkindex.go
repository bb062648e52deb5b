package hdf5

import (
	"math/bits"
	"slices"
)

// Kinds of chunk index. All but the first come with libver='latest'.
const (
	indexBTreeV1         = iota
	indexSingle          // one chunk
	indexImplicit        // unfiltered chunks, one after another
	indexFixedArray      // no unlimited axis
	indexExtensibleArray // one unlimited axis
	indexBTreeV2         // several
)

const checksumSize = 4

// walkChunks visits the chunks that were written.
func (d *Dataset) walkChunks(r *reader, visit func(chunk)) {
	rank, plainSize := uint64(len(d.dims)), uint64(d.BufferSize())
	switch d.index {
	case indexBTreeV1:
		r.walkBTreeV1(d.address, 8+8*(rank+1), func(key *cursor, address uint64) {
			c := chunk{address: address, size: key.uint(4), filterMask: key.uint(4)}
			for _, n := range d.chunkDims {
				offset := key.uint(8)
				if offset%n != 0 {
					r.damaged("a chunk that starts inside another")
				}
				c.coords = append(c.coords, offset/n)
			}
			visit(c)
		})
	case indexSingle:
		c := d.single
		c.coords, c.address = make([]uint64, rank), d.address
		if len(d.filters) == 0 {
			c.size = plainSize
		}
		visit(c)
	case indexImplicit:
		grid := d.chunkGrid(d.maxDims)
		n := product(grid)
		r.checkBounds(d.address, saturatingMul(n, plainSize))
		for i := uint64(0); i < n && r.err == nil; i++ {
			visit(chunk{coords: unravel(i, grid), address: d.address + i*plainSize, size: plainSize})
		}
	case indexFixedArray:
		d.newChunkArray(r, visit).walkFixed()
	case indexExtensibleArray:
		d.newChunkArray(r, visit).walkExtensible()
	case indexBTreeV2:
		r.walkBTreeV2(d.address, func(record *cursor) {
			c := d.chunkRecord(r.newCursor(record.take(uint64(len(record.rest)) - 8*rank)))
			for range rank {
				c.coords = append(c.coords, record.uint(8))
			}
			visit(c)
		})
	}
}

// chunkRecord reads an address and, where there are filters, a size and a mask.
func (d *Dataset) chunkRecord(c *cursor) chunk {
	record := chunk{address: c.address(), size: uint64(d.BufferSize())}
	if len(c.rest) > 0 {
		record.size, record.filterMask = c.uint(uint64(len(c.rest))-4), c.uint(4)
	}
	return record
}

// chunkArray is an index with a record for each chunk of the largest shape that the dataset can
// take. They are in row-major order, but with the unlimited axis, if any, moved to the front.
type chunkArray struct {
	*Dataset
	r                   *reader
	visit               func(chunk)
	grid                []uint64
	front               int
	recordSize, pageLen uint64
}

func (d *Dataset) newChunkArray(r *reader, visit func(chunk)) *chunkArray {
	a := &chunkArray{Dataset: d, r: r, visit: visit, front: max(slices.Index(d.maxDims, undefined), 0)}
	grid := d.chunkGrid(d.maxDims)
	a.grid = slices.Concat(grid[a.front:a.front+1], grid[:a.front], grid[a.front+1:])
	return a
}

// records visits the n records at an address, which are numbered from first.
func (a *chunkArray) records(address, first, n uint64) {
	if a.recordSize < a.r.addressSize {
		a.r.damaged("an index of empty records")
	}
	block := a.r.cursorAt(address, saturatingMul(n, a.recordSize))
	for i := uint64(0); i < n && a.r.err == nil; i++ {
		if c := a.chunkRecord(a.r.newCursor(block.take(a.recordSize))); c.address != undefined {
			coords := unravel(first+i, a.grid)
			c.coords = slices.Insert(coords[1:], a.front, coords[0])
			a.visit(c)
		}
	}
}

// pages is records for a block in pages. Bit firstBit+p of the bitmap says if page p was written.
func (a *chunkArray) pages(address, first, n uint64, bitmap []byte, firstBit uint64) {
	for p := uint64(0); p < a.pageCount(n) && a.r.err == nil; p++ {
		bit := firstBit + p
		if a.r.newCursor(bitmap).skip(bit/8).uint(1)&(0x80>>(bit%8)) != 0 {
			a.records(address+p*(a.pageLen*a.recordSize+checksumSize), first+p*a.pageLen, min(a.pageLen, n-p*a.pageLen))
		}
	}
}

// pageCount is zero for a block of n records that is too small for pages.
func (a *chunkArray) pageCount(n uint64) uint64 {
	if n <= a.pageLen {
		return 0
	}
	return (n-1)/a.pageLen + 1
}

// body checks a block's signature, and returns the address after its pointer to the header.
func (a *chunkArray) body(address uint64, signature string) uint64 {
	a.r.markVisited(address)
	a.r.cursorAt(address, 4).expect(signature)
	return address + 6 + a.r.addressSize
}

func (a *chunkArray) walkFixed() {
	c := a.r.cursorUpTo(a.address, 24).expect("FAHD").skip(2)
	a.recordSize, a.pageLen = c.uint(1), 1<<min(c.uint(1), 32)
	n, block := c.length(), c.address()
	if block == undefined {
		return
	}
	body := a.body(block, "FADB")
	if pages := a.pageCount(n); pages == 0 {
		a.records(body, 0, n)
	} else {
		size := (pages + 7) / 8
		a.pages(body+size+checksumSize, 0, n, a.r.readInto(nil, body, size), 0)
	}
}

// walkExtensible reads an extensible array. Its index block holds the first few records. The rest
// lie in levels, where level u has 2^⌊u/2⌋ data blocks of 2^⌈u/2⌉·minLen records. The index block
// points to the data blocks of the first levels, and to a secondary block for each later level.
func (a *chunkArray) walkExtensible() {
	r := a.r
	c := r.cursorUpTo(a.address, 68).expect("EAHD").skip(2)
	a.recordSize = c.uint(1)
	indexBits, inline, minLen, minBlocks := c.uint(1), c.uint(1), c.uint(1), c.uint(1)
	a.pageLen = 1 << min(c.uint(1), 32)
	end := c.skip(4 * r.lengthSize).length() // one past the last record ever set
	indexBlock := c.skip(r.lengthSize).address()
	if minLen == 0 || minBlocks == 0 || indexBits > 48 {
		r.damaged("an index of impossible sizes")
	}
	if r.err != nil || indexBlock == undefined {
		return
	}
	body := a.body(indexBlock, "EAIB")
	a.records(body, 0, inline)
	pointers := r.cursorUpTo(body+inline*a.recordSize, (2*minBlocks+indexBits)*r.addressSize)
	offsetSize, directLevels := (indexBits+7)/8, uint64(2*(bits.Len64(minBlocks)-1))
	for u, first := uint64(0), inline; first < end && u <= indexBits && r.err == nil; u++ {
		blocks, n := uint64(1)<<(u/2), minLen<<((u+1)/2)
		if u < directLevels {
			a.dataBlocks(r.newCursor(pointers.take(blocks*r.addressSize)), first, n, offsetSize, nil)
		} else if secondary := pointers.address(); secondary != undefined {
			bitmapSize := blocks * ((a.pageCount(n) + 7) / 8)
			c := r.cursorAt(a.body(secondary, "EASB")+offsetSize, bitmapSize+blocks*r.addressSize)
			bitmap := c.take(bitmapSize)
			a.dataBlocks(c, first, n, offsetSize, bitmap)
		}
		first += blocks * n
	}
}

// dataBlocks visits the blocks of one level, of n records each.
func (a *chunkArray) dataBlocks(addresses *cursor, first, n, offsetSize uint64, bitmap []byte) {
	for i := uint64(0); len(addresses.rest) > 0; i++ {
		address := addresses.address()
		if address == undefined {
			continue
		}
		body := a.body(address, "EADB") + offsetSize
		if pages := a.pageCount(n); pages == 0 {
			a.records(body, first+i*n, n)
		} else {
			a.pages(body+checksumSize, first+i*n, n, bitmap, i*pages)
		}
	}
}
