package tracking

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"math"
	"os"
)

const (
	animationWidth = 240
	// Few grey levels keep sensor noise from filling the file.
	greys     = 16
	dotRadius = 5
	// delay is in hundredths of a second.
	delay = 6
)

// animate writes the rows as a GIF, with a disc on each point.
func (v video) animate(path string, rows []int) error {
	var palette color.Palette
	for level := range greys {
		palette = append(palette, color.Gray{uint8(255 * level / (greys - 1))})
	}
	palette = append(palette, trackedLook.Colour)
	zoom := max(1, animationWidth/v.Size.Width)
	width, height := zoom*v.Size.Width, zoom*v.Size.Height
	var animation gif.GIF
	for _, row := range rows {
		grey, picture := v.Frame(row).WithChannels(1), image.NewPaletted(image.Rect(0, 0, width, height), palette)
		for i := range picture.Pix {
			picture.Pix[i] = grey.Pix[i/width/zoom*grey.Width+i%width/zoom] / (256 / greys)
		}
		for _, p := range v.points(row) {
			x, y := p[0]*float64(width)-0.5, p[1]*float64(height)-0.5
			for j := int(y) - dotRadius - 2; j <= int(y)+dotRadius+2; j++ {
				for i := int(x) - dotRadius - 2; i <= int(x)+dotRadius+2; i++ {
					if distance := math.Hypot(float64(i)-x, float64(j)-y); distance <= dotRadius {
						picture.SetColorIndex(i, j, greys)
					} else if distance <= dotRadius+1 { // a dark rim
						picture.SetColorIndex(i, j, 0)
					}
				}
			}
		}
		animation.Image = append(animation.Image, picture)
		animation.Delay = append(animation.Delay, delay)
	}
	var file bytes.Buffer
	if err := gif.EncodeAll(&file, &animation); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}
