package hdf5

// Class is the sort of value that a dataset holds.
type Class int

// The classes. An enumeration, which is how h5py stores bool, has the class of its numbers.
const (
	Signed Class = iota
	Unsigned
	Float
	FixedString    // padded with zeros or spaces
	VariableString // see [Resolver]
	Reference      // see [Resolver]
	Complex
	Compound
)

// Type is the form of one value.
type Type struct {
	Class     Class
	Size      int
	BigEndian bool
}

// Classes as the file numbers them.
const (
	classInteger   = 0
	classFloat     = 1
	classString    = 3
	classBitField  = 4
	classCompound  = 6
	classReference = 7
	classEnum      = 8
	classSequence  = 9
	classArray     = 10
	classComplex   = 11
)

// ieeeLayouts gives, by size, the bits of the exponent and of the fraction, and the exponent's bias.
var ieeeLayouts = map[uint64][3]uint64{2: {5, 10, 15}, 4: {8, 23, 127}, 8: {11, 52, 1023}}

func (c *cursor) datatype() Type {
	class, flags, size := c.uint(1)&0x0f, c.uint(3), c.uint(4)
	if class == classEnum {
		class, flags, size = c.uint(1)&0x0f, c.uint(3), c.uint(4)
	}
	t := Type{Size: int(size), BigEndian: flags&1 != 0}
	switch {
	case size == 0:
		c.r.damaged("values of no size")
	case class == classInteger, class == classBitField:
		if offset, precision := c.uint(2), c.uint(2); offset != 0 || precision != 8*size || size > 8 || size&(size-1) != 0 {
			c.r.unsupported("integers of %d bits", precision)
		}
		if flags&0x08 == 0 {
			t.Class = Unsigned
		}
	case class == classFloat:
		const vaxOrder = 0x40
		layout := [3]uint64{c.skip(5).uint(1), c.skip(1).uint(1), c.uint(4)}
		if want, ok := ieeeLayouts[size]; !ok || layout != want || flags&vaxOrder != 0 {
			c.r.unsupported("floating-point numbers other than float16, float32 and float64")
		}
		t.Class = Float
	case class == classString:
		t.Class = FixedString
	case class == classSequence && flags&0x0f == 1 && size == 8+c.r.addressSize:
		t.Class = VariableString
	case class == classReference && flags&0x0f == 0 && size == c.r.addressSize:
		t.Class = Reference
	case class == classComplex, class == classCompound && flags&0xffff == 2 && isRealPart(cString(c.rest)):
		t.Class = Complex
	case class == classCompound:
		t.Class = Compound
	case class == classSequence:
		c.r.unsupported("sequences of varying length")
	case class == classArray:
		c.r.unsupported("values that are themselves arrays")
	default:
		c.r.unsupported("opaque values, times or regions")
	}
	return t
}

// isRealPart knows the names that h5py and MATLAB give to the first field of a complex number.
func isRealPart(name []byte) bool { return string(name) == "r" || string(name) == "real" }
