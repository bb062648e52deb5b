package hdf5

import (
	"math"
	"slices"
)

const maxRank = 32

// Classes of layout.
const (
	compact = iota
	contiguous
	chunked
	virtual
)

// Dataset is an array of values.
type Dataset struct {
	Type Type

	file           *File
	dims, maxDims  []uint64
	layout         uint64
	data           []byte // of a compact dataset
	address        uint64 // of contiguous values, or of the index of chunks
	chunkDims      []uint64
	index          uint64 // its kind
	single         chunk  // the size and the mask for indexSingle
	plainEdgeChunk bool   // chunks that reach past the edge are stored unfiltered
	filters        []filter
	fill           []byte // stands for the values of chunks never written; zeros if empty
}

// Shape returns the sizes of the axes, of which the last varies fastest. A scalar has none.
func (d *Dataset) Shape() []int {
	shape := make([]int, len(d.dims))
	for i, n := range d.dims {
		shape[i] = int(n)
	}
	return shape
}

// BufferSize is the size of the largest piece that [Dataset.Scan] unpacks at once.
func (d *Dataset) BufferSize() int {
	return int(saturatingMul(product(d.chunkDims), uint64(d.Type.Size)))
}

func (d *Dataset) byteSize() uint64 { return saturatingMul(product(d.dims), uint64(d.Type.Size)) }

func (r *reader) dataset(messages []message) *Dataset {
	d := &Dataset{file: r.File}
	for _, m := range messages {
		c := r.newCursor(m.data)
		if m.shared && slices.Contains([]uint64{msgDataspace, msgDatatype, msgFillValue, msgFilters}, m.kind) {
			c = c.sharedMessage(m.kind)
		}
		switch m.kind {
		case msgDataspace:
			d.dims, d.maxDims = c.dataspace()
		case msgDatatype:
			d.Type = c.datatype()
		case msgFillValue:
			d.fill = c.fillValue()
		case msgFilters:
			d.filters = c.filters()
		case msgLayout:
			d.readLayout(c)
		case msgExternal:
			r.unsupported("values stored in another file")
		}
	}
	d.check(r)
	return d
}

func (d *Dataset) check(r *reader) {
	switch {
	case d.Type.Size == 0 || d.dims == nil:
		r.damaged("a dataset without a type or a shape")
	case len(d.fill) != 0 && len(d.fill) != d.Type.Size && d.Type.Class <= Float:
		r.damaged("a fill value of the wrong size")
	case d.byteSize() == 0:
	case d.layout == compact:
		r.newCursor(d.data).take(d.byteSize())
	case d.address == undefined:
		r.unsupported("a dataset that was created but never written")
	case d.layout == contiguous:
		r.checkBounds(d.address, d.byteSize())
	case len(d.dims) == 0 || len(d.chunkDims) != len(d.dims) || product(d.chunkDims) == 0:
		r.damaged("chunks that do not fit their dataset")
	}
}

// sharedMessage finds a message in the header of another object, such as a named datatype.
func (c *cursor) sharedMessage(kind uint64) *cursor {
	const inAnotherHeader = 2
	if version, where := c.uint(1), c.uint(1); version == 2 || version == 3 && where == inAnotherHeader {
		for _, m := range c.r.messages(c.address()) {
			if m.kind == kind && !m.shared {
				return c.r.newCursor(m.data)
			}
		}
	}
	c.r.unsupported("a type or shape kept in a table of shared messages")
	return c
}

func (c *cursor) dataspace() (dims, maxDims []uint64) {
	const null = 2
	version, rank, flags, kind := c.uint(1), c.uint(1), c.uint(1), c.uint(1)
	if version == 1 {
		c.skip(4)
	} else if kind == null {
		return []uint64{0}, []uint64{0}
	}
	dims = make([]uint64, rank)
	for i := range dims {
		dims[i] = c.length()
	}
	maxDims = slices.Clone(dims)
	for i := range dims {
		if flags&1 != 0 {
			maxDims[i] = c.length()
		}
		if rank > maxRank || dims[i] > min(maxDims[i], math.MaxInt) {
			c.r.damaged("a dataset of impossible shape")
		}
	}
	return dims, maxDims
}

func (c *cursor) fillValue() []byte {
	var defined bool
	if version := c.uint(1); version < 3 {
		defined = c.skip(2).uint(1) != 0
	} else {
		defined = c.uint(1)&0x20 != 0
	}
	if !defined {
		return nil
	}
	return c.take(c.uint(4))
}

func (d *Dataset) readLayout(c *cursor) {
	version := c.uint(1)
	if version < 3 {
		d.readOldLayout(c)
		return
	}
	d.layout = c.uint(1)
	switch {
	case version > 5 || d.layout > virtual:
		c.r.unsupported("layout %d of version %d", d.layout, version)
	case d.layout == virtual:
		c.r.unsupported("a virtual dataset")
	case d.layout == compact:
		d.data = c.take(c.uint(2))
	case d.layout == contiguous:
		d.address = c.address()
	case version == 3:
		n := c.uint(1)
		d.address = c.address()
		d.chunkDims = c.chunkDims(n, 4)
	default:
		d.readIndexedLayout(c)
	}
}

// readOldLayout reads versions 1 and 2, which early releases of MATLAB wrote.
func (d *Dataset) readOldLayout(c *cursor) {
	n := c.uint(1)
	d.layout = c.uint(1)
	c.skip(5)
	switch d.layout {
	case compact:
		d.data = c.take(c.skip(4 * n).uint(4))
	case contiguous:
		d.address = c.address()
	default:
		d.layout, d.address = chunked, c.address()
		d.chunkDims = c.chunkDims(n, 4)
	}
}

func (d *Dataset) readIndexedLayout(c *cursor) {
	flags := c.uint(1)
	d.plainEdgeChunk = flags&1 != 0
	d.chunkDims = c.chunkDims(c.uint(1), c.uint(1))
	d.index = c.uint(1)
	switch d.index {
	case indexSingle:
		if flags&2 != 0 {
			d.single = chunk{size: c.length(), filterMask: c.uint(4)}
		}
	case indexImplicit:
	case indexFixedArray: // each index repeats in its own header the parameters skipped here
		c.skip(1)
	case indexExtensibleArray:
		c.skip(5)
	case indexBTreeV2:
		c.skip(6)
	default:
		c.r.unsupported("chunk index %d", d.index)
	}
	d.address = c.address()
}

// chunkDims reads n sizes, and drops the last, which is that of a value.
func (c *cursor) chunkDims(n, fieldSize uint64) []uint64 {
	dims := make([]uint64, n)
	for i := range dims {
		dims[i] = c.uint(fieldSize)
	}
	return dims[:max(n, 1)-1]
}
