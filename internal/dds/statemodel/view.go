package statemodel

import (
	"cmp"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// pyramid lists the sizes at which frames are compared, coarsest first. The finest is no more than 320×240, which
// already has two hundred pixels for each node.
func pyramid(size frame.Size) []frame.Size {
	const finest, coarsest = 320 * 240, 40 * 30
	var sizes []frame.Size
	for ; ; size = (frame.Size{Width: (size.Width + 1) / 2, Height: (size.Height + 1) / 2}) {
		if size.Pixels() <= finest {
			sizes = append(sizes, size)
		}
		if size.Pixels() < coarsest {
			slices.Reverse(sizes)
			return sizes
		}
	}
}

// evidence is what a pair says about the flow at one node: the Gauss-Newton system [xx xy; xy yy] δ = (x, y) for its
// change, and the squared differences that are left.
type evidence struct{ xx, xy, yy, x, y, squares float32 }

func (e *evidence) add(share float32, other *evidence) {
	e.xx, e.xy, e.yy = e.xx+share*other.xx, e.xy+share*other.xy, e.yy+share*other.yy
	e.x, e.y, e.squares = e.x+share*other.x, e.y+share*other.y, e.squares+share*other.squares
}

// information is the mean curvature over directions.
func (e *evidence) information() float64 { return float64(e.xx+e.yy) / 2 }

// A view is one goroutine's working space for comparing pairs of frames at one size, on one lattice.
type view struct {
	log     *robotlog.Log
	size    frame.Size
	sampler sampler
	// before has one more column than the frame, a copy of the first, for frames that wrap around.
	before, after, sources, warped, sum []texel.Texel
	evidence, line                      []evidence
	readings                            []texel.Reading
	dx, dy, nodeLine                    []float32
}

func newView(log *robotlog.Log, size frame.Size, l lattice) *view {
	texels := func(n int) []texel.Texel { return make([]texel.Texel, n) }
	n := size.Pixels()
	return &view{
		log: log, size: size, sampler: l.atPixels(size),
		before: texels(n + size.Height), after: texels(n), sources: texels(n), warped: texels(n), sum: texels(n),
		evidence: make([]evidence, l.nodes()), line: make([]evidence, l.Columns), readings: make([]texel.Reading, n),
		dx: make([]float32, size.Width), dy: make([]float32, size.Width), nodeLine: make([]float32, l.Columns),
	}
}

// show puts a pair of frames in view.
func (v *view) show(before, after frame.Image) {
	width := v.size.Width
	v.read(before)
	for y := range v.size.Height {
		row := v.before[y*(width+1):][:width+1]
		texel.Widen(row[:width], v.readings[y*width:])
		row[width] = row[0]
	}
	v.read(after)
	texel.Widen(v.after, v.readings)
}

// read shrinks a frame into readings. Invalid pixels are filled first, so that they do not darken their neighbours.
func (v *view) read(im frame.Image) {
	if !v.log.Masked || im.Size == v.size {
		predict.Read(v.readings, im.Resize(v.size), v.log.Masked)
		return
	}
	filled, valid := predict.PictureOf(im, true), frame.New(im.Size, 1)
	for i := range filled.Pixels {
		valid.Pix[i] = uint8(255 * filled.Pixels[i][texel.Certainty])
	}
	predict.Read(v.readings, filled.Image(im.Channels).Resize(v.size), false)
	for i, share := range valid.Resize(v.size).Pix {
		v.readings[i][texel.Certainty] = share >> 7
	}
}

// scale is the number of the view's pixels in one of the log's, along each axis.
func (v *view) scale() (x, y float32) {
	return float32(v.size.Width) / float32(v.log.Size.Width), float32(v.size.Height) / float32(v.log.Size.Height)
}

// warp moves the first frame by a flow, and returns the gain that matches its exposure to the second's.
func (v *view) warp(flow []float64) (gain float32) {
	const slack = 0.1 // pixels: keeps the outermost rows in view when the flow is all but horizontal
	width := v.size.Width
	scaleX, scaleY := v.scale()
	right, bottom := float32(width-1), float32(v.size.Height-1)
	for y := range v.size.Height {
		v.sampler.row(v.dx, v.nodeLine, flow, 0, y)
		v.sampler.row(v.dy, v.nodeLine, flow, 1, y)
		for x := range width {
			sx, sy, inView := float32(x)+scaleX*v.dx[x], float32(y)+scaleY*v.dy[x], float32(1)
			if v.log.WrapX {
				sx = texel.Wrap(sx, width)
			} else if sx < 0 || sx > right {
				sx, inView = min(sx, right), 0
			}
			if sy < -slack || sy > bottom+slack {
				inView = 0
			}
			v.sources[y*width+x] = texel.Texel{sx, sy, 0, inView * v.after[y*width+x][texel.Certainty]}
		}
	}
	texel.Warp(v.warped, v.before, width+1, v.sources)
	var was, is float32 = 1, 1
	for i := range v.warped {
		a, b := &v.warped[i], &v.after[i]
		was, is = was+a[texel.Certainty]*(a[0]+a[1]+a[2]), is+a[texel.Certainty]*(b[0]+b[1]+b[2])
	}
	return is / was
}

// blur is what sampling at a position adds to an image, in second differences of twice that image.
func blur(position float32) float32 {
	fraction := position - float32(int32(position))
	return fraction * (1 - fraction) / 4
}

// outlierLevel is the difference, in grey levels, beyond which a pixel's cost grows linearly instead of squared.
const outlierLevel = 12

// compare returns the evidence at each node about a flow. It is valid until the next call.
func (v *view) compare(flow []float64) []evidence {
	gain := v.warp(flow)
	width, height := v.size.Width, v.size.Height
	// Slopes are those of the two images' mean, which makes a step exact to second order.
	sum := v.sum
	for i := range sum {
		a, b := &v.warped[i], &v.after[i]
		sum[i] = texel.Texel{gain*a[0] + b[0], gain*a[1] + b[1], gain*a[2] + b[2]}
	}
	scaleX, scaleY := v.scale()
	scaleX, scaleY = scaleX/4, scaleY/4
	clear(v.evidence)
	for y, down := range v.sampler.down {
		clear(v.line)
		above, here, below := sum[max(y-1, 0)*width:][:width], sum[y*width:][:width], sum[min(y+1, height-1)*width:][:width]
		warped, after, sources := v.warped[y*width:][:width], v.after[y*width:][:width], v.sources[y*width:][:width]
		for x, across := range v.sampler.across[:width] {
			if warped[x][texel.Certainty] < texel.Sure {
				continue
			}
			left, right, up, under, a, b := &here[max(x-1, 0)], &here[min(x+1, width-1)], &above[x], &below[x], &warped[x], &after[x]
			x0, x1, x2 := right[0]-left[0], right[1]-left[1], right[2]-left[2]
			y0, y1, y2 := under[0]-up[0], under[1]-up[1], under[2]-up[2]
			// Bilinear sampling blurs. Unless that is taken out, the fit counters it by squeezing thin things thinner.
			blurX, blurY, c := blur(sources[x][0]), blur(sources[x][1]), &here[x]
			blurs := 2 * (blurX + blurY)
			d0 := b[0] - gain*a[0] + blurX*(left[0]+right[0]) + blurY*(up[0]+under[0]) - blurs*c[0]
			d1 := b[1] - gain*a[1] + blurX*(left[1]+right[1]) + blurY*(up[1]+under[1]) - blurs*c[1]
			d2 := b[2] - gain*a[2] + blurX*(left[2]+right[2]) + blurY*(up[2]+under[2]) - blurs*c[2]
			e := evidence{
				xx: x0*x0 + x1*x1 + x2*x2, xy: x0*y0 + x1*y1 + x2*y2, yy: y0*y0 + y1*y1 + y2*y2,
				x: x0*d0 + x1*d1 + x2*d2, y: y0*d0 + y1*d1 + y2*d2, squares: d0*d0 + d1*d1 + d2*d2,
			}
			weight := 1 / float32(math.Sqrt(float64(1+e.squares*(1.0/(3*outlierLevel*outlierLevel)))))
			v.line[across.first].add(weight-weight*across.share, &e)
			v.line[across.second].add(weight*across.share, &e)
		}
		for c, e := range v.line {
			e = evidence{e.xx * scaleX * scaleX, e.xy * scaleX * scaleY, e.yy * scaleY * scaleY, e.x * scaleX, e.y * scaleY, e.squares}
			v.evidence[down.first*len(v.line)+c].add(1-down.share, &e)
			v.evidence[down.second*len(v.line)+c].add(down.share, &e)
		}
	}
	return v.evidence
}

// A pairReader reads pairs of frames into buffers that it reuses.
type pairReader struct {
	log           *robotlog.Log
	before, after frame.Image
}

func newPairReader(log *robotlog.Log) pairReader {
	return pairReader{log, frame.New(log.Size, log.Channels), frame.New(log.Size, log.Channels)}
}

// read loads frames k and k+1.
func (r pairReader) read(k int) error {
	return cmp.Or(r.log.Frame(k, r.before.Pix), r.log.Frame(k+1, r.after.Pix))
}
