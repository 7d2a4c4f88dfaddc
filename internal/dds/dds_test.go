package dds

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/pddl"
	"example.com/diffeolab/internal/dds/rddl"
	"example.com/diffeolab/internal/dds/window"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/ddstest"
	"example.com/diffeolab/internal/sim/simcamera"
)

var paperRDDL = rddl.Learner{Delta: window.DefaultDelta, Lambda: 1.0 / 3, Grid: 9, Resolution: 0.25}

func sized(width, pairs int) func(*simcamera.Config) {
	return func(c *simcamera.Config) { c.Size, c.Pairs = frame.Size{Width: width, Height: width * 3 / 4}, pairs }
}

// naiveCost transcribes eq. 6, with the source read bilinearly at (u, v).
func naiveCost(s ddstest.Sample, x, y int, u, v float64) float64 {
	left, top := math.Floor(u), math.Floor(v)
	sum := 0.0
	for k := 0; k < len(s.Frames); k += 2 {
		for c := range s.Channels {
			at := func(im frame.Image, x, y int) float64 {
				return float64(im.Pix[(min(y, s.Height-1)*s.Width+(x+2*s.Width)%s.Width)*s.Channels+c])
			}
			source := at(s.Frames[k], int(left), int(top))
			if u != left || v != top {
				row := func(y int) float64 {
					return at(s.Frames[k], int(left), y)*(left+1-u) + at(s.Frames[k], int(left)+1, y)*(u-left)
				}
				source = row(int(top))*(top+1-v) + row(int(top)+1)*(v-top)
			}
			sum += math.Abs(source - at(s.Frames[k+1], x, y))
		}
	}
	return sum
}

// naivePDDL transcribes eqs. 5 and 6 for one pixel.
func naivePDDL(s ddstest.Sample, delta float64, x, y int) (bestU, bestV int) {
	reachX, reachY := int(math.Ceil(delta*float64(s.Width)))/2, int(math.Ceil(delta*float64(s.Height)))/2
	least, nearest := math.Inf(1), 0
	for v := max(0, y-reachY); v <= min(s.Height-1, y+reachY); v++ {
		for u := x - reachX; u <= x+reachX; u++ {
			if s.WrapX && (2*(u-x) > s.Width || 2*(u-x) <= -s.Width) || !s.WrapX && (u < 0 || u >= s.Width) {
				continue
			}
			cost, distance := naiveCost(s, x, y, float64(u), float64(v)), (u-x)*(u-x)+(v-y)*(v-y)
			if cost < least || cost == least && distance < nearest {
				bestU, bestV, least, nearest = u, v, cost, distance
			}
		}
	}
	return bestU, bestV
}

func checkPDDL(t *testing.T, s ddstest.Sample, o pddl.Learner, every int) {
	t.Helper()
	phi, err := o.Learn(t.Context(), s.Pairs)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < s.Pixels(); i += every {
		if u, v := naivePDDL(s, o.Delta, i%s.Width, i/s.Width); phi.X[i] != float32(u) || phi.Y[i] != float32(v) {
			t.Fatalf("%+v on %v, wrap %v: pixel %d maps to (%v, %v), want (%d, %d)", o, s.Size, s.WrapX, i, phi.X[i], phi.Y[i], u, v)
		}
	}
}

func TestPDDLEqualsEquation6(t *testing.T) {
	photographs := ddstest.Simulated(t, sized(44, 60))
	checkPDDL(t, photographs, pddl.Learner{Delta: 0.375}, 1)
	checkPDDL(t, photographs, pddl.Learner{Delta: 0.375, Exhaustive: true}, 5)
	checkPDDL(t, ddstest.Turning(t, frame.Size{Width: 41, Height: 9}, 8, 4), pddl.Learner{Delta: 0.5}, 1)
	for s := range ddstest.Odd(t, 60) {
		checkPDDL(t, s, pddl.Learner{Delta: []float64{0.125, 0.5, 2}[s.Count%3]}, 1)
	}
}

func TestRDDLCostsEqualEquation6(t *testing.T) {
	for _, s := range []ddstest.Sample{ddstest.Simulated(t, sized(80, 40)), ddstest.Turning(t, frame.Size{Width: 64, Height: 48}, 20, -3.3)} {
		phi, err := paperRDDL.Learn(t.Context(), s.Pairs)
		if err != nil {
			t.Fatal(err)
		}
		for _, i := range []int{0, s.Width - 1, 20*s.Width + 3, s.Pixels() - 1} {
			searches := paperRDDL.TracePixel(s.Pairs, i%s.Width, i/s.Width)
			for j, search := range searches {
				for _, c := range search.Candidates {
					// Each of the two blends rounds to a grey level.
					want, rounding := naiveCost(s, i%s.Width, i/s.Width, c.X, c.Y)/float64(s.Values()), 0.35
					if j == 0 { // A cell's mean takes eight.
						want, rounding = naiveCellCost(s, i, int(c.X), int(c.Y), search.SpacingX, search.SpacingY), 0.7
					}
					if math.Abs(255*c.Cost-want) > rounding || c.Cost < search.Best.Cost {
						t.Fatalf("pixel %d, cycle %d: %+v should cost %v/255, and no less than %+v", i, j, c, want, search.Best)
					}
				}
			}
			if best := searches[len(searches)-1].Best; float32(best.X) != phi.X[i] || float32(best.Y) != phi.Y[i] {
				t.Errorf("pixel %d: the trace ends at %+v, but the map says (%v, %v)", i, best, phi.X[i], phi.Y[i])
			}
		}
	}
}

// naiveCellCost is the mean difference between cells around pixel i and around (x, y), each the mean of 5×5 samples.
func naiveCellCost(s ddstest.Sample, i, x, y int, width, height float64) (cost float64) {
	cell := func(im frame.Image, x, y, c int) (mean float64) {
		for tap := range 25 {
			column := x + int(math.Round(float64(tap%5-2)*width/5))
			row := min(max(y+int(math.Round(float64(tap/5-2)*height/5)), 0), s.Height-1)
			if s.WrapX {
				column = (column + 2*s.Width) % s.Width
			}
			mean += float64(im.Pix[(row*s.Width+min(max(column, 0), s.Width-1))*s.Channels+c]) / 25
		}
		return mean
	}
	for k := 0; k < len(s.Frames); k += 2 {
		for c := range s.Channels {
			cost += math.Abs(cell(s.Frames[k], x, y, c) - cell(s.Frames[k+1], i%s.Width, i/s.Width, c))
		}
	}
	return cost / float64(s.Values())
}

// With few distinct views, a single pixel between two of the first cycle's candidates resembles neither.
func TestRDDLHasNoOutliersOnAShiftBetweenCandidates(t *testing.T) {
	const shift = 3
	random, size := rand.New(rand.NewPCG(3, 4)), frame.Size{Width: 160, Height: 120}
	coarse := frame.New(frame.Size{Width: 60, Height: 30}, 3)
	for i := range coarse.Pix {
		coarse.Pix[i] = uint8(random.IntN(256))
	}
	scene := coarse.Resize(frame.Size{Width: 300, Height: 150})
	var frames []frame.Image
	for view := range 2 * 25 {
		im, left := frame.New(size, 3), shift*(view/2+view%2)
		for y := range size.Height {
			copy(im.Pix[3*y*size.Width:][:3*size.Width], scene.Pix[3*(y*scene.Width+left):])
		}
		frames = append(frames, im)
	}
	phi, err := paperRDDL.Learn(t.Context(), ddstest.FromFrames(t, frames, false).Pairs)
	if err != nil {
		t.Fatal(err)
	}
	outliers := 0
	for i := range phi.X {
		if dx, dy := phi.Displacement(i); math.Hypot(dx-shift, dy) > 1 && i%size.Width+shift < size.Width {
			outliers++
		}
	}
	if outliers > len(phi.X)/100 {
		t.Errorf("%d of %d pixels are over a pixel out", outliers, len(phi.X))
	}
}

func TestRDDLIsSubpixelAccurateOnAnyNumberOfCores(t *testing.T) {
	s := ddstest.Simulated(t, sized(80, 400))
	var motions []model.Motion
	for _, cores := range []int{1, 5} {
		before := runtime.GOMAXPROCS(cores)
		m, err := paperRDDL.BothWays(t.Context(), s.Pairs)
		runtime.GOMAXPROCS(before)
		if err != nil || s.Error(m) > 0.15 {
			t.Fatalf("the error is %v px (%v)", s.Error(m), err)
		}
		motions = append(motions, m)
	}
	if !reflect.DeepEqual(motions[0], motions[1]) {
		t.Error("the map depends on the number of cores")
	}
}

func TestRDDLBothWaysEqualsEachWayAlone(t *testing.T) {
	for s := range ddstest.Odd(t, 90) {
		o := rddl.Learner{Delta: 0.5 * float64(s.Count%4+1), Lambda: 0.5, Grid: 2 + s.Pixels()%4, Resolution: 0.5, MaxCycles: s.Width % 3}
		got, err := o.BothWays(t.Context(), s.Pairs)
		want, errAlone := BothWays(t.Context(), s.Pairs, o.Learn)
		if err != nil || errAlone != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v on %v, wrap %v: the maps differ (%v, %v)", o, s.Size, s.WrapX, err, errAlone)
		}
	}
}

func TestRDDLStaysInView(t *testing.T) {
	for s := range ddstest.Odd(t, 60) {
		phi, err := rddl.Learner{Delta: 0.5 * float64(s.Count%4+1), Lambda: 0.5, Grid: 2 + s.Count, Resolution: 0.1}.Learn(t.Context(), s.Pairs)
		for i := range phi.X {
			if err != nil || !phi.InView(float64(phi.X[i]), float64(phi.Y[i])) {
				t.Fatalf("%v: pixel %d maps to (%v, %v) (%v)", s.Size, i, phi.X[i], phi.Y[i], err)
			}
		}
	}
}

func TestCyclesAreThoseOfFigure5b(t *testing.T) {
	for o, want := range map[rddl.Learner][4]int{
		{Delta: 0.35, Lambda: 1.0 / 3, Grid: 9, Resolution: 1}:               {2, 3, 3, 4},
		{Delta: 0.35, Lambda: 1.0 / 5, Grid: 15, Resolution: 1}:              {1, 2, 2, 3},
		{Delta: 0.35, Lambda: 1.0 / 3, Grid: 9, Resolution: 1, MaxCycles: 1}: {1, 1, 1, 1},
	} {
		for i, cycles := range want {
			if got := o.Cycles(frame.Size{Width: 40 << i, Height: 30 << i}); got != cycles {
				t.Errorf("%+v at width %d: %d cycles, want %d", o, 40<<i, got, cycles)
			}
		}
	}
}

func TestChooseDeltaWidensOnlyForLargeMotion(t *testing.T) {
	for _, step := range []float64{4, 10, 16, 22} {
		s := ddstest.Simulated(t, func(c *simcamera.Config) { sized(80, 200)(c); c.Step = step })
		delta, err := window.ChooseDelta(t.Context(), s.Pairs)
		if err != nil || (delta == window.DefaultDelta) != (step == 4) {
			t.Errorf("a step of %v° gives δ = %v (%v)", step, delta, err)
		}
		m, err := BothWays(t.Context(), s.Pairs, pddl.Learner{Delta: delta}.Learn)
		if err != nil || s.Error(m) > 0.45 {
			t.Errorf("a step of %v° leaves an error of %v px at δ = %v (%v)", step, s.Error(m), delta, err)
		}
	}
}
