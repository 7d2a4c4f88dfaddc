// Package ddstest makes pairs of frames, with their true motion, for tests of learners.
package ddstest

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/robotlog"
)

// A Sample is one command's pairs. Frames 2k and 2k+1 are pair k.
type Sample struct {
	*history.Pairs
	Frames []frame.Image
	Truth  model.Motion
}

// FromFrames returns the sample whose pairs are consecutive frames, without a truth.
func FromFrames(t testing.TB, frames []frame.Image, wrapX bool) Sample {
	t.Helper()
	builder := history.Builder{
		Header: robotlog.Header{Size: frames[0].Size, Channels: frames[0].Channels, WrapX: wrapX},
		Frame:  func(i int, pix []uint8) error { copy(pix, frames[i].Pix); return nil },
	}
	starts := make([]int, len(frames)/2)
	for k := range starts {
		starts[k] = 2 * k
	}
	pairs, err := builder.Open(t.Context(), starts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := pairs.Close(); err != nil {
			t.Error(err)
		}
	})
	return Sample{Pairs: pairs, Frames: frames}
}

// Simulated returns the first command of a simulated log whose default settings change has altered.
func Simulated(t testing.TB, change func(*simcamera.Config)) Sample {
	t.Helper()
	config := simcamera.Default()
	config.Scenes = []string{"courtyard", "forest"}
	change(&config)
	simulator, err := simcamera.New(config)
	if err != nil {
		t.Fatal(err)
	}
	starts := simulator.Pairs(simulator.Commands()[0])
	frames := make([]frame.Image, 2*len(starts))
	parallel.Each(len(frames), func(i int) { frames[i] = simulator.Frame(starts[i/2] + i%2) })
	sample := FromFrames(t, frames, false)
	truth, _ := simulator.Truth()
	sample.Truth = truth.Motions[0]
	return sample
}

// Turning returns pairs of grey frames that wrap around, whose sources lie shift pixels to the right.
func Turning(t testing.TB, size frame.Size, pairs int, shift float64) Sample {
	t.Helper()
	random := rand.New(rand.NewPCG(5, 6))
	var frames []frame.Image
	for range pairs {
		var waves [8]struct{ across, down, phase float64 }
		for i := range waves {
			waves[i].across = 2 * math.Pi * float64(1+random.IntN(size.Width/8)) / float64(size.Width)
			waves[i].down, waves[i].phase = 0.5*random.NormFloat64(), 2*math.Pi*random.Float64()
		}
		for _, offset := range []float64{0, shift} {
			im := frame.New(size, 1)
			for i := range im.Pix {
				value := 128.5
				for _, w := range waves {
					value += 15 * math.Sin(w.across*(float64(i%size.Width)+offset)+w.down*float64(i/size.Width)+w.phase)
				}
				im.Pix[i] = uint8(value)
			}
			frames = append(frames, im)
		}
	}
	sample := FromFrames(t, frames, true)
	sample.Truth = model.Motion{Forward: model.Identity(size, true), Inverse: model.Identity(size, true)}
	for i := range sample.Truth.Forward.X {
		sample.Truth.Forward.X[i] += float32(shift)
		sample.Truth.Inverse.X[i] -= float32(shift)
	}
	return sample
}

// Error returns the greater of the two directions' mean distances from the truth, in pixels.
func (s Sample) Error(m model.Motion) float64 {
	return max(m.Forward.MeanDistance(&s.Truth.Forward), m.Inverse.MeanDistance(&s.Truth.Inverse))
}

// Noise returns a sample of unrelated frames, whose pixels take so many levels.
func Noise(t testing.TB, random *rand.Rand, size frame.Size, channels, pairs, levels int, wrapX bool) Sample {
	t.Helper()
	frames := make([]frame.Image, 2*pairs)
	for k := range frames {
		frames[k] = frame.New(size, channels)
		for i := range frames[k].Pix {
			frames[k].Pix[i] = uint8(random.IntN(levels))
		}
	}
	return FromFrames(t, frames, wrapX)
}

// Odd yields seeded samples of noise in awkward shapes, from one pixel up, some full of ties.
func Odd(t testing.TB, count int) func(yield func(Sample) bool) {
	return func(yield func(Sample) bool) {
		random := rand.New(rand.NewPCG(7, 8))
		for trial := range count {
			size := frame.Size{Width: 1 + random.IntN(1+trial%19), Height: 1 + random.IntN(1+trial%13)}
			if !yield(Noise(t, random, size, 1+2*random.IntN(2), 1+random.IntN(5), []int{1, 2, 256}[trial%3], trial%4 == 3)) {
				return
			}
		}
	}
}
