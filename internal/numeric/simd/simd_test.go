package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// eachKernel runs trial for every implementation, on operands of many lengths
// and alignments, and compares what it returns with the plain version's.
func eachKernel[T comparable](t *testing.T, trial func(random *rand.Rand, length int) []T) {
	defer func() { active = available[0] }()
	for _, implementation := range available[:len(available)-1] {
		t.Run(implementation.name, func(t *testing.T) {
			for seed := range uint64(64) {
				length := Align * int(1+seed%(MaxLength/Align))
				active = plain
				want := trial(rand.New(rand.NewPCG(seed, 0)), length)
				active = implementation
				if got := trial(rand.New(rand.NewPCG(seed, 0)), length); !slices.Equal(got, want) {
					t.Fatalf("seed %d, length %d:\n got %v\nwant %v", seed, length, got, want)
				}
			}
		})
	}
}

// series returns n values from low to high at a random alignment. One time in
// three they are all extreme, which is when sums overflow.
func series[T byte | int16 | int32 | uint32 | Cost](random *rand.Rand, n, low, high int) []T {
	values := make([]T, n+random.IntN(Align))
	style := random.IntN(6)
	for i := range values {
		values[i] = T([]int{low, high, low + random.IntN(high-low+1)}[min(style, 2)])
	}
	return values[len(values)-n:]
}

// randomGrid has rows up to 2, columns up to lastColumn, and costs around those that it uses.
func randomGrid(random *rand.Rand, lastColumn int) *Grid {
	g := &Grid{Rows: series[uint32](random, 1+random.IntN(4), 0, 2), Columns: series[uint32](random, 1+random.IntN(10), 0, lastColumn)}
	g.Pitch = len(g.Columns) + random.IntN(3)
	g.Costs = series[Cost](random, len(g.Rows)*g.Pitch+2, 0, 1<<50)
	return g
}

func TestAddDistances(t *testing.T) {
	eachKernel(t, func(random *rand.Rand, length int) []Cost {
		g, span := randomGrid(random, 4), 1+7*random.IntN(2)
		least := g.AddDistances(series[byte](random, span*length, 0, 255), series[byte](random, 14*length, 0, 255), length)
		return append(g.Costs, least)
	})
}

func TestBlend(t *testing.T) {
	eachKernel(t, func(random *rand.Rand, length int) []byte {
		dst := make([]byte, length+1)
		Blend(dst[:length], series[byte](random, length, 0, 255), series[byte](random, length, 0, 255), random.IntN(Subpixels+1))
		return dst
	})
}

func TestAddBlendedDistances(t *testing.T) {
	eachKernel(t, func(random *rand.Rand, length int) []Cost {
		g, sources := randomGrid(random, 4*Subpixels-1), series[byte](random, 7*length, 0, 255)
		least := g.AddBlendedDistances(series[byte](random, length, 0, 255), sources, Slopes{}.Of(sources, length))
		return append(g.Costs, least)
	})
}

func TestBlendedDistancesAreThoseOfBlend(t *testing.T) {
	sources, blended := make([]byte, 2*256), make([]byte, 256)
	for left := range 256 {
		for right := range 256 {
			sources[right], sources[256+right] = byte(left), byte(right)
		}
		for weight := range Subpixels {
			g, want := Grid{Rows: []uint32{0}, Columns: []uint32{uint32(weight)}, Costs: []Cost{0}}, uint64(0)
			if left == 0 && weight == Subpixels/2 {
				want = 1
			}
			Blend(blended, sources, sources[256:], weight)
			if got := g.AddBlendedDistances(blended, sources, Slopes{}.Of(sources, 256)).Distance(); got != want {
				t.Fatalf("%d/64 of the way from %d, the blends differ by %d", weight, left, got)
			}
		}
	}
}

func TestFilter(t *testing.T) {
	eachKernel(t, func(random *rand.Rand, length int) []int16 {
		taps := make([]Tap, 1+random.IntN(16))
		for i, weight := range series[int16](random, len(taps), -32767/len(taps), 32767/len(taps)) {
			taps[i] = Tap{random.Uint32N(7), weight}
		}
		dst := series[int16](random, length+1, -9, 9)
		Filter(dst[:length], series[byte](random, 7*length, 0, 255), taps)
		return dst
	})
}

func TestSumProducts(t *testing.T) {
	eachKernel(t, func(random *rand.Rand, n int) []Products {
		halves := new(Lanes).SumProducts(series[int16](random, n, -MaxFactor, MaxFactor), series[int16](random, n, -MaxFactor, MaxFactor),
			series[int16](random, n, 0, 32767), series[int16](random, n, 0, 8192), series[int16](random, n, 0, 4080), int(series[int32](random, 1, 0, MaxFactor)[0]))
		return halves[:]
	})
}

func TestTranspose(t *testing.T) {
	eachKernel(t, func(random *rand.Rand, length int) []byte {
		columns := length - random.IntN(20)
		offsets := make([]int32, columns)
		for i, place := range random.Perm(columns) {
			offsets[i] = int32(19 * place)
		}
		dst := make([]byte, 19*columns)
		Transpose(dst, offsets, series[byte](random, TransposeRows*length, 0, 255), length)
		return dst
	})
}

func TestKnownValues(t *testing.T) {
	row := slices.Concat(slices.Repeat([]byte{10}, Align), slices.Repeat([]byte{50}, Align))
	g := Grid{Rows: []uint32{0}, Columns: []uint32{1, 0, 0}, Costs: []Cost{0, 2, 1}}
	if least := g.AddDistances(row[:Align], row, Align); least.Rank() != 1 || least.Distance() != 0 || g.Costs[0].Distance() != 40*Align {
		t.Errorf("costs are %v, and the least is %v", g.Costs, least)
	}
	g = Grid{Rows: []uint32{0}, Columns: []uint32{1}, Costs: []Cost{1 << rankBits}}
	whole := g.AddDistances(row[:Align], row, Align).Distance()
	g.Columns[0], g.Costs[0] = Subpixels/4, 0
	blended := g.AddBlendedDistances(row[:Align], row, Slopes{}.Of(row, Align)).Distance()
	if got, want := [2]uint64{whole, blended}, [2]uint64{1 + 40*Align, 10 * Align}; got != want {
		t.Errorf("costs are %v, want %v", got, want)
	}
	filtered := make([]int16, Align)
	Filter(filtered, row, []Tap{{0, -TapScale}, {1, 2 * TapScale}})
	ones, half := slices.Repeat([]int16{1}, Align), slices.Repeat([]int16{GainScale / 2}, Align)
	// Each residual is (2·50 − 10)/2 − 1 = 44, clamped to 40.
	if got, want := new(Lanes).SumProducts(filtered, ones, filtered, half, ones, 40)[1], (Products{32 * 8100, 32 * 90, 32, 32 * 3600, 32 * 40, 32 * 1600}); got != want {
		t.Errorf("products are %v, want %v", got, want)
	}
}

func TestOperandsOutOfBoundsPanic(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a source beyond the end was accepted")
		}
	}()
	(&Grid{Rows: []uint32{0}, Columns: []uint32{1}, Costs: []Cost{0}}).AddDistances(make([]byte, Align), make([]byte, Align), Align)
}
