#include "go_asm.h"
#include "textflag.h"

// func blendColoursAVX2(row []uint8, blended []uint32, across []taps)
TEXT ·blendColoursAVX2(SB), NOSPLIT, $0-72
	MOVQ         row_base+0(FP), DI
	MOVQ         blended_base+24(FP), SI
	MOVQ         across_base+48(FP), R8
	MOVQ         across_len+56(FP), CX
	MOVL         $(1<<(2*const_resizeBits-1)), AX
	VMOVD        AX, X3
	VPBROADCASTD X3, X3 // a half, for rounding

pixel:
	IMUL3Q  $12, taps_first(R8), AX
	ADDQ    SI, AX
	MOVQ    taps_weights(R8), BX
	MOVQ    (taps_weights+8)(R8), DX
	VMOVDQA X3, X0

tap:
	VPBROADCASTD (BX), X1
	VPMULLD      (AX), X1, X1
	VPADDD       X1, X0, X0
	ADDQ         $12, AX
	ADDQ         $4, BX
	DECQ         DX
	JNZ          tap

	// The next pixel overwrites the fourth byte.
	VPSRLD    $(2*const_resizeBits), X0, X0
	VPACKUSDW X0, X0, X0
	VPACKUSWB X0, X0, X0
	VMOVD     X0, (DI)
	ADDQ      $3, DI
	ADDQ      $taps__size, R8
	DECQ      CX
	JNZ       pixel
	RET
