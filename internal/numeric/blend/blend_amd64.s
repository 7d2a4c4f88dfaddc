#include "go_asm.h"
#include "textflag.h"

// func twoVector(dst, a, b *texel.Texel, n int, share float32)
TEXT ·twoVector(SB), NOSPLIT, $0-36
	MOVQ         dst+0(FP), DI
	MOVQ         a+8(FP), SI
	MOVQ         b+16(FP), DX
	MOVQ         n+24(FP), CX
	VBROADCASTSS share+32(FP), Y14
	SHLQ         $4, CX
	XORQ         AX, AX

loop:
	VMOVUPS (SI)(AX*1), Y0
	VMOVUPS (DX)(AX*1), Y1
	VSUBPS  Y0, Y1, Y1
	VMULPS  Y14, Y1, Y1
	VADDPS  Y0, Y1, Y1
	VMOVUPS Y1, (DI)(AX*1)

	ADDQ $32, AX
	CMPQ AX, CX
	JNE  loop
	VZEROUPPER
	RET

// func threeVector(dst, before, centre, after *texel.Texel, n int, side float32)
TEXT ·threeVector(SB), NOSPLIT, $0-44
	MOVQ         dst+0(FP), DI
	MOVQ         before+8(FP), SI
	MOVQ         centre+16(FP), DX
	MOVQ         after+24(FP), BX
	MOVQ         n+32(FP), CX
	VBROADCASTSS side+40(FP), Y14
	SHLQ         $4, CX
	XORQ         AX, AX

loop:
	VMOVUPS  (SI)(AX*1), Y0
	VMOVUPS  (DX)(AX*1), Y1
	VSUBPS   Y1, Y0, Y0
	VADDPS   (BX)(AX*1), Y0, Y0
	VSUBPS   Y1, Y0, Y0
	VMULPS   Y14, Y0, Y0
	VADDPS   Y1, Y0, Y0
	VBLENDPS $0x88, Y1, Y0, Y0    // the centre's certainty
	VMOVUPS  Y0, (DI)(AX*1)

	ADDQ $32, AX
	CMPQ AX, CX
	JNE  loop
	VZEROUPPER
	RET

// ADD_LAYER adds layer j's texel at byte AX, times the weight in row R8, to X0.
#define ADD_LAYER(j) \
	MOVQ         (8*j)(SI), R9;      \
	VBROADCASTSS (4*j)(R8), X1;      \
	VMULPS       (R9)(AX*1), X1, X1; \
	VADDPS       X1, X0, X0

// func weighVector(dst *texel.Texel, layers *[Layers]*texel.Texel, keys *texel.Texel, p *Palette, n int)
TEXT ·weighVector(SB), NOSPLIT, $0-40
	MOVQ         dst+0(FP), DI
	MOVQ         layers+8(FP), SI
	MOVQ         keys+16(FP), DX
	MOVQ         p+24(FP), BX
	MOVQ         n+32(FP), CX
	SHLQ         $4, CX
	VXORPS       X12, X12, X12
	MOVL         $255, AX
	VCVTSI2SSL   AX, X12, X13
	VBROADCASTSS X13, X13
	MOVL         $const_Shades, AX
	VCVTSI2SSL   AX, X12, X14
	XORQ         AX, AX

loop:
	VMULSS     (4*const_Key)(DX)(AX*1), X14, X1
	VCVTTSS2SI X1, R8
	ANDL       $(const_Shades-1), R8
	IMULQ      $(4*const_Layers), R8
	ADDQ       BX, R8
	VXORPS     X0, X0, X0
	ADD_LAYER(0)
	ADD_LAYER(1)
	ADD_LAYER(2)
	ADD_LAYER(3)
	ADD_LAYER(4)
	ADD_LAYER(5)
	ADD_LAYER(6)
	ADD_LAYER(7)
	ADD_LAYER(8)
	VMAXPS     X12, X0, X0
	VMINPS     X13, X0, X0
	VMOVUPS    X0, (DI)(AX*1)

	ADDQ $16, AX
	CMPQ AX, CX
	JNE  loop
	RET
