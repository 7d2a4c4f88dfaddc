#include "textflag.h"

// A register holds two texels, so sampling takes plain loads and no gathers.

#define SPLAT(bits, x, y) MOVL $bits, AX; VMOVD AX, x; VBROADCASTSS x, y
#define ONE 0x3f800000
#define HALF 0x3f000000

// LERP sets b to a + f·(b − a).
#define LERP(a, b, f) VSUBPS a, b, b; VMULPS f, b, b; VADDPS a, b, b

// func locateVector(dst, at *Texel, n int, bounds *warpBounds)
TEXT ·locateVector(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ at+8(FP), DX
	MOVQ n+16(FP), CX
	MOVQ bounds+24(FP), AX
	VBROADCASTF128 0(AX), Y14     // last
	VBROADCASTF128 16(AX), Y13    // corner
	VBROADCASTF128 32(AX), Y12    // stride
	VXORPS Y10, Y10, Y10

loop:
	VMOVUPS    (DX), Y0
	VMAXPS     Y10, Y0, Y1        // NaN becomes 0
	VMINPS     Y14, Y1, Y1
	VCVTTPS2DQ Y1, Y2
	VPMINSD    Y13, Y2, Y2
	VCVTDQ2PS  Y2, Y3
	VSUBPS     Y3, Y1, Y1         // the weights
	VPACKSSDW  Y2, Y2, Y2
	VPMADDWD   Y12, Y2, Y2        // 0, 0, y·width + x, 0
	VPSLLD     $4, Y2, Y2
	VBLENDPS   $0x88, Y0, Y1, Y1
	VBLENDPS   $0x44, Y2, Y1, Y1
	VMOVUPS    Y1, (DI)

	ADDQ $32, DX
	ADDQ $32, DI
	SUBQ $2, CX
	JNZ  loop
	VZEROUPPER
	RET

// func sampleVector(dst, src *Texel, n, width int)
TEXT ·sampleVector(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ width+24(FP), R8
	SHLQ $4, R8
	ADDQ SI, R8                   // src's second row
	SPLAT(ONE, X11, Y11)

loop:
	MOVL        8(DI), AX
	MOVL        24(DI), BX
	VMOVUPS     (SI)(AX*1), X4
	VINSERTF128 $1, (SI)(BX*1), Y4, Y4
	VMOVUPS     16(SI)(AX*1), X5
	VINSERTF128 $1, 16(SI)(BX*1), Y5, Y5
	VMOVUPS     (R8)(AX*1), X6
	VINSERTF128 $1, (R8)(BX*1), Y6, Y6
	VMOVUPS     16(R8)(AX*1), X7
	VINSERTF128 $1, 16(R8)(BX*1), Y7, Y7

	VMOVUPS   (DI), Y0
	VPERMILPS $0x00, Y0, Y2
	VPERMILPS $0x55, Y0, Y3
	LERP(Y4, Y5, Y2)
	LERP(Y6, Y7, Y2)
	LERP(Y5, Y7, Y3)
	VBLENDPS $0x88, Y0, Y11, Y0   // 1, 1, 1, certainty
	VMULPS   Y0, Y7, Y7
	VMOVUPS  Y7, (DI)

	ADDQ $32, DI
	SUBQ $2, CX
	JNZ  loop
	VZEROUPPER
	RET

// func compareVector(p *partial, predicted *Texel, observed *Reading, judge *Texel, n int)
TEXT ·compareVector(SB), NOSPLIT, $0-40
	MOVQ p+0(FP), DI
	MOVQ predicted+8(FP), SI
	MOVQ observed+16(FP), DX
	MOVQ judge+24(FP), BX
	MOVQ n+32(FP), CX
	SPLAT(ONE, X14, Y14)
	SPLAT(HALF, X13, Y13)
	VXORPS Y8, Y8, Y8
	VXORPS Y9, Y9, Y9
	VXORPS Y10, Y10, Y10
	VXORPS Y11, Y11, Y11

loop:
	VMOVUPS   (SI), Y0
	VPMOVZXBD (DX), Y1
	VCVTDQ2PS Y1, Y1
	VSUBPS    Y1, Y0, Y2
	VMULPS    Y2, Y2, Y2
	VBLENDPS  $0x88, Y14, Y2, Y2
	VPERMILPS $0xff, Y1, Y1
	VMULPS    Y1, Y2, Y2          // three squares and 1, or zeros at an invalid reading
	VADDPS    Y2, Y8, Y8

	VPERMILPS $0xff, Y0, Y0
	VMULPS    Y0, Y2, Y3
	VADDPS    Y3, Y9, Y9

	VPERMILPS $0xff, (BX), Y4
	VCMPPS    $0x1d, Y13, Y4, Y4  // ≥
	VANDPS    Y2, Y4, Y4
	VADDPS    Y4, Y10, Y10

	VCMPPS $0x1d, Y13, Y0, Y0
	VANDPS Y1, Y0, Y0
	VADDPS Y0, Y11, Y11

	ADDQ $32, SI
	ADDQ $8, DX
	ADDQ $32, BX
	SUBQ $2, CX
	JNZ  loop
	VMOVUPS Y8, 0(DI)
	VMOVUPS Y9, 32(DI)
	VMOVUPS Y10, 64(DI)
	VMOVUPS Y11, 96(DI)
	VZEROUPPER
	RET

// func widenVector(dst *Texel, src *Reading, n int)
TEXT ·widenVector(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

loop:
	VPMOVZXBD (SI), Y0
	VCVTDQ2PS Y0, Y0
	VMOVUPS   Y0, (DI)
	ADDQ      $8, SI
	ADDQ      $32, DI
	SUBQ      $2, CX
	JNZ       loop
	VZEROUPPER
	RET
