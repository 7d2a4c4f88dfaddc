package simcamera

import (
	"slices"
	"strings"

	"example.com/diffeolab/internal/invalid"
)

// A joint is one way in which a robot moves, by one of two commands.
type joint struct {
	name         string
	less, more   string // the commands' names after "name-"
	step, travel float64
}

// The four joints of Orbit or the YouBot, in the order that their kinematics take them.
type angles [4]float64

type platform struct {
	joints  [4]joint
	motions []string // the joints that move unless others are chosen
	pairs   int      // the length of the paper's recording
	pose    func(angles) pose
}

// Orbit's steps and limits are the Logitech camera's. The YouBot's steps are 0.05 rad, and 0.125 rad at the wrist.
var (
	orbitJoints = [4]joint{
		{"pan", "left", "right", 4, 62.5}, {"tilt", "down", "up", 4, 23.5},
		{"roll", "left", "right", 6, 90}, {"zoom", "out", "in", 8, 32},
	}
	youBotJoints = [4]joint{
		{"base", "left", "right", 0.05 / degree, 169}, {"joint3", "down", "up", 0.05 / degree, 23.5},
		{"joint4", "down", "up", 0.05 / degree, 23.5}, {"wrist", "left", "right", 0.125 / degree, 167.5},
	}
	platforms = map[string]platform{
		Orbit:     {orbitJoints, []string{"pan", "tilt"}, 1000, origin.panTilted},
		YouBotB3:  {youBotJoints, []string{"base", "joint3"}, 348, youBotPose},
		YouBotB4W: {youBotJoints, []string{"base", "joint4", "wrist"}, 563, youBotPose},
	}
)

func (p pose) panTilted(q angles) pose {
	return p.turned(down, q[0]).turned(right, q[1]).turned(forward, q[2]).zoomed(q[3])
}

// youBotPose follows the arm, in metres, from its foot to a camera that sits above the gripper and dips towards it.
// The upper arm stays upright, and the forearm is level when the third joint is at zero.
func youBotPose(q angles) pose {
	const dip = 8 // degrees between the camera's axis and the wrist's
	shoulder := origin.turned(down, q[0]).moved(down, -0.147).moved(forward, 0.033)
	elbow := shoulder.moved(down, -0.155).turned(right, q[1])
	hand := elbow.moved(forward, 0.135).turned(right, q[2]).moved(forward, 0.113).turned(forward, q[3])
	return hand.moved(down, -0.05).turned(right, -dip)
}

// A robot is a platform with its moving joints chosen.
type robot struct {
	platform
	moving  []int // indices into joints
	ownAxes bool  // turns are about the camera's axes, so the pose depends on the path taken
}

func newRobot(c Config) (robot, error) {
	r := robot{platform: platforms[c.Platform], ownAxes: c.Platform == Orbit && c.Axes == CameraAxes}
	if len(c.Motions) > 0 {
		r.motions = c.Motions
	}
	var names []string
	for _, j := range r.joints {
		names = append(names, j.name)
	}
	for _, motion := range r.motions {
		i := slices.Index(names, motion)
		if i < 0 || slices.Contains(r.moving, i) {
			return r, invalid.Setting("motions", "has %q, but %s takes each of %s at most once", motion, c.Platform, strings.Join(names, ", "))
		}
		r.moving = append(r.moving, i)
		j := &r.joints[i]
		if c.Step > 0 {
			j.step = c.Step
		}
		if c.Travel > 0 {
			j.travel = c.Travel
		}
		if longest := j.step * c.longestStep(); j.travel < longest {
			return r, invalid.Setting("travel", "the limit of %s is %.4g, which must be at least its longest step, %.4g", j.name, j.travel, longest)
		}
	}
	return r, nil
}

// longestStep is the largest factor that scales a step.
func (c Config) longestStep() float64 {
	if c.RandomSteps {
		return 1.5
	}
	return 1
}

// spread puts one value per moving joint in its place among all four.
func (r robot) spread(values []float64) (q angles) {
	for i, j := range r.moving {
		q[j] = values[i]
	}
	return q
}

// move returns the pose reached from p, whose joints read state, when they change by change.
func (r robot) move(p pose, state, change []float64) pose {
	d := r.spread(change)
	if r.ownAxes {
		return p.panTilted(d)
	}
	for j, q := range r.spread(state) {
		d[j] += q
	}
	return r.pose(d)
}
