#include "textflag.h"

#define ROW(from, a, b0, b1, s0, s1) \
	VBROADCASTSD from, a   \
	VFMADD231PD  b0, a, s0 \
	VFMADD231PD  b1, a, s1

#define STORE(width, s0, s1) \
	VADDPD  (DX), s0, s0      \
	VADDPD  width(DX), s1, s1 \
	VMOVUPD s0, (DX)          \
	VMOVUPD s1, width(DX)     \
	ADDQ    R11, DX

// SI and R12 point at rows 0 and 3 of a, DI at b and DX at c. Strides become bytes.
#define START \
	MOVQ depth+0(FP), CX  \
	MOVQ a+8(FP), SI      \
	MOVQ aRow+16(FP), R8  \
	MOVQ aCol+24(FP), R9  \
	MOVQ b+32(FP), DI     \
	MOVQ bRow+40(FP), R10 \
	MOVQ c+48(FP), DX     \
	MOVQ cRow+56(FP), R11 \
	SHLQ $3, R8           \
	SHLQ $3, R9           \
	SHLQ $3, R10          \
	SHLQ $3, R11          \
	LEAQ (SI)(R8*2), R12  \
	ADDQ R8, R12          \
	VZEROALL

// TILE sums six rows of two vectors, each width bytes wide, in s0 to s11.
#define TILE(width, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, b0, b1, a0, a1) \
	loop:                                  \
	VMOVUPD (DI), b0                       \
	VMOVUPD width(DI), b1                  \
	ROW((SI), a0, b0, b1, s0, s1)          \
	ROW((SI)(R8*1), a1, b0, b1, s2, s3)    \
	ROW((SI)(R8*2), a0, b0, b1, s4, s5)    \
	ROW((R12), a1, b0, b1, s6, s7)         \
	ROW((R12)(R8*1), a0, b0, b1, s8, s9)   \
	ROW((R12)(R8*2), a1, b0, b1, s10, s11) \
	ADDQ R9, SI                            \
	ADDQ R9, R12                           \
	ADDQ R10, DI                           \
	DECQ CX                                \
	JNZ  loop                              \
	STORE(width, s0, s1)                   \
	STORE(width, s2, s3)                   \
	STORE(width, s4, s5)                   \
	STORE(width, s6, s7)                   \
	STORE(width, s8, s9)                   \
	STORE(width, s10, s11)                 \
	VZEROUPPER

// func tile8(depth int, a *float64, aRow, aCol int, b *float64, bRow int, c *float64, cRow int)
TEXT ·tile8(SB), NOSPLIT, $0-64
	START
	TILE(32, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y9, Y10, Y11, Y12, Y13, Y14, Y15)
	RET

// func tile16(depth int, a *float64, aRow, aCol int, b *float64, bRow int, c *float64, cRow int)
TEXT ·tile16(SB), NOSPLIT, $0-64
	START
	TILE(64, Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7, Z8, Z9, Z10, Z11, Z12, Z13, Z14, Z15)
	RET

#define PAIR(offset, b, s, t) \
	VMOVUPD     offset(DI), b \
	VFMADD231PD b, Y14, s     \
	VFMADD231PD b, Y15, t

// func pair16(depth int, a *float64, aRow, aCol int, b *float64, bRow int, c *float64, cRow int)
TEXT ·pair16(SB), NOSPLIT, $0-64
	START

loop:
	VBROADCASTSD (SI), Y14
	VBROADCASTSD (SI)(R8*1), Y15
	PAIR(0, Y8, Y0, Y4)
	PAIR(32, Y9, Y1, Y5)
	PAIR(64, Y10, Y2, Y6)
	PAIR(96, Y11, Y3, Y7)
	ADDQ         R9, SI
	ADDQ         R10, DI
	DECQ         CX
	JNZ          loop
	LEAQ         64(DX), AX
	STORE(32, Y0, Y1)
	STORE(32, Y4, Y5)
	MOVQ         AX, DX
	STORE(32, Y2, Y3)
	STORE(32, Y6, Y7)
	VZEROUPPER
	RET

// DOTS takes one step along the rows at SI and R12 and the vectors at DI. A load of one number clears the other lanes.
#define DOTS(LOAD, bytes, b0, b1, a) \
	LOAD (DI), b0 \
	LOAD (DI)(R9*8), b1 \
	LOAD (SI), a; DOT(Y0, Y1) \
	LOAD (SI)(R8*8), a; DOT(Y2, Y3) \
	LOAD (R12), a; DOT(Y4, Y5) \
	LOAD (R12)(R8*8), a; DOT(Y6, Y7) \
	ADDQ $bytes, SI \
	ADDQ $bytes, R12 \
	ADDQ $bytes, DI

#define DOT(s, t) VFMADD231PD Y8, Y10, s; VFMADD231PD Y9, Y10, t

#define FOLD(offset, s, t) \
	VHADDPD      t, s, Y8   \
	VEXTRACTF128 $1, Y8, X9 \
	VADDPD       X9, X8, X8 \
	VMOVUPD      X8, offset(DX)

// func dotsAVX2(depth int, a *float64, aRow int, b *float64, sums *[dotRows][2]float64)
TEXT ·dotsAVX2(SB), NOSPLIT, $0-40
	MOVQ depth+0(FP), R9
	MOVQ a+8(FP), SI
	MOVQ aRow+16(FP), R8
	MOVQ b+24(FP), DI
	MOVQ sums+32(FP), DX
	LEAQ (SI)(R8*8), R12
	LEAQ (R12)(R8*8), R12
	VZEROALL
	MOVQ R9, CX

fours:
	CMPQ CX, $4
	JB   ones
	DOTS(VMOVUPD, 32, Y8, Y9, Y10)
	SUBQ $4, CX
	JMP  fours

ones:
	DECQ CX
	JL   done
	DOTS(VMOVSD, 8, X8, X9, X10)
	JMP  ones

done:
	FOLD(0, Y0, Y1)
	FOLD(16, Y2, Y3)
	FOLD(32, Y4, Y5)
	FOLD(48, Y6, Y7)
	VZEROUPPER
	RET
