// Package simcamera simulates a camera on a robot that looks at 360° photographs, and knows the exact map of every move.
//
// Each frame is ray-traced from the camera's pose and each true map comes from projecting those rays, so nothing
// here warps an image and no code is shared with the learners or predictors that it judges.
package simcamera

import (
	"slices"
	"strings"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/invalid"
)

// The platforms.
const (
	Orbit     = "orbit"      // a pan-tilt camera
	YouBotB3  = "youbot-b3"  // an arm that moves its base and third joint
	YouBotB4W = "youbot-b4w" // an arm that moves its base, fourth joint and wrist
)

// The axes that Orbit can turn about.
const (
	CameraAxes = "camera" // its own, so every command has one exact map
	GimbalAxes = "gimbal" // a real mount's: joint angles fix the view, and a pan's map depends on the tilt
)

const (
	maxPairs  = 10_000_000
	maxPixels = 4096 * 4096
)

// Config describes a simulated log. Angles are in degrees, and a zoom of v scales the image by exp(v/100).
type Config struct {
	Recording
	Scenes []string // built-in; all of them if there are no panoramas either
	Rig
}

// Recording is which robot is recorded, and for how long.
type Recording struct {
	Platform string     `toml:"platform" choices:"orbit,youbot-b3,youbot-b4w" doc:"The robot: a pan-tilt camera, or an arm that moves its base and third joint (b3) or its base, fourth joint and wrist (b4w)."`
	Size     frame.Size `toml:"size" doc:"Size of the frames, as WxH."`
	Grey     bool       `toml:"grey" doc:"Draw grey frames instead of colour."`
	Pairs    int        `toml:"pairs" doc:"Number of commands executed. 0 means as many as the paper recorded: 1000, 348 or 563."`
	Episodes int        `toml:"episodes" doc:"Number of episodes. Each starts from a new pose in the next scene, going round the scenes."`
	Seed     uint64     `toml:"seed" doc:"Seed of the commands and of all noise."`
}

// Rig is how the robot moves, and how its camera sees.
type Rig struct {
	Motions     []string `toml:"motions" choices:"pan,tilt,roll,zoom,base,joint3,joint4,wrist" doc:"Joints that move, each by two commands, instead of the platform's own. Orbit has pan, tilt, roll and zoom; the arm has the others."`
	Axes        string   `toml:"axes" choices:"camera,gimbal" doc:"What orbit turns about. The camera's own axes give each command one exact map. On a gimbal, the joint angles fix the view and a pan's map depends on the tilt."`
	Step        float64  `toml:"step" doc:"Size of every step, in degrees (percent for zoom). 0 means the platform's own: 4 for pan and tilt, 6 for roll, 8 for zoom, 2.9 for the arm and 7.2 for its wrist."`
	RandomSteps bool     `toml:"random_steps" doc:"Scale each step by a random factor from 0.5 to 1.5. The log's continuous command holds the result."`
	Travel      float64  `toml:"travel" doc:"How far each joint may go from its centre, in degrees. 0 means the platform's own limits; a small travel shows the same views again and again."`

	FieldOfView float64 `toml:"field_of_view" doc:"Horizontal field of view, in degrees."`
	Distortion  float64 `toml:"distortion" doc:"Barrel distortion: how much further out, as a share, the image's side sees than a pinhole with the same centre would."`
	Gripper     bool    `toml:"gripper" doc:"Show two fingers that move with the camera, which put real edges in the maps."`
	Aliasing    bool    `toml:"aliasing" doc:"Sample the panorama at its full resolution, once at each pixel's centre, so that detail finer than a pixel aliases. The built-in panoramas have such detail at sizes below 160x120."`
	PlainSky    float64 `toml:"plain_sky" doc:"Share of the contrast that is removed from all above the horizon, so that the top of the image has less texture than the bottom."`

	Noise         float64 `toml:"noise" doc:"Standard deviation of the sensor's noise, in grey levels out of 255."`
	ActuatorNoise float64 `toml:"actuator_noise" doc:"Standard deviation of each step's size, as a share of it. The true maps are those of the commanded step."`
	ExposureDrift float64 `toml:"exposure_drift" doc:"Standard deviation of the change in exposure between frames, as a share."`
}

// Default returns Orbit with sensor noise only, whose true maps are exact.
func Default() Config {
	return Config{
		Recording: Recording{Platform: Orbit, Size: frame.Size{Width: 160, Height: 120}, Episodes: 10, Seed: 1},
		Rig:       Rig{Axes: CameraAxes, FieldOfView: 60, Distortion: 0.05, Noise: 3},
	}
}

// Check returns an *invalid.Error if c cannot be simulated. It opens no file.
func (c Config) Check() error {
	if _, known := platforms[c.Platform]; !known {
		return invalid.Setting("platform", "must be %s, %s or %s", Orbit, YouBotB3, YouBotB4W)
	}
	if c.Axes != CameraAxes && c.Axes != GimbalAxes {
		return invalid.Setting("axes", "must be %s or %s", CameraAxes, GimbalAxes)
	}
	if w, h := c.Size.Width, c.Size.Height; w < 8 || h < 8 || w > maxPixels/h || h > 2*w {
		return invalid.Setting("size", "must be from 8x8 to %d pixels, and at most twice as high as wide", maxPixels)
	}
	for _, r := range []struct {
		setting          string
		value, low, high float64
	}{
		{"pairs", float64(c.Pairs), 0, maxPairs},
		{"episodes", float64(c.Episodes), 1, maxPairs},
		{"step", c.Step, 0, 45},
		{"travel", c.Travel, 0, 360},
		{"field_of_view", c.FieldOfView, 10, 120},
		{"distortion", c.Distortion, 0, 0.5},
		{"plain_sky", c.PlainSky, 0, 1},
		{"noise", c.Noise, 0, 100},
		{"actuator_noise", c.ActuatorNoise, 0, 1},
		{"exposure_drift", c.ExposureDrift, 0, 0.5},
	} {
		if !(r.value >= r.low && r.value <= r.high) {
			return invalid.Setting(r.setting, "must be from %.10g to %.10g", r.low, r.high)
		}
	}
	for _, name := range c.Scenes {
		if !slices.Contains(SceneNames, name) {
			return invalid.Setting("scenes", "has %q, which is none of %s", name, strings.Join(SceneNames, ", "))
		}
	}
	_, err := newRobot(c)
	return err
}

// Frames returns the length of the log: every episode has one more frame than it has pairs.
func (c Config) Frames() int { return c.pairs() + c.episodes() }

// Channels returns 1 for grey frames and 3 for colour.
func (c Config) Channels() int {
	if c.Grey {
		return 1
	}
	return 3
}

func (c Config) pairs() int {
	if c.Pairs == 0 {
		return platforms[c.Platform].pairs
	}
	return c.Pairs
}

func (c Config) episodes() int { return min(c.Episodes, c.pairs()) }
