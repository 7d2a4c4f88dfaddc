package page

import (
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Text is the text.Handler that measures text as a Page draws it. Text is
// literal: nothing in it is markup.
type Text struct{}

// The height of a line, of its baseline above its foot, and of the gap to the
// next line, in ems. Digits are centred in the line.
const lineHeight, baseline, leading = 1.08, 0.2, 0.1

// Cache implements text.Handler.
func (Text) Cache() *font.Cache { return font.DefaultCache }

// Extents implements text.Handler. It reports no descent, since gonum's axes
// would raise their labels by that much.
func (Text) Extents(f font.Font) font.Extents {
	return font.Extents{Ascent: lineHeight * f.Size, Height: (lineHeight + leading) * f.Size}
}

// Lines implements text.Handler.
func (Text) Lines(s string) []string { return strings.Split(strings.TrimRight(s, "\n"), "\n") }

// Box implements text.Handler.
func (Text) Box(s string, f font.Font) (width, height, depth vg.Length) {
	_, width = runsOf(s, f)
	return width, lineHeight * f.Size, 0
}

// Draw implements text.Handler.
func (t Text) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	c.SetColor(style.Color)
	if style.Rotation != 0 {
		c.Push()
		defer c.Pop()
		c.Translate(at)
		c.Rotate(style.Rotation)
		at = vg.Point{}
	}
	top := at.Y + style.Height(s)*vg.Length(1+style.YAlign)
	y := top - (lineHeight-baseline)*style.Font.Size
	for _, line := range t.Lines(s) {
		runs, width := runsOf(line, style.Font)
		x := at.X + width*vg.Length(style.XAlign)
		for _, r := range runs {
			c.FillString(font.Face{Font: r.font}, vg.Point{X: x, Y: y + r.rise}, r.text)
			x += r.width
		}
		y -= t.Extents(style.Font).Height
	}
}
