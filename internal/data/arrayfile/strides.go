package arrayfile

import "slices"

type float interface{ float32 | float64 }

// axis is one index of an array: how many values it takes, and how far apart they lie in the result.
type axis struct{ size, stride int }

// offsetMap maps positions in the file's order to offsets in the result. Its axes run from the one
// that varies fastest in the file, and there is at least one.
type offsetMap []axis

func rowMajorStrides(shape []int) []int {
	strides := make([]int, len(shape))
	for i := range shape {
		strides[i] = Product(shape[i+1:]...)
	}
	return strides
}

func newOffsetMap(e Entry, strides []int) offsetMap {
	axes := make([]axis, len(e.Shape))
	for i := range axes {
		axes[i] = axis{e.Shape[i], strides[i]}
	}
	if !e.columnMajor {
		slices.Reverse(axes)
	}
	// Merging the axes that continue each other makes the runs as long as they can be.
	p := offsetMap{{1, 1}}
	for _, a := range axes {
		switch last := &p[len(p)-1]; {
		case a.size == 1:
		case last.size == 1:
			*last = a
		case a.stride == last.size*last.stride:
			last.size *= a.size
		default:
			p = append(p, a)
		}
	}
	return p
}

// locate returns the offset of a position, and how many positions from it on are evenly spaced.
func (p offsetMap) locate(at int) (offset, run int) {
	run = p[0].size - at%p[0].size
	for _, a := range p {
		offset += at % a.size * a.stride
		at /= a.size
	}
	return offset, run
}

// scatter reads an entry straight into dst, where index i of its shape advances by strides[i].
func scatter[T float](e Entry, dst []T, strides []int) error {
	if e.Len() == 0 {
		return nil
	}
	p := newOffsetMap(e, strides)
	stride := p[0].stride
	return e.wrapError(e.numbers(func(at int, values []float64) {
		for len(values) > 0 {
			offset, n := p.locate(at)
			n = min(n, len(values))
			for _, v := range values[:n] {
				dst[offset] = T(v)
				offset += stride
			}
			at += n
			values = values[n:]
		}
	}))
}
