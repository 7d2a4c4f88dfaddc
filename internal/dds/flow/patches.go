package flow

import (
	"example.com/diffeolab/internal/numeric/square"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	patchSide = square.Side
	// patchStride makes neighbouring patches overlap by half.
	patchStride = patchSide / 2
	patchPixels = patchSide * patchSide
	// maxSteps bounds the Gauss–Newton steps of a patch in each sweep. Most settle in two.
	maxSteps = 6
	// settled is the squared length of a step, in pixels, that is not worth checking.
	settled = 0.1 * 0.1
	// flatness is added to a patch's squared slopes, so that it stays put along a direction without texture.
	flatness = 0.25 * patchPixels
	// noise is the squared difference, in grey levels, below which fits are not told apart.
	noise = 4
)

// A patch is a square of the later frame, with its shift into the earlier one.
type patch struct {
	x, y   int
	dx, dy float32
	fit    fit
	// The mean slopes, and the inverse of the slopes' scatter matrix.
	meanX, meanY, xx, xy, yy float32
}

// A fit compares a patch with the earlier frame, apart from their mean brightness.
type fit struct {
	cost, offset float32 // Σ (r − offset)², and the mean of r
	x, y         float32 // half of the cost's gradient
}

func (l *level) placePatches() {
	corners := func(side int) (at []int) {
		for start := 0; start+patchSide < side; start += patchStride {
			at = append(at, start)
		}
		if side >= patchSide {
			at = append(at, side-patchSide)
		}
		return at
	}
	across := corners(l.Width)
	l.columns = len(across)
	for _, y := range corners(l.Height) {
		for _, x := range across {
			l.patches = append(l.patches, patch{x: x, y: y})
		}
	}
}

// alignPatches sweeps forwards and backwards. Each patch first tries the shifts of the neighbours just visited,
// which carries a good match across a region whose start was too far off.
func (l *level) alignPatches(coarser *level) {
	for i := range l.patches {
		p := &l.patches[i]
		l.measureSlopes(p)
		p.dx, p.dy = 0, 0
		if coarser != nil {
			p.dx, p.dy = coarser.shiftAt(p.x+patchSide/2, p.y+patchSide/2)
		}
		p.fit = l.compare(p, p.dx, p.dy)
		if i%l.columns > 0 {
			l.borrow(p, &l.patches[i-1])
		}
		if i >= l.columns {
			l.borrow(p, &l.patches[i-l.columns])
		}
		l.descend(p)
	}
	for i := len(l.patches) - 1; i >= 0; i-- {
		p := &l.patches[i]
		fromRight := (i+1)%l.columns > 0 && l.borrow(p, &l.patches[i+1])
		fromBelow := i+l.columns < len(l.patches) && l.borrow(p, &l.patches[i+l.columns])
		if fromRight || fromBelow {
			l.descend(p)
		}
	}
	l.averagePatches()
}

func (l *level) measureSlopes(p *patch) {
	start := l.offset(p.x, p.y)
	// The patch, compared with itself two pixels away, has twice its slope as the difference.
	slope := func(step int) square.Sums {
		return square.Compare(l.after[start+step:], l.after[start-step:], l.after[start-l.pitch:], l.pitch, 0, 0)
	}
	across, down := slope(1), slope(l.pitch)
	x, y, xx, xy, yy := across.R/2, down.R/2, across.RR/4, across.RY/4, down.RR/4
	p.meanX, p.meanY = x/patchPixels, y/patchPixels
	xx, xy, yy = xx-x*p.meanX+flatness, xy-x*p.meanY, yy-y*p.meanY+flatness
	determinant := xx*yy - xy*xy
	p.xx, p.xy, p.yy = yy/determinant, -xy/determinant, xx/determinant
}

// borrow tries a neighbour's shift, unless it is so near that descending would find it.
func (l *level) borrow(p, neighbour *patch) bool {
	const near = 0.5 * 0.5
	dx, dy := neighbour.dx-p.dx, neighbour.dy-p.dy
	return dx*dx+dy*dy > near && l.try(p, neighbour.dx, neighbour.dy)
}

func (l *level) try(p *patch, dx, dy float32) bool {
	f := l.compare(p, dx, dy)
	better := f.cost < p.fit.cost
	if better {
		p.dx, p.dy, p.fit = dx, dy, f
	}
	return better
}

func (l *level) descend(p *patch) {
	for range maxSteps {
		stepX, stepY := p.xx*p.fit.x+p.xy*p.fit.y, p.xy*p.fit.x+p.yy*p.fit.y
		length := stepX*stepX + stepY*stepY
		if length < settled {
			p.dx, p.dy, p.fit.x, p.fit.y = p.dx-stepX, p.dy-stepY, 0, 0
			return
		}
		if length > patchStride*patchStride || !l.try(p, p.dx-stepX, p.dy-stepY) {
			return
		}
	}
}

// locate returns the padded pixel up and left of a point, and the point's distance from it.
func (l *level) locate(x, y float32) (offset int, fx, fy float32) {
	column, fx := texel.Cell(x+margin, l.Width+margin+1)
	row, fy := texel.Cell(y+margin, l.Height+margin+1)
	return row*l.pitch + column, fx, fy
}

func (l *level) compare(p *patch, dx, dy float32) fit {
	source, fx, fy := l.locate(float32(p.x)+dx, float32(p.y)+dy)
	target := l.offset(p.x, p.y)
	s := square.Compare(l.before[source:], l.after[target:], l.after[target-l.pitch:], l.pitch, fx, fy)
	return fit{s.RR - s.R*s.R/patchPixels, s.R / patchPixels, s.RX/2 - s.R*p.meanX, s.RY/2 - s.R*p.meanY}
}

// averagePatches gives each cell the mean shift of the patches that cover it, weighted by how well each fits there.
func (l *level) averagePatches() {
	const weight = 3 // where a cell's sum of weights is kept meanwhile
	clear(l.cells)
	for i := range l.patches {
		p := &l.patches[i]
		source, fx, fy := l.locate(float32(p.x)+p.dx+0.5, float32(p.y)+p.dy+0.5)
		variance := noise + max(p.fit.cost, 0)/patchPixels
		precision := 1 / ((p.xx + p.yy) * variance * patchPixels)
		for y := 0; y < patchSide; y += 2 {
			cells := (*[patchSide / 2]texel.Texel)(l.cells[(p.y+y+1)/2*l.lattice.Width+(p.x+1)/2:])
			top, bottom := patchRow(l.before, source+y*l.pitch), patchRow(l.before, source+(y+1)*l.pitch)
			first, second := patchRow(l.after, l.offset(p.x, p.y+y)), patchRow(l.after, l.offset(p.x, p.y+y+1))
			for c := range cells {
				x, cell := 2*c, &cells[c]
				upper, lower := top[x]+fx*(top[x+1]-top[x]), bottom[x]+fx*(bottom[x+1]-bottom[x])
				r := upper + fy*(lower-upper) - (first[x]+first[x+1]+second[x]+second[x+1])*0.25 - p.fit.offset
				w := 1 / (variance + r*r)
				cell[0] += w * p.dx
				cell[1] += w * p.dy
				cell[Precision] += w * precision
				cell[weight] += w
			}
		}
	}
	for i := range l.cells {
		if c := &l.cells[i]; c[weight] > 0 { // an image too small for a patch stays still
			share := 1 / c[weight]
			c[0], c[1], c[Precision] = c[0]*share, c[1]*share, c[Precision]*share
		}
	}
}

func patchRow(image []float32, start int) *[patchSide]float32 {
	return (*[patchSide]float32)(image[start:])
}
