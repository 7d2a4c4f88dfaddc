package predict

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/sim/simcamera"
)

// The simulated camera has a distorted lens, and its true maps are exact.
func TestWhatLeavesTheViewAndReturnsIsPredicted(t *testing.T) {
	config := simcamera.Default()
	config.Scenes, config.Motions, config.Pairs = []string{"courtyard"}, []string{"pan", "tilt"}, 100
	simulator, err := simcamera.New(config)
	if err != nil {
		t.Fatal(err)
	}
	truth, _ := simulator.Truth()
	first := PictureOf(simulator.Frame(0), false)
	follow := func(chaining Chaining, steps int, commands ...string) (rmse, sure float64) {
		rollout := FromMaps(truth, chaining).NewRollout()
		rollout.Start(first)
		for _, command := range commands {
			for _, action := range slices.Repeat([]Action{{Command: command}}, steps) {
				if err := rollout.Step(action); err != nil {
					t.Fatal(err)
				}
			}
		}
		for i, pixel := range rollout.Picture().Pixels {
			rmse += math.Pow(float64(pixel[1]-first.Pixels[i][1]), 2)
			if pixel[texel.Certainty] >= texel.Sure {
				sure++
			}
		}
		return math.Sqrt(rmse / float64(len(first.Pixels))), sure / float64(len(first.Pixels))
	}
	for _, plan := range [][]string{{"pan-left", "pan-right"}, {"pan-left", "tilt-up", "tilt-down", "pan-right"}} {
		for _, steps := range []int{1, 8, 16} {
			if rmse, sure := follow(Composed, steps, plan...); rmse > config.Noise || sure < 0.97 {
				t.Errorf("%d of each of %v: RMSE %.2f with noise %v, sure of %.2f", steps, plan, rmse, config.Noise, sure)
			}
		}
	}
	if _, sure := follow(InView, 8, "pan-left", "pan-right"); sure > 0.6 {
		t.Errorf("the paper's rule is sure of %.2f", sure)
	}
	_, once := follow(InView, 8, "pan-left")
	if _, sure := follow(Composed, 8, "pan-left", "pan-left", "pan-right"); math.Abs(sure-once) > 0.05 {
		t.Errorf("sure of %.2f after going twice as far and half back, and of %.2f after going there directly", sure, once)
	}
}

func TestImproveEqualsItsPlainTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	f := field{perHalfWidth: 2.0 / 160, aspect: 0.75}
	for i := range terms {
		f.across[i], f.down[i] = float32(random.NormFloat64()), float32(random.NormFloat64())
	}
	var points, got, want swarm
	for i := range swarmSize {
		points.x[i], points.y[i] = 300*float32(random.NormFloat64()), 300*float32(random.NormFloat64())
	}
	for range 2 {
		f.improve(&got, &points)
		f.improvePlain(&want, &points)
	}
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
