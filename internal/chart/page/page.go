// Package page records a drawing once and writes it as PNG, SVG and PDF, with
// the same bytes every time.
//
// gonum's vgimg draws the PNG and its vgsvg writes the SVG. The rest is here
// for a reason:
//   - The PDF goes straight to fpdf. gonum's vgpdf encodes text as cp1252, which
//     garbles Greek letters, and orders its images at random.
//   - Text falls back on a second font, and builds superscripts. gonum's
//     text.Plain has one font, and prints φ⁻¹ as φ¹.
//   - Pictures keep their square pixels, which vgimg would blur.
//   - The SVG draws its letters as shapes. vgsvg's need the reader's fonts.
//   - The PNG gets a palette. In full colour, 23 of the built-in experiments'
//     figures took 2.6 times the bytes.
package page

import (
	"image"
	"math"
	"os"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
)

// Page is a vg.Canvas with a white background. Its origin is at the bottom left.
type Page struct {
	recorder.Canvas
	width, height vg.Length
}

// New returns an empty page.
func New(width, height vg.Length) *Page {
	p := &Page{width: width, height: height}
	p.SetColor(image.White.C)
	p.Fill(vg.Rectangle{Max: vg.Point{X: width, Y: height}}.Path())
	vg.Initialize(p)
	return p
}

// Save writes stem.png, stem.svg and stem.pdf.
func (p *Page) Save(stem string) error {
	var files errgroup.Group
	for extension, encode := range map[string]func() ([]byte, error){".png": p.PNG, ".svg": p.svg, ".pdf": p.pdf} {
		files.Go(func() error {
			data, err := encode()
			if err != nil {
				return err
			}
			return os.WriteFile(stem+extension, data, 0o644)
		})
	}
	return files.Wait()
}

// Size implements vg.CanvasSizer.
func (p *Page) Size() (width, height vg.Length) { return p.width, p.height }

// Stroke implements vg.Canvas. It leaves out a path that no format could hold.
func (p *Page) Stroke(path vg.Path) {
	if drawable(path) {
		p.Canvas.Stroke(path)
	}
}

// Fill implements vg.Canvas. It leaves out a path that no format could hold.
func (p *Page) Fill(path vg.Path) {
	if drawable(path) {
		p.Canvas.Fill(path)
	}
}

func drawable(path vg.Path) bool {
	return len(path) > 0 && !slices.ContainsFunc(path, func(part vg.PathComp) bool {
		sum := float64(part.Pos.X + part.Pos.Y)
		return math.IsNaN(sum) || math.IsInf(sum, 0)
	})
}

// DrawImage implements vg.Canvas, for images that are not moved or rotated by
// a transform.
func (p *Page) DrawImage(area vg.Rectangle, img image.Image) {
	const printDPI = 400 // Finer detail would not show on paper.
	kept := func(pixels int, length vg.Length) int {
		return max(1, min(pixels, int(math.Ceil(length.Dots(printDPI)))))
	}
	size := img.Bounds().Size()
	opaque := whiteImage(kept(size.X, area.Size().X), kept(size.Y, area.Size().Y))
	if opaque.Rect.Size() == size {
		draw.Draw(opaque, opaque.Rect, img, img.Bounds().Min, draw.Over)
	} else {
		draw.BiLinear.Scale(opaque, opaque.Rect, img, img.Bounds(), draw.Over, nil)
	}
	p.Canvas.DrawImage(area, opaque)
}

func whiteImage(width, height int) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	return img
}

// replay is the recorder's ReplayOn, which knows only gonum's own fonts.
func (p *Page) replay(c vg.Canvas) {
	for _, action := range p.Actions {
		if text, ok := action.(*recorder.FillString); ok {
			c.FillString(font.Face{Font: text.Font, Face: parsedFonts()[text.Font.Typeface]}, text.Point, text.String)
		} else {
			action.ApplyTo(c)
		}
	}
}
