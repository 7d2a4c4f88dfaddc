package plan

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// fineStride spaces the samples of the two finer scales.
	fineStride = 2
	// iterations is the most Gauss-Newton steps at one scale, and settled the step, in pixels, that ends them.
	iterations, settled = 4, 0.2
	// outlier is the difference, in units of local contrast, at which a sample has half of its weight.
	outlier = 0.7
	// stiffness holds the correction at zero where the image leaves it open. It is as much as one sample weighs.
	stiffness = 0.05
	// One in survivors of the matches goes on to the next scale, unless its score is a hopeless share of the best.
	survivors, hopeless = 3, 0.5
	// mostSurvivors bounds the time at the finer scales. A true match that was aligned is among the first few.
	mostSurvivors = 12
)

// whole is the weight of a sample that touches no pixel that is left out, but for rounding.
const whole = 0.999

// lever is the distance in pixels at which a correction's linear part is measured.
const lever = 20

// A match is an atlas entry's map with an affine correction, which makes up for the gaps between entries and for
// what the model gets wrong.
type match struct {
	entry int
	// correction adds a·(1, u, v) to x and b·(1, u, v) to y, where (u, v) is the goal's pixel less middle, over lever.
	correction [6]float64
	middle     texel.Texel
	// pixels are points of the goal, and sources where the entry's plan finds them in the start.
	pixels, sources []texel.Texel
	// score is the evidence that the frames show the same thing, and slopes the correlation of their slopes.
	score, slopes float64
}

// refine aligns some entries from the first scale on, and returns the best match, or nil if there is none.
func (p *Planner) refine(start, goal *View, entries []int, first int) *match {
	var matches []*match
	for _, e := range entries {
		matches = append(matches, &match{entry: e})
	}
	if len(matches) == 0 {
		return nil
	}
	for scale, stride := range [len(bands)]int{coarseStride, fineStride, fineStride} {
		for _, m := range matches {
			switch scale {
			case 0:
				p.trace(m, p.coarse)
				m.middle = mean(m.pixels)
			case 1:
				p.trace(m, p.fine)
			}
			ofStart, ofGoal := alike(max(scale, first), p.atlas[m.entry].shape)
			found, wanted := p.align(m, start.scales[ofStart], goal.scales[ofGoal])
			m.weigh(found, wanted, p.overlap(1, stride, p.atlas[m.entry].shape), scale == len(bands)-1)
		}
		slices.SortStableFunc(matches, func(a, b *match) int { return cmp.Compare(b.score, a.score) })
		kept, least := min((len(matches)+survivors-1)/survivors, mostSurvivors), hopeless*matches[0].score
		matches = slices.DeleteFunc(matches[:kept], func(m *match) bool { return m.score < least })
	}
	return matches[0]
}

// trace keeps the points of a lattice that the match's plan finds in the start, or nearly.
func (p *Planner) trace(m *match, lattice []texel.Texel) {
	const slack = 5 // pixels: as far as a correction usually goes
	sources := slices.Clone(lattice)
	p.set.Trace(sources, p.planOf(m.entry))
	p.turn(sources, &p.atlas[m.entry])
	m.pixels, m.sources = make([]texel.Texel, 0, len(lattice)), sources[:0]
	width, height := float32(p.set.Width), float32(p.set.Height)
	for i, s := range sources {
		if (p.set.WrapX || s[0] > -slack && s[0] < width+slack) && s[1] > -slack && s[1] < height+slack {
			m.pixels, m.sources = append(m.pixels, lattice[i]), append(m.sources, s)
		}
	}
}

func mean(points []texel.Texel) (middle texel.Texel) {
	for _, point := range points {
		middle[0] += point[0] / float32(len(points))
		middle[1] += point[1] / float32(len(points))
	}
	return middle
}

func (m *match) offset(i int) (u, v float32) {
	return (m.pixels[i][0] - m.middle[0]) * (1.0 / lever), (m.pixels[i][1] - m.middle[1]) * (1.0 / lever)
}

// correct fills points with the corrected sources.
func (m *match) correct(points []texel.Texel) {
	var c [6]float32
	for k, value := range m.correction {
		c[k] = float32(value)
	}
	for i, s := range m.sources {
		u, v := m.offset(i)
		points[i] = texel.Texel{s[0] + c[0] + c[1]*u + c[2]*v, s[1] + c[3] + c[4]*u + c[5]*v, 0, 1}
	}
}

// align improves the correction at one scale, and returns the samples of both frames that it brings together.
func (p *Planner) align(m *match, start, goal []texel.Texel) (found, wanted []texel.Texel) {
	n := len(m.pixels)
	buffer := make([]texel.Texel, 3*n)
	wanted, points, found := buffer[:n], buffer[n:2*n], buffer[2*n:]
	p.set.Sample(wanted, goal, m.pixels)
	for step, moving := 0, true; ; step++ {
		m.correct(points)
		p.set.Sample(found, start, points)
		if step == iterations || !moving {
			return found, wanted
		}
		moving = m.improve(found, wanted) > settled
	}
}

// improve takes one robust Gauss-Newton step towards found = wanted, and returns its length.
func (m *match) improve(found, wanted []texel.Texel) float64 {
	// Each product of slopes, and each slope times the difference, is summed against 1, u, v, u², uv and v².
	var xx, xy, yy [6]float32
	var x, y [3]float32
	for i, a := range found {
		weight, difference := a[texel.Certainty]*wanted[i][texel.Certainty], wanted[i][0]-a[0]
		if weight < whole {
			continue
		}
		weight = outlier * outlier / (outlier*outlier + difference*difference)
		u, v := m.offset(i)
		addMoments(&xx, weight*a[1]*a[1], u, v)
		addMoments(&xy, weight*a[1]*a[2], u, v)
		addMoments(&yy, weight*a[2]*a[2], u, v)
		pullX, pullY := weight*difference*a[1], weight*difference*a[2]
		x[0], x[1], x[2] = x[0]+pullX, x[1]+pullX*u, x[2]+pullX*v
		y[0], y[1], y[2] = y[0]+pullY, y[1]+pullY*u, y[2]+pullY*v
	}
	normal, pull := mat.NewSymDense(6, nil), mat.NewVecDense(6, nil)
	for j, row := range [3][3]int{{0, 1, 2}, {1, 3, 4}, {2, 4, 5}} {
		for k, moment := range row {
			normal.SetSym(j, k, float64(xx[moment]))
			normal.SetSym(j, 3+k, float64(xy[moment]))
			normal.SetSym(3+j, 3+k, float64(yy[moment]))
		}
		pull.SetVec(j, float64(x[j]))
		pull.SetVec(3+j, float64(y[j]))
	}
	for k, c := range m.correction {
		normal.SetSym(k, k, normal.At(k, k)+stiffness)
		pull.SetVec(k, pull.AtVec(k)-stiffness*c)
	}
	factor, positive := lapack64.Potrf(normal.RawSymmetric())
	if !positive {
		return 0
	}
	change := pull.RawVector().Data
	lapack64.Potrs(factor, blas64.General{Rows: 6, Cols: 1, Stride: 1, Data: change})
	floats.Add(m.correction[:], change)
	return floats.Norm(change, 2)
}

func addMoments(sums *[6]float32, w, u, v float32) {
	wu, wv := w*u, w*v
	sums[0] += w
	sums[1] += wu
	sums[2] += wv
	sums[3] += wu * u
	sums[4] += wu * v
	sums[5] += wv * v
}
