#include "go_asm.h"
#include "textflag.h"

// Each kernel is written once, as a macro over the vector registers V0 to V11
// of WIDTH bytes, and expanded for AVX2 and for AVX-512 below.

// ADD_COST adds the 21 lowest bits of AX to the cost at offset(DI), and keeps the least cost in R12.
#define ADD_COST(offset) \
	MOVQ AX, BX \
	SHLQ $43, BX \
	SHRQ $(43-const_rankBits), BX \
	ADDQ offset(DI), BX \
	MOVQ BX, offset(DI) \
	CMPQ BX, R12 \
	CMOVQCS BX, R12 \
	SHRQ $21, AX

// GRID takes three columns at a time, which share the loads of the target and the adding up of lanes.
// R13 counts the columns left, and the last is repeated if they are fewer. COLUMN readies one, from its
// number in AX. TERMS adds a line's distances to V0, V1 and V2, given the target at (DX)(CX*1).
#define GRID(STRIDE, COLUMN, TERMS) \
	MOVQ grid+0(FP), AX \
	MOVQ (Grid_Rows+8)(AX), BX \
	SHLQ $2, BX \
	ADDQ Grid_Rows(AX), BX \
	MOVQ BX, rowsEnd-8(SP) \
	MOVQ Grid_Pitch(AX), BX \
	SHLQ $3, BX \
	MOVQ BX, pitch-16(SP) \
	MOVQ (Grid_Columns+8)(AX), R13 \
	MOVQ $-1, R12 \
columns: \
	MOVQ grid+0(FP), DX \
	MOVQ (Grid_Columns+8)(DX), CX \
	SUBQ R13, CX \
	MOVQ Grid_Columns(DX), SI \
	LEAQ (SI)(CX*4), SI \
	MOVQ Grid_Costs(DX), DI \
	LEAQ (DI)(CX*8), DI \
	MOVL (SI), AX \
	COLUMN(R8, R11, V6) \
	CMPQ R13, $2 \
	JB 2(PC) \
	ADDQ $4, SI \
	MOVL (SI), AX \
	COLUMN(R9, R14, V7) \
	CMPQ R13, $3 \
	JB 2(PC) \
	ADDQ $4, SI \
	MOVL (SI), AX \
	COLUMN(R10, R15, V8) \
	MOVQ Grid_Rows(DX), SI \
row: \
	MOVL (SI), CX \
	IMULQ STRIDE, CX \
	MOVQ target_base+8(FP), DX \
	SUBQ CX, DX \
	MOVQ target_len+16(FP), BX \
	ADDQ CX, BX \
	VPXOR X0, X0, X0 \
	VPXOR X1, X1, X1 \
	VPXOR X2, X2, X2 \
	PCALIGN $32 \
line: \
	EACH_VECTOR(TERMS) \
	ADDQ $64, CX \
	CMPQ CX, BX \
	JNE line \
	VPSLLQ $21, V1, V1 \
	VPSLLQ $42, V2, V2 \
	VPADDQ V1, V0, V0 \
	VPADDQ V2, V0, V0 \
	FOLD_TO_Y0 \
	VEXTRACTI128 $1, Y0, X1 \
	VPADDQ X1, X0, X0 \
	VPSHUFD $0xEE, X0, X1 \
	VPADDQ X1, X0, X0 \
	VMOVQ X0, AX \
	ADD_COST(0) \
	CMPQ R13, $2 \
	JB next \
	ADD_COST(8) \
	CMPQ R13, $3 \
	JB next \
	ADD_COST(16) \
next: \
	ADDQ pitch-16(SP), DI \
	ADDQ $4, SI \
	CMPQ SI, rowsEnd-8(SP) \
	JNE row \
	SUBQ $3, R13 \
	JG columns \
	VZEROUPPER

#define WHOLE_COLUMN(source, unused, unusedV) \
	IMULQ stride+56(FP), AX \
	MOVQ sources_base+32(FP), source \
	ADDQ AX, source

#define WHOLE_TERMS(offset) \
	MOVE offset(DX)(CX*1), V9 \
	VPSADBW offset(R8)(CX*1), V9, V3 \
	VPSADBW offset(R9)(CX*1), V9, V4 \
	VPSADBW offset(R10)(CX*1), V9, V5 \
	VPADDQ V3, V0, V0 \
	VPADDQ V4, V1, V1 \
	VPADDQ V5, V2, V2

#define DISTANCES \
	GRID(stride+56(FP), WHOLE_COLUMN, WHOLE_TERMS) \
	MOVQ R12, ret+64(FP) \
	RET

// SPLAT fills a vector with the 16-bit value in AX.
#define SPLAT(V) \
	VMOVD AX, X1 \
	VPBROADCASTW X1, V

// BLEND multiplies by the byte pairs (64 - w, w) in V4, and rounds with the 512 in V5.
#define BLEND \
	MOVQ dst_base+0(FP), DI \
	MOVQ dst_len+8(FP), DX \
	MOVQ a_base+24(FP), R8 \
	MOVQ b_base+48(FP), R9 \
	MOVL $512, AX \
	SPLAT(V5) \
	MOVQ weight+72(FP), AX \
	IMUL3L $255, AX, AX \
	ADDL $64, AX \
	SPLAT(V4) \
	XORQ CX, CX \
	PCALIGN $32 \
vector: \
	WEIGH \
	VPMULHRSW V5, V1, V1 \
	VPMULHRSW V5, V2, V2 \
	VPACKUSWB V2, V1, V1 \
	MOVE V1, (DI)(CX*1) \
	ADDQ $WIDTH, CX \
	CMPQ CX, DX \
	JB vector \
	VZEROUPPER \
	RET

// WEIGH sums the vectors at R8 and R9 with the weights in V4, into the 16-bit values of V1 and V2. Packing restores their order.
#define WEIGH \
	MOVE (R8)(CX*1), V1 \
	MOVE (R9)(CX*1), V3 \
	VPUNPCKHBW V3, V1, V2 \
	VPUNPCKLBW V3, V1, V1 \
	VPMADDUBSW V4, V1, V1 \
	VPMADDUBSW V4, V2, V2

// SLOPES weighs by (-1, 1).
#define SLOPES \
	MOVQ dst_base+0(FP), DI \
	MOVQ dst_len+8(FP), DX \
	MOVQ a_base+24(FP), R8 \
	MOVQ b_base+48(FP), R9 \
	MOVL $0x01FF, AX \
	SPLAT(V4) \
	XORQ CX, CX \
	PCALIGN $32 \
vector: \
	WEIGH \
	MOVE V1, (DI)(CX*2) \
	MOVE V2, WIDTH(DI)(CX*2) \
	ADDQ $WIDTH, CX \
	CMPQ CX, DX \
	JB vector \
	VZEROUPPER \
	RET

// BLENDED_COLUMN finds the nearer pixel, the slopes from the left one, and the weight.
#define BLENDED_COLUMN(source, slope, weight) \
	MOVL AX, slope \
	SHRL $6, slope \
	IMULQ target_len+16(FP), slope \
	ADDQ slope, slope \
	ADDQ slopes_base+56(FP), slope \
	LEAQ 31(AX), source \
	ANDQ $-64, source \
	SUBL source, AX \
	SHLL $9, AX \
	SPLAT(weight) \
	SHRQ $6, source \
	IMULQ target_len+16(FP), source \
	ADDQ sources_base+32(FP), source

#define BLENDED_TERM(offset, source, slope, weight, sum) \
	VPMULHRSW (2*offset)(slope)(CX*2), weight, V3 \
	VPMULHRSW (2*offset+WIDTH)(slope)(CX*2), weight, V4 \
	VPACKSSWB V4, V3, V3 \
	VPADDB offset(source)(CX*1), V3, V3 \
	VPSADBW V9, V3, V3 \
	VPADDQ V3, sum, sum

#define BLENDED_TERMS(offset) \
	MOVE offset(DX)(CX*1), V9 \
	BLENDED_TERM(offset, R8, R11, V6, V0) \
	BLENDED_TERM(offset, R9, R14, V7, V1) \
	BLENDED_TERM(offset, R10, R15, V8, V2)

#define BLENDED_DISTANCES \
	GRID(target_len+16(FP), BLENDED_COLUMN, BLENDED_TERMS) \
	MOVQ R12, ret+80(FP) \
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

#define EACH_VECTOR(TERMS) \
	TERMS(0) \
	TERMS(32)

#define STORE_LANES(sum, offset) \
	VPXOR X0, X0, X0 \
	VMOVDQU sum, offset(DI) \
	VMOVDQU Y0, (offset+32)(DI)

TEXT ·distancesAVX2(SB), NOSPLIT, $16-72
	DISTANCES

TEXT ·blendAVX2(SB), NOSPLIT, $0-80
	BLEND

TEXT ·slopesAVX2(SB), NOSPLIT, $0-72
	SLOPES

TEXT ·blendedDistancesAVX2(SB), NOSPLIT, $16-88
	BLENDED_DISTANCES

TEXT ·filterAVX2(SB), NOSPLIT, $0-72
	FILTER

TEXT ·productsAVX2(SB), NOSPLIT, $0-136
	PRODUCTS

#undef WIDTH
#undef MOVE
#undef FOLD_TO_Y0
#undef EACH_VECTOR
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

#define EACH_VECTOR(TERMS) TERMS(0)

TEXT ·distancesAVX512(SB), NOSPLIT, $16-72
	DISTANCES

TEXT ·blendAVX512(SB), NOSPLIT, $0-80
	BLEND

TEXT ·slopesAVX512(SB), NOSPLIT, $0-72
	SLOPES

TEXT ·blendedDistancesAVX512(SB), NOSPLIT, $16-88
	BLENDED_DISTANCES

TEXT ·filterAVX512(SB), NOSPLIT, $0-72
	FILTER

TEXT ·productsAVX512(SB), NOSPLIT, $0-136
	PRODUCTS
