package simcamera

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
)

func simulate(t testing.TB, change func(*Config), panoramas ...string) *Simulator {
	t.Helper()
	c := Default()
	c.Size, c.Scenes, c.Noise = frame.Size{Width: 64, Height: 48}, []string{"courtyard"}, 0
	change(&c)
	s, err := New(c, panoramas...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// mismatch is the mean of |after(s) − before(φ(s) + shift)| over the predictable region, in the first channel.
func mismatch(before, after frame.Image, m *model.Map, shiftX, shiftY float64) float64 {
	at := func(x, y int) float64 {
		return float64(before.Pix[(min(max(y, 0), m.Height-1)*m.Width+min(max(x, 0), m.Width-1))*before.Channels])
	}
	var sum, n float64
	for i, sure := range m.Certainty {
		if sure == 1 {
			u, v := float64(m.X[i])+shiftX, float64(m.Y[i])+shiftY
			x, y := int(math.Floor(u)), int(math.Floor(v))
			a, b := u-float64(x), v-float64(y)
			seen := (1-b)*((1-a)*at(x, y)+a*at(x+1, y)) + b*((1-a)*at(x, y+1)+a*at(x+1, y+1))
			sum, n = sum+math.Abs(seen-float64(after.Pix[i*after.Channels])), n+1
		}
	}
	return sum / n
}

func TestExactMapsExplainTheFrames(t *testing.T) {
	for name, change := range map[string]func(*Config){
		"orbit":   func(c *Config) { c.Motions = []string{"pan", "tilt", "roll", "zoom"} },
		"gimbal":  func(c *Config) { c.Axes, c.RandomSteps, c.Grey = GimbalAxes, true, true },
		"gripper": func(c *Config) { c.Gripper = true },
		"b4w":     func(c *Config) { c.Platform = YouBotB4W },
	} {
		s := simulate(t, func(c *Config) { c.Pairs = 20; change(c) })
		shifts := [][2]float64{{0, 0}, {0.2, 0}, {-0.2, 0}, {0, 0.2}, {0, -0.2}}
		errors := make([]float64, len(shifts))
		for k, step := range s.Steps {
			if step.Command == "" {
				continue
			}
			before, after, forward := s.Frame(k), s.Frame(k+1), s.Forward(step.Values, step.State)
			inverse := s.meanMap([]transition{s.transition(step.Values, step.State).reversed()})
			for i, d := range shifts {
				errors[i] += (mismatch(before, after, &forward, d[0], d[1]) + mismatch(after, before, &inverse, d[0], d[1])) / 40
			}
		}
		if errors[0] > 3 || errors[0] >= slices.Min(errors[1:]) {
			t.Errorf("%s: grey levels left by the true maps, and by those maps 0.2 px off: %.2f", name, errors)
		}
	}
}

func TestPinholePanMatchesTrigonometry(t *testing.T) {
	s := simulate(t, func(c *Config) { c.Distortion = 0 })
	truth, _ := s.Truth()
	m, f := truth.Motion("pan-right").Forward, 32/math.Tan(30*degree)
	for i := range m.X {
		x, y := float64(i%64)-31.5, float64(i/64)-23.5
		bearing := math.Atan(x / f)
		wantX, wantY := f*math.Tan(bearing+4*degree), y*math.Cos(bearing)/math.Cos(bearing+4*degree)
		if math.Hypot(float64(m.X[i])-31.5-wantX, float64(m.Y[i])-23.5-wantY) > 1e-4 {
			t.Fatalf("pixel %d comes from (%v, %v), want (%v, %v)", i, m.X[i], m.Y[i], wantX+31.5, wantY+23.5)
		}
		if inView := math.Abs(wantX) <= 32 && math.Abs(wantY) <= 24; inView != (m.Certainty[i] == 1) {
			t.Fatalf("pixel %d has certainty %v", i, m.Certainty[i])
		}
	}
	if up := truth.Motion("tilt-up").Forward; up.Certainty[32] != 0 || up.Certainty[47*64+32] != 1 {
		t.Error("tilting up must reveal the top of the image")
	}
}

func TestTruthSaysWhichCommandsHaveOneMap(t *testing.T) {
	for _, c := range []struct {
		platform, axes string
		want           map[string]Exactness
	}{
		{Orbit, CameraAxes, map[string]Exactness{"pan": Exact, "tilt": Exact}},
		{Orbit, GimbalAxes, map[string]Exactness{"pan": Approximate, "tilt": Exact}},
		{YouBotB3, CameraAxes, map[string]Exactness{"base": Approximate, "joint3": Approximate}},
		{YouBotB4W, CameraAxes, map[string]Exactness{"base": NoMap, "joint4": NoMap, "wrist": Approximate}},
	} {
		truth, fits := simulate(t, func(config *Config) { config.Platform, config.Axes = c.platform, c.axes }).Truth()
		if len(fits) != 2*len(c.want) {
			t.Errorf("%s has %d commands", c.platform, len(fits))
		}
		for _, fit := range fits {
			joint, _, _ := strings.Cut(fit.Command, "-")
			sure := slices.Max(truth.Motion(fit.Command).Forward.Certainty) > 0
			if fit.Exactness != c.want[joint] || sure != (fit.Exactness != NoMap) {
				t.Errorf("%s about %s axes: %+v, with certainty: %v", c.platform, c.axes, fit, sure)
			}
		}
	}
}

func TestTruthCarriesItsGeometry(t *testing.T) {
	s := simulate(t, func(c *Config) { c.Platform, c.Pairs, c.Gripper = YouBotB4W, 10, true })
	truth, _ := s.Truth()
	geometry, err := Geometry(truth.Header)
	if err != nil {
		t.Fatal(err)
	}
	values, state := []float64{2, 0, 1}, []float64{10, 5, 70}
	if !slices.Equal(geometry.Forward(values, state).X, s.Forward(values, state).X) {
		t.Error("the stored geometry gives another map")
	}
}

func TestWalkKeepsItsCountsAndTravel(t *testing.T) {
	for seed := range uint64(20) {
		c := Default()
		c.Seed, c.Pairs, c.Episodes, c.Travel, c.RandomSteps = seed, 5+int(seed)*17, 7, 6, seed%2 == 0
		r, err := newRobot(c)
		if err != nil {
			t.Fatal(err)
		}
		steps, pairs := walk(c, r), 0
		for k, step := range steps {
			if math.Max(math.Abs(step.State[0]), math.Abs(step.State[1])) > c.Travel {
				t.Fatalf("seed %d: state %v", seed, step.State)
			}
			if step.Command != "" {
				pairs++
				if next := steps[k+1]; next.Episode != step.Episode || next.State[1] != step.State[1]+step.Values[1] {
					t.Fatalf("seed %d: %+v is followed by %+v", seed, step, next)
				}
			}
		}
		if pairs != c.Pairs || len(steps) != c.Frames() {
			t.Errorf("seed %d: %d pairs in %d frames", seed, pairs, len(steps))
		}
	}
}

func TestNoiseIsSeededAndHasItsSize(t *testing.T) {
	clean, noisy := simulate(t, func(*Config) {}), simulate(t, func(c *Config) { c.Noise = 3 })
	if !bytes.Equal(noisy.Frame(3).Pix, noisy.Frame(3).Pix) {
		t.Error("a frame differs from itself")
	}
	var noise [2][]float64
	for k := range noise {
		base := clean.Frame(k).Pix
		for i, v := range noisy.Frame(k).Pix {
			noise[k] = append(noise[k], float64(v)-float64(base[i]))
		}
	}
	mean, deviation := stat.MeanStdDev(noise[0], nil)
	if r := stat.Correlation(noise[0], noise[1], nil); math.Abs(mean) > 0.1 || math.Abs(deviation-3) > 0.1 || math.Abs(r) > 0.04 {
		t.Errorf("noise has mean %.3f, deviation %.3f and correlation %.3f between frames", mean, deviation, r)
	}
}

func TestLocateMatchesAtan2(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 2)), &scene{Size: frame.Size{Width: 1024, Height: 512}}
	// Every ray of the first views goes to one place: the pole, the seam and the side.
	views := []view{{forward: r3.Vec{Y: 1, Z: 1e-9}, zoom: 1}, {forward: r3.Vec{Z: -1}, zoom: 1}, {forward: r3.Vec{X: 1}, zoom: 1}}
	for trial := range 100 {
		views = append(views, origin.panTilted(angles{360 * random.Float64(), 360 * random.Float64(), 0, 20}).moved(forward, float64(trial%2)).view())
	}
	for _, v := range views {
		rays := make([]ray, 27)
		for i := range rays {
			rays[i] = ray{float32(random.NormFloat64()), float32(random.NormFloat64())}
		}
		places, plain := make([]place, len(rays)), make([]place, len(rays))
		newSight(v, s).locate(places, rays)
		newSight(v, s).locatePlain(plain, rays)
		for i, a := range rays {
			p := v.cast(float64(a.x), float64(a.y))
			across, down := 512.5+512*math.Atan2(p.X, p.Z)/math.Pi, 256.5+512*math.Atan2(p.Y, math.Hypot(p.X, p.Z))/math.Pi
			for _, got := range []place{places[i], plain[i]} {
				if math.Hypot(float64(got.u)/256-across, float64(got.v)/256-down) > 0.004 {
					t.Fatalf("%v lies at %v, want (%v, %v)", p, got, 256*across, 256*down)
				}
			}
		}
	}
}

func writePanorama(t *testing.T, im frame.Image) string {
	t.Helper()
	var png bytes.Buffer
	path := filepath.Join(t.TempDir(), "panorama.png")
	if err := errors.Join(im.EncodePNG(&png), os.WriteFile(path, png.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFineStripesBlurInsteadOfAliasing(t *testing.T) {
	stripes := frame.New(frame.Size{Width: 1024, Height: 512}, 1)
	for i := range stripes.Pix {
		stripes.Pix[i] = uint8(i % 2 * 200)
	}
	s := simulate(t, func(c *Config) {
		c.Size, c.Scenes = frame.Size{Width: 40, Height: 30}, nil
	}, writePanorama(t, stripes))
	if pix := s.Frame(0).Pix; slices.Min(pix) < 95 || slices.Max(pix) > 105 {
		t.Errorf("stripes of 0 and 200 come out from %d to %d", slices.Min(pix), slices.Max(pix))
	}
}

func TestImpossibleSettingsAreNamed(t *testing.T) {
	square := writePanorama(t, frame.New(frame.Size{Width: 8, Height: 8}, 1))
	for want, change := range map[string]func(*Config){
		"noise: must":              func(c *Config) { c.Noise = math.NaN() },
		"scenes: has":              func(c *Config) { c.Scenes = []string{"moon"} },
		"motions: has":             func(c *Config) { c.Motions = []string{"wrist"} },
		"travel: the limit of pan": func(c *Config) { c.Travel = 1 },
		"twice as wide":            func(*Config) {},
	} {
		c := Default()
		change(&c)
		if _, err := New(c, square); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkRender(b *testing.B) {
	s := simulate(b, func(c *Config) { c.Size, c.Noise = frame.Size{Width: 320, Height: 240}, 3 })
	pix := s.Frame(0).Pix
	for i := 0; b.Loop(); i++ {
		s.Render(i%len(s.Steps), pix)
	}
}
