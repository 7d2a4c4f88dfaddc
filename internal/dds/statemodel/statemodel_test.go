package statemodel

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/robotlog"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func learn(t *testing.T, log *robotlog.Log, state ...string) *Model {
	return must(Learn(t.Context(), log, log.Commands, log.Pairs(robotlog.Train), state, model.Header{}))
}

func TestYouBotsJointsAreLearnedGivenTheWrist(t *testing.T) {
	c := simcamera.Default()
	c.Platform, c.Size, c.Pairs, c.Scenes = simcamera.YouBotB4W, frame.Size{Width: 48, Height: 36}, 240, []string{"courtyard", "forest"}
	s, path := must(simcamera.New(c)), filepath.Join(t.TempDir(), "log.parquet")
	if err := s.WriteLog(t.Context(), path, 0, 0); err != nil {
		t.Fatal(err)
	}
	log := must(robotlog.Open(path))
	defer log.Close()
	// 0.5 px of 160 is 0.15 px here.
	const tolerance, step = 0.15, 0.05 * 180 / math.Pi
	check := func(m *Model, command string, values []float64, wrist float64) {
		t.Helper()
		action := predict.Action{Command: command, State: []float64{wrist}}
		if command == "" {
			action.Values = values
		}
		phi, exact := must(m.Map(action)), s.Forward(values, []float64{0, 0, wrist})
		if distance, certainty := phi.MeanDistance(&exact), model.Mean(phi.Certainty); !(distance < tolerance) || certainty < 0.6 {
			t.Errorf("%q %v at wrist %v is off by %v px, with certainty %v", command, values, wrist, distance, certainty)
		}
		for i, z := range phi.Certainty {
			if z > 0 && !phi.InView(float64(phi.X[i]), float64(phi.Y[i])) {
				t.Fatalf("pixel %d is out of view, but has certainty %v", i, z)
			}
		}
	}
	log.Steps[7].State[2] = math.NaN()
	m := learn(t, log, "wrist")
	for _, wrist := range []float64{-100, 0, 60} {
		check(m, "", []float64{0, -step, 0}, wrist)
		check(m, "", []float64{0, 0.4 * step, 0}, wrist)
		check(m, "", []float64{0.4 * step, 0, 0}, wrist)
		check(m, "joint4-up", []float64{0, step, 0}, wrist)
	}
	for _, wrist := range []float64{2000, math.NaN()} {
		if certainty := model.Mean(must(m.Map(predict.Action{Command: "joint4-up", State: []float64{wrist}})).Certainty); !(certainty < 0.01) {
			t.Errorf("at wrist %v, certainty is %v", wrist, certainty)
		}
	}
	inverse := must(m.Maps(map[string]float64{"wrist": 60})).Motion("joint4-up").Inverse
	if exact := s.Forward([]float64{0, -step, 0}, []float64{0, step, 60}); !(inverse.MeanDistance(&exact) < tolerance) {
		t.Errorf("the inverse is off by %v px", inverse.MeanDistance(&exact))
	}

	log.ValueNames = nil
	for k := range log.Steps {
		log.Steps[k].Values = nil
	}
	check(learn(t, log, "wrist"), "joint4-up", []float64{0, step, 0}, 60)
	for _, d := range learn(t, log).Describe() {
		if strings.HasPrefix(d.Command, "wrist") != (d.Certainty > 0.4) {
			t.Errorf("without the state, %s has certainty %v", d.Command, d.Certainty)
		}
	}
}

// drawn returns a log of a picture that slides left by each frame's command, from 1 to 3 pixels.
func drawn(t *testing.T, header robotlog.Header, pairs int, draw func(x float64, y int) float64) *robotlog.Log {
	header.Channels, header.Commands, header.ValueNames = 1, []string{"slide"}, []string{"speed"}
	path := filepath.Join(t.TempDir(), "log.parquet")
	w, random, offset := must(robotlog.Create(path, header)), rand.New(rand.NewPCG(3, 4)), 0.0
	for range pairs + 1 {
		im, speed := frame.New(header.Size, 1), 1+2*random.Float64()
		for x := range im.Width {
			invalid := header.Masked && random.IntN(20) == 0
			for y := 0; y < im.Height && !invalid; y++ {
				im.Pix[y*im.Width+x] = uint8(draw(float64(x)+offset, y))
			}
		}
		if err := w.Append(robotlog.Step{Command: "slide", Values: []float64{speed}}, im); err != nil {
			t.Fatal(err)
		}
		offset += speed
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	log := must(robotlog.Open(path))
	t.Cleanup(log.Close)
	return log
}

func ring(x float64, y int) float64 {
	a := 2 * math.Pi * x / 64
	return 128 + 30*(math.Sin(3*a+float64(y)/3)+math.Sin(5*a-float64(y)/2)+math.Sin(a+float64(y)/7)+math.Sin(2*a-float64(y)/9))
}

func TestMapsWrapAroundAndSkipInvalidReadings(t *testing.T) {
	for _, size := range []frame.Size{{Width: 64, Height: 40}, {Width: 64, Height: 1}} {
		m := learn(t, drawn(t, robotlog.Header{Size: size, WrapX: true, Masked: true}, 60, ring))
		phi := must(m.Map(predict.Action{Values: []float64{2.5}}))
		for i := range phi.X {
			if dx, dy := phi.Displacement(i); math.Hypot(dx-2.5, dy) > 0.15 || phi.Certainty[i] < 0.5 {
				t.Fatalf("at %v, pixel %d moves by (%v, %v) with certainty %v", size, i, dx, dy, phi.Certainty[i])
			}
		}
	}
}

// Bilinear sampling widens a thin line, which must not be taken for a reason to squeeze it.
func TestBlurIsNoEvidenceOfASqueeze(t *testing.T) {
	size := frame.Size{Width: 21, Height: 4}
	line := func(centre float64) frame.Image {
		im := frame.New(size, 1)
		for i := range im.Pix {
			im.Pix[i] = uint8(math.Round(250 * math.Exp(-math.Pow(float64(i%size.Width)-centre, 2)/8)))
		}
		return im
	}
	l := lattice{Columns: 2, Rows: 2}
	v := newView(&robotlog.Log{Header: robotlog.Header{Size: size}}, size, l)
	v.show(line(10.5), line(10))
	// The true flow is half a pixel. Without the correction, each side is pulled 0.03 px outwards.
	for _, e := range v.compare([]float64{0.5, 0, 0.5, 0, 0.5, 0, 0.5, 0}) {
		if pull := math.Abs(float64(e.x / e.xx)); pull > 0.002 {
			t.Errorf("a node is pulled by %v px", pull)
		}
	}
}

func TestDescendSolvesTheNormalEquations(t *testing.T) {
	l, random := lattice{Columns: 5, Rows: 4}, rand.New(rand.NewPCG(5, 6))
	const width = 4
	n := width * l.nodes()
	normals := func(n int) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = random.NormFloat64()
		}
		return values
	}
	p := prior{l.bending(), 2, 0.5, normals(n)}
	field, force, whiteners := normals(n), normals(n), make([][]float64, l.nodes())
	system, right := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for node, row := range p.bending {
		curvature, affine := linalg.Gram(mat.NewDense(2*width, width, normals(2*width*width))), 0.0
		whiteners[node] = must(p.whitener(node, curvature))
		for k := range width {
			i := node*width + k
			copy(system.RawRowView(i)[node*width:], curvature.RawRowView(k))
			right.SetVec(i, force[i]+floats.Dot(system.RawRowView(i), field)+p.tether*p.rest[i])
			system.RawRowView(i)[i] += p.tether
			for _, c := range row {
				system.RawRowView(i)[c.node*width+k] += p.stiffness * c.weight
				affine += c.weight * float64(1+2*(c.node%5)-3*(c.node/5))
			}
		}
		if math.Abs(affine) > 1e-9 {
			t.Errorf("an affine field bends at node %d", node)
		}
	}
	var want mat.VecDense
	if err := want.SolveVec(system, right); err != nil {
		t.Fatal(err)
	}
	if p.descend(field, force, whiteners); !mat.EqualApprox(mat.NewVecDense(n, field), &want, 0.05) {
		t.Errorf("got %v, want %v", field, want.RawVector().Data)
	}
}

func TestFileRepeatsAndHoldsTheModel(t *testing.T) {
	log, path := drawn(t, robotlog.Header{Size: frame.Size{Width: 32, Height: 16}}, 150, ring), filepath.Join(t.TempDir(), "model.parquet")
	store := func(cores int) (*Model, []byte) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		m := learn(t, log)
		if err := m.Write(path); err != nil {
			t.Fatal(err)
		}
		return m, must(os.ReadFile(path))
	}
	_, alone := store(1)
	m, together := store(3)
	if !bytes.Equal(alone, together) {
		t.Error("the file depends on the number of cores")
	}
	action := predict.Action{Values: []float64{1.7}}
	if !reflect.DeepEqual(must(must(Read(path)).Map(action)), must(m.Map(action))) {
		t.Error("the stored model gives another map")
	}
	maps := must(model.Read(path))
	if dx, _ := maps.Motion("slide").Forward.Displacement(8*32 + 10); math.Abs(dx-2) > 0.15 {
		t.Errorf("the rows show a motion of %v, not the mean command's 2", dx)
	}

	stored := maps.Parameters
	for _, damage := range [][3]string{{`"version":1`, `"version":2`, "upgrade"}, {`"rows":5`, `"rows":6`, "damaged"}, {`"scales":[`, `"scales":[1,`, "damaged"}} {
		maps.Parameters = bytes.Replace(stored, []byte(damage[0]), []byte(damage[1]), 1)
		if err := maps.Write(path); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), damage[2]) {
			t.Errorf("with %s: %v", damage[1], err)
		}
	}

	if _, err := m.Map(predict.Action{Command: "jump"}); !errors.As(err, new(*predict.UnknownCommandError)) {
		t.Errorf("an unknown command gives %v", err)
	}
	for _, bad := range []predict.Action{{Values: []float64{1, 2}}, {Values: []float64{math.NaN()}}, {Values: []float64{1}, State: []float64{1}}} {
		if _, err := m.Map(bad); err == nil {
			t.Errorf("%v is accepted", bad)
		}
	}
	if _, err := Learn(t.Context(), log, log.Commands, log.Pairs(robotlog.Train), []string{"elbow"}, model.Header{}); err == nil {
		t.Error("a state that the log lacks is accepted")
	}
}
