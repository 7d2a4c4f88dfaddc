#include "textflag.h"

// A register holds one texel. Go's assembler lacks these instructions on four
// single-precision lanes. Operands are register numbers, destination last.
#define ENCODE(op, n, m, d) WORD $(op | (m)<<16 | (n)<<5 | (d))
#define FADD(n, m, d) ENCODE(0x4E20D400, n, m, d)
#define FSUB(n, m, d) ENCODE(0x4EA0D400, n, m, d)   // n − m
#define FMUL(n, m, d) ENCODE(0x6E20DC00, n, m, d)
#define FMAXNM(n, m, d) ENCODE(0x4E20C400, n, m, d) // NaN loses
#define FMIN(n, m, d) ENCODE(0x4EA0F400, n, m, d)
#define FCMGE(n, m, d) ENCODE(0x6E20E400, n, m, d)  // all ones where n ≥ m
#define SMIN(n, m, d) ENCODE(0x4EA06C00, n, m, d)
#define FCVTZS(n, d) ENCODE(0x4EA1B800, n, 0, d)    // truncates to integers
#define SCVTF(n, d) ENCODE(0x4E21D800, n, 0, d)     // and back

#define SPLAT(bits, v) MOVW $bits, R9; VDUP R9, v
#define ONE 0x3f800000
#define HALF 0x3f000000

// LERP sets b to a + f·(b − a).
#define LERP(a, b, f) FSUB(b, a, b); FMUL(b, f, b); FADD(a, b, b)

// READING loads the next reading at R2 into V1.
#define READING FMOVS.P 4(R2), F1; VUXTL V1.B8, V1.H8; VUXTL V1.H4, V1.S4; SCVTF(1, 1)

TEXT ·locateVector(SB), NOSPLIT, $0-32
	MOVD  dst+0(FP), R0
	MOVD  at+8(FP), R1
	MOVD  n+16(FP), R2
	MOVD  bounds+24(FP), R3
	VLD1  (R3), [V16.S4, V17.S4] // last, corner
	MOVH  42(R3), R4             // the width, in stride
	VMOVI $0, V18.B16

loop:
	VLD1.P 16(R1), [V0.S4]
	FMAXNM(0, 18, 1)
	FMIN(1, 16, 1)
	FCVTZS(1, 2)
	SMIN(2, 17, 2)
	SCVTF(2, 3)
	FSUB(1, 3, 1)
	VMOV   V2.S[0], R5
	VMOV   V2.S[1], R6
	MADD   R4, R5, R6, R5
	LSL    $4, R5
	VMOV   R5, V1.S[2]
	VMOV   V0.S[3], V1.S[3]
	VST1.P [V1.S4], 16(R0)
	SUBS   $1, R2
	BNE    loop
	RET

TEXT ·sampleVector(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD src+8(FP), R1
	MOVD n+16(FP), R2
	MOVD width+24(FP), R3
	SPLAT(ONE, V16.S4)

loop:
	VLD1   (R0), [V0.S4]
	MOVWU  8(R0), R4
	ADD    R1, R4
	ADD    R3<<4, R4, R5
	VLD1   (R4), [V4.S4, V5.S4]
	VLD1   (R5), [V6.S4, V7.S4]
	VDUP   V0.S[0], V2.S4
	VDUP   V0.S[1], V3.S4
	LERP(4, 5, 2)
	LERP(6, 7, 2)
	LERP(5, 7, 3)
	VMOV   V16.B16, V1.B16
	VMOV   V0.S[3], V1.S[3] // 1, 1, 1, certainty
	FMUL(7, 1, 7)
	VST1.P [V7.S4], 16(R0)
	SUBS   $1, R2
	BNE    loop
	RET

// COMPARE adds the next pixel to the sums in registers first, first+2, first+4 and first+6.
#define COMPARE(first) \
	VLD1.P 16(R1), [V0.S4] \
	READING \
	FSUB(0, 1, 2) \
	FMUL(2, 2, 2) \
	VMOV V24.S[3], V2.S[3] \
	VDUP V1.S[3], V1.S4 \
	FMUL(2, 1, 2) \
	FADD(first, 2, first) \
	VDUP V0.S[3], V0.S4 \
	FMUL(2, 0, 3) \
	FADD(first+2, 3, first+2) \
	VLD1.P 16(R3), [V4.S4] \
	VDUP V4.S[3], V4.S4 \
	FCMGE(4, 25, 4) \
	VAND V2.B16, V4.B16, V4.B16 \
	FADD(first+4, 4, first+4) \
	FCMGE(0, 25, 0) \
	VAND V1.B16, V0.B16, V0.B16 \
	FADD(first+6, 0, first+6)

TEXT ·compareVector(SB), NOSPLIT, $0-40
	MOVD p+0(FP), R0
	MOVD predicted+8(FP), R1
	MOVD observed+16(FP), R2
	MOVD judge+24(FP), R3
	MOVD n+32(FP), R4
	ADD  $64, R0, R5
	VLD1 (R0), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1 (R5), [V20.S4, V21.S4, V22.S4, V23.S4]
	SPLAT(ONE, V24.S4)
	SPLAT(HALF, V25.S4)

loop:
	COMPARE(16)
	COMPARE(17)
	SUBS $2, R4
	BNE  loop
	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R0)
	VST1 [V20.S4, V21.S4, V22.S4, V23.S4], (R5)
	RET

TEXT ·widenVector(SB), NOSPLIT, $0-24
	MOVD dst+0(FP), R0
	MOVD src+8(FP), R2
	MOVD n+16(FP), R1

loop:
	READING
	VST1.P [V1.S4], 16(R0)
	SUBS   $1, R1
	BNE    loop
	RET
