package chart

import (
	"image"
	"image/color"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Picture is a panel that shows an image, unsmoothed.
type Picture struct {
	Image          image.Image
	Title, Caption string // above and below
	// Aspect is the height over the width. By default pixels are square.
	Aspect float64
	// Overlay draws on top, if set.
	Overlay func(Overlay)
}

// Overlay is the area of a Picture, for drawing on.
type Overlay struct{ draw.Canvas }

// At returns the point at shares of the picture's width and height from its
// top left corner.
func (o Overlay) At(right, down float64) vg.Point { return vg.Point{X: o.X(right), Y: o.Y(1 - down)} }

// Dot draws a marker with a rim, which shows on any image.
func (o Overlay) Dot(at vg.Point, radius vg.Length, look Look) {
	look.drawRimmed(o.Canvas, at, radius)
}

// Trace draws a line with a dark rim, which shows on any image.
func (o Overlay) Trace(colour color.NRGBA, points ...vg.Point) {
	lines := o.ClipLinesXY(points)
	o.StrokeLines(draw.LineStyle{Color: Ink, Width: 1.5}, lines...)
	o.StrokeLines(draw.LineStyle{Color: colour, Width: 0.9}, lines...)
}

// Paint returns an image whose pixels are given by a function.
func Paint(width, height int, colourAt func(x, y int) color.NRGBA) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			c := colourAt(x, y)
			img.SetRGBA(x, y, color.RGBA{c.R, c.G, c.B, 255})
		}
	}
	return img
}

func (p Picture) aspect() (float64, bool) {
	if p.Aspect > 0 {
		return p.Aspect, true
	}
	// An image as thin as a laser scan is stretched until it can be seen.
	size := p.Image.Bounds().Size()
	return min(max(float64(size.Y)/float64(size.X), 0.15), 3), true
}

func (p Picture) labels(t textStyle, width vg.Length) (title, caption string) {
	return t.wrap(p.Title, width, 2), t.small().wrap(p.Caption, width, 2)
}

func (p Picture) margins(t textStyle, size vg.Point) insets {
	title, caption := p.labels(t, size.X)
	return insets{top: t.room(title, 0.3), bottom: t.small().room(caption, 0.2)}
}

func (p Picture) draw(c draw.Canvas, t textStyle) {
	c.DrawImage(c.Rectangle, p.Image)
	if p.Overlay != nil {
		p.Overlay(Overlay{c})
	}
	frame(c, Nothing)
	title, caption := p.labels(t, c.Size().X)
	t.aligned(text.XCenter, text.YBottom).Draw(c, c.Center().X, c.Max.Y+0.2*t.em(), title)
	t.small().aligned(text.XCenter, text.YTop).Draw(c, c.Center().X, c.Min.Y-0.15*t.em(), caption)
}

func frame(c draw.Canvas, colour color.NRGBA) {
	c.SetLineStyle(draw.LineStyle{Color: colour, Width: thinLine.Width})
	c.Stroke(c.Path())
}
