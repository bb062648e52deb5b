package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sweep walks over the parameter n elements, lanes at a time. body is given, for up to four
// groups at once, the address of a group's elements in an array. What is left over is not touched.
func (p precision) sweep(lanes int, body func(groups []func(array reg.Register) Mem)) {
	n, index := loadParam("n"), GP64()
	XORQ(index, index)
	for _, width := range []int{4, 1} {
		groups := make([]func(reg.Register) Mem, width)
		for g := range groups {
			groups[g] = func(array reg.Register) Mem {
				return Mem{Base: array, Index: index, Scale: 1, Disp: g * lanes * p.bytes}
			}
		}
		loop(fmt.Sprintf("by%d", width), n, width*lanes, func() {
			body(groups)
			ADDQ(U32(width*lanes*p.bytes), index)
		})
	}
}

func (p precision) dot() {
	function("dot"+p.suffix, fmt.Sprintf("func(n int, x, y *%s) float64", p.goType),
		"returns Σ x[i]·y[i] in float64. n is a multiple of 4.")
	x, y := loadParam("x"), loadParam("y")
	widen := func(from Mem) reg.VecVirtual {
		if p.bytes == 8 {
			return load(from)
		}
		v := YMM()
		VCVTPS2PD(from, v)
		return v
	}
	sums := []reg.VecVirtual{zeros(), zeros(), zeros(), zeros()}
	p.sweep(4, func(groups []func(reg.Register) Mem) {
		for g, at := range groups {
			VFMADD231PD(widen(at(x)), widen(at(y)), sums[g])
		}
	})
	VADDPD(sums[1], sums[0], sums[0])
	VADDPD(sums[3], sums[2], sums[2])
	VADDPD(sums[2], sums[0], sums[0])
	total := XMM()
	VEXTRACTF128(U8(1), sums[0], total)
	VADDPD(sums[0].AsX(), total, total)
	VHADDPD(total, total, total)
	VZEROUPPER()
	Store(total, ReturnIndex(0))
	RET()
}

func (p precision) combine() {
	function("combine"+p.suffix, fmt.Sprintf("func(n int, dst, x, y *%[1]s, a, b %[1]s)", p.goType),
		fmt.Sprintf("sets dst to a·x + b·y. n is a multiple of %d.", p.lanes()))
	dst, x, y, a, b := loadParam("dst"), loadParam("x"), loadParam("y"), p.splat("a"), p.splat("b")
	p.sweep(p.lanes(), func(groups []func(reg.Register) Mem) {
		for _, at := range groups {
			v := YMM()
			p.mul(at(y), b, v)
			p.fma(at(x), a, v)
			VMOVUPS(v, at(dst))
		}
	})
	vectorReturn()
}

func (p precision) multiply() {
	function("multiply"+p.suffix, fmt.Sprintf("func(n int, dst, x, y *%s)", p.goType),
		fmt.Sprintf("sets dst[i] to x[i]·y[i]. n is a multiple of %d.", p.lanes()))
	dst, x, y := loadParam("dst"), loadParam("x"), loadParam("y")
	p.sweep(p.lanes(), func(groups []func(reg.Register) Mem) {
		for _, at := range groups {
			v := load(at(x))
			p.mul(at(y), v, v)
			VMOVUPS(v, at(dst))
		}
	})
	vectorReturn()
}
