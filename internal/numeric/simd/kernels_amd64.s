#include "textflag.h"

// Each kernel is written once, as a macro over the vector registers V0 to V11
// of WIDTH bytes, and expanded for AVX2 and for AVX-512 below.

// ADD_COST adds the 64-bit lanes of V0 to the cost at DI, and steps DI on.
#define ADD_COST \
	FOLD_TO_Y0 \
	VEXTRACTI128 $1, Y0, X1 \
	VPADDQ X1, X0, X0 \
	VPSHUFD $0xEE, X0, X1 \
	VPADDQ X1, X0, X0 \
	VMOVQ X0, AX \
	ADDQ AX, (DI) \
	ADDQ $8, DI

// Indices run from minus the length up to zero, so that one addition steps and tests.
#define DISTANCES \
	MOVQ costs_base+0(FP), DI \
	MOVQ targets_base+24(FP), R8 \
	MOVQ sources_base+48(FP), R9 \
	MOVQ probes_base+72(FP), SI \
	MOVQ probes_len+80(FP), R10 \
	MOVQ stride+96(FP), R11 \
	MOVQ length+104(FP), R12 \
	ADDQ R12, R8 \
	ADDQ R12, R9 \
	NEGQ R12 \
probe: \
	MOVL (SI), AX \
	MOVL 4(SI), BX \
	IMULQ R11, AX \
	IMULQ R11, BX \
	ADDQ R8, AX \
	ADDQ R9, BX \
	MOVQ R12, CX \
	VPXOR X0, X0, X0 \
	PCALIGN $32 \
vector: \
	ADD_LINE_DISTANCE \
	ADDQ $64, CX \
	JNZ vector \
	ADD_COST \
	ADDQ $8, SI \
	DECQ R10 \
	JNZ probe \
	VZEROUPPER \
	RET

// SPLAT fills a vector with the 16-bit value in AX.
#define SPLAT(V) \
	VMOVD AX, X1 \
	VPBROADCASTW X1, V

// WEIGHTS turns the weight w in AX into the byte pairs (64 - w, w) in V4.
#define WEIGHTS \
	IMUL3L $255, AX, AX \
	ADDL $64, AX \
	SPLAT(V4)

// MIX blends two vectors into V1, given WEIGHTS and 512 in V5 to round with.
#define MIX(a, b) \
	MOVE a, V1 \
	MOVE b, V3 \
	VPUNPCKHBW V3, V1, V2 \
	VPUNPCKLBW V3, V1, V1 \
	VPMADDUBSW V4, V1, V1 \
	VPMADDUBSW V4, V2, V2 \
	VPMULHRSW V5, V1, V1 \
	VPMULHRSW V5, V2, V2 \
	VPACKUSWB V2, V1, V1

#define BLEND \
	MOVQ dst_base+0(FP), DI \
	MOVQ dst_len+8(FP), DX \
	MOVQ a_base+24(FP), R8 \
	MOVQ b_base+48(FP), R9 \
	MOVL $512, AX \
	SPLAT(V5) \
	MOVQ weight+72(FP), AX \
	WEIGHTS \
	XORQ CX, CX \
	PCALIGN $32 \
vector: \
	MIX((R8)(CX*1), (R9)(CX*1)) \
	MOVE V1, (DI)(CX*1) \
	ADDQ $WIDTH, CX \
	CMPQ CX, DX \
	JB vector \
	VZEROUPPER \
	RET

#define BLENDED_DISTANCES \
	MOVQ costs_base+0(FP), DI \
	MOVQ target_base+24(FP), R8 \
	MOVQ target_len+32(FP), R11 \
	MOVQ row_base+48(FP), R9 \
	MOVQ positions_base+72(FP), SI \
	MOVQ positions_len+80(FP), R10 \
	ADDQ R11, R8 \
	ADDQ R11, R9 \
	MOVL $512, AX \
	SPLAT(V5) \
position: \
	MOVL (SI), AX \
	MOVL AX, BX \
	ANDL $63, AX \
	WEIGHTS \
	SHRL $6, BX \
	IMULQ R11, BX \
	ADDQ R9, BX \
	LEAQ (BX)(R11*1), DX \
	MOVQ R11, CX \
	NEGQ CX \
	VPXOR X0, X0, X0 \
	PCALIGN $32 \
vector: \
	MIX((BX)(CX*1), (DX)(CX*1)) \
	VPSADBW (R8)(CX*1), V1, V1 \
	VPADDQ V1, V0, V0 \
	ADDQ $WIDTH, CX \
	JNZ vector \
	ADD_COST \
	ADDQ $4, SI \
	DECQ R10 \
	JNZ position \
	VZEROUPPER \
	RET

// ADD_TAP adds half a vector of bytes, scaled by the weight in V4, to sum.
#define ADD_TAP(bytes, sum) \
	VPMOVZXBW bytes, V1 \
	VPSLLW $7, V1, V1 \
	VPMULHRSW V4, V1, V1 \
	VPADDW V1, sum, sum

#define FILTER \
	MOVQ dst_base+0(FP), DI \
	MOVQ dst_len+8(FP), R11 \
	MOVQ src_base+24(FP), R8 \
	MOVQ taps_base+48(FP), R9 \
	MOVQ taps_len+56(FP), R10 \
	LEAQ (R9)(R10*8), R10 \
	LEAQ (R8)(R11*1), R12 \
vector: \
	VPXOR X2, X2, X2 \
	VPXOR X3, X3, X3 \
	MOVQ R9, SI \
	PCALIGN $32 \
tap: \
	MOVL (SI), AX \
	IMULQ R11, AX \
	VPBROADCASTW 4(SI), V4 \
	ADD_TAP((R8)(AX*1), V2) \
	ADD_TAP((WIDTH/2)(R8)(AX*1), V3) \
	ADDQ $8, SI \
	CMPQ SI, R10 \
	JB tap \
	MOVE V2, (DI) \
	MOVE V3, WIDTH(DI) \
	ADDQ $(2*WIDTH), DI \
	ADDQ $WIDTH, R8 \
	CMPQ R8, R12 \
	JB vector \
	VZEROUPPER \
	RET

#define ADD_PRODUCT(a, b, sum) \
	VPMADDWD a, b, V3 \
	VPADDD V3, sum, sum

#define PRODUCTS \
	MOVQ x_base+0(FP), R8 \
	MOVQ x_len+8(FP), DX \
	MOVQ y_base+24(FP), R9 \
	MOVQ value_base+48(FP), R10 \
	MOVQ gain_base+72(FP), R11 \
	MOVQ target_base+96(FP), R12 \
	MOVQ limit+120(FP), AX \
	SPLAT(V4) \
	NEGL AX \
	SPLAT(V5) \
	VPXOR X6, X6, X6 \
	VPXOR X7, X7, X7 \
	VPXOR X8, X8, X8 \
	VPXOR X9, X9, X9 \
	VPXOR X10, X10, X10 \
	VPXOR X11, X11, X11 \
	XORQ CX, CX \
vector: \
	MOVE (R8)(CX*2), V0 \
	MOVE (R9)(CX*2), V1 \
	MOVE (R10)(CX*2), V2 \
	VPMULHRSW (R11)(CX*2), V2, V2 \
	VPSUBW (R12)(CX*2), V2, V2 \
	VPMINSW V4, V2, V2 \
	VPMAXSW V5, V2, V2 \
	ADD_PRODUCT(V0, V0, V6) \
	ADD_PRODUCT(V0, V1, V7) \
	ADD_PRODUCT(V1, V1, V8) \
	ADD_PRODUCT(V0, V2, V9) \
	ADD_PRODUCT(V1, V2, V10) \
	ADD_PRODUCT(V2, V2, V11) \
	ADDQ $(WIDTH/2), CX \
	CMPQ CX, DX \
	JB vector \
	MOVQ sums+128(FP), DI \
	STORE_LANES(V6, 0) \
	STORE_LANES(V7, 64) \
	STORE_LANES(V8, 128) \
	STORE_LANES(V9, 192) \
	STORE_LANES(V10, 256) \
	STORE_LANES(V11, 320) \
	VZEROUPPER \
	RET

// AVX2.

#define WIDTH 32
#define MOVE VMOVDQU
#define FOLD_TO_Y0
#define V0 Y0
#define V1 Y1
#define V2 Y2
#define V3 Y3
#define V4 Y4
#define V5 Y5
#define V6 Y6
#define V7 Y7
#define V8 Y8
#define V9 Y9
#define V10 Y10
#define V11 Y11

#define ADD_LINE_DISTANCE \
	VMOVDQU (AX)(CX*1), Y1 \
	VMOVDQU 32(AX)(CX*1), Y2 \
	VPSADBW (BX)(CX*1), Y1, Y1 \
	VPSADBW 32(BX)(CX*1), Y2, Y2 \
	VPADDQ Y2, Y1, Y1 \
	VPADDQ Y1, Y0, Y0

#define STORE_LANES(sum, offset) \
	VPXOR X0, X0, X0 \
	VMOVDQU sum, offset(DI) \
	VMOVDQU Y0, (offset+32)(DI)

TEXT ·distancesAVX2(SB), NOSPLIT, $0-112
	DISTANCES

TEXT ·blendAVX2(SB), NOSPLIT, $0-80
	BLEND

TEXT ·blendedDistancesAVX2(SB), NOSPLIT, $0-96
	BLENDED_DISTANCES

TEXT ·filterAVX2(SB), NOSPLIT, $0-72
	FILTER

TEXT ·productsAVX2(SB), NOSPLIT, $0-136
	PRODUCTS

#undef WIDTH
#undef MOVE
#undef FOLD_TO_Y0
#undef ADD_LINE_DISTANCE
#undef STORE_LANES
#undef V0
#undef V1
#undef V2
#undef V3
#undef V4
#undef V5
#undef V6
#undef V7
#undef V8
#undef V9
#undef V10
#undef V11

// AVX-512.

#define WIDTH 64
#define MOVE VMOVDQU64
#define STORE_LANES(sum, offset) VMOVDQU64 sum, offset(DI)
#define V0 Z0
#define V1 Z1
#define V2 Z2
#define V3 Z3
#define V4 Z4
#define V5 Z5
#define V6 Z6
#define V7 Z7
#define V8 Z8
#define V9 Z9
#define V10 Z10
#define V11 Z11

#define FOLD_TO_Y0 \
	VEXTRACTI64X4 $1, Z0, Y1 \
	VPADDQ Y1, Y0, Y0

#define ADD_LINE_DISTANCE \
	VMOVDQU64 (AX)(CX*1), Z1 \
	VPSADBW (BX)(CX*1), Z1, Z1 \
	VPADDQ Z1, Z0, Z0

TEXT ·distancesAVX512(SB), NOSPLIT, $0-112
	DISTANCES

TEXT ·blendAVX512(SB), NOSPLIT, $0-80
	BLEND

TEXT ·blendedDistancesAVX512(SB), NOSPLIT, $0-96
	BLENDED_DISTANCES

TEXT ·filterAVX512(SB), NOSPLIT, $0-72
	FILTER

TEXT ·productsAVX512(SB), NOSPLIT, $0-136
	PRODUCTS
