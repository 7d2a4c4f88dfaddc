#include "textflag.h"

#define ZIP1(n, m, d) WORD $(0x4E003800 | (m)<<16 | (n)<<5 | (d))
#define ZIP2(n, m, d) WORD $(0x4E007800 | (m)<<16 | (n)<<5 | (d))
#define ZIP_PAIR(from, to, i) ZIP1(from+i, from+i+8, to+2*i); ZIP2(from+i, from+i+8, to+2*i+1)

// ZIP interleaves rows i and i+8 into rows 2i and 2i+1, between the banks of
// registers numbered from and to. Four rounds transpose sixteen rows.
#define ZIP(from, to) \
	ZIP_PAIR(from, to, 0) \
	ZIP_PAIR(from, to, 1) \
	ZIP_PAIR(from, to, 2) \
	ZIP_PAIR(from, to, 3) \
	ZIP_PAIR(from, to, 4) \
	ZIP_PAIR(from, to, 5) \
	ZIP_PAIR(from, to, 6) \
	ZIP_PAIR(from, to, 7)

#define LOAD(a, b, c, d) \
	VLD1.P (R5)(R4), [a] \
	VLD1.P (R5)(R4), [b] \
	VLD1.P (R5)(R4), [c] \
	VLD1.P (R5)(R4), [d]

#define STORE(a, b) \
	LDPW.P 8(R1), (R5, R6) \
	ADD R0, R5 \
	ADD R0, R6 \
	FMOVQ a, (R5) \
	FMOVQ b, (R6)

TEXT ·transposeNEON(SB), NOSPLIT, $0-80
	MOVD dst_base+0(FP), R0
	MOVD offsets_base+24(FP), R1
	MOVD offsets_len+32(FP), R2
	MOVD src_base+48(FP), R3
	MOVD pitch+72(FP), R4

square:
	MOVD R3, R5
	LOAD(V0.B16, V1.B16, V2.B16, V3.B16)
	LOAD(V4.B16, V5.B16, V6.B16, V7.B16)
	LOAD(V8.B16, V9.B16, V10.B16, V11.B16)
	LOAD(V12.B16, V13.B16, V14.B16, V15.B16)
	ZIP(0, 16)
	ZIP(16, 0)
	ZIP(0, 16)
	ZIP(16, 0)
	STORE(F0, F1)
	STORE(F2, F3)
	STORE(F4, F5)
	STORE(F6, F7)
	STORE(F8, F9)
	STORE(F10, F11)
	STORE(F12, F13)
	STORE(F14, F15)
	ADD  $16, R3
	SUBS $16, R2
	BNE  square
	RET
