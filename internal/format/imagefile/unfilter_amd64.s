#include "go_asm.h"
#include "textflag.h"

// Four bytes are done at once, each in a 16-bit lane. Those past the pixel are overwritten by the next.
// FINISH adds the prediction in X0, and leaves the pixel there.
#define FINISH(loop) \
	VMOVD     (SI)(AX*1), X7; \
	VPMOVZXBW X7, X7;         \
	VPADDB    X7, X0, X0;     \
	VPACKUSWB X0, X0, X7;     \
	VMOVD     X7, (DI)(AX*1); \
	ADDQ      DX, AX;         \
	CMPQ      AX, CX;         \
	JLT       loop;           \
	RET

// func unfilterAVX2(row, filtered, above []byte, step int, filter byte)
TEXT ·unfilterAVX2(SB), NOSPLIT, $0-81
	MOVQ  row_base+0(FP), DI
	MOVQ  row_len+8(FP), CX
	SUBQ  $const_rowPadding, CX
	MOVQ  filtered_base+24(FP), SI
	MOVQ  above_base+48(FP), BX
	MOVQ  step+72(FP), DX
	XORQ  AX, AX
	VPXOR X0, X0, X0 // the pixel to the left
	VPXOR X2, X2, X2 // the one above that
	CMPB  filter+80(FP), $const_meanFilter
	JEQ   mean
	JGT   paeth

left:
	FINISH(left)

mean:
	VMOVD     (BX)(AX*1), X1
	VPMOVZXBW X1, X1
	VPADDW    X1, X0, X0
	VPSRLW    $1, X0, X0
	FINISH(mean)

	// As the function paeth, with a in X0, b in X1 and c in X2.
paeth:
	VMOVD     (BX)(AX*1), X1
	VPMOVZXBW X1, X1
	VPADDW    X2, X2, X3
	VPADDW    X2, X3, X3
	VPSUBW    X1, X3, X3
	VPSUBW    X0, X3, X3     // threshold
	VPMINSW   X0, X1, X4     // low
	VPMAXSW   X0, X1, X5     // high
	VPCMPGTW  X3, X5, X6
	VPBLENDVB X6, X2, X4, X2 // nearest
	VPCMPGTW  X4, X3, X6
	VPBLENDVB X6, X2, X5, X0
	VMOVDQA   X1, X2
	FINISH(paeth)
