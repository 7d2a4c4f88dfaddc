package evaluate

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/artifact"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var size = frame.Size{Width: 9, Height: 5}

// A scene is a log of noise in two episodes, of which the second is held out, and a model that shifts by whole
// pixels with random certainty. Its predictions can be worked out without interpolating.
type scene struct {
	frames []frame.Image
	steps  []robotlog.Step
	header robotlog.Header
	model  *model.Model
}

var shifts = map[string]int{"left": -1, "right": 2}

func newScene(seed uint64, channels int, wrap, masked bool) scene {
	random := rand.New(rand.NewPCG(seed, 0))
	s := scene{header: robotlog.Header{Size: size, Channels: channels, WrapX: wrap, Masked: masked, Commands: []string{"left", "right"}}}
	for k := range 80 {
		im := frame.New(size, channels)
		for i := range im.Pix {
			im.Pix[i] = uint8(random.IntN(6) * 50)
		}
		s.frames = append(s.frames, im)
		s.steps = append(s.steps, robotlog.Step{Command: s.header.Commands[random.IntN(2)], Episode: k / 40, Split: robotlog.Split(k / 40 * 2)})
	}
	s.steps[60].Command = "" // a break that no window may cross
	s.model = &model.Model{Header: model.Header{Kind: model.KindMaps, Size: size, WrapX: wrap}}
	for _, command := range s.header.Commands {
		phi := model.Identity(size, wrap)
		for i := range phi.X {
			phi.X[i], phi.Certainty[i] = phi.X[i]+float32(shifts[command]), float32(math.Sqrt(random.Float64()))
		}
		s.model.Motions = append(s.model.Motions, model.Motion{Command: command, Forward: phi, Inverse: model.Identity(size, wrap)})
	}
	return s
}

func modelInput(t *testing.T, m *model.Model) []*pipeline.Input {
	dir := t.TempDir()
	must(t, m.Write(filepath.Join(dir, artifact.ModelFile)))
	return []*pipeline.Input{stagetest.Folder(t, artifact.Model, dir)}
}

func (s scene) inputs(t *testing.T) stagetest.Inputs {
	dir := filepath.Dir(s.logFile(t))
	return stagetest.Inputs{"model": modelInput(t, s.model), "log": {stagetest.Folder(t, artifact.Log, dir)}}
}

// naive follows each pixel back through the plan, and returns the means over held-out windows by column.
func (s scene) naive(horizon int, predictor string) map[string]float64 {
	totals, counts := map[string]float64{}, map[string]float64{}
	channels := s.header.Channels
	for k := 40; k+horizon < 80; k++ {
		if k <= 60 && k+horizon > 60 {
			continue
		}
		var n, squares, zs, zSquares, roots, sures, sureSquares float64
		for i := range size.Pixels() {
			x, row, z := i%size.Width, i-i%size.Width, 1.0
			for j := k + horizon - 1; j >= k; j-- {
				z *= float64(s.model.Motion(s.steps[j].Command).Forward.Certainty[row+x])
				if x += shifts[s.steps[j].Command]; s.header.WrapX {
					x = (x + size.Width) % size.Width
				} else if x < 0 || x >= size.Width {
					x, z = min(max(x, 0), size.Width-1), 0
				}
			}
			if s.header.Masked && s.frames[k+horizon].Pix[i] == 0 {
				continue
			}
			if s.header.Masked && s.frames[k].Pix[row+x] == 0 {
				z = 0
			}
			var d2 float64
			for c := range channels {
				guess := float64(s.frames[k].Pix[(row+x)*channels+c])
				switch predictor {
				case copyName:
					guess = float64(s.frames[k].Pix[i*channels+c])
				case meanName:
					guess = 0
					for _, im := range s.frames[:40] {
						guess += float64(im.Pix[i*channels+c]) / 40
					}
				}
				d2 += math.Pow((guess-float64(s.frames[k+horizon].Pix[i*channels+c]))/255, 2) / float64(channels)
			}
			n, squares, zs, zSquares, roots = n+1, squares+d2, zs+z, zSquares+z*d2, roots+math.Sqrt(z)
			if z >= 0.5 {
				sures, sureSquares = sures+1, sureSquares+d2
			}
		}
		for column, v := range map[string]float64{
			"rmse": math.Sqrt(squares / n), "weighted_rmse": math.Sqrt(zSquares / zs), "authors_rmse": math.Sqrt(zSquares / roots),
			"sure_rmse": math.Sqrt(sureSquares / sures), "predicted_share": sures / n, "sure_share": sures / n, "certainty": zs / n,
		} {
			if !math.IsNaN(v) {
				totals[column], counts[column] = totals[column]+v, counts[column]+1
			}
		}
	}
	for column := range totals {
		totals[column] /= counts[column]
	}
	totals["windows"] = counts["rmse"]
	return totals
}

type scores struct {
	*table.Table
	notes []pipeline.Note
}

func (s scores) at(row int, column string) table.Value { return s.Columns[s.Index(column)].Values[row] }

func evaluate(t *testing.T, inputs stagetest.Inputs, change func(*Settings)) scores {
	t.Helper()
	result, err := stagetest.Run(t, Kind, func(s *Settings) {
		s.Chaining = "in-view" // the rule that naive follows
		if change != nil {
			change(s)
		}
	}, inputs)
	must(t, err)
	got, err := table.Read(filepath.Join(result.Dir, artifact.TableFile))
	must(t, err)
	return scores{got, result.Notes}
}

func TestScoresEqualTheEquationsWrittenOut(t *testing.T) {
	for name, s := range map[string]scene{
		"colour": newScene(1, 3, false, false), "grey": newScene(2, 1, false, false),
		"wrapped": newScene(3, 3, true, false), "masked": newScene(4, 1, true, true),
	} {
		got := evaluate(t, s.inputs(t), func(s *Settings) {
			s.Horizons, s.AuthorsWeighting, s.Baselines = []int{3, 1, 3}, true, []string{copyName, meanName}
		})
		if got.Len() != 6 {
			t.Fatalf("%s: %d rows", name, got.Len())
		}
		for row := range got.Len() {
			predictor := got.at(row, "predictor").String()
			for column, want := range s.naive(int(got.at(row, "horizon").Int()), predictor) {
				// naive neither fills masked pixels in nor knows a baseline's certainty.
				unweighted := column == "rmse" || column == "sure_rmse" && predictor != modelName
				if s.header.Masked && unweighted || predictor != modelName && !unweighted {
					continue
				}
				if v := got.at(row, column).Float(); !(math.Abs(v-want) < 1e-5) {
					t.Errorf("%s: %s of %s in row %d is %v, want %v", name, column, predictor, row, v, want)
				}
			}
		}
		if first := got.notes[0]; !first.Warning || !strings.Contains(first.Text, "diffeolab embed") {
			t.Errorf("%s: noise cannot be predicted, yet the first note is %+v", name, first)
		}
	}
}

func TestMapsFromAnotherProgramWrapAroundIfTheLogDoes(t *testing.T) {
	s := newScene(8, 3, true, false)
	s.model.WrapX = false
	if got, want := evaluate(t, s.inputs(t), nil).at(1, "rmse").Float(), s.naive(2, modelName)["rmse"]; math.Abs(got-want) > 1e-5 {
		t.Errorf("rmse is %v, want %v", got, want)
	}
}

func TestAJudgePicksThePixels(t *testing.T) {
	s := newScene(5, 3, false, false)
	want := s.naive(2, copyName)
	inputs := s.inputs(t)
	for i := range s.model.Motions {
		s.model.Motions[i].Forward = model.Identity(size, false)
	}
	inputs["judge"], inputs["model"] = inputs["model"], modelInput(t, s.model)
	got := evaluate(t, inputs, func(s *Settings) { s.Horizons = []int{2} })
	for _, column := range []string{"sure_rmse", "sure_share"} {
		if v := got.at(0, column).Float(); math.Abs(v-want[column]) > 1e-5 || got.at(0, "predicted_share").Float() != 1 {
			t.Errorf("%s is %v, want %v", column, v, want[column])
		}
	}
}

func TestAMissingCommandCountsAsCopyingWithoutCertainty(t *testing.T) {
	s := newScene(6, 3, false, false)
	s.model.Motions = s.model.Motions[:1]
	got := evaluate(t, s.inputs(t), func(s *Settings) { s.Horizons, s.Baselines, s.ByCommand = []int{1}, nil, true })
	if got.at(1, "command").String() != "right" || got.at(1, "gain").Float() != 0 || !got.at(1, "weighted_rmse").IsNull() || got.at(0, "weighted_rmse").IsNull() {
		t.Errorf("got %v", got.Columns)
	}
	if last := got.notes[len(got.notes)-1]; !last.Warning || !strings.Contains(last.Text, `["right"]`) {
		t.Errorf("notes are %+v", got.notes)
	}
	s.model.Motions[0].Command = "jump"
	if _, err := stagetest.Run[Settings](t, Kind, nil, s.inputs(t)); err == nil || !strings.Contains(err.Error(), "none of the log's commands") {
		t.Errorf("a model of other commands gives %v", err)
	}
}

func TestAnotherLogIsBinnedByTheModelsEdges(t *testing.T) {
	s := newScene(7, 3, false, false)
	want := s.naive(1, modelName)["rmse"]
	s.model.Bins = &robotlog.Bins{Names: s.header.Commands, Edges: []float64{0}}
	s.header.Commands, s.header.ValueNames = []string{"any"}, []string{"steering"}
	for k, step := range s.steps {
		if step.Command != "" {
			s.steps[k].Command, s.steps[k].Values = "any", []float64{float64(shifts[step.Command])}
		}
	}
	if got := evaluate(t, s.inputs(t), nil).at(0, "rmse").Float(); math.Abs(got-want) > 1e-5 {
		t.Errorf("rmse is %v, want %v", got, want)
	}
}

func simulated(t *testing.T, width int, holdout, validation float64) (log []*pipeline.Input, truth *model.Model) {
	c := simcamera.Default()
	c.Size, c.Pairs, c.Episodes, c.Scenes = frame.Size{Width: width, Height: width * 3 / 4}, 100, 4, []string{"courtyard"}
	s, err := simcamera.New(c)
	must(t, err)
	dir := t.TempDir()
	must(t, s.WriteLog(t.Context(), filepath.Join(dir, artifact.LogFile), holdout, validation))
	truth, _ = s.Truth()
	must(t, truth.Write(filepath.Join(dir, artifact.TruthFile)))
	return []*pipeline.Input{stagetest.Folder(t, artifact.Log, dir)}, truth
}

func TestNearlyTrueMapsOnSimulatedLogs(t *testing.T) {
	log, m := simulated(t, 40, 0.25, 0.25)
	for _, motion := range m.Motions {
		for i := range motion.Forward.Y {
			motion.Forward.Y[i] += 0.125
		}
	}
	inputs := stagetest.Inputs{"model": modelInput(t, m), "log": log}
	change := func(s *Settings) { s.Horizons, s.Baselines = []int{1, 25, 26}, nil }
	got := evaluate(t, inputs, change)
	for row, split := range []string{"validation", "validation", "validation", "test", "test", "test"} {
		if got.at(row, "split").String() != split || got.at(row, "windows").Int() != []int64{25, 1, 0}[row%3] {
			t.Errorf("row %d has %v windows of %v", row, got.at(row, "windows"), got.at(row, "split"))
		}
	}
	if gain, distance := got.at(3, "gain").Float(), got.at(3, "map_error").Float(); gain < 0.5 || math.Abs(distance-0.125) > 1e-4 || got.notes[0].Warning {
		t.Errorf("gain %v, map error %v, notes %+v", gain, distance, got.notes)
	}

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for i, column := range evaluate(t, inputs, change).Columns {
		if !slices.Equal(column.Values, got.Columns[i].Values) {
			t.Errorf("%s depends on the number of cores", column.Name)
		}
	}

	inputs["log"], _ = simulated(t, 80, 0, 0)
	if got = evaluate(t, inputs, nil); got.at(0, "split").String() != "all" || got.at(0, "gain").Float() < 0.5 {
		t.Errorf("a larger log with nothing held out gives %+v", got.notes)
	}
}
