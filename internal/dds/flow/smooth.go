package flow

import (
	"math"

	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// stiffness weighs the flow's total variation against the pixels' differences.
	stiffness = 3
	// faint is the squared slope, in grey levels per pixel, below which a pixel says little about motion.
	faint = 4
	// small is the squared difference, in pixels, below which both penalties are quadratic.
	small = 0.05 * 0.05
	// sweeps of over-relaxation carry information a few cells; the patches have done the rest.
	sweeps     = 6
	relaxation = 1.6
)

// An equation gives a cell's flow (u, v) from its neighbours'. The equations have a border of zeros.
type equation struct {
	u, v        float32
	xx, xy, yy  float32 // the normal matrix, and then its inverse
	x, y        float32
	right, down float32 // the ties to two neighbours
}

// smooth takes one reweighted least-squares step on Σ |before(φ(s)) − after(s)| / |slope| + stiffness·Σ |∇φ|.
func (l *level) smooth() {
	pitch := l.lattice.Width + 2
	row := func(y int) []equation { return l.equations[(y+1)*pitch+1:][:l.lattice.Width] }
	l.spread.Map(l.sources, l.cells).Warp(l.warped, l.before.texels)
	for y := range l.lattice.Height {
		for x := range row(y) {
			cell := &l.cells[y*l.lattice.Width+x]
			row(y)[x] = equation{u: cell[0], v: cell[1]}
		}
	}
	exposure := l.exposure()
	for y := range l.Height {
		l.addPixels(row(y/2), y, exposure)
	}
	for y := range l.lattice.Height {
		for x := range l.lattice.Width {
			l.tie((y+1)*pitch+x+1, x+1 < l.lattice.Width, y+1 < l.lattice.Height)
		}
	}
	for range sweeps {
		for colour := range 2 { // as on a chessboard, so that no cell waits for the one before it
			for y := range l.lattice.Height {
				relax(l.equations[y*pitch:][:3*pitch], 1+(y+colour)%2)
			}
		}
	}
	for y := range l.lattice.Height {
		for x, e := range row(y) {
			l.cells[y*l.lattice.Width+x] = texel.Texel{e.u, e.v, 0, 1}
		}
	}
}

// exposure is the mean change in brightness that the patches found.
func (l *level) exposure() (mean float32) {
	for i := range l.patches {
		mean += l.patches[i].fit.offset / float32(len(l.patches))
	}
	return mean
}

func (l *level) addPixels(equations []equation, y int, exposure float32) {
	right, bottom := float32(l.Width-1), float32(l.Height-1)
	sources, warped, after := l.sources[y*l.Width:][:l.Width], l.warped[y*l.Width:][:l.Width], l.after.texels[y*l.Width:][:l.Width]
	for x := range after {
		at, a, b := &sources[x], &warped[x], &after[x]
		if at[0] < 0 || at[0] > right || at[1] < 0 || at[1] > bottom {
			continue
		}
		r, gx, gy := a[0]-b[0]-exposure, (a[1]+b[1])*0.5, (a[2]+b[2])*0.5
		slope := gx*gx + gy*gy + faint
		weight := a[texel.Certainty] * b[texel.Certainty] / root(slope*(r*r+small*slope))
		e, wx, wy := &equations[x/2], weight*gx, weight*gy
		e.xx, e.xy, e.yy, e.x, e.y = e.xx+wx*gx, e.xy+wx*gy, e.yy+wy*gy, e.x-wx*r, e.y-wy*r
	}
}

// tie joins equation i to its neighbours and inverts its matrix. Those above and to the left are already tied.
func (l *level) tie(i int, hasRight, hasBelow bool) {
	const rest = 1e-3 // keeps a lone cell without texture solvable
	pitch := l.lattice.Width + 2
	e := &l.equations[i]
	strength := func(n *equation) float32 { return stiffness / root((n.u-e.u)*(n.u-e.u)+(n.v-e.v)*(n.v-e.v)+small) }
	if hasRight {
		e.right = strength(&l.equations[i+1])
	}
	if hasBelow {
		e.down = strength(&l.equations[i+pitch])
	}
	e.x, e.y = e.x+e.xx*e.u+e.xy*e.v, e.y+e.xy*e.u+e.yy*e.v
	ties := rest + e.right + e.down + l.equations[i-1].right + l.equations[i-pitch].down
	xx, yy := e.xx+ties, e.yy+ties
	inverse := 1 / (xx*yy - e.xy*e.xy)
	e.xx, e.xy, e.yy = yy*inverse, -e.xy*inverse, xx*inverse
}

// relax updates every second equation in the middle one of three rows.
func relax(rows []equation, first int) {
	pitch := len(rows) / 3
	above, middle, below := rows[:pitch], rows[pitch:][:pitch], rows[2*pitch:][:pitch]
	for i := first; i < pitch-1; i += 2 {
		e, left, right, up, down := &middle[i], &middle[i-1], &middle[i+1], &above[i], &below[i]
		x := e.x + left.right*left.u + e.right*right.u + up.down*up.u + e.down*down.u
		y := e.y + left.right*left.v + e.right*right.v + up.down*up.v + e.down*down.v
		e.u += relaxation * (e.xx*x + e.xy*y - e.u)
		e.v += relaxation * (e.xy*x + e.yy*y - e.v)
	}
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }
