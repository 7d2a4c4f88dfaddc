// Package simscans simulates a robot with a planar range-finder that wanders
// through random rooms, and knows the exact map of each of its commands.
package simscans

import (
	"math"
	"math/rand/v2"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/rigid"
	"example.com/diffeolab/internal/format/rangefinder"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/simlog"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// near and far bound the distances that the images show, in metres.
	near, far = 0.3, 8
	// clearance is how close to a wall the robot will drive.
	clearance = 0.4
)

// Config describes a simulation.
type Config struct {
	FieldOfView float64    `toml:"field_of_view" doc:"Angle that the scan spans, in degrees. At 360 the directions wrap around."`
	Beams       int        `toml:"beams" doc:"Number of readings in a scan."`
	Size        frame.Size `toml:"size" doc:"Size of the images, as directions x distances."`
	Pairs       int        `toml:"pairs" doc:"Number of commands executed."`
	Episodes    int        `toml:"episodes" doc:"Number of episodes, each in a new random room."`
	Turn        float64    `toml:"turn" doc:"Angle of the commands left and right, in degrees."`
	Drive       float64    `toml:"drive" doc:"Length of the commands forward and back, in metres."`
	Noise       float64    `toml:"noise" doc:"Standard deviation of a range, in metres."`
	Dropout     float64    `toml:"dropout" doc:"Share of the beams that do not return."`
	Seed        uint64     `toml:"seed" doc:"Seed of the rooms, the commands and the noise."`
}

// Simulation is a walk whose scans are drawn on demand.
type Simulation struct {
	simlog.Log
	config  Config
	fan     rangefinder.Fan
	grid    rangefinder.Grid
	motions []rangefinder.Pose // of Header.Commands
	rooms   []room             // of each episode
	poses   []rangefinder.Pose // of each step
}

// New plans a walk. Each episode is in a new room.
func New(c Config) *Simulation {
	view, turn := rangefinder.Radians(c.FieldOfView), rangefinder.Radians(c.Turn)
	step := view / float64(c.Beams)
	s := &Simulation{config: c, fan: rangefinder.Fan{First: (step - view) / 2, Step: step, Beams: c.Beams}}
	images := s.fan.Images()
	images.Sensor.Near, images.Sensor.Far = near, far
	s.grid = rangefinder.Grid{Sensor: images.Sensor, Size: c.Size}
	s.Header = robotlog.Header{
		Size: c.Size, Channels: 1, WrapX: images.WrapX, Masked: true, Sensor: images.Sensor, Interval: 1, Simulated: true,
		Commands:   []string{"left", "right", "forward", "back"},
		ValueNames: []string{"forward", "turn"}, StateNames: []string{"x", "y", "theta"},
	}
	s.motions = []rangefinder.Pose{{Heading: turn}, {Heading: -turn}, {Point: point{X: c.Drive}}, {Point: point{X: -c.Drive}}}
	s.Draw = func(step int, pix []uint8) { copy(pix, s.Image(step).Pix) }
	random := rand.New(rand.NewPCG(c.Seed, 0))
	for episode := range c.Episodes {
		s.wander(random, episode, (episode+1)*c.Pairs/c.Episodes-episode*c.Pairs/c.Episodes)
	}
	return s
}

func (s *Simulation) wander(random *rand.Rand, episode, pairs int) {
	r := randomRoom(random)
	s.rooms = append(s.rooms, r)
	blocked := func(pose, motion rangefinder.Pose) bool {
		return motion.X != 0 && r.cast(pose.Point, pose.Heading+math.Atan2(0, motion.X)) < math.Abs(motion.X)+clearance
	}
	pose, command := rangefinder.Pose{Heading: 2 * math.Pi * random.Float64()}, random.IntN(len(s.motions))
	for k := 0; k <= pairs; k++ {
		step := robotlog.Step{Episode: episode, Time: float64(len(s.Steps)), State: []float64{pose.X, pose.Y, pose.Heading}}
		s.poses = append(s.poses, pose)
		if k < pairs {
			// Keeping to a command for a few steps takes the robot to new places.
			for random.IntN(4) == 0 || blocked(pose, s.motions[command]) {
				command = random.IntN(len(s.motions))
			}
			motion := s.motions[command]
			step.Command, step.Values = s.Commands[command], []float64{motion.X, rangefinder.Degrees(motion.Heading)}
			pose = pose.Then(motion)
		}
		s.Steps = append(s.Steps, step)
	}
}

// Image draws the scan of a step.
func (s *Simulation) Image(step int) frame.Image {
	random := rand.New(rand.NewPCG(s.config.Seed, uint64(step)+1))
	pose, r := s.poses[step], s.rooms[s.Steps[step].Episode]
	ranges := make([]float32, s.fan.Beams)
	for i := range ranges {
		ranges[i] = float32(r.cast(pose.Point, pose.Heading+s.fan.First+float64(i)*s.fan.Step) + s.config.Noise*random.NormFloat64())
		if random.Float64() < s.config.Dropout {
			ranges[i] = float32(math.NaN())
		}
	}
	return s.grid.Draw(s.fan, ranges)
}

// Truth returns the exact maps.
func (s *Simulation) Truth() *model.Model {
	truth := &model.Model{Header: model.HeaderFor(s.Header, "truth")}
	truth.Measure = "truth"
	for i, motion := range s.motions {
		truth.Motions = append(truth.Motions, model.Motion{
			Command: s.Commands[i],
			Forward: rigid.Map(s.grid, motion, s.WrapX), Inverse: rigid.Map(s.grid, motion.Inverse(), s.WrapX),
		})
	}
	return truth
}
