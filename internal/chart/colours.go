package chart

import (
	"fmt"
	"image/color"
	"math"
	"strconv"
	"strings"

	"golang.org/x/image/colornames"
)

// RGB returns the opaque colour 0xRRGGBB.
func RGB(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

// ParseColour reads a colour written as #0072b2, or by its CSS name.
func ParseColour(text string) (color.NRGBA, error) {
	if named, ok := colornames.Map[strings.ToLower(text)]; ok {
		return color.NRGBA(named), nil
	}
	digits := strings.TrimPrefix(text, "#")
	hex, err := strconv.ParseUint(digits, 16, 32)
	if err != nil || len(digits) != len("rrggbb") {
		return color.NRGBA{}, fmt.Errorf("%q is no colour, such as #0072b2 or teal", text)
	}
	return RGB(uint32(hex)), nil
}

// Colours that carry no data.
var (
	Ink     = RGB(0x1a1a1a)
	Faint   = RGB(0x666666)
	Paper   = RGB(0xffffff)
	Nothing = RGB(0xbdbdbd) // where a value is undefined

	gridColour = RGB(0xe6e6e6)
)

// Mix returns the colour a share of the way from a to b.
func Mix(a, b color.NRGBA, share float64) color.NRGBA {
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + share*(float64(b)-float64(a)) + 0.5) }
	return color.NRGBA{mix(a.R, b.R), mix(a.G, b.G), mix(a.B, b.B), mix(a.A, b.A)}
}

// Translucent returns c with an opacity between 0 and 1.
func Translucent(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(opacity * 255)
	return c
}

// A Ramp runs through evenly spaced colours, each 0xRRGGBB.
type Ramp []uint32

// Ramps. All but the paper's two are readable with red-green colour blindness.
var (
	Viridis = Ramp{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}
	Blues   = Ramp{0xffffff, 0xc6dbef, 0x6baed6, 0x2171b5, 0x08306b}
	Embers  = Ramp{0x1f0a38, 0x8c2661, 0xe3693d, 0xf9c77d, 0xf4f3e6}
	// Cyclic ends where it starts, for angles.
	Cyclic = Ramp{0xd9731a, 0xf2b83d, 0xf2eb9e, 0x8fd4cf, 0x338fd1, 0x3d4aa8, 0x47215c, 0x963342, 0xd9731a}

	// PaperHues and PaperRedGreen are Nilsson and Censi's colours for
	// orientation and certainty.
	PaperHues     = Ramp{0xff0000, 0xffff00, 0x00ff00, 0x00ffff, 0x0000ff, 0xff00ff, 0xff0000}
	PaperRedGreen = Ramp{0xff0000, 0x00ff00}
)

// At returns the colour at a share of the ramp's length, clamped to its ends,
// and Nothing for NaN.
func (r Ramp) At(share float64) color.NRGBA {
	if math.IsNaN(share) {
		return Nothing
	}
	position := min(max(share, 0), 1) * float64(len(r)-1)
	i := min(int(position), len(r)-2)
	return Mix(RGB(r[i]), RGB(r[i+1]), position-float64(i))
}

// Colors implements gonum's palette.Palette, with as many as a byte can tell apart.
func (r Ramp) Colors() []color.Color {
	colours := make([]color.Color, 256)
	for i := range colours {
		colours[i] = r.At(float64(i) / 255)
	}
	return colours
}

// Scale turns numbers into colours. Among a figure's Keys it is a colour bar.
type Scale struct {
	Label    string
	Ramp     Ramp
	Min, Max float64
	Log      bool
}

// NewScale returns the Viridis scale that spans the finite values.
func NewScale(label string, values []float64) Scale {
	span := emptySpan()
	span.include(values...)
	if span.empty() {
		span = interval{0, 1}
	}
	return Scale{Label: label, Ramp: Viridis, Min: span.lo, Max: span.hi}
}

// At returns the colour of a value.
func (s Scale) At(value float64) color.NRGBA { return s.Ramp.At(s.share(value)) }

// share returns how far along the ramp a value lies.
func (s Scale) share(value float64) float64 {
	if s.Min == s.Max && !math.IsNaN(value) {
		return 0.5
	}
	return min(max(spacing{s.Log}.Normalize(s.Min, s.Max, value), 0), 1)
}

// Colours returns the colour of each value.
func (s Scale) Colours(values []float64) []color.NRGBA {
	colours := make([]color.NRGBA, len(values))
	for i, v := range values {
		colours[i] = s.At(v)
	}
	return colours
}

// inkOn returns a colour for text that is readable on the background.
func inkOn(background color.NRGBA) color.NRGBA {
	if color.GrayModel.Convert(background).(color.Gray).Y < 128 {
		return Paper
	}
	return Ink
}
