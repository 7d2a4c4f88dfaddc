package warpmodel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestDecoderIsRidgeRegression(t *testing.T) {
	const n, centres, ridge = 200, 30, 0.3
	random := rand.New(rand.NewPCG(1, 2))
	x, pictures := mat.NewDense(n, 2, nil), make([][]uint8, n)
	for i := range n {
		x.SetRow(i, []float64{random.Float64(), random.Float64()})
		pictures[i] = []uint8{uint8(128 + 100*math.Sin(4*x.At(i, 0))*x.At(i, 1))}
	}
	d := newDecoder(x, centres)
	prototypes, err := d.fit(x, pictures, ridge)
	if err != nil {
		t.Fatal(err)
	}

	// Least squares over a row per sample, and one per centre that pulls it to the mean around it.
	design, targets := mat.NewDense(n+centres, centres, nil), mat.NewVecDense(n+centres, nil)
	for i := range n {
		m := d.weights(x.RawRowView(i))
		for a, c := range m.centres {
			design.Set(i, c, m.shares[a])
		}
		targets.SetVec(i, float64(pictures[i][0]))
	}
	for c := range centres {
		mean := mat.Dot(design.ColView(c), targets) / mat.Sum(design.ColView(c))
		design.Set(n+c, c, math.Sqrt(ridge))
		targets.SetVec(n+c, math.Sqrt(ridge)*mean)
	}
	var want mat.VecDense
	if err := want.SolveVec(design, targets); err != nil {
		t.Fatal(err)
	}
	for c, prototype := range prototypes {
		if math.Abs(float64(prototype[0])-want.AtVec(c)) > 1e-3 {
			t.Errorf("prototype %d is %v, not %v", c, prototype[0], want.AtVec(c))
		}
	}

	out := make([]float32, 1)
	if d.weights([]float64{0.4, 0.5}).mix(out, prototypes); math.Abs(float64(out[0])-(128+50*math.Sin(1.6))) > 4 {
		t.Errorf("a new point decodes as %v", out[0])
	}
	if d.weights([]float64{1e6, -1e6}).mix(out, prototypes); !(out[0] > 0 && out[0] < 255) {
		t.Errorf("a far point decodes as %v", out[0])
	}
}

func TestSequenceBreaksBetweenPairsAndIsBounded(t *testing.T) {
	s := newSequence([][]int{{0, 5}, {1, 3}})
	if !slices.Equal(s.frames, []int{0, 1, 2, 3, 4, 5, 6}) || !slices.Equal(s.commands, []int{0, 1, noCommand, 1, noCommand, 0, noCommand}) {
		t.Errorf("frames %v, commands %v", s.frames, s.commands)
	}
	for _, n := range []int{MaxFrames, 50_000} {
		pairs := make([]int, n)
		for k := range pairs {
			pairs[k] = k
		}
		s = newSequence([][]int{pairs})
		if len(s.frames) != MaxFrames || s.frames[MaxFrames-1] < n*9/10 {
			t.Fatalf("of %d pairs, %d frames are kept, up to frame %d", n, len(s.frames), s.frames[len(s.frames)-1])
		}
		for i, c := range s.commands[:MaxFrames-1] {
			if s.frames[i+1] <= s.frames[i] || (c == noCommand) != (s.frames[i+1] > s.frames[i]+1) {
				t.Fatalf("command %d leads from frame %d to %d", c, s.frames[i], s.frames[i+1])
			}
		}
	}
}
