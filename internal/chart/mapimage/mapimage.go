// Package mapimage turns maps, frames and predictions into images for figures.
package mapimage

import (
	"image"
	"image/color"
	"math"
	"slices"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/stats"
)

// Detail is the most pixels along either side of an image. A panel has no room
// for more, and drawing then takes the same time for any frame.
type Detail int

// stride returns how many pixels of a frame lie between two that are shown.
func (d Detail) stride(size frame.Size) int { return (max(size.Width, size.Height)-1)/int(d) + 1 }

func (d Detail) size(of frame.Size) frame.Size {
	stride := d.stride(of)
	return frame.Size{Width: max(1, of.Width/stride), Height: max(1, of.Height/stride)}
}

// sample paints the pixels that are shown. It skips the others instead of
// averaging them, which would hide a map's noise.
func (d Detail) sample(of frame.Size, colourOf func(i int) color.NRGBA) image.Image {
	size := d.size(of)
	return chart.Paint(size.Width, size.Height, func(x, y int) color.NRGBA {
		return colourOf((2*y+1)*of.Height/(2*size.Height)*of.Width + (2*x+1)*of.Width/(2*size.Width))
	})
}

// Frame shows an observed frame.
func (d Detail) Frame(im frame.Image) image.Image { return im.Resize(d.size(im.Size)).Standard() }

// Superimposed shows the mean of two frames of one size.
func (d Detail) Superimposed(a, b frame.Image) image.Image {
	both := frame.New(a.Size, a.Channels)
	for i := range both.Pix {
		both.Pix[i] = uint8((int(a.Pix[i]) + int(b.Pix[i])) / 2)
	}
	return d.Frame(both)
}

// Faded shows a frame that turns grey as its certainty falls from one half to zero.
func (d Detail) Faded(im frame.Image, certainty []float32) image.Image {
	faded := frame.New(im.Size, im.Channels)
	for i, level := range im.Pix {
		shown := min(1, 2*certainty[i/im.Channels])
		faded.Pix[i] = uint8(shown*float32(level) + (1-shown)*float32(chart.Nothing.R) + 0.5)
	}
	return d.Frame(faded)
}

// Modulus shows |φ(s) − s|.
func (d Detail) Modulus(m *model.Map, scale chart.Scale) image.Image {
	return d.sample(m.Size, func(i int) color.NRGBA { return scale.At(m.Distance(m.Displacement(i))) })
}

// Orientation shows the direction of φ(s) − s. It turns grey below half a pixel,
// where the direction means little.
func (d Detail) Orientation(m *model.Map, wheel chart.Wheel) image.Image {
	return d.sample(m.Size, func(i int) color.NRGBA {
		dx, dy := m.Displacement(i)
		return chart.Mix(chart.Nothing, wheel.At(dx, dy), min(1, 2*m.Distance(dx, dy)))
	})
}

// Certainty shows γ.
func (d Detail) Certainty(m *model.Map, scale chart.Scale) image.Image {
	return d.sample(m.Size, func(i int) color.NRGBA { return scale.At(float64(m.Certainty[i])) })
}

// Template shows the frame that a map predicts from a chequered card with a ring
// and a cross at its centre.
func (d Detail) Template(m *model.Map) image.Image {
	width, height := float64(m.Width), float64(m.Height)
	square := max(min(width, height)/6, max(width, height)/24)
	if m.WrapX { // An even number of squares closes up.
		square = width / (2 * math.Ceil(width/square/2))
	}
	blur := float64(d.stride(m.Size))
	// inside is 1 at depth > 0 and 0 below, with a smooth edge a pixel wide.
	inside := func(depth float64) float64 { return min(max(depth/blur+0.5, 0), 1) }
	return d.sample(m.Size, func(i int) color.NRGBA {
		x, y := float64(m.X[i]), float64(m.Y[i])
		if !m.InView(x, y) {
			return chart.Nothing
		}
		x, y = x-(width-1)/2, y-(height-1)/2
		if m.WrapX {
			x = math.Remainder(x, width)
		}
		stripe := func(t float64) float64 { return inside(square/2 - math.Abs(math.Remainder(t-square/2, 2*square))) }
		a, b := stripe(x), stripe(y)
		card := chart.Mix(chart.RGB(0xf5f2e9), chart.RGB(0x46535e), a+b-2*a*b)
		radius, line := math.Hypot(x, y), max(square/7, 0.6*blur)
		ring := inside(line - math.Abs(radius-1.5*square))
		cross := min(inside(line-min(math.Abs(x), math.Abs(y))), inside(1.5*square-radius))
		return chart.Mix(card, chart.RGB(0xe69f00), max(ring, cross))
	})
}

// UsualReach returns a displacement that few pixels exceed, to end a colour scale
// at. Pixels that cannot be predicted have wild ones, so it counts only those of
// at least the median certainty.
func UsualReach(m *model.Map) float64 {
	const samples = 2003 // prime, so that they do not line up in columns
	pixels := make([]int, min(samples, m.Pixels()))
	for k := range pixels {
		pixels[k] = k * m.Pixels() / len(pixels)
	}
	certainties := make([]float32, len(pixels))
	for k, i := range pixels {
		certainties[k] = m.Certainty[i]
	}
	const sureEnough = 0.9 // Where most pixels are surer than this, all such count.
	least := min(stats.Median(certainties), sureEnough)
	var reaches []float64
	for _, i := range pixels {
		if m.Certainty[i] >= least {
			reaches = append(reaches, m.Distance(m.Displacement(i)))
		}
	}
	if len(reaches) == 0 {
		return 0
	}
	slices.Sort(reaches)
	return reaches[len(reaches)*95/100]
}
