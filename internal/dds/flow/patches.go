package flow

import "example.com/diffeolab/internal/numeric/texel"

const (
	patchSide = 8
	// patchStride makes neighbouring patches overlap by half.
	patchStride = patchSide / 2
	patchPixels = patchSide * patchSide
	// maxSteps bounds the Gauss–Newton steps of a patch in each sweep. Most settle in two.
	maxSteps = 6
	// settled is the squared length of a step, in pixels, that is not worth checking.
	settled = 0.1 * 0.1
	// flatness is added to a patch's squared slopes, so that it stays put along a direction without texture.
	flatness = 0.25 * patchPixels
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
func (l *level) alignPatches() {
	for i := range l.patches {
		p := &l.patches[i]
		l.measureSlopes(p)
		start := l.cells[(p.y+patchSide/2)/2*l.lattice.Width+(p.x+patchSide/2)/2]
		p.dx, p.dy, p.fit = start[0], start[1], l.compare(p, start[0], start[1])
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
	var x, y, xx, xy, yy float32
	for row := range patchSide {
		texels := (*[patchSide]texel.Texel)(l.after.texels[(p.y+row)*l.Width+p.x:])
		for i := range texels {
			gx, gy := texels[i][1], texels[i][2]
			x, y, xx, xy, yy = x+gx, y+gy, xx+gx*gx, xy+gx*gy, yy+gy*gy
		}
	}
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
	return row*l.pitch() + column, fx, fy
}

func (l *level) compare(p *patch, dx, dy float32) fit {
	offset, fx, fy := l.locate(float32(p.x)+dx, float32(p.y)+dy)
	pitch := l.pitch()
	var above [patchSide]float32
	source := (*[patchSide + 1]float32)(l.before.padded[offset:])
	for i := range above {
		above[i] = source[i] + fx*(source[i+1]-source[i])
	}
	var sum, squares, x, y float32
	for row := range patchSide {
		source = (*[patchSide + 1]float32)(l.before.padded[offset+(row+1)*pitch:])
		target := (*[patchSide]texel.Texel)(l.after.texels[(p.y+row)*l.Width+p.x:])
		for i := range patchSide {
			below := source[i] + fx*(source[i+1]-source[i])
			r := above[i] + fy*(below-above[i]) - target[i][0]
			above[i] = below
			sum, squares, x, y = sum+r, squares+r*r, x+r*target[i][1], y+r*target[i][2]
		}
	}
	return fit{squares - sum*sum/patchPixels, sum / patchPixels, x - sum*p.meanX, y - sum*p.meanY}
}

// averagePatches gives each cell the mean shift of the patches that cover it, weighted by how well each fits there.
func (l *level) averagePatches() {
	const (
		start = 1e-6 // the weight of a cell's own flow, which stays only if the image is too small for a patch
		noise = 2    // grey levels: smaller differences do not tell patches apart
	)
	for i := range l.cells {
		l.cells[i] = texel.Texel{start * l.cells[i][0], start * l.cells[i][1], start, 1}
	}
	before, after, pitch := l.before.padded, l.after.padded, l.pitch()
	for i := range l.patches {
		p := &l.patches[i]
		source, fx, fy := l.locate(float32(p.x)+p.dx+0.5, float32(p.y)+p.dy+0.5)
		for y := 0; y < patchSide; y += 2 {
			cells := l.cells[(p.y+y+1)/2*l.lattice.Width+(p.x+1)/2:][:patchSide/2]
			top, bottom := before[source+y*pitch:][:patchSide], before[source+(y+1)*pitch:][:patchSide]
			target := after[l.offset(p.x, p.y+y):][:pitch+patchSide]
			for c := range cells {
				x := 2 * c
				upper, lower := top[x]+fx*(top[x+1]-top[x]), bottom[x]+fx*(bottom[x+1]-bottom[x])
				mean := (target[x] + target[x+1] + target[pitch+x] + target[pitch+x+1]) * 0.25
				r := upper + fy*(lower-upper) - mean - p.fit.offset
				weight := 1 / (noise*noise + r*r + p.fit.cost*(1.0/patchPixels))
				cells[c][0] += weight * p.dx
				cells[c][1] += weight * p.dy
				cells[c][2] += weight
			}
		}
	}
	for i, c := range l.cells {
		l.cells[i] = texel.Texel{c[0] / c[2], c[1] / c[2], 0, 1}
	}
}
