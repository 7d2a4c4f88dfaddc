#include "textflag.h"

// ACROSS interpolates the row at SI into a register.
#define ACROSS(into) \
	VMOVUPS (SI), Y7;    \
	VMOVUPS 4(SI), into; \
	VSUBPS  Y7, into, into; \
	VMULPS  Y4, into, into; \
	VADDPS  Y7, into, into

// func compareVector(sums *Sums, source, target, shape *float32, pitch int, fx, fy float32)
TEXT ·compareVector(SB), NOSPLIT, $0-48
	MOVQ         source+8(FP), SI
	MOVQ         target+16(FP), DI
	MOVQ         shape+24(FP), BX
	MOVQ         pitch+32(FP), DX
	SHLQ         $2, DX
	MOVQ         DX, R8
	NEGQ         R8
	VBROADCASTSS fx+40(FP), Y4
	VBROADCASTSS fy+44(FP), Y5
	VXORPS       Y0, Y0, Y0
	VXORPS       Y1, Y1, Y1
	VXORPS       Y2, Y2, Y2
	VXORPS       Y3, Y3, Y3
	ACROSS(Y6)
	MOVQ         $8, CX

row:
	ADDQ    DX, SI
	ACROSS(Y8)
	VSUBPS  Y6, Y8, Y9
	VMULPS  Y5, Y9, Y9
	VADDPS  Y6, Y9, Y9
	VSUBPS  (DI), Y9, Y9        // r
	VMOVAPS Y8, Y6
	VMOVUPS 4(BX), Y10
	VSUBPS  -4(BX), Y10, Y10    // the slope across
	VMOVUPS (BX)(DX*1), Y11
	VSUBPS  (BX)(R8*1), Y11, Y11 // the slope down
	VADDPS  Y9, Y0, Y0
	VMULPS  Y9, Y10, Y10
	VMULPS  Y9, Y11, Y11
	VMULPS  Y9, Y9, Y9
	VADDPS  Y9, Y1, Y1
	VADDPS  Y10, Y2, Y2
	VADDPS  Y11, Y3, Y3
	ADDQ    DX, DI
	ADDQ    DX, BX
	DECQ    CX
	JNZ     row

	VHADDPS      Y1, Y0, Y0
	VHADDPS      Y3, Y2, Y2
	VHADDPS      Y2, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VADDPS       X1, X0, X0
	MOVQ         sums+0(FP), AX
	VMOVUPS      X0, (AX)
	VZEROUPPER
	RET
