package simcamera

import (
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
)

// A Simulator is a log whose steps are decided and whose frames are drawn on demand.
type Simulator struct {
	Config
	Steps []Step

	robot  robot
	lens   lens
	scenes []*scene
	rays   []ray
}

// New loads the scenes and draws the commands. Panoramas are files of equirectangular photographs.
func New(c Config, panoramas ...string) (*Simulator, error) {
	s, err := newGeometry(c)
	if err != nil {
		return nil, err
	}
	s.Steps = walk(c, s.robot)

	builtIn := c.Scenes
	if len(builtIn) == 0 && len(panoramas) == 0 {
		builtIn = SceneNames
	}
	names := slices.Concat(builtIn, panoramas)
	s.scenes = make([]*scene, min(len(names), c.episodes()))

	// Against aliasing, a scene is shrunk to two texels per pixel at most, and then sampled 2×2 times in each
	// pixel, unless it is about as coarse as the pixels already.
	pixelsAround := 2 * math.Pi * s.lens.pixelsPerRadian()
	maxWidth := 2 * int(pixelsAround)
	if c.Aliasing {
		maxWidth = math.MaxInt
	}
	err = parallel.For(context.Background(), len(s.scenes), func(i int) (err error) {
		s.scenes[i], err = sceneSource{names[i], i < len(builtIn), c.Channels(), maxWidth, c.PlainSky}.load()
		return err
	})
	if err != nil {
		return nil, err
	}
	samples := 1
	isFine := func(scene *scene) bool { return float64(scene.Width) > 1.25*pixelsAround }
	if !c.Aliasing && slices.ContainsFunc(s.scenes, isFine) {
		samples = 2
	}
	s.rays = s.castRays(samples)
	return s, nil
}

// Frame draws frame i into a new image.
func (s *Simulator) Frame(i int) frame.Image {
	im := frame.New(s.Size, s.Channels())
	s.Render(i, im.Pix)
	return im
}

// Joints names the moving joints, in the order of a Step's Values and State.
func (s *Simulator) Joints() []string { return s.robot.motions }

// Commands lists the commands in alphabetical order.
func (s *Simulator) Commands() []string {
	var commands []string
	for _, j := range s.robot.moving {
		commands = append(commands, s.robot.joints[j].command(-1), s.robot.joints[j].command(1))
	}
	slices.Sort(commands)
	return commands
}

// Pairs lists the frames k that the command was given at, so that k and k+1 are a pair.
func (s *Simulator) Pairs(command string) []int {
	var pairs []int
	for k, step := range s.Steps {
		if step.Command == command {
			pairs = append(pairs, k)
		}
	}
	return pairs
}
