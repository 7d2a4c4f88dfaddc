#include "textflag.h"

// LOAD puts one row in the low half of a register, and the row eight below it in the high half.
#define LOAD(x, y) \
	VMOVDQU (AX), x \
	VINSERTI128 $1, (AX)(R11*8), y, y \
	ADDQ R11, AX

// ZIP interleaves rows i and i+4 into rows 2i and 2i+1. Three rounds transpose eight rows.
#define ZIP(a0, a1, a2, a3, a4, a5, a6, a7, b0, b1, b2, b3, b4, b5, b6, b7) \
	VPUNPCKLBW a4, a0, b0 \
	VPUNPCKHBW a4, a0, b1 \
	VPUNPCKLBW a5, a1, b2 \
	VPUNPCKHBW a5, a1, b3 \
	VPUNPCKLBW a6, a2, b4 \
	VPUNPCKHBW a6, a2, b5 \
	VPUNPCKLBW a7, a3, b6 \
	VPUNPCKHBW a7, a3, b7

// STORE joins the halves of the two columns in a register, and writes them out.
#define STORE(x, y, index) \
	VPERMQ $0xD8, y, y \
	MOVL (8*index)(R9), AX \
	MOVL (8*index+4)(R9), BX \
	VMOVDQU x, (DI)(AX*1) \
	VEXTRACTI128 $1, y, (DI)(BX*1)

TEXT ·transposeAVX2(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ offsets_base+24(FP), R9
	MOVQ offsets_len+32(FP), R10
	MOVQ src_base+48(FP), SI
	MOVQ pitch+72(FP), R11

square:
	MOVQ SI, AX
	LOAD(X0, Y0)
	LOAD(X1, Y1)
	LOAD(X2, Y2)
	LOAD(X3, Y3)
	LOAD(X4, Y4)
	LOAD(X5, Y5)
	LOAD(X6, Y6)
	LOAD(X7, Y7)
	ZIP(Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y9, Y10, Y11, Y12, Y13, Y14, Y15)
	ZIP(Y8, Y9, Y10, Y11, Y12, Y13, Y14, Y15, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7)
	ZIP(Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y9, Y10, Y11, Y12, Y13, Y14, Y15)
	STORE(X8, Y8, 0)
	STORE(X9, Y9, 1)
	STORE(X10, Y10, 2)
	STORE(X11, Y11, 3)
	STORE(X12, Y12, 4)
	STORE(X13, Y13, 5)
	STORE(X14, Y14, 6)
	STORE(X15, Y15, 7)
	ADDQ $16, SI
	ADDQ $64, R9
	SUBQ $16, R10
	JNZ  square
	VZEROUPPER
	RET
