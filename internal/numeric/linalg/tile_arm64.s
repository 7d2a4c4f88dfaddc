#include "textflag.h"

// FADD is missing from Go's assembler. It adds the doubles of register number n to those of d.
#define FADD(n, d) WORD $(0x4E60D400 | (d)<<16 | (n)<<5 | (d))

#define CLEAR(s0, s1, s2, s3) VMOVI $0, s0; VMOVI $0, s1; VMOVI $0, s2; VMOVI $0, s3

// ROW adds the element of a at R8 times the row of b in V0-V3, and steps R8 down.
#define ROW(a, s0, s1, s2, s3) \
	VLD1R.P (R8)(R2), [a] \
	VFMLA V0.D2, a, s0 \
	VFMLA V1.D2, a, s1 \
	VFMLA V2.D2, a, s2 \
	VFMLA V3.D2, a, s3

// STORE adds the four registers from number first on to the row of c at R6, and steps R6 down.
#define STORE(first) \
	VLD1 (R6), [V0.D2, V1.D2, V2.D2, V3.D2] \
	FADD(first, 0); FADD(first+1, 1); FADD(first+2, 2); FADD(first+3, 3) \
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], (R6)(R7)

TEXT ·tile8(SB), NOSPLIT, $0-64
	MOVD depth+0(FP), R0
	MOVD a+8(FP), R1
	MOVD aRow+16(FP), R2
	MOVD aCol+24(FP), R3
	MOVD b+32(FP), R4
	MOVD bRow+40(FP), R5
	MOVD c+48(FP), R6
	MOVD cRow+56(FP), R7
	LSL  $3, R2
	LSL  $3, R3
	LSL  $3, R5
	LSL  $3, R7
	CLEAR(V8.B16, V9.B16, V10.B16, V11.B16)
	CLEAR(V12.B16, V13.B16, V14.B16, V15.B16)
	CLEAR(V16.B16, V17.B16, V18.B16, V19.B16)
	CLEAR(V20.B16, V21.B16, V22.B16, V23.B16)
	CLEAR(V24.B16, V25.B16, V26.B16, V27.B16)
	CLEAR(V28.B16, V29.B16, V30.B16, V31.B16)

loop:
	VLD1.P (R4)(R5), [V0.D2, V1.D2, V2.D2, V3.D2]
	MOVD   R1, R8
	ROW(V4.D2, V8.D2, V9.D2, V10.D2, V11.D2)
	ROW(V5.D2, V12.D2, V13.D2, V14.D2, V15.D2)
	ROW(V6.D2, V16.D2, V17.D2, V18.D2, V19.D2)
	ROW(V7.D2, V20.D2, V21.D2, V22.D2, V23.D2)
	ROW(V4.D2, V24.D2, V25.D2, V26.D2, V27.D2)
	ROW(V5.D2, V28.D2, V29.D2, V30.D2, V31.D2)
	ADD    R3, R1
	SUBS   $1, R0
	BNE    loop
	STORE(8)
	STORE(12)
	STORE(16)
	STORE(20)
	STORE(24)
	STORE(28)
	RET
