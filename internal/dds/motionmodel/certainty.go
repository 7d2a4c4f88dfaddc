package motionmodel

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// tolerance is the RMS difference over its channels, in grey levels, within which a pixel is right: 5% of full scale.
	tolerance = 0.05 * 255
	// clues is the number of things from which a cell's certainty is told: see cluesAt.
	clues = 8
)

// measureContrast finds how much the painted layers differ near each cell. A misplaced pixel is wrong only where they do.
func (c *canvas) measureContrast() {
	// Every other pixel of every other row is enough, since a cell covers at least four each way.
	clear(c.contrast)
	share := 4 * float32(len(c.contrast)) / float32(c.size.Pixels())
	step := float32(c.lattice.Width) / float32(c.size.Width)
	for y := 0; y < c.size.Height; y += 2 {
		cells := c.contrast[y*c.lattice.Height/c.size.Height*c.lattice.Width:]
		for x := 0; x < c.size.Width; x += 2 {
			i, cell := y*c.size.Width+x, &cells[int(float32(x)*step)]
			green := c.layers[warped][i][1]
			fine, coarse := green-c.layers[blurred][i][1], green-c.layers[blurred+2][i][1]
			cell[0] += share * fine * fine
			cell[1] += share * coarse * coarse
		}
	}
	soften(c.contrast, c.spareCells, c.lattice)
}

// cluesAt returns a constant, a cell's haze, and its fine and coarse contrast. Each comes again times the plan's
// length, since the scene itself changes in a long plan and they then tell less.
func (c *canvas) cluesAt(cell int) [clues]float64 {
	contrast, haze, n := &c.contrast[cell], float64(c.cells[cell][doubt]), c.logSteps
	fine, coarse := math.Log(1+float64(contrast[0])), math.Log(1+float64(contrast[1]))
	return [clues]float64{1, haze, fine, coarse, n, n * haze, n * fine, n * coarse}
}

func chance(odds, given *[clues]float64) float64 {
	return 1 / (1 + math.Exp(-floats.Dot(odds[:], given[:])))
}

// judge gives each pixel of the blend its certainty: the chance that it is right, if its source is in view.
func (c *canvas) judge(odds *[clues]float64) {
	c.measureContrast()
	for cell := range c.spareCells {
		given := c.cluesAt(cell)
		c.spareCells[cell][texel.Certainty] = float32(chance(odds, &given))
	}
	c.spread.Resample(c.spare, c.spareCells)
	for i := range c.out.Pixels {
		var z float32
		if c.inView(i) {
			z = c.spare[i][texel.Certainty] * c.layers[warped][i][texel.Certainty]
		}
		c.out.Pixels[i][texel.Certainty] = z
	}
}

func (c *canvas) inView(pixel int) bool {
	at := &c.phi.Texels[pixel]
	return at[0] >= -0.5 && at[1] >= -0.5 && at[0] <= float32(c.size.Width)-0.5 && at[1] <= float32(c.size.Height)-0.5
}

// A verdict says whether a left-out pixel was predicted rightly.
type verdict struct {
	clues [clues]float64
	right bool
}

// fitOdds is logistic regression by Newton's method. The ridge keeps it finite if all verdicts are alike.
func fitOdds(verdicts []verdict) (odds [clues]float64, err error) {
	const steps, ridge = 8, 1
	for range steps {
		curvature, slope := make([]float64, clues*clues), floats.ScaleTo(make([]float64, clues), -ridge, odds[:])
		for i := range verdicts {
			v := &verdicts[i]
			p := chance(&odds, &v.clues)
			surprise := -p
			if v.right {
				surprise = 1 - p
			}
			for a, x := range &v.clues {
				slope[a] += surprise * x
				for b, y := range &v.clues {
					curvature[a*clues+b] += p * (1 - p) * x * y
				}
			}
		}
		step, err := linalg.Solve(mat.NewDense(clues, clues, curvature), ridge, mat.NewDense(clues, 1, slope))
		if err != nil {
			return odds, err
		}
		floats.Add(odds[:], mat.Col(nil, 0, step))
	}
	return odds, nil
}

// verdicts blends the spots that are in view, and compares them with what was observed.
func (e *easel) verdicts(spots []spot) (verdicts []verdict) {
	for i := 0; i < len(spots); i += 3 { // so few numbers need few spots
		s := &spots[i]
		var squares float32
		for channel, difference := range s.observed {
			for layer, w := range e.weights[s.reach].Row(s.haze) {
				difference -= w * s.layers[layer][channel]
			}
			squares += difference * difference
		}
		if s.inView {
			verdicts = append(verdicts, verdict{s.clues, squares/3 < tolerance*tolerance})
		}
	}
	return verdicts
}
