#include "textflag.h"

#define SPLAT(bytes, reg) \
	MOVQ       $bytes, AX \
	MOVQ       AX, reg    \
	PUNPCKLQDQ reg, reg

// MARK writes the two bytes of stops for the sixteen bytes of data at from(SI).
#define MARK(from, to) \
	MOVOU    from(SI), X0     \
	MOVOU    (from+1)(SI), X1 \
	MOVO     X0, X2           \
	MOVO     X0, X3           \
	PMINUB   X7, X3           \
	PCMPEQB  X0, X3           \
	PCMPEQB  X4, X0           \
	PCMPEQB  X5, X2           \
	PCMPEQB  X6, X1           \
	PANDN    X2, X1           \
	POR      X3, X0           \
	POR      X1, X0           \
	PMOVMSKB X0, AX           \
	MOVW     AX, to(DI)

// func markBlocks(stops, data []byte)
TEXT ·markBlocks(SB), NOSPLIT, $0-48
	MOVQ stops_base+0(FP), DI
	MOVQ stops_len+8(FP), CX
	MOVQ data_base+24(FP), SI
	SPLAT(0x2222222222222222, X4) // quote
	SPLAT(0x5c5c5c5c5c5c5c5c, X5) // backslash
	SPLAT(0x2f2f2f2f2f2f2f2f, X6) // slash
	SPLAT(0x1f1f1f1f1f1f1f1f, X7) // the last control character
	SHRQ $2, CX
	JZ   done

block:
	MARK(0, 0)
	MARK(16, 2)
	ADDQ $32, SI
	ADDQ $4, DI
	DECQ CX
	JNZ  block

done:
	RET
