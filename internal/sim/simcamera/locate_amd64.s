#include "go_asm.h"
#include "textflag.h"

// TIMES sets product to v times the number at offset in the sight.
#define TIMES(offset, v, product) VBROADCASTSS (offset)(AX), product; VMULPS v, product, product

#define PLUS(offset, sum) VBROADCASTSS (offset)(AX), Y8; VADDPS Y8, sum, sum

// AIM gives one coordinate of the direction of the rays in Y3 and Y4.
#define AIM(axis, p) \
	TIMES(sight_right+axis, Y3, p) \
	TIMES(sight_down+axis, Y4, Y8) \
	VADDPS Y8, p, p \
	PLUS(sight_forward+axis, p)

// ADD_AXIS adds one coordinate's terms to a in Y3 and b in Y4.
#define ADD_AXIS(axis, p) \
	VMULPS p, p, Y8 \
	VADDPS Y8, Y3, Y3 \
	TIMES(sight_origin+axis, p, Y8) \
	VADDPS Y8, Y4, Y4

// HIT sets p to a·origin + t·p, with t in Y5.
#define HIT(axis, p) \
	TIMES(sight_origin+axis, Y3, Y8) \
	VMULPS Y5, p, p \
	VADDPS Y8, p, p

// TERM takes a step of Horner's rule for both angles, whose squared tangents are in Y4 and Y5.
#define TERM(i) \
	VBROADCASTSS (4*i)(DX), Y8 \
	VMULPS Y4, Y6, Y6 \
	VMULPS Y5, Y7, Y7 \
	VADDPS Y8, Y6, Y6 \
	VADDPS Y8, Y7, Y7

TEXT ·locateAVX2(SB), NOSPLIT, $0-48
	MOVQ         s+0(FP), AX
	MOVQ         places+8(FP), DI
	MOVQ         rays+16(FP), SI
	MOVQ         n+24(FP), CX
	MOVQ         terms+32(FP), DX
	VBROADCASTSS tiny+40(FP), Y14
	VBROADCASTSS pi+44(FP), Y13
	VPCMPEQD     Y12, Y12, Y12
	VPSLLD       $31, Y12, Y12    // the sign bit
	VXORPS       Y11, Y11, Y11

loop:
	VMOVUPS (SI), Y0
	VSHUFPS $0x88, 32(SI), Y0, Y3
	VSHUFPS $0xDD, 32(SI), Y0, Y4
	AIM(point_x, Y0)
	AIM(point_y, Y1)
	AIM(point_z, Y2)
	CMPB    sight_moved(AX), $0
	JE      angles
	VMULPS  Y0, Y0, Y3
	TIMES(sight_origin+point_x, Y0, Y4)
	ADD_AXIS(point_y, Y1)
	ADD_AXIS(point_z, Y2)
	VMULPS  Y4, Y4, Y5
	TIMES(sight_inside, Y3, Y8)
	VSUBPS  Y8, Y5, Y5
	VSQRTPS Y5, Y5
	VSUBPS  Y4, Y5, Y5
	HIT(point_x, Y0)
	HIT(point_y, Y1)
	HIT(point_z, Y2)

angles:
	VMULPS  Y0, Y0, Y3
	VMULPS  Y2, Y2, Y4
	VADDPS  Y4, Y3, Y3
	VADDPS  Y14, Y3, Y3
	VMULPS  Y1, Y1, Y4
	VADDPS  Y3, Y4, Y4
	VSQRTPS Y3, Y3      // across
	VSQRTPS Y4, Y4      // length
	VANDNPS Y2, Y12, Y5
	VADDPS  Y3, Y5, Y5
	VDIVPS  Y5, Y0, Y0
	VADDPS  Y3, Y4, Y4
	VDIVPS  Y4, Y1, Y1

	VMULPS       Y0, Y0, Y4
	VMULPS       Y1, Y1, Y5
	VBROADCASTSS 32(DX), Y6
	VMOVAPS      Y6, Y7
	TERM(7); TERM(6); TERM(5); TERM(4); TERM(3); TERM(2); TERM(1); TERM(0)
	VMULPS       Y6, Y0, Y0
	VMULPS       Y7, Y1, Y1
	VADDPS       Y0, Y0, Y0
	VADDPS       Y1, Y1, Y1

	VANDPS    Y12, Y0, Y3
	VORPS     Y13, Y3, Y3
	VSUBPS    Y0, Y3, Y3
	VCMPPS    $1, Y11, Y2, Y2 // z < 0
	VBLENDVPS Y2, Y3, Y0, Y0

	TIMES(sight_scaleU, Y0, Y3)
	PLUS(sight_centreU, Y3)
	TIMES(sight_scaleV, Y1, Y4)
	PLUS(sight_centreV, Y4)
	VCVTTPS2DQ Y3, Y3
	VCVTTPS2DQ Y4, Y4
	VUNPCKLPS  Y4, Y3, Y0
	VUNPCKHPS  Y4, Y3, Y1
	VMOVUPS    Y0, (DI)
	VMOVUPS    Y1, 32(DI)

	ADDQ $64, SI
	ADDQ $64, DI
	SUBQ $8, CX
	JNZ  loop
	VZEROUPPER
	RET
