#include "go_asm.h"
#include "textflag.h"

// Go's assembler lacks these instructions. Operands are register numbers, destination last.
#define ENCODE(op, n, m, d) WORD $(op | (m)<<16 | (n)<<5 | (d))
#define UABD(n, m, d) ENCODE(0x6E207400, n, m, d)     // bytes: |n - m|
#define UADDLP(n, d) ENCODE(0x6E202800, n, 0, d)      // neighbouring bytes summed to halfwords
#define UADALP_B(n, d) ENCODE(0x6E206800, n, 0, d)    // the same, added to d
#define UADALP_H(n, d) ENCODE(0x6E606800, n, 0, d)    // neighbouring halfwords added to words
#define UMULL(n, m, d) ENCODE(0x2E20C000, n, m, d)    // low bytes multiplied to halfwords
#define UMULL2(n, m, d) ENCODE(0x6E20C000, n, m, d)   // high bytes
#define UMLAL(n, m, d) ENCODE(0x2E208000, n, m, d)    // UMULL, added to d
#define UMLAL2(n, m, d) ENCODE(0x6E208000, n, m, d)
#define RSHRN6(n, d) ENCODE(0x0F0A8C00, n, 0, d)      // halfwords over 64, rounded, to low bytes
#define RSHRN6_2(n, d) ENCODE(0x4F0A8C00, n, 0, d)    // to high bytes
#define SQRDMULH(n, m, d) ENCODE(0x6E60B400, n, m, d) // halfwords: n*m/32768, rounded
#define USUBL(n, m, d) ENCODE(0x2E202000, n, m, d)    // low bytes: n - m, as halfwords
#define USUBL2(n, m, d) ENCODE(0x6E202000, n, m, d)   // high bytes
#define SQXTN(n, d) ENCODE(0x0E214800, n, 0, d)       // halfwords saturated to low bytes
#define SQXTN2(n, d) ENCODE(0x4E214800, n, 0, d)      // to high bytes
#define SMIN(n, m, d) ENCODE(0x4E606C00, n, m, d)
#define SMAX(n, m, d) ENCODE(0x4E606400, n, m, d)
#define SMLAL(n, m, d) ENCODE(0x0E608000, n, m, d)    // low halfwords multiplied and added to words
#define SMLAL2(n, m, d) ENCODE(0x4E608000, n, m, d)   // high halfwords

// ADD_LINE_DISTANCE adds the distance between V0-V3 and V4-V7 to the words of V16.
#define ADD_LINE_DISTANCE \
	UABD(0, 4, 0) \
	UABD(1, 5, 1) \
	UABD(2, 6, 2) \
	UABD(3, 7, 3) \
	UADDLP(0, 0) \
	UADALP_B(1, 0) \
	UADALP_B(2, 0) \
	UADALP_B(3, 0) \
	UADALP_H(0, 16)

// GRID visits each source. SOURCE readies one from its row in R7 and its column in R8, and LINE loads its next line into V0-V3.
#define GRID(SOURCE, LINE) \
	MOVD grid+0(FP), R0 \
	MOVD target_base+8(FP), R1 \
	MOVD target_len+16(FP), R2 \
	MOVD sources_base+32(FP), R3 \
	LDP Grid_Rows(R0), (R11, R12) \
	MOVD Grid_Costs(R0), R13 \
	MOVD $-1, R14 \
row: \
	LDP Grid_Columns(R0), (R15, R19) \
	MOVD R13, R20 \
column: \
	MOVWU (R11), R7 \
	MOVWU.P 4(R15), R8 \
	SOURCE \
	MOVD R1, R6 \
	MOVD R2, R9 \
	VMOVI $0, V16.B16 \
line: \
	LINE \
	VLD1.P 64(R6), [V4.B16, V5.B16, V6.B16, V7.B16] \
	ADD_LINE_DISTANCE \
	SUBS $64, R9 \
	BNE line \
	VUADDLV V16.S4, V16 \
	VMOV V16.D[0], R9 \
	MOVD (R20), R10 \
	ADD R9<<const_rankBits, R10 \
	MOVD.P R10, 8(R20) \
	CMP R14, R10 \
	CSEL LO, R10, R14, R14 \
	SUBS $1, R19 \
	BNE column \
	MOVD Grid_Pitch(R0), R9 \
	ADD R9<<3, R13 \
	ADD $4, R11 \
	SUBS $1, R12 \
	BNE row

#define WHOLE_SOURCE \
	ADD R8, R7 \
	MADD R4, R3, R7, R7

#define LOAD_LINE VLD1.P 64(R7), [V0.B16, V1.B16, V2.B16, V3.B16]

TEXT ·distancesNEON(SB), NOSPLIT, $0-72
	MOVD stride+56(FP), R4
	GRID(WHOLE_SOURCE, LOAD_LINE)
	MOVD R14, ret+64(FP)
	RET

// MIX blends with the bytes 64 - w in V20 and w in V21.
#define MIX(a, b) \
	UMULL(a, 20, 17) \
	UMULL2(a, 20, 18) \
	UMLAL(b, 21, 17) \
	UMLAL2(b, 21, 18) \
	RSHRN6(17, a) \
	RSHRN6_2(18, a)

TEXT ·blendNEON(SB), NOSPLIT, $0-80
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD a_base+24(FP), R7
	MOVD b_base+48(FP), R8
	MOVD weight+72(FP), R9
	MOVD $64, R10
	SUB  R9, R10
	VDUP R10, V20.B16
	VDUP R9, V21.B16

line:
	LOAD_LINE
	VLD1.P 64(R8), [V4.B16, V5.B16, V6.B16, V7.B16]
	MIX(0, 4)
	MIX(1, 5)
	MIX(2, 6)
	MIX(3, 7)
	VST1.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0)
	SUBS   $64, R1
	BNE    line
	RET

TEXT ·slopesNEON(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD a_base+24(FP), R7
	MOVD b_base+48(FP), R8

chunk:
	VLD1.P 32(R7), [V4.B16, V5.B16]
	VLD1.P 32(R8), [V6.B16, V7.B16]
	USUBL(6, 4, 0)
	USUBL2(6, 4, 1)
	USUBL(7, 5, 2)
	USUBL2(7, 5, 3)
	VST1.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0)
	SUBS   $32, R1
	BNE    chunk
	RET

// BLENDED_SOURCE finds the nearer pixel in R7, the slopes from the left one in R5, and the weight in V20.
#define BLENDED_SOURCE \
	ADD R8>>6, R7, R5 \
	MUL R2, R5 \
	ADD R5<<1, R4, R5 \
	ADD $31, R8, R9 \
	LSR $6, R9 \
	SUB R9<<6, R8 \
	LSL $9, R8 \
	VDUP R8, V20.H8 \
	ADD R9, R7 \
	MADD R2, R3, R7, R7

// STEP adds the slopes in two registers, scaled, to the bytes of v.
#define STEP(low, high, v) \
	SQRDMULH(low, 20, low) \
	SQRDMULH(high, 20, high) \
	SQXTN(low, 17) \
	SQXTN2(high, 17) \
	VADD V17.B16, v, v

#define BLENDED_LINE \
	LOAD_LINE \
	VLD1.P 64(R5), [V4.B16, V5.B16, V6.B16, V7.B16] \
	STEP(4, 5, V0.B16) \
	STEP(6, 7, V1.B16) \
	VLD1.P 64(R5), [V4.B16, V5.B16, V6.B16, V7.B16] \
	STEP(4, 5, V2.B16) \
	STEP(6, 7, V3.B16)

TEXT ·blendedDistancesNEON(SB), NOSPLIT, $0-88
	MOVD slopes_base+56(FP), R4
	GRID(BLENDED_SOURCE, BLENDED_LINE)
	MOVD R14, ret+80(FP)
	RET

// ADD_TAP adds the halfwords of register number n, scaled by the weight in V20, to sum.
#define ADD_TAP(n, v, sum) \
	SQRDMULH(n, 20, n) \
	VADD v, sum, sum

TEXT ·filterNEON(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R5
	MOVD src_base+24(FP), R1
	MOVD taps_base+48(FP), R2
	MOVD taps_len+56(FP), R3
	MOVD R5, R6

chunk:
	VMOVI $0, V16.B16
	VMOVI $0, V17.B16
	VMOVI $0, V18.B16
	VMOVI $0, V19.B16
	MOVD  R2, R7
	MOVD  R3, R8

tap:
	LDPW.P  8(R7), (R9, R10)
	MADD    R5, R1, R9, R9
	VDUP    R10, V20.H8
	VLD1    (R9), [V4.B16, V5.B16]
	VUSHLL  $7, V4.B8, V0.H8
	VUSHLL2 $7, V4.B16, V1.H8
	VUSHLL  $7, V5.B8, V2.H8
	VUSHLL2 $7, V5.B16, V3.H8
	ADD_TAP(0, V0.H8, V16.H8)
	ADD_TAP(1, V1.H8, V17.H8)
	ADD_TAP(2, V2.H8, V18.H8)
	ADD_TAP(3, V3.H8, V19.H8)
	SUBS    $1, R8
	BNE     tap
	VST1.P  [V16.B16, V17.B16, V18.B16, V19.B16], 64(R0)
	ADD     $32, R1
	SUBS    $32, R6
	BNE     chunk
	RET

#define ADD_PRODUCT(a, b, sum) \
	SMLAL(a, b, sum) \
	SMLAL2(a, b, sum)

// STORE_LANES adds neighbouring words, which belong to one half, and pads with the zeros in V1-V3.
#define STORE_LANES(sum) \
	VADDP V1.S4, sum, V0.S4 \
	VST1.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0)

TEXT ·productsNEON(SB), NOSPLIT, $0-136
	MOVD  x_base+0(FP), R1
	MOVD  x_len+8(FP), R6
	MOVD  y_base+24(FP), R2
	MOVD  value_base+48(FP), R3
	MOVD  gain_base+72(FP), R4
	MOVD  target_base+96(FP), R5
	MOVD  limit+120(FP), R9
	VDUP  R9, V6.H8
	NEG   R9, R9
	VDUP  R9, V7.H8
	VMOVI $0, V16.B16
	VMOVI $0, V17.B16
	VMOVI $0, V18.B16
	VMOVI $0, V19.B16
	VMOVI $0, V20.B16
	VMOVI $0, V21.B16

vector:
	VLD1.P 16(R1), [V0.H8]
	VLD1.P 16(R2), [V1.H8]
	VLD1.P 16(R3), [V2.H8]
	VLD1.P 16(R4), [V3.H8]
	VLD1.P 16(R5), [V4.H8]
	SQRDMULH(2, 3, 2)
	VSUB   V4.H8, V2.H8, V2.H8
	SMIN(2, 6, 2)
	SMAX(2, 7, 2)
	ADD_PRODUCT(0, 0, 16)
	ADD_PRODUCT(0, 1, 17)
	ADD_PRODUCT(1, 1, 18)
	ADD_PRODUCT(0, 2, 19)
	ADD_PRODUCT(1, 2, 20)
	ADD_PRODUCT(2, 2, 21)
	SUBS   $8, R6
	BNE    vector
	MOVD   sums+128(FP), R0
	VMOVI  $0, V1.B16
	VMOVI  $0, V2.B16
	VMOVI  $0, V3.B16
	STORE_LANES(V16.S4)
	STORE_LANES(V17.S4)
	STORE_LANES(V18.S4)
	STORE_LANES(V19.S4)
	STORE_LANES(V20.S4)
	STORE_LANES(V21.S4)
	RET
