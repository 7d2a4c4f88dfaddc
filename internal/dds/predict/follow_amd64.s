#include "go_asm.h"
#include "textflag.h"

// MIDPOINT is field.scaled along one axis.
#define MIDPOINT(axis, centre, u) \
	VMULPS axis(DI)(CX*4), Y10, u \
	VADDPS axis(SI)(CX*4), u, u \
	VMULPS Y14, u, u \
	VSUBPS centre, u, u \
	VMINPS u, Y12, u \
	VMAXPS u, Y13, u

#define TERM(q, i, y) VBROADCASTSS (q+4*i)(AX), y

// AT is quadratic.at, for u in Y0 and v in Y1.
#define AT(q, axis) \
	TERM(q, 0, Y2); TERM(q, 1, Y3); TERM(q, 2, Y4); TERM(q, 3, Y5); TERM(q, 4, Y6); TERM(q, 5, Y7) \
	VMULPS Y0, Y5, Y5 \
	VMULPS Y1, Y6, Y6 \
	VMULPS Y1, Y7, Y7 \
	VADDPS Y5, Y3, Y3 \
	VADDPS Y6, Y3, Y3 \
	VADDPS Y7, Y4, Y4 \
	VMULPS Y0, Y3, Y3 \
	VMULPS Y1, Y4, Y4 \
	VADDPS Y3, Y2, Y2 \
	VADDPS Y4, Y2, Y2 \
	VMOVUPS Y2, axis(DI)(CX*4)

TEXT ·improveAVX2(SB), NOSPLIT, $0-32
	MOVQ         f+0(FP), AX
	MOVQ         steps+8(FP), DI
	MOVQ         points+16(FP), SI
	MOVQ         constants+24(FP), DX
	VBROADCASTSS (DX), Y10
	VBROADCASTSS 4(DX), Y11
	VBROADCASTSS 8(DX), Y12
	VBROADCASTSS 12(DX), Y13
	VBROADCASTSS field_perHalfWidth(AX), Y14
	VBROADCASTSS field_aspect(AX), Y9
	XORQ         CX, CX

loop:
	MIDPOINT(swarm_x, Y11, Y0)
	MIDPOINT(swarm_y, Y9, Y1)
	AT(field_across, swarm_x)
	AT(field_down, swarm_y)
	ADDQ $8, CX
	CMPQ CX, $const_swarmSize
	JB   loop
	VZEROUPPER
	RET
