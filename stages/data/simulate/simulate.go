// Package simulate is the stage that makes a camera log, and its true maps, from a simulated robot.
package simulate

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"strings"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	simcamera.Recording
	Holdout    float64         `toml:"holdout" doc:"Share of the log, from its end, kept for testing."`
	Validation float64         `toml:"validation" doc:"Share of the log, before the test frames, kept for choosing settings."`
	Scenes     []string        `toml:"scenes" choices:"courtyard,forest,interior,city,studio,sunrise,sunset,night" doc:"Built-in panoramas to look at. With neither scenes nor panoramas, all eight."`
	Panoramas  []pipeline.Path `toml:"panoramas" doc:"Your own 360° photographs: equirectangular PNG or JPEG files, twice as wide as high."`
	simcamera.Rig
}

func defaults() Settings {
	c := simcamera.Default()
	return Settings{Recording: c.Recording, Holdout: 0.2, Rig: c.Rig}
}

func (s Settings) config() simcamera.Config {
	return simcamera.Config{Recording: s.Recording, Scenes: s.Scenes, Rig: s.Rig}
}

// Kind is the simulate stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "simulate",
	Doc: "Simulates a camera on a robot that gives random commands among 360° photographs, and works out the true maps. " +
		"Its table has a row per command: pairs, motion (mean displacement in pixels), spread (how far the executions' own maps lie " +
		"from their mean), map (exact, approximate or none) and predictable (share of the image). " +
		"With export = true it publishes a folder with log.csv, the frames as PNG and truth.parquet.",
	Makes:        artifact.Log,
	Intermediate: true,
	Regenerable:  true,
	SeesExport:   true,
	Defaults:     defaults(),
	Check:        check,
	Needs:        needs,
	Columns:      func() []string { return table.FromRows([]fact{}).Names() },
	Run:          run,
})

func check(s Settings) error {
	return cmp.Or(robotlog.CheckSplit(s.Holdout, s.Validation), s.config().Check())
}

func needs(s Settings, _ pipeline.Shapes) pipeline.Needs {
	// A pixel has rays, and 20 bytes in each of up to 16 true maps. A user's panorama may be 8192 texels wide.
	const fixed, perPixel, perFrame, perPanorama = 96 << 20, 400, 600, 256 << 20
	return pipeline.Needs{
		Memory: fixed + perPixel*int64(s.Size.Pixels()) + perFrame*int64(s.config().Frames()) + perPanorama*int64(min(len(s.Panoramas), 4)),
		Advice: "lower size or pairs",
		Makes:  pipeline.Shape{Frames: s.config().Frames(), Width: s.Size.Width, Height: s.Size.Height, Channels: s.config().Channels()},
	}
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	var panoramas []string
	for _, path := range s.Panoramas {
		panoramas = append(panoramas, string(path))
	}
	simulator, err := simcamera.New(s.config(), panoramas...)
	if err != nil {
		return err
	}
	if err := simulator.WriteLog(ctx, job.Path(artifact.LogFile), s.Holdout, s.Validation); err != nil {
		return err
	}
	truth, fits := simulator.Truth()
	if err := truth.Write(job.Path(artifact.TruthFile)); err != nil {
		return err
	}
	if job.Exporting {
		const folder = "export"
		if err := simulator.Export(ctx, job.Path(folder)); err != nil {
			return err
		}
		if err := parquetfile.Copy(job.Path(artifact.TruthFile), filepath.Join(job.Path(folder), artifact.TruthFile)); err != nil {
			return err
		}
		job.PublishFolder(folder, pipeline.Results)
	}
	job.Notef("Simulated %s: %d frames of %s pixels.", s.Platform, len(simulator.Steps), s.Size)
	noteInexact(job, fits)
	return table.WriteRows(job.Path(artifact.TableFile), facts(simulator, truth, fits))
}

func noteInexact(job *pipeline.Job, fits []simcamera.Fit) {
	commands := map[simcamera.Exactness][]string{}
	var spread float64
	for _, fit := range fits {
		commands[fit.Exactness] = append(commands[fit.Exactness], fit.Command)
		if fit.Exactness == simcamera.Approximate {
			spread = math.Max(spread, fit.Spread)
		}
	}
	if names := commands[simcamera.Approximate]; len(names) > 0 {
		job.Notef("The true maps of %s are means: single executions lie up to %.2g px from them on average.", strings.Join(names, ", "), spread)
	}
	if names := commands[simcamera.NoMap]; len(names) > 0 {
		job.Notef("No single map describes %s, whose motion depends on the state. Their true certainty is 0.", strings.Join(names, ", "))
	}
}

type fact struct {
	Command        string
	Pairs          int
	Motion, Spread float64
	Map            string
	Predictable    float64
	Simulated      bool
}

func facts(simulator *simcamera.Simulator, truth *model.Model, fits []simcamera.Fit) []fact {
	rows := make([]fact, len(fits))
	for i, fit := range fits {
		share := truth.Motions[i].Forward.SureShare()
		rows[i] = fact{fit.Command, len(simulator.Pairs(fit.Command)), fit.Motion, fit.Spread, string(fit.Exactness), share, true}
	}
	return rows
}
