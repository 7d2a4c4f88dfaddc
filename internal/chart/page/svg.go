package page

import (
	"bytes"
	"strings"

	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// None of these matches users' text, in which vgsvg escapes quotes and brackets.
var svgRepairs = strings.NewReplacer(
	"<svg ", `<svg stroke-linejoin="round" `,
	"<image ", `<image preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" `,
	`"data:image/jpg;`, `"data:image/png;`, // vgsvg mislabels its PNGs.
	"<text ", `<text fill-opacity="0" `, // The text lies unseen over its outlines.
)

func (p *Page) svg() ([]byte, error) {
	c := vgsvg.New(p.width, p.height)
	p.replay(outlineCanvas{c})
	var file bytes.Buffer
	_, err := c.WriteTo(&file)
	return []byte(svgRepairs.Replace(file.String())), err
}

// outlineCanvas also draws text as shapes, since in a reader's own fonts it
// would overrun its place.
type outlineCanvas struct{ *vgsvg.Canvas }

func (c outlineCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.Canvas.FillString(face, at, text)
	c.Push()
	defer c.Pop()
	c.Translate(at)
	scale := face.Font.Size.Points() / float64(face.Face.UnitsPerEm())
	c.Scale(scale, -scale)
	c.Fill(outline(face.Face, text))
}

// outline returns the shapes of text in the font's units, with y running down.
// runOf has checked that the font has each character, so no lookup fails.
func outline(f *sfnt.Font, text string) (path vg.Path) {
	em := fixed.Int26_6(f.UnitsPerEm())
	var x fixed.Int26_6
	point := func(p fixed.Point26_6) vg.Point { return vg.Point{X: vg.Length(x + p.X), Y: vg.Length(p.Y)} }
	for _, char := range text {
		index, _ := f.GlyphIndex(nil, char)
		segments, _ := f.LoadGlyph(nil, index, em, nil)
		for _, s := range segments {
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(point(s.Args[0]))
			case sfnt.SegmentOpLineTo:
				path.Line(point(s.Args[0]))
			default: // TrueType's only curve
				path.QuadTo(point(s.Args[0]), point(s.Args[1]))
			}
		}
		advance, _ := f.GlyphAdvance(nil, index, em, xfont.HintingNone)
		x += advance
	}
	return path
}
