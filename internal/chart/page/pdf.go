package page

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strconv"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/draw"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
)

// pdf returns a PDF file whose text is real text, in embedded fonts.
func (p *Page) pdf() ([]byte, error) {
	size := fpdf.SizeType{Wd: p.width.Points(), Ht: p.height.Points()}
	doc := pdfDocument{fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: size}), p.height, map[int]bool{}}
	// Fixed dates and a sorted catalogue keep the bytes the same.
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetCatalogSort(true)
	doc.AddPage()
	doc.SetLineCapStyle("butt")
	doc.SetLineJoinStyle("round")
	for _, action := range p.Actions {
		doc.apply(action)
	}
	var file bytes.Buffer
	err := doc.Output(&file)
	return file.Bytes(), err
}

type pdfDocument struct {
	*fpdf.Fpdf
	height      vg.Length
	imageWidths map[int]bool
}

// place returns a point as fpdf takes it, with y running down.
func (d pdfDocument) place(at vg.Point) (x, y float64) {
	return at.X.Points(), (d.height - at.Y).Points()
}

func (d pdfDocument) apply(action recorder.Action) {
	switch a := action.(type) {
	case *recorder.SetColor:
		c := color.NRGBAModel.Convert(cmp.Or[color.Color](a.Color, color.Black)).(color.NRGBA)
		d.SetDrawColor(int(c.R), int(c.G), int(c.B))
		d.SetFillColor(int(c.R), int(c.G), int(c.B))
		d.SetTextColor(int(c.R), int(c.G), int(c.B))
		d.SetAlpha(float64(c.A)/255, "Normal")
	case *recorder.SetLineWidth:
		d.SetLineWidth(a.Width.Points())
	case *recorder.SetLineDash:
		var dashes []float64
		for _, dash := range a.Dashes {
			dashes = append(dashes, dash.Points())
		}
		d.SetDashPattern(dashes, a.Offsets.Points())
	case *recorder.Push:
		d.TransformBegin()
	case *recorder.Pop:
		d.TransformEnd()
	case *recorder.Translate:
		d.TransformTranslate(a.Point.X.Points(), -a.Point.Y.Points())
	case *recorder.Rotate:
		d.TransformRotate(degrees(a.Angle), 0, d.height.Points())
	case *recorder.Stroke:
		if d.GetLineWidth() > 0 { // PDF would draw a hairline.
			d.path(a.Path, "D")
		}
	case *recorder.Fill:
		d.path(a.Path, "f")
	case *recorder.FillString:
		d.text(a)
	case *recorder.DrawImage:
		d.image(a.Rectangle, a.Image)
	default:
		d.SetError(fmt.Errorf("a PDF figure cannot hold %s", action.Call()))
	}
}

func degrees(radians float64) float64 { return radians * 180 / math.Pi }

func (d pdfDocument) path(path vg.Path, style string) {
	for _, part := range path {
		x, y := d.place(part.Pos)
		switch part.Type {
		case vg.MoveComp:
			d.MoveTo(x, y)
		case vg.LineComp:
			d.LineTo(x, y)
		case vg.ArcComp:
			radius := part.Radius.Points()
			d.ArcTo(x, y, radius, radius, 0, degrees(part.Start), degrees(part.Start+part.Angle))
		case vg.CloseComp:
			d.ClosePath()
		default:
			d.SetErrorf("a PDF figure cannot hold Bézier curves")
		}
	}
	d.DrawPath(style)
}

func (d pdfDocument) text(text *recorder.FillString) {
	name := string(text.Font.Typeface)
	if d.GetFontDesc(name, "").Ascent == 0 {
		// fpdf writes to the bytes that it is given.
		d.AddUTF8FontFromBytes(name, "", slices.Clone(fontFiles[text.Font.Typeface]))
	}
	d.SetFont(name, "", text.Size.Points())
	x, y := d.place(text.Point)
	d.Text(x, y, text.String)
}

// image pads each picture to a width of its own, and clips the padding off,
// because fpdf stores images of equal width in a random order.
func (d pdfDocument) image(area vg.Rectangle, img image.Image) {
	width := img.Bounds().Dx()
	for d.imageWidths[width] {
		width++
	}
	d.imageWidths[width] = true
	padded := whiteImage(width, img.Bounds().Dy())
	draw.Draw(padded, img.Bounds(), img, image.Point{}, draw.Src)
	var file bytes.Buffer
	d.SetError((&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, padded))

	name, options := strconv.Itoa(width), fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	d.RegisterImageOptionsReader(name, options, &file)
	left, top := d.place(vg.Point{X: area.Min.X, Y: area.Max.Y})
	across, down := area.Size().X.Points(), area.Size().Y.Points()
	d.ClipRect(left, top, across, down, false)
	d.SetAlpha(1, "Normal")
	d.ImageOptions(name, left, top, across*float64(width)/float64(img.Bounds().Dx()), down, false, options, 0, "")
	d.ClipEnd()
}
