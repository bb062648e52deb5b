package hdf5

// A Resolver looks up what the values of one dataset point to. All its reads share one bound on work.
type Resolver struct {
	r     *reader
	heaps map[uint64]map[uint64][]byte // the strings in global heaps, by address and then by index
}

// NewResolver starts a pass over a dataset of class [Reference] or [VariableString].
func (f *File) NewResolver() *Resolver {
	return &Resolver{r: f.newReader(), heaps: map[uint64]map[uint64][]byte{}}
}

// Object returns the object that the bytes of a [Reference] point to.
func (v *Resolver) Object(reference []byte) (*Object, error) {
	o := v.r.object(v.r.newCursor(reference).address())
	return o, v.r.err
}

// Scan is [Dataset.Scan] for a dataset that Object has returned.
func (v *Resolver) Scan(d *Dataset, put Sink) error {
	clear(v.r.visited)
	return d.scan(v.r, put)
}

// String returns the text that the bytes of a [VariableString] point to.
func (v *Resolver) String(value []byte) ([]byte, error) {
	c := v.r.newCursor(value)
	length, address, index := c.uint(4), c.address(), c.uint(4)
	if length == 0 {
		return nil, v.r.err
	}
	if v.heaps[address] == nil {
		v.heaps[address] = v.r.globalHeap(address)
	}
	text := v.r.newCursor(v.heaps[address][index]).take(length)
	return text, v.r.err
}

func (r *reader) globalHeap(address uint64) map[uint64][]byte {
	const headerSize = 16 // of the heap and of each object, once padded
	objects := map[uint64][]byte{}
	size := r.cursorAt(address, headerSize).expect("GCOL").skip(4).length()
	for c := r.cursorAt(address, size).skip(headerSize); len(c.rest) >= headerSize; {
		header := r.newCursor(c.take(headerSize))
		index, size := header.uint(2), header.skip(6).length()
		if index == 0 { // the free space at the end
			break
		}
		objects[index] = c.take(size)
		c.skip(padTo8(size) - size)
	}
	return objects
}
