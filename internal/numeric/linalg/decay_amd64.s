#include "textflag.h"

#define TERM(offset) \
	VBROADCASTSD offset(AX), Y4 \
	VFMADD213PD  Y4, Y0, Y3

// func decay4(values []float64, factor float64, constants *float64)
TEXT ·decay4(SB), NOSPLIT, $0-40
	MOVQ         values_base+0(FP), SI
	MOVQ         values_len+8(FP), CX
	VBROADCASTSD factor+24(FP), Y8
	MOVQ         constants+32(FP), AX
	VBROADCASTSD (AX), Y9
	VBROADCASTSD 8(AX), Y10
	VBROADCASTSD 16(AX), Y11
	VBROADCASTSD 24(AX), Y12
	VBROADCASTSD 32(AX), Y13

loop:
	VMULPD       (SI), Y8, Y0
	VMAXPD       Y9, Y0, Y0
	VMOVAPD      Y11, Y1
	VFMADD231PD  Y10, Y0, Y1 // n, in the low bits
	VSUBPD       Y11, Y1, Y2
	VFNMADD231PD Y12, Y2, Y0
	VFNMADD231PD Y13, Y2, Y0 // r
	VBROADCASTSD 40(AX), Y3
	TERM(48)
	TERM(56)
	TERM(64)
	TERM(72)
	TERM(80)
	TERM(88)
	TERM(96)
	TERM(104)
	TERM(112)
	TERM(120)
	TERM(128)
	TERM(136)
	TERM(144)
	VPSLLQ       $52, Y1, Y1
	VPADDQ       Y1, Y3, Y3  // times 2^n
	VMOVUPD      Y3, (SI)
	ADDQ         $32, SI
	SUBQ         $4, CX
	JNZ          loop
	VZEROUPPER
	RET
