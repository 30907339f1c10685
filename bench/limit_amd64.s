//go:build linux

#include "textflag.h"

#define ROW(x, a, b, c, d) VPDPBUSD Z24, x, a; VPDPBUSD Z25, x, b; VPDPBUSD Z26, x, c; VPDPBUSD Z27, x, d

// The sums of a 6 x 64 tile, as in the kernels, with no load and no store.
// Z15 is one of them; the runtime zeroes X15 again after any assembly function.
TEXT ·dotProducts(SB), NOSPLIT, $0-8
	MOVQ rounds+0(FP), CX

round:
	ROW(Z28, Z0, Z1, Z2, Z3)
	ROW(Z29, Z4, Z5, Z6, Z7)
	ROW(Z28, Z8, Z9, Z10, Z11)
	ROW(Z29, Z12, Z13, Z14, Z15)
	ROW(Z28, Z16, Z17, Z18, Z19)
	ROW(Z29, Z20, Z21, Z22, Z23)
	DECQ CX
	JNZ  round
	VZEROUPPER
	RET
