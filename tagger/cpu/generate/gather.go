package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// gather copies table rows of at least 32 bytes into activations. It has no
// branch on a row's number, so the cache misses of many rows overlap.
func gather(c constants) {
	asm.Implement("gatherAVX2")
	asm.Attributes(asm.NOSPLIT)
	param := func(name string) operand.Op { return asm.Load(asm.Param(name), asm.GP64()) }
	stride, dim, hot, cold := param("stride"), param("dim"), param("hot"), param("cold")
	dst := asm.Load(asm.Param("dst"), asm.GP64())
	rows := asm.Load(asm.Param("rows").Base(), asm.GP64())
	count := asm.Load(asm.Param("rows").Len(), asm.GP64())
	offsets, tail := asm.YMM(), asm.GP64()
	asm.VMOVUPS(c.offsets, offsets)
	asm.MOVQ(dim, tail)
	asm.SUBQ(operand.Imm(32), tail)

	asm.Label("row")
	asm.DECQ(count)
	asm.JS(operand.LabelRef("done"))
	row, coldRow, src, i := asm.GP64(), asm.GP64(), asm.GP64(), asm.GP64()
	asm.MOVLQSX(at(rows, 0), row)
	asm.MOVQ(row, coldRow)
	asm.NOTQ(coldRow)
	asm.MOVQ(hot, src)
	asm.TESTQ(row, row)
	asm.CMOVQMI(cold, src)
	asm.CMOVQMI(coldRow, row)
	asm.IMULQ(dim, row)
	asm.ADDQ(row, src)
	move := func(index operand.Mem) {
		v := asm.YMM()
		index.Base = src
		asm.VPADDB(index, offsets, v)
		index.Base = dst
		asm.VMOVUPS(v, index)
	}
	asm.XORL(i.As32(), i.As32())
	asm.Label("vector")
	move(operand.Mem{Index: i, Scale: 1})
	asm.ADDQ(operand.Imm(32), i)
	asm.CMPQ(i, tail)
	asm.JL(operand.LabelRef("vector"))
	asm.Comment("The last vector ends with the row, and may overlap the one before.")
	move(operand.Mem{Index: tail, Scale: 1})
	asm.ADDQ(stride, dst)
	asm.ADDQ(operand.Imm(4), rows)
	asm.JMP(operand.LabelRef("row"))

	asm.Label("done")
	asm.VZEROUPPER()
	asm.RET()
}
