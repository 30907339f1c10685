//go:build ignore

// This program writes the AVX2 and AVX-512 forms of the kernel that kernel.go describes.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A step is 7 row pointers, the input's first, and then 6 floats.
const (
	stepRows     = 6
	valuesOffset = 8 * (1 + stepRows)
	lineBytes    = 64
)

type isa struct {
	name   string
	bytes  int
	vector func() VecVirtual
}

func main() {
	for _, set := range []isa{{"AVX2", 32, YMM}, {"AVX512", 64, ZMM}} {
		set.dots()
		set.update()
	}
	Generate()
}

// frame holds the rows of a step, and some of those of the next: registers are too few for all 14,
// so dots fetches one half and update the other.
type frame struct {
	step, in, at Register
	out, fetch   []Register
}

func open(name string, fetch ...int) frame {
	TEXT(name, NOSPLIT, "func(s, next *uintptr, n int)")
	f := frame{step: Load(Param("s"), GP64())}
	next, n := Load(Param("next"), GP64()), Load(Param("n"), GP64())
	// Each pointer is to a row's end, and at counts up to zero.
	row := func(step Register, i int) Register {
		r := GP64()
		MOVQ(Mem{Base: step, Disp: 8 * i}, r)
		LEAQ(Mem{Base: r, Index: n, Scale: 4}, r)
		return r
	}
	for _, i := range fetch {
		f.fetch = append(f.fetch, row(next, i))
	}
	f.in = row(f.step, 0)
	for i := range stepRows {
		f.out = append(f.out, row(f.step, 1+i))
	}
	SHLQ(Imm(2), n)
	NEGQ(n)
	f.at = n
	return f
}

func (f frame) value(i int) Mem { return Mem{Base: f.step, Disp: valuesOffset + 4*i} }

// eachVector loops over the rows a cache line at a time.
func (f frame) eachVector(bytes int, body func(in func(row Register) Mem)) {
	Label("line")
	for _, row := range f.fetch {
		PREFETCHT0(Mem{Base: row, Index: f.at, Scale: 1})
	}
	for offset := 0; offset < lineBytes; offset += bytes {
		body(func(row Register) Mem { return Mem{Base: row, Index: f.at, Scale: 1, Disp: offset} })
	}
	ADDQ(Imm(lineBytes), f.at)
	JL(LabelRef("line"))
}

func (set isa) dots() {
	f := open("dots"+set.name, 0, 1, 2)
	sums := []VecPhysical{Y0, Y1, Y2, Y3, Y4, Y5} // low registers, which VHADDPS needs
	for _, sum := range sums {
		VXORPS(sum, sum, sum)
	}
	wide := func(r VecPhysical) Register {
		if set.bytes == 64 {
			return r.AsZ()
		}
		return r
	}
	f.eachVector(set.bytes, func(in func(Register) Mem) {
		VMOVUPS(in(f.in), wide(Y6))
		for i, row := range f.out {
			VFMADD231PS(in(row), wide(Y6), wide(sums[i]))
		}
	})
	if set.bytes == 64 {
		for _, sum := range sums {
			VEXTRACTF32X8(Imm(1), sum.AsZ(), Y6)
			VADDPS(Y6, sum, sum)
		}
	}
	Comment("Add up the six sums together: four into X0, two into X4.")
	VHADDPS(Y1, Y0, Y0)
	VHADDPS(Y3, Y2, Y2)
	VHADDPS(Y5, Y4, Y4)
	VHADDPS(Y2, Y0, Y0)
	VHADDPS(Y4, Y4, Y4)
	for _, sum := range []VecPhysical{Y0, Y4} {
		VEXTRACTF128(Imm(1), sum, X6)
		VADDPS(X6, sum.AsX(), sum.AsX())
	}
	VMOVUPS(X0, f.value(0))
	VMOVLPS(X4, f.value(4))
	VZEROUPPER()
	RET()
}

func (set isa) update() {
	f := open("update"+set.name, 3, 4, 5, 6)
	var gains []VecVirtual
	for i := range stepRows {
		gains = append(gains, set.vector())
		VBROADCASTSS(f.value(i), gains[i])
	}
	f.eachVector(set.bytes, func(in func(Register) Mem) {
		x, moved := set.vector(), set.vector()
		VMOVUPS(in(f.in), x)
		VMOVAPS(x, moved)
		for i, row := range f.out {
			y := set.vector()
			VMOVUPS(in(row), y)
			VFMADD231PS(y, gains[i], moved)
			VFMADD231PS(x, gains[i], y)
			VMOVUPS(y, in(row))
		}
		VMOVUPS(moved, in(f.in))
	})
	VZEROUPPER()
	RET()
}
