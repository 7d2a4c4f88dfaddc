package mapimage

import (
	"image/color"
	"testing"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
)

func shift(size frame.Size, wrapX bool, dx, dy float32) *model.Map {
	m := model.Identity(size, wrapX)
	for i := range m.X {
		m.X[i], m.Y[i] = m.X[i]+dx, m.Y[i]+dy
	}
	return &m
}

func same(a, b color.Color) bool { return color.RGBAModel.Convert(a) == color.RGBAModel.Convert(b) }

func TestTheTemplateIsReadAtPhi(t *testing.T) {
	size := frame.Size{Width: 48, Height: 36}
	for _, wrapX := range []bool{false, true} {
		card, warped := Detail(100).Template(shift(size, wrapX, 0, 0)), Detail(100).Template(shift(size, wrapX, 5, 0))
		for i := range size.Pixels() {
			x, y := i%size.Width, i/size.Width
			want := card.At((x+5)%size.Width, y)
			if x+5 >= size.Width && !wrapX {
				want = chart.Nothing
			}
			if !same(warped.At(x, y), want) {
				t.Fatalf("wrapping %v, (%d, %d) is %v, want %v", wrapX, x, y, warped.At(x, y), want)
			}
		}
	}
}

func TestOrientationHasThePapersColours(t *testing.T) {
	for dy, want := range map[float32]color.Color{-2: chart.RGB(0xff0000), 2: chart.RGB(0x00ffff), 0: chart.Nothing} {
		img := Detail(100).Orientation(shift(frame.Size{Width: 1000, Height: 1}, false, 0, dy), chart.Wheel{Ramp: chart.PaperHues})
		if !same(img.At(99, 0), want) || img.Bounds().Dx() != 100 {
			t.Errorf("dy = %v gives %v in %v, want %v", dy, img.At(99, 0), img.Bounds(), want)
		}
	}
}

func TestUnsurePixelsDoNotSetTheScale(t *testing.T) {
	m := shift(frame.Size{Width: 80, Height: 60}, false, 3, 4)
	for i := range m.Pixels() / 4 {
		m.X[i], m.Certainty[i] = 500, 0.1
	}
	if got := UsualReach(m); got != 5 {
		t.Errorf("got %v, want 5", got)
	}
}
