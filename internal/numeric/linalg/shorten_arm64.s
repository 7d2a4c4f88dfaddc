#include "textflag.h"

// FADD and FMIN are missing from Go's assembler. They combine the doubles of register number n with those of d.
#define FADD(n, d) WORD $(0x4E60D400 | (d)<<16 | (n)<<5 | (d))
#define FMIN(n, d) WORD $(0x4EE0F400 | (d)<<16 | (n)<<5 | (d))

// LOWER takes the next eight lengths at R5, plus the edge's in V4, into the four registers from number first on.
#define LOWER(first) \
	VLD1.P 64(R5), [V0.D2, V1.D2, V2.D2, V3.D2] \
	FADD(4, 0); FADD(4, 1); FADD(4, 2); FADD(4, 3) \
	FMIN(0, first); FMIN(1, first+1); FMIN(2, first+2); FMIN(3, first+3)

// func shortenNEON(dst *Lengths, edges []Edge, onward []Lengths)
TEXT ·shortenNEON(SB), NOSPLIT, $0-56
	MOVD   dst+0(FP), R0
	MOVD   edges_base+8(FP), R1
	MOVD   edges_len+16(FP), R2
	MOVD   onward_base+32(FP), R3
	MOVD   onward_len+40(FP), R4
	MOVD   R0, R5
	VLD1.P 64(R5), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD1.P 64(R5), [V20.D2, V21.D2, V22.D2, V23.D2]
	VLD1.P 64(R5), [V24.D2, V25.D2, V26.D2, V27.D2]
	VLD1   (R5), [V28.D2, V29.D2, V30.D2, V31.D2]

loop:
	MOVD.P  8(R1), R5
	VLD1R.P 8(R1), [V4.D2]
	CMP     R4, R5
	BHS     next
	ADD     R5<<8, R3, R5
	LOWER(16)
	LOWER(20)
	LOWER(24)
	LOWER(28)

next:
	SUBS   $1, R2
	BNE    loop
	VST1.P [V16.D2, V17.D2, V18.D2, V19.D2], 64(R0)
	VST1.P [V20.D2, V21.D2, V22.D2, V23.D2], 64(R0)
	VST1.P [V24.D2, V25.D2, V26.D2, V27.D2], 64(R0)
	VST1   [V28.D2, V29.D2, V30.D2, V31.D2], (R0)
	RET
