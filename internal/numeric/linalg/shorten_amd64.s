#include "textflag.h"

// EACH applies a macro to the eight registers that hold dst, and their offsets in it.
#define EACH(do) \
	do(0, Y0); do(32, Y1); do(64, Y2); do(96, Y3); do(128, Y4); do(160, Y5); do(192, Y6); do(224, Y7)

#define LOAD(offset, least) VMOVUPD offset(DI), least

#define LOWER(offset, least) \
	VADDPD offset(DX)(AX*1), Y8, Y9 \
	VMINPD Y9, least, least

// STORE also gathers in Y8 the bits that it changes.
#define STORE(offset, least) \
	VXORPD  offset(DI), least, Y9 \
	VORPD   Y9, Y8, Y8            \
	VMOVUPD least, offset(DI)

// func shortenAVX2(dst *Lengths, edges []Edge, onward []Lengths) bool
TEXT ·shortenAVX2(SB), NOSPLIT, $0-57
	MOVQ dst+0(FP), DI
	MOVQ edges_base+8(FP), SI
	MOVQ edges_len+16(FP), CX
	MOVQ onward_base+32(FP), DX
	MOVQ onward_len+40(FP), R8
	EACH(LOAD)

loop:
	MOVQ         (SI), AX
	CMPQ         AX, R8
	JAE          next
	SHLQ         $8, AX
	VBROADCASTSD 8(SI), Y8
	EACH(LOWER)

next:
	ADDQ   $16, SI
	DECQ   CX
	JNZ    loop
	VXORPD Y8, Y8, Y8
	EACH(STORE)
	VPTEST Y8, Y8
	SETNE  ret+56(FP)
	VZEROUPPER
	RET
