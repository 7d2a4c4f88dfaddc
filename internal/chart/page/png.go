package page

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"math"
	"slices"

	"golang.org/x/image/draw"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
	"gonum.org/v1/plot/vg/vgimg"
)

// PNG returns the page as a PNG file.
func (p *Page) PNG() ([]byte, error) {
	c := vgimg.NewWith(vgimg.UseWH(p.width, p.height), vgimg.UseDPI(p.dpi()))
	p.replay(sharpCanvas{c})
	var file bytes.Buffer
	if err := png.Encode(&file, compact(c.Image().(*image.RGBA))); err != nil {
		return nil, err
	}
	return withResolution(file.Bytes(), c.DPI()), nil
}

// dpi is 300 for a plot. A page of pictures is instead drawn so that each pixel
// of the first is a whole number of pixels: that is sharper, and compresses better.
func (p *Page) dpi() int {
	const (
		leastDPI   = 170  // Small print is still clear.
		mostPixels = 24e6 // About 100 MB of memory.
	)
	dpi := 300.0
	for _, action := range p.Actions {
		if picture, ok := action.(*recorder.DrawImage); ok {
			native := float64(picture.Image.Bounds().Dx()) / picture.Rectangle.Size().X.Dots(1)
			dpi = math.Ceil(leastDPI/native) * native
			break
		}
	}
	squareInches := p.width.Dots(1) * p.height.Dots(1)
	return max(1, int(math.Round(min(dpi, math.Sqrt(mostPixels/squareInches)))))
}

// withResolution adds the pHYs chunk, which image/png cannot write, so that the
// PNG is as wide on paper as the PDF.
func withResolution(file []byte, dpi float64) []byte {
	const afterHeader = 33 // The bytes of the signature and the IHDR chunk.
	perMetre := uint32(math.Round((1000 * vg.Millimeter).Dots(dpi)))
	chunk := []byte("\x00\x00\x00\x09pHYs")
	chunk = binary.BigEndian.AppendUint32(chunk, perMetre)
	chunk = binary.BigEndian.AppendUint32(chunk, perMetre)
	chunk = append(chunk, 1) // The unit is the metre.
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
	return slices.Insert(file, afterHeader, chunk...)
}

// sharpCanvas enlarges pictures without smoothing them.
type sharpCanvas struct{ *vgimg.Canvas }

func (c sharpCanvas) DrawImage(area vg.Rectangle, img image.Image) {
	pixels := func(length vg.Length) int { return int(math.Round(length.Dots(c.DPI()))) }
	corner := image.Pt(pixels(area.Min.X), c.Image().Bounds().Dy()-pixels(area.Max.Y))
	target := image.Rect(0, 0, pixels(area.Size().X), pixels(area.Size().Y)).Add(corner)
	var scaler draw.Scaler = draw.NearestNeighbor
	if target.Dx() < img.Bounds().Dx() {
		scaler = draw.BiLinear
	}
	scaler.Scale(c.Image(), target, img, img.Bounds(), draw.Src, nil)
}
