package predict

import (
	"errors"
	"math"
	"slices"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
)

var size = frame.Size{Width: 16, Height: 4}

// modelOf has a command for each function from x to φ(x), all with certainty 0.5.
func modelOf(wrap bool, commands map[string]func(x float32) float32) *model.Model {
	m := &model.Model{Header: model.Header{Size: size, WrapX: wrap}}
	for command, phi := range commands {
		forward := model.Identity(size, wrap)
		for i, x := range forward.X {
			forward.X[i], forward.Certainty[i] = phi(x), 0.5
		}
		m.Motions = append(m.Motions, model.Motion{Command: command, Forward: forward})
	}
	return m
}

// follow predicts from a picture whose red is shade(x), and returns the second row.
func follow(t *testing.T, p Predictor, shade func(x int) float32, plan ...string) []texel.Texel {
	t.Helper()
	first := NewPicture(size)
	for i := range first.Pixels {
		first.Pixels[i] = texel.Texel{shade(i % size.Width), 0, 0, 1}
	}
	rollout := p.NewRollout()
	for range 2 { // a second plan must not see the first
		rollout.Start(first)
		for _, command := range plan {
			if err := rollout.Step(Action{Command: command}); err != nil {
				t.Fatal(err)
			}
		}
	}
	return rollout.Picture().Pixels[size.Width : 2*size.Width]
}

func TestPlansComposeInOrderAndLoseWhatLeavesTheView(t *testing.T) {
	m := modelOf(false, map[string]func(float32) float32{
		"shift": func(x float32) float32 { return x + 3 }, "halve": func(x float32) float32 { return x / 2 },
	})
	for _, chaining := range []Chaining{InView, Repeated} {
		viaFunc := FromMapFunc(m.Header, Inputs{}, chaining, func(a Action) (*model.Map, error) { return &m.Motion(a.Command).Forward, nil })
		for _, p := range []Predictor{FromMaps(m, chaining), viaFunc} {
			for x, got := range follow(t, p, func(x int) float32 { return float32(x) }, "halve", "shift") {
				want := texel.Texel{float32(x+3) / 2, 0, 0, 0.25}
				if x > 12 {
					want = texel.Texel{7.5}
				}
				if got != want {
					t.Errorf("%s: pixel %d is %v, want %v", chaining, x, got, want)
				}
			}
		}
	}
	var unknown *UnknownCommandError
	if err := FromMaps(m, Composed).NewRollout().Step(Action{Command: "jump"}); !errors.As(err, &unknown) {
		t.Errorf("an unknown command gives %v", err)
	}
}

func TestComposedHalfPixelsCrossTheSeamUnblurred(t *testing.T) {
	shade := func(x int) float32 { return float32(x * x * 7 % 251) }
	for _, shift := range []float32{5.5, -5.5} {
		m := modelOf(true, map[string]func(float32) float32{"turn": func(x float32) float32 { return x + shift }})
		plan := slices.Repeat([]string{"turn"}, 4)
		composed, repeated := follow(t, FromMaps(m, Composed), shade, plan...), follow(t, FromMaps(m, Repeated), shade, plan...)
		for x := range composed {
			at := func(d int) float32 { return shade((x + int(4*shift) + d + 32) % 16) }
			blurred := (at(-2) + 4*at(-1) + 6*at(0) + 4*at(1) + at(2)) / 16
			if composed[x] != (texel.Texel{at(0), 0, 0, 1.0 / 16}) || math.Abs(float64(repeated[x][0]-blurred)) > 1e-3 {
				t.Errorf("shift %v, pixel %d: got %v and %v, want %v and %v", shift, x, composed[x], repeated[x], at(0), blurred)
			}
		}
	}
}

func TestMaskedPixelsTakeTheNearestValueAndNoCertainty(t *testing.T) {
	im := frame.Image{Size: frame.Size{Width: 7, Height: 2}, Channels: 1, Pix: []uint8{0, 5, 0, 0, 9, 8, 0, 0, 0, 0, 0, 0, 0, 0}}
	p := PictureOf(im, true)
	if got := p.Image(1).Pix[:8]; !slices.Equal(got, []uint8{5, 5, 5, 9, 9, 8, 8, 0}) {
		t.Errorf("values are %v", got)
	}
	if got := p.Certainty()[:8]; !slices.Equal(got, []float32{0, 1, 0, 0, 1, 1, 0, 0}) {
		t.Errorf("certainties are %v", got)
	}
}
