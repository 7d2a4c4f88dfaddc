// Package simulate is the stage that makes a camera log, and its true maps, from a simulated robot.
package simulate

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	Platform string     `toml:"platform" choices:"orbit,youbot-b3,youbot-b4w" doc:"The robot: a pan-tilt camera, or an arm that moves its base and third joint (b3) or its base, fourth joint and wrist (b4w)."`
	Size     frame.Size `toml:"size" doc:"Size of the frames, as WxH."`
	Grey     bool       `toml:"grey" doc:"Draw grey frames instead of colour."`
	Pairs    int        `toml:"pairs" doc:"Number of commands executed. 0 means as many as the paper recorded: 1000, 348 or 563."`
	Episodes int        `toml:"episodes" doc:"Number of episodes. Each starts from a new pose in the next scene, going round the scenes."`
	Seed     uint64     `toml:"seed" doc:"Seed of the commands and of all noise."`

	Holdout    float64 `toml:"holdout" doc:"Share of the log, from its end, kept for testing."`
	Validation float64 `toml:"validation" doc:"Share of the log, before the test frames, kept for choosing settings."`

	Scenes    []string        `toml:"scenes" choices:"courtyard,forest,interior,city,studio,sunrise,sunset,night" doc:"Built-in panoramas to look at. With neither scenes nor panoramas, all eight."`
	Panoramas []pipeline.Path `toml:"panoramas" doc:"Your own 360° photographs: equirectangular PNG or JPEG files, twice as wide as high."`

	Motions     []string `toml:"motions" choices:"pan,tilt,roll,zoom,base,joint3,joint4,wrist" doc:"Joints that move, each by two commands, instead of the platform's own. Orbit has pan, tilt, roll and zoom; the arm has the others."`
	Axes        string   `toml:"axes" choices:"camera,gimbal" doc:"What orbit turns about. The camera's own axes give each command one exact map. On a gimbal, the joint angles fix the view and a pan's map depends on the tilt."`
	Step        float64  `toml:"step" doc:"Size of every step, in degrees (percent for zoom). 0 means the platform's own: 4 for pan and tilt, 6 for roll, 8 for zoom, 2.9 for the arm and 7.2 for its wrist."`
	RandomSteps bool     `toml:"random_steps" doc:"Scale each step by a random factor from 0.5 to 1.5. The log's continuous command holds the result."`
	Travel      float64  `toml:"travel" doc:"How far each joint may go from its centre, in degrees. 0 means the platform's own limits; a small travel shows the same views again and again."`

	FieldOfView float64 `toml:"field_of_view" doc:"Horizontal field of view, in degrees."`
	Distortion  float64 `toml:"distortion" doc:"Barrel distortion: how much further out, as a share, the image's side sees than a pinhole with the same centre would."`
	Gripper     bool    `toml:"gripper" doc:"Show two fingers that move with the camera, which put real edges in the maps."`

	Noise         float64 `toml:"noise" doc:"Standard deviation of the sensor's noise, in grey levels out of 255."`
	ActuatorNoise float64 `toml:"actuator_noise" doc:"Standard deviation of each step's size, as a share of it. The true maps are those of the commanded step."`
	ExposureDrift float64 `toml:"exposure_drift" doc:"Standard deviation of the change in exposure between frames, as a share."`
}

func defaults() Settings {
	c := simcamera.Default()
	return Settings{
		Platform: c.Platform, Size: c.Size, Episodes: c.Episodes, Seed: c.Seed, Holdout: 0.2,
		Axes: c.Axes, FieldOfView: c.FieldOfView, Distortion: c.Distortion, Noise: c.Noise,
	}
}

func (s Settings) config() simcamera.Config {
	c := simcamera.Config{
		Platform: s.Platform, Size: s.Size, Grey: s.Grey, Pairs: s.Pairs, Episodes: s.Episodes, Seed: s.Seed, Scenes: s.Scenes,
		Motions: s.Motions, Axes: s.Axes, Step: s.Step, RandomSteps: s.RandomSteps, Travel: s.Travel,
		FieldOfView: s.FieldOfView, Distortion: s.Distortion, Gripper: s.Gripper,
		Noise: s.Noise, ActuatorNoise: s.ActuatorNoise, ExposureDrift: s.ExposureDrift,
	}
	for _, path := range s.Panoramas {
		c.Panoramas = append(c.Panoramas, string(path))
	}
	return c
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
	SeesExport:   true,
	Defaults:     defaults(),
	Check:        check,
	Needs:        needs,
	Run:          run,
})

func check(s Settings) error {
	return cmp.Or(robotlog.CheckSplit(s.Holdout, s.Validation), s.config().Check())
}

func needs(s Settings, _ pipeline.Shapes) pipeline.Needs {
	// A pixel has rays, and 20 bytes in each of up to 16 true maps. A user's panorama may be 8192 texels wide.
	const fixed, perPixel, perFrame, perPanorama = 96 << 20, 400, 600, 256 << 20
	c := s.config()
	return pipeline.Needs{
		Memory: fixed + perPixel*int64(c.Size.Pixels()) + perFrame*int64(c.Frames()) + perPanorama*int64(min(len(c.Panoramas), 4)),
		Advice: "lower size or pairs",
		Makes:  pipeline.Shape{Frames: c.Frames(), Width: c.Size.Width, Height: c.Size.Height, Channels: c.Channels()},
	}
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	simulator, err := simcamera.New(s.config())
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
		sure := slices.DeleteFunc(slices.Clone(truth.Motions[i].Forward.Certainty), func(c float32) bool { return c == 0 })
		share := float64(len(sure)) / float64(truth.Size.Pixels())
		rows[i] = fact{fit.Command, len(simulator.Pairs(fit.Command)), fit.Motion, fit.Spread, string(fit.Exactness), share, true}
	}
	return rows
}
