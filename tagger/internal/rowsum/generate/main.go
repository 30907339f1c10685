// Command generate writes package rowsum's assembly with avo.
package main

import (
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	asm.TEXT("sumAVX2", asm.NOSPLIT, "func(dst, word, table *int8, dim int, rows []int32)")
	param := func(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }
	dst, word, table, dim := param("dst"), param("word"), param("table"), param("dim")
	rows := asm.Load(asm.Param("rows").Base(), asm.GP64())
	floor, scalar, i := asm.YMM(), asm.GP32(), asm.GP64()
	asm.MOVL(operand.U32(0x81818181), scalar)
	asm.VMOVD(scalar, floor.AsX())
	asm.VPBROADCASTD(floor.AsX(), floor)
	asm.XORL(i.As32(), i.As32())

	// Each 32 values of the row are summed as two registers of int16.
	sums := []reg.VecVirtual{asm.YMM(), asm.YMM()}
	add := func(row reg.Register) {
		for half, sum := range sums {
			wide := asm.YMM()
			asm.VPMOVSXBW(operand.Mem{Base: row, Index: i, Scale: 1, Disp: 16 * half}, wide)
			asm.VPADDW(wide, sum, sum)
		}
	}
	asm.Label("vector")
	for _, sum := range sums {
		asm.VPXOR(sum, sum, sum)
	}
	left := asm.Load(asm.Param("rows").Len(), asm.GP64())
	asm.TESTQ(word, word)
	asm.JZ(operand.LabelRef("row"))
	add(word)

	asm.Label("row")
	asm.DECQ(left)
	asm.JS(operand.LabelRef("store"))
	row := asm.GP64()
	asm.MOVLQSX(operand.Mem{Base: rows, Index: left, Scale: 4}, row)
	asm.IMULQ(dim, row)
	asm.ADDQ(table, row)
	add(row)
	asm.JMP(operand.LabelRef("row"))

	asm.Label("store")
	asm.VPACKSSWB(sums[1], sums[0], sums[0])
	asm.VPERMQ(operand.Imm(0b11_01_10_00), sums[0], sums[0])
	asm.VPMAXSB(floor, sums[0], sums[0])
	asm.VMOVDQU(sums[0], operand.Mem{Base: dst, Index: i, Scale: 1})
	asm.ADDQ(operand.Imm(32), i)
	next := asm.GP64()
	asm.LEAQ(operand.Mem{Base: i, Disp: 32}, next)
	asm.CMPQ(next, dim)
	asm.JLE(operand.LabelRef("vector"))
	asm.VZEROUPPER()
	asm.RET()
	asm.Generate()
}
