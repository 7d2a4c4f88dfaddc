// Package rangefinder treats a planar range scan as an image on direction ×
// distance, on which every motion of the sensor is a diffeomorphism.
//
// A pixel stands for a point of the plane around the sensor. Columns turn
// counter-clockwise, and rows run from far to near in equal ratios. A pixel's
// brightness depends only on how far its point lies from the nearest return,
// which a rigid motion preserves: a turn shifts the columns, and driving bends
// the grid.
package rangefinder

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

// MaxBeams is the most readings that one scan may hold.
const MaxBeams = frame.MaxSide

// Fan is the directions of a scan's beams: beam i points First + i·Step radians
// counter-clockwise from straight ahead.
type Fan struct {
	First, Step float64
	Beams       int
}

// Check refuses a fan that no sensor can have.
func (f Fan) Check() error {
	if f.Beams < 2 || f.Beams > MaxBeams {
		return fmt.Errorf("a scan has %d readings; it needs from 2 to %d", f.Beams, MaxBeams)
	}
	if span := math.Abs(f.Step) * float64(f.Beams-1); !(span > 1e-6 && span < 4*math.Pi && math.Abs(f.First) < 4*math.Pi) {
		return fmt.Errorf("a scan of %d readings from %g rad in steps of %g rad is impossible", f.Beams, f.First, f.Step)
	}
	return nil
}

// FullCircle reports whether the last beam adjoins the first, give or take one.
func (f Fan) FullCircle() bool {
	return float64(f.Beams+1)*math.Abs(f.Step) > 2*math.Pi-1e-3
}

func (f Fan) angle(beam int) float64 { return f.First + float64(beam)*f.Step }

// nearest returns the beam closest to a direction, which may lie outside the fan.
func (f Fan) nearest(angle float64) int {
	middle := float64(f.Beams-1) / 2
	turn := math.Remainder(angle-f.First-middle*f.Step, 2*math.Pi)
	beam := int(math.Round(middle + turn/f.Step))
	if f.FullCircle() {
		return min(max(beam, 0), f.Beams-1)
	}
	return beam
}

// Picture returns ranges that were measured along the beams of source as the
// readings of f. Many spinning sensors give a different fan on every turn.
func (f Fan) Picture(ranges []float32, source Fan) recording.Picture {
	readings := ranges
	if source != f {
		readings = make([]float32, f.Beams)
		for i := range readings {
			readings[i] = float32(math.NaN())
			if beam := source.nearest(f.angle(i)); beam >= 0 && beam < len(ranges) {
				readings[i] = ranges[beam]
			}
		}
	}
	return recording.Picture{Image: frame.Image{Size: frame.Size{Width: f.Beams, Height: 1}, Channels: 1}, Readings: readings}
}

// Images describes a stream of scans along f.
func (f Fan) Images() *recording.Images {
	span := math.Abs(f.Step) * float64(f.Beams)
	if f.FullCircle() {
		span = 2 * math.Pi
	}
	start := min(f.First, f.angle(f.Beams-1)) - math.Abs(f.Step)/2
	return &recording.Images{
		Sensor: robotlog.Sensor{Kind: robotlog.Scan, StartAngle: start, Span: span},
		WrapX:  f.FullCircle(), Masked: true,
		DrawSize: frame.Size{Width: min(max(f.Beams, 32), 180), Height: 64},
		Draw: func(p recording.Picture, sensor robotlog.Sensor, size frame.Size) frame.Image {
			return Grid{sensor, size}.Draw(f, p.Readings)
		},
	}
}

// Grid relates the pixels of a scan image to the plane.
type Grid struct {
	robotlog.Sensor
	frame.Size
}

// limits returns the distances at the bottom and top edges. They are kept
// apart by a ratio of 2 to 64, whatever the readings were.
func (g Grid) limits() (near, far float64) {
	far = max(g.Far, 1e-3)
	return min(max(g.Near, far/64), far/2), far
}

func (g Grid) direction(x float64) float64 { return g.StartAngle + (x+0.5)*g.Span/float64(g.Width) }

func (g Grid) distance(y float64) float64 {
	near, far := g.limits()
	return far * math.Pow(near/far, (y+0.5)/float64(g.Height))
}

// Point is a place in the sensor's plane, in metres: X ahead and Y to the left.
type Point struct{ X, Y float64 }

// Point returns the place that pixel (x, y) stands for.
func (g Grid) Point(x, y float64) Point {
	sin, cos := math.Sincos(g.direction(x))
	distance := g.distance(y)
	return Point{distance * cos, distance * sin}
}

// Scales returns the columns per radian, and the rows per unit of the distance's logarithm.
func (g Grid) Scales() (columns, rows float64) {
	near, far := g.limits()
	return float64(g.Width) / g.Span, float64(g.Height) / math.Log(near/far)
}

// Pixel is the inverse of Point. Of the columns a whole turn apart, it returns the one nearest to around.
func (g Grid) Pixel(p Point, around float64) (x, y float64) {
	_, far := g.limits()
	columns, rows := g.Scales()
	turn := math.Remainder(math.Atan2(p.Y, p.X)-g.direction(around), 2*math.Pi)
	return around + turn*columns, math.Log(max(math.Hypot(p.X, p.Y), 1e-9)/far)*rows - 0.5
}

// hit is a return, with its squared range.
type hit struct {
	Point
	squared float64
}

// Draw returns the image of a scan. A pixel at distance d from the nearest
// return is 1 + 254/√(1 + (d/σ)²), where σ is the depth of three rows in the
// middle of the image, so that walls are not aliased. A column that has no return is 0, the masked value.
func (g Grid) Draw(fan Fan, ranges []float32) frame.Image {
	hits := make([]hit, 0, len(ranges))
	for i, r := range ranges {
		if r := float64(r); isReturn(r) {
			sin, cos := math.Sincos(fan.angle(i))
			hits = append(hits, hit{Point{r * cos, r * sin}, r * r})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.squared, b.squared) })
	distances := make([]float64, g.Height)
	for y := range distances {
		distances[y] = g.distance(float64(y))
	}
	near, far := g.limits()
	_, rows := g.Scales()
	sharpness := rows * rows / (9 * near * far) // 1/σ²

	im := frame.New(g.Size, 1)
	lines := make([]line, 0, len(hits))
	for x := range g.Width {
		if !g.hasReturn(fan, ranges, x) {
			continue
		}
		nearest := envelope(lines, hits, g.direction(float64(x)))
		for y := g.Height - 1; y >= 0; y-- {
			rho := distances[y]
			for len(nearest) > 1 && nearest[1].at(rho) <= nearest[0].at(rho) {
				nearest = nearest[1:]
			}
			squared := max(0, rho*rho+nearest[0].at(rho))
			im.Pix[y*g.Width+x] = uint8(1.5 + 254/math.Sqrt(1+squared*sharpness))
		}
	}
	return im
}

func isReturn(r float64) bool { return r > 0 && r <= math.MaxFloat32 }

// hasReturn reports whether any of the beams that fall in a column came back.
func (g Grid) hasReturn(fan Fan, ranges []float32, x int) bool {
	beams := max(1, int(math.Round(g.Span/float64(g.Width)/math.Abs(fan.Step))))
	for i := range beams {
		beam := fan.nearest(g.direction(float64(x) - 0.5 + (float64(i)+0.5)/float64(beams)))
		if beam >= 0 && beam < len(ranges) && isReturn(float64(ranges[beam])) {
			return true
		}
	}
	return false
}

// line is the squared distance from a hit to the point ρ along a ray, less ρ².
type line struct{ squared, along float64 }

func (l line) at(rho float64) float64 { return l.squared - 2*l.along*rho }

// envelope returns, in order, the hits that are the nearest to some point of a
// ray: the lower envelope of their lines. It takes linear time because hits
// ascend by range, so only one that lies farther along the ray can take over.
func envelope(lines []line, hits []hit, direction float64) []line {
	sin, cos := math.Sincos(direction)
	lines = lines[:0]
	farthest := math.Inf(-1)
	for _, h := range hits {
		next := line{h.squared, h.X*cos + h.Y*sin}
		if next.along <= farthest {
			continue
		}
		farthest = next.along
		for n := len(lines); n >= 2; n-- {
			a, b := lines[n-2], lines[n-1]
			if (next.squared-a.squared)*(b.along-a.along) > (b.squared-a.squared)*(next.along-a.along) {
				break
			}
			lines = lines[:n-1] // next takes over from a before b does
		}
		lines = append(lines, next)
	}
	return lines
}
