package hdf5

import (
	"bytes"
	"slices"
)

const (
	pieceSize = 1 << 16
	// maxFillRatio is how many times its file's size a dataset may be when it has chunks that were
	// never written. It is what deflate can reach, so fill values cost no more than real ones.
	maxFillRatio = 1032
)

// Sink takes a run of whole values, and the row-major position of the first. It may overwrite them.
type Sink func(at int, values []byte) error

// Scan passes put every value once, in no particular order.
func (d *Dataset) Scan(put Sink) error { return d.scan(d.file.newReader(), put) }

func (d *Dataset) scan(r *reader, put Sink) error {
	total, size := d.byteSize(), uint64(d.Type.Size)
	switch {
	case total == 0:
	case d.layout == compact:
		r.fail(put(0, slices.Clone(d.data[:total])))
	case d.layout == contiguous:
		var piece []byte
		step := max(pieceSize/size, 1) * size
		for at := uint64(0); at < total && r.err == nil; at += step {
			piece = r.readInto(piece, d.address+at, min(step, total-at))
			if r.err == nil {
				r.fail(put(int(at/size), piece))
			}
		}
	default:
		s := chunkScan{Dataset: d, r: r, put: put, grid: d.chunkGrid(d.dims), seen: map[uint64]bool{}}
		d.walkChunks(r, s.read)
		s.fillGaps()
	}
	return r.err
}

// chunk is a stored chunk.
type chunk struct {
	coords        []uint64 // along each axis, counted in chunks
	address, size uint64
	filterMask    uint64 // bit i is set if filter i was not applied
}

type chunkScan struct {
	*Dataset
	r              *reader
	put            Sink
	grid           []uint64
	seen           map[uint64]bool // by row-major position in the grid
	stored         []byte
	filterPipeline filterPipeline
}

// chunkGrid counts the chunks along each axis of an array.
func (d *Dataset) chunkGrid(dims []uint64) []uint64 {
	grid := make([]uint64, len(dims))
	for i, n := range dims {
		grid[i] = n/d.chunkDims[i] + min(n%d.chunkDims[i], 1)
	}
	return grid
}

// unravel turns a row-major position into coordinates in a grid without empty axes.
func unravel(position uint64, grid []uint64) []uint64 {
	coords := make([]uint64, len(grid))
	for i := len(grid) - 1; i > 0; i-- {
		coords[i], position = position%grid[i], position/grid[i]
	}
	coords[0] = position
	return coords
}

func (s *chunkScan) read(c chunk) {
	position, atEdge := uint64(0), false
	for i, p := range c.coords {
		if p >= s.grid[i] {
			return // left over from before the dataset shrank
		}
		position = position*s.grid[i] + p
		atEdge = atEdge || (p+1)*s.chunkDims[i] > s.dims[i]
	}
	if s.seen[position] {
		s.r.damaged("chunk %v is stored twice", c.coords)
	}
	s.seen[position] = true
	if atEdge && s.plainEdgeChunk {
		c.filterMask = undefined
	}
	s.stored = s.r.readInto(s.stored, c.address, c.size)
	if s.r.err != nil {
		return
	}
	values, err := s.filterPipeline.decode(s.stored, s.filters, c.filterMask, s.BufferSize())
	s.r.fail(err)
	s.putRows(c.coords, func(offset, n uint64) []byte { return values[offset : offset+n] })
}

// putRows passes on the part of a chunk that lies inside the dataset, a row at a time. row returns
// n bytes from an offset in the chunk.
func (s *chunkScan) putRows(coords []uint64, row func(offset, n uint64) []byte) {
	size := uint64(s.Type.Size)
	var descend func(axis int, inChunk, inDataset uint64)
	descend = func(axis int, inChunk, inDataset uint64) {
		first := coords[axis] * s.chunkDims[axis]
		n := min(s.chunkDims[axis], s.dims[axis]-first)
		inChunk, inDataset = inChunk*s.chunkDims[axis], inDataset*s.dims[axis]+first
		if axis == len(coords)-1 {
			s.r.fail(s.put(int(inDataset), row(inChunk*size, n*size)))
			return
		}
		for i := uint64(0); i < n && s.r.err == nil; i++ {
			descend(axis+1, inChunk+i, inDataset+i)
		}
	}
	if s.r.err == nil {
		descend(0, 0, 0)
	}
}

func (s *chunkScan) fillGaps() {
	chunks, written := product(s.grid), uint64(len(s.seen))
	if written == chunks || s.r.err != nil {
		return
	}
	if s.Type.Class > Float || s.byteSize()/maxFillRatio > uint64(s.file.size) {
		s.r.unsupported("a dataset with only %d of its %d chunks written", written, chunks)
	}
	fill := s.fill
	if len(fill) == 0 && s.r.err == nil {
		fill = make([]byte, s.Type.Size)
	}
	for position := uint64(0); position < chunks && s.r.err == nil; position++ {
		if !s.seen[position] {
			s.putRows(unravel(position, s.grid), func(_, n uint64) []byte { return bytes.Repeat(fill, int(n)/len(fill)) })
		}
	}
}
