// Command gen writes the AVX2+FMA assembly of package kernel. Run it with
// "go generate ./internal/kernel". It is a module of its own so that avo is no dependency of the product.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const vectorBytes = 32

// precision holds the instructions for one floating-point type.
type precision struct {
	suffix, goType string
	bytes          int

	broadcast func(src, dst Op)
	mul       func(...Op)
	fma       func(...Op) // adds the product of the first two operands to the third
}

var precisions = []precision{
	{"F32", "float32", 4, func(src, dst Op) { VBROADCASTSS(src, dst) }, VMULPS, VFMADD231PS},
	{"F64", "float64", 8, func(src, dst Op) { VBROADCASTSD(src, dst) }, VMULPD, VFMADD231PD},
}

func (p precision) lanes() int { return vectorBytes / p.bytes }

func main() {
	ConstraintExpr("!noasm")
	for _, p := range precisions {
		p.tiles()
		p.transpose()
		p.dot()
		p.combine()
		p.multiply()
	}
	copyLines()
	klStep()
	l1Step()
	Generate()
}

// function starts a function that keeps none of its pointers.
func function(name, signature, doc string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
	Doc(name + " " + doc)
}

// loadParam loads the named integer or pointer parameter.
func loadParam(name string) reg.Register { return Load(Param(name), GP64()) }

// splat returns a vector of the named parameter.
func (p precision) splat(name string) reg.VecVirtual {
	parameter, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	v := YMM()
	p.broadcast(parameter.Addr, v)
	return v
}

func zeros() reg.VecVirtual {
	v := YMM()
	VXORPS(v, v, v)
	return v
}

func load(from Op) reg.VecVirtual {
	v := YMM()
	VMOVUPS(from, v)
	return v
}

// loop runs body while count is at least step, taking step from count each time.
func loop(label string, count reg.Register, step int, body func()) {
	CMPQ(count, U8(step))
	JL(LabelRef(label + "_done"))
	Label(label)
	body()
	SUBQ(U8(step), count)
	CMPQ(count, U8(step))
	JGE(LabelRef(label))
	Label(label + "_done")
}

// vectorReturn returns from a function that has used the upper halves of the vector registers.
func vectorReturn() {
	VZEROUPPER()
	RET()
}
