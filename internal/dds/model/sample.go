package model

import "math"

// Nearest returns the point closest to (x, y) among the pixel centres and between them.
func (m *Map) Nearest(x, y float64) (float64, float64) {
	if !m.WrapX {
		x = min(max(x, 0), float64(m.Width-1))
	}
	return x, min(max(y, 0), float64(m.Height-1))
}

// A Corner is a pixel's share in a bilinear sample.
type Corner struct {
	Pixel  int
	Weight float64
}

// Corners returns the four pixels to blend for a point that Nearest leaves unchanged.
func (m *Map) Corners(x, y float64) [4]Corner {
	floorX, floorY := math.Floor(x), math.Floor(y)
	across, down := x-floorX, y-floorY
	left, top := int(floorX), int(floorY)
	right, bottom := min(left+1, m.Width-1), min(top+1, m.Height-1)
	if m.WrapX {
		left = (left%m.Width + m.Width) % m.Width
		right = (left + 1) % m.Width
	}
	return [4]Corner{
		{top*m.Width + left, (1 - across) * (1 - down)}, {top*m.Width + right, across * (1 - down)},
		{bottom*m.Width + left, (1 - across) * down}, {bottom*m.Width + right, across * down},
	}
}
