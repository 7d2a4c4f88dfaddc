package pictures_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/figure"
	"example.com/diffeolab/stages/present/gather/gathertest"
	"example.com/diffeolab/stages/present/illustrate/search"
	"example.com/diffeolab/stages/present/pictures"
	"example.com/diffeolab/stages/present/pictures/certainty"
	"example.com/diffeolab/stages/present/pictures/maps"
	"example.com/diffeolab/stages/present/pictures/pairs"
	"example.com/diffeolab/stages/present/pictures/predictions"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// spinning returns a grey wrap-around log in which every command turns the view
// by two pixels, and its exact model.
func spinning(t *testing.T, commands ...string) (log, learned *pipeline.Input) {
	header := robotlog.Header{Size: frame.Size{Width: 40, Height: 8}, Channels: 1, WrapX: true, Commands: commands}
	logDir, modelDir := t.TempDir(), t.TempDir()
	w, err := robotlog.Create(filepath.Join(logDir, artifact.LogFile), header)
	must(t, err)
	world, random := frame.New(header.Size, 1), rand.New(rand.NewPCG(1, 1))
	for i := range world.Pix {
		world.Pix[i] = uint8(random.Uint32())
	}
	for k := range 90 {
		im := frame.New(header.Size, 1)
		for i := range im.Pix {
			im.Pix[i] = world.Pix[i/40*40+(i+2*k)%40]
		}
		must(t, w.Append(robotlog.Step{Command: commands[k%len(commands)], Time: float64(k)}, im))
	}
	must(t, w.Close())
	m := model.Model{Header: model.HeaderFor(header, "rddl")}
	for _, command := range commands {
		motion := model.Motion{Command: command, Forward: model.Identity(header.Size, true), Inverse: model.Identity(header.Size, true)}
		for i := range motion.Forward.X {
			motion.Forward.X[i] += 2
		}
		m.Motions = append(m.Motions, motion)
	}
	must(t, m.Write(filepath.Join(modelDir, artifact.ModelFile)))
	return stagetest.Folder(t, artifact.Log, logDir), stagetest.Folder(t, artifact.Model, modelDir)
}

func TestEveryPictureOfOneOrThirtyCommands(t *testing.T) {
	many := []string{"</svg>", strings.Repeat("long name ", 30), "左\n../x"}
	for len(many) < 30 {
		many = append(many, fmt.Sprint("c", len(many)))
	}
	for _, commands := range [][]string{{"c29"}, many} {
		log, learned := spinning(t, commands...)
		inputs := stagetest.Inputs{"log": {log}, "model": {learned}}
		has := func(want string) func(stagetest.Result, error) {
			return func(job stagetest.Result, err error) {
				t.Helper()
				must(t, err)
				if data := gathertest.Text(t, job, "table.csv"); !strings.Contains(data, want) {
					t.Errorf("the data lacks %q:\n%s", want, data)
				}
				if svg := gathertest.Text(t, job, "figure.svg"); strings.Count(svg, "</svg>") != 1 || strings.Contains(svg, "Simulated") {
					t.Error("a command's name became markup, or real data is called simulated")
				}
			}
		}
		has("c29,c29,2,2,0,1\n")(stagetest.Run[maps.Settings](t, maps.Kind, nil, inputs))
		has("c29,inverse,1,1\n")(stagetest.Run[certainty.Settings](t, certainty.Kind, nil, inputs))
		has(",c29,")(stagetest.Run[pairs.Settings](t, pairs.Kind, nil, inputs))
		has(",RDDL,8,0,")(stagetest.Run[predictions.Settings](t, predictions.Kind, nil, inputs))
		has("1,22,4,0,true\n")(stagetest.Run(t, search.Kind, func(s *search.Settings) { s.Delta, s.Resolution = 0.25, 2 }, inputs))
	}
}

func TestChoosingRows(t *testing.T) {
	inputs := []*pipeline.Input{
		gathertest.On(&pipeline.Input{}, "stage=arm", "log.seed=1"),
		gathertest.On(&pipeline.Input{}, "stage=orbit", "log.seed=1", "orbit.method=pddl"),
		gathertest.On(&pipeline.Input{}, "stage=orbit", "log.seed=1", "orbit.method=rddl"),
	}
	sources, _ := pictures.Sources(inputs, figure.Settings{})
	for want, row := range map[string]pictures.Row{
		"arm, wrist":             {Command: "wrist"},
		"orbit, RDDL, pan":       {Input: []string{"orbit", "rddl"}, Command: "pan"},
		"add what tells them":    {Input: []string{"orbit"}, Command: "pan"},
		`did you mean "wrist"`:   {Command: "wrists"},
		`did you mean "orbit"`:   {Input: []string{"orbt"}, Command: "pan"},
		"substitute: arm, wrist": {Input: []string{"arm"}, Command: "pan", Label: "not this"},
	} {
		want, substitute := strings.CutPrefix(want, "substitute: ")
		choice := pictures.Choice{Rows: []pictures.Row{row}, Commands: pictures.Commands{Substitute: substitute}}
		picks, err := choice.Choose(sources, [][]string{{"wrist"}, {"pan"}, {"pan"}})
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && picks[0].Label(sources, figure.Settings{}) != want {
			t.Errorf("got %v, %v; want %s", picks, err, want)
		}
	}
}
