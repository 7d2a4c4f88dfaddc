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
	Platform string
	Size     frame.Size
	Grey     bool
	Pairs    int // commands executed; 0 means as many as the paper's recording of the platform
	Episodes int // each starts from a new pose in the next scene
	Seed     uint64

	Scenes    []string // built-in scenes; all of them if there are no Panoramas either
	Panoramas []string // files of equirectangular photographs

	Motions     []string // joints that move; none means the platform's own
	Axes        string
	Step        float64 // size of every joint's step; 0 means the platform's own
	RandomSteps bool    // scale each step by a uniform factor from 0.5 to 1.5
	Travel      float64 // how far every joint may go from its centre; 0 means the platform's own

	FieldOfView float64 // horizontal
	Distortion  float64 // barrel: a ray at the image's side lies this share further out than a pinhole's
	Gripper     bool    // two fingers that move with the camera

	Noise         float64 // standard deviation, in grey levels out of 255
	ActuatorNoise float64 // standard deviation, as a share of the step
	ExposureDrift float64 // standard deviation of the change in log exposure between frames
}

// Default returns Orbit with sensor noise only, whose true maps are exact.
func Default() Config {
	return Config{
		Platform: Orbit, Size: frame.Size{Width: 160, Height: 120}, Episodes: 10, Seed: 1,
		Axes: CameraAxes, FieldOfView: 60, Distortion: 0.05, Noise: 3,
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
