#include "textflag.h"

// func paintTileAVX2(pix *uint8, stride int, terms *term, count int, basis *tileBasis, start int32)
TEXT ·paintTileAVX2(SB), NOSPLIT, $0-44
	MOVQ         pix+0(FP), DI
	MOVQ         stride+8(FP), DX
	MOVQ         terms+16(FP), SI
	MOVQ         count+24(FP), CX
	MOVQ         basis+32(FP), BX
	MOVL         start+40(FP), AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y0 // rows 0 and 1
	VMOVDQA      Y0, Y1 // rows 2 and 3

term:
	// The term's place meets the zero beside each of the pattern's values.
	VPBROADCASTD (SI), Y2
	MOVWLZX      2(SI), AX
	SHLQ         $6, AX
	VPMADDWD     (BX)(AX*1), Y2, Y3
	VPMADDWD     32(BX)(AX*1), Y2, Y4
	VPADDD       Y3, Y0, Y0
	VPADDD       Y4, Y1, Y1
	ADDQ         $4, SI
	DECQ         CX
	JNZ          term

	// Packing clips to bytes, and leaves rows 0 and 2 in the low half, 1 and 3 in the high.
	VPSRAD       $16, Y0, Y0
	VPSRAD       $16, Y1, Y1
	VPACKSSDW    Y1, Y0, Y0
	VPACKUSWB    Y0, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VMOVD        X0, (DI)
	VPEXTRD      $1, X0, (DI)(DX*2)
	ADDQ         DX, DI
	VMOVD        X1, (DI)
	VPEXTRD      $1, X1, (DI)(DX*2)
	VZEROUPPER
	RET
