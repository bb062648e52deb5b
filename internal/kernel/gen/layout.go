package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func copyLines() {
	function("copyLines", "func(count int, dst, src *byte, srcStride int)",
		"gathers count runs of 64 bytes, srcStride bytes apart.")
	count, dst, src, stride := loadParam("count"), loadParam("dst"), loadParam("src"), loadParam("srcStride")
	loop("line", count, 1, func() {
		for offset := 0; offset < panelBytes; offset += vectorBytes {
			VMOVUPS(load(Mem{Base: src, Disp: offset}), Mem{Base: dst, Disp: offset})
		}
		ADDQ(stride, src)
		ADDQ(U8(panelBytes), dst)
	})
	vectorReturn()
}

func (p precision) transpose() {
	side := p.lanes()
	function("transpose"+p.suffix,
		fmt.Sprintf("func(count int, dst *%[1]s, dstStride int, src *%[1]s, srcStride int)", p.goType),
		fmt.Sprintf("transposes count squares of side %d, going along the rows of src. Strides are in bytes.", side))
	count, dst, dstStride := loadParam("count"), loadParam("dst"), loadParam("dstStride")
	src, srcStride := loadParam("src"), loadParam("srcStride")

	loop("square", count, 1, func() {
		rows, at := make([]reg.VecVirtual, side), GP64()
		MOVQ(src, at)
		for i := range rows {
			rows[i] = load(Mem{Base: at})
			ADDQ(srcStride, at)
		}
		// Swap the off-diagonal blocks of side 1, then 2, then 4.
		for width := 1; width < side; width *= 2 {
			for i := range rows {
				if i&width == 0 {
					rows[i], rows[i+width] = swapBlocks(rows[i], rows[i+width], width*p.bytes)
				}
			}
		}
		for _, row := range rows {
			VMOVUPS(row, Mem{Base: dst})
			ADDQ(dstStride, dst)
		}
		ADDQ(U8(vectorBytes), src)
	})
	vectorReturn()
}

// swapBlocks trades the odd blocks of a, each of this many bytes, for the even blocks of b.
func swapBlocks(a, b reg.VecVirtual, bytes int) (even, odd reg.VecVirtual) {
	even, odd = YMM(), YMM()
	switch bytes {
	case 4:
		VMOVSLDUP(b, even)
		VBLENDPS(U8(0xaa), even, a, even)
		VMOVSHDUP(a, odd)
		VBLENDPS(U8(0xaa), b, odd, odd)
	case 8:
		VUNPCKLPD(b, a, even)
		VUNPCKHPD(b, a, odd)
	default:
		VPERM2F128(U8(0x20), b, a, even)
		VPERM2F128(U8(0x31), b, a, odd)
	}
	return even, odd
}
