package model

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"example.com/diffeolab/internal/frame"
)

var testSize = frame.Size{Width: 40, Height: 30}

// A similarity turns and scales the plane about the frame's centre, and then shifts it. Points are complex numbers.
type similarity struct{ factor, shift complex128 }

func randomSimilarity(random *rand.Rand) similarity {
	within := func(limit float64) float64 { return limit * (2*random.Float64() - 1) }
	return similarity{cmplx.Rect(1+within(0.2), within(0.2)), complex(within(4), within(4))}
}

func (s similarity) at(p complex128) complex128 {
	const centre = 19.5 + 14.5i
	return centre + s.factor*(p-centre) + s.shift
}

func (s similarity) inverse() similarity { return similarity{1 / s.factor, -s.shift / s.factor} }

func pixel(i int) complex128 { return complex(float64(i%testSize.Width), float64(i/testSize.Width)) }

func source(m *Map, i int) complex128 { return complex(float64(m.X[i]), float64(m.Y[i])) }

// inside reports whether a point lies between pixel centres, where bilinear samples of a similarity are exact.
func inside(p complex128) bool { return real(p) >= 0 && real(p) <= 39 && imag(p) >= 0 && imag(p) <= 29 }

func mapOf(wrapX bool, certainty float32, phi func(complex128) complex128) *Map {
	m := Identity(testSize, wrapX)
	for i := range m.X {
		p := phi(pixel(i))
		m.X[i], m.Y[i], m.Certainty[i] = float32(real(p)), float32(imag(p)), certainty
	}
	return &m
}

func TestOperationsEqualThoseOfSimilarities(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		a, b := randomSimilarity(random), randomSimilarity(random)
		first, next := mapOf(false, 0.5, a.at), mapOf(false, 0.25, b.at)
		both, inverse := first.Compose(next), first.Invert()
		for i := range first.X {
			between, back := b.at(pixel(i)), a.inverse().at(pixel(i))
			if inside(between) {
				if want := a.at(between); cmplx.Abs(source(&both, i)-want) > 1e-4 {
					t.Fatalf("%v then %v takes pixel %d to %v, want %v", a, b, i, source(&both, i), want)
				}
				if got, want := next.RoundTrip(first, i), cmplx.Abs(a.at(between)-pixel(i)); math.Abs(got-want) > 1e-4 {
					t.Fatalf("%v and %v: the round trip of pixel %d is %v, want %v", a, b, i, got, want)
				}
			}
			if !next.InView(real(between), imag(between)) && both.Certainty[i] != 0 || both.Certainty[i] > 0.125 {
				t.Fatalf("%v then %v: pixel %d has certainty %v", a, b, i, both.Certainty[i])
			}
			if inside(back) && (cmplx.Abs(source(&inverse, i)-back) > 1e-4 || inverse.Certainty[i] != 0.5) {
				t.Fatalf("the inverse of %v takes pixel %d to %v, want %v", a, i, source(&inverse, i), back)
			}
		}
		mirrored := mapOf(false, 1, func(p complex128) complex128 { return cmplx.Conj(a.at(p)) })
		if first.FoldedShare() != 0 || mirrored.FoldedShare() != 39.0*29/1200 {
			t.Fatalf("%v folds at %v, and its mirror image at %v", a, first.FoldedShare(), mirrored.FoldedShare())
		}
	}
}

func TestTurnsAddAndCancelAcrossTheSeam(t *testing.T) {
	for _, turn := range []complex128{13.25, -17.5} {
		m := mapOf(true, 0.5, similarity{1, turn}.at)
		twice, inverse := m.Compose(m), m.Invert()
		for i := range m.X {
			if source(&twice, i) != pixel(i)+2*turn || twice.Certainty[i] != 0.25 {
				t.Fatalf("two turns of %v take pixel %d to %v", turn, i, source(&twice, i))
			}
			if source(&inverse, i) != pixel(i)-turn || inverse.Certainty[i] != 0.5 || m.RoundTrip(&inverse, i) > 1e-9 {
				t.Fatalf("undoing a turn of %v takes pixel %d to %v", turn, i, source(&inverse, i))
			}
		}
	}
}

func TestInvertIsUnsureWhereItDoesNotConverge(t *testing.T) {
	zoom := similarity{factor: 2} // the iteration swings between two points for ever
	inverse := mapOf(false, 1, zoom.at).Invert()
	for i, certainty := range inverse.Certainty {
		if miss := cmplx.Abs(source(&inverse, i) - zoom.inverse().at(pixel(i))); certainty > 0 && miss > 0.5 {
			t.Fatalf("pixel %d is %v px out, with certainty %v", i, miss, certainty)
		}
	}
}
