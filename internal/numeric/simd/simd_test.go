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
func series[T byte | int16 | int32 | uint64](random *rand.Rand, n, low, high int) []T {
	values := make([]T, n+random.IntN(Align))
	style := random.IntN(6)
	for i := range values {
		values[i] = T([]int{low, high, low + random.IntN(high-low+1)}[min(style, 2)])
	}
	return values[len(values)-n:]
}

func TestAddDistances(t *testing.T) {
	eachKernel(t, func(random *rand.Rand, length int) []uint64 {
		probes := make([]Probe, 1+random.IntN(20))
		for i := range probes {
			probes[i] = Probe{random.Uint32N(5), random.Uint32N(5)}
		}
		costs := series[uint64](random, len(probes), 0, 1<<40)
		AddDistances(costs, series[byte](random, 6*length, 0, 255), series[byte](random, 6*length, 0, 255), probes, length, length*(1+random.IntN(2)))
		return costs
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
	eachKernel(t, func(random *rand.Rand, length int) []uint64 {
		costs := series[uint64](random, 9, 0, 1<<40)
		AddBlendedDistances(costs, series[byte](random, length, 0, 255), series[byte](random, 5*length, 0, 255), series[int32](random, 9, 0, 4*Subpixels-1))
		return costs
	})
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
	costs := []uint64{1, 0}
	AddDistances(costs, row, row, []Probe{{0, 1}}, Align, Align)
	AddBlendedDistances(costs[1:], row[:Align], row, []int32{Subpixels / 4})
	if want := []uint64{1 + 40*Align, 10 * Align}; !slices.Equal(costs, want) {
		t.Errorf("costs are %v, want %v", costs, want)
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
			t.Error("a probe beyond the end was accepted")
		}
	}()
	AddDistances(make([]uint64, 1), make([]byte, Align), make([]byte, Align), []Probe{{0, 1}}, Align, Align)
}
