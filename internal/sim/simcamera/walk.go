package simcamera

import (
	"math"
	"math/rand/v2"
)

// A Step is one frame of a simulated log, and what the robot was told to do next.
type Step struct {
	Command string    // "" on an episode's last frame
	Values  []float64 // the commanded change of each moving joint
	State   []float64 // each moving joint's position; about the camera's own axes, the sum of its turns
	Episode int

	pose     pose
	exposure float64
}

// Each random process has a stream of its own, so that turning one on leaves the others as they were.
const (
	commandStream = iota
	actuatorStream
	exposureStream
	firstFrameStream
)

// exposureMemory pulls the log exposure back towards zero, as a camera's own control would.
const exposureMemory = 0.95

// startStrides are irrational, so that the episodes' first poses cover every joint's travel evenly.
var startStrides = angles{math.Sqrt2, math.SqrtPi, math.E, math.Phi}

// walk draws random commands that keep the joints within their travel.
func walk(c Config, r robot) []Step {
	commands := rand.New(rand.NewPCG(c.Seed, commandStream))
	actuator := rand.New(rand.NewPCG(c.Seed, actuatorStream))
	light := rand.New(rand.NewPCG(c.Seed, exposureStream))
	phase := angles{commands.Float64(), commands.Float64(), commands.Float64(), commands.Float64()}

	steps := make([]Step, 0, c.Frames())
	for episode := range c.episodes() {
		state := make([]float64, len(r.moving))
		for i, j := range r.moving {
			state[i] = r.joints[j].travel * (2*math.Mod(phase[j]+float64(episode)*startStrides[j], 1) - 1)
		}
		step := Step{State: state, Episode: episode, pose: r.pose(r.spread(state)), exposure: 1}
		for range (c.pairs() + c.episodes() - 1 - episode) / c.episodes() {
			step.Command, step.Values = r.choose(commands, step.State, c.RandomSteps)
			steps = append(steps, step)
			step = r.execute(c, step, actuator, light)
		}
		step.Command, step.Values = "", make([]float64, len(state))
		steps = append(steps, step)
	}
	return steps
}

// execute returns the step that follows from a step's values.
func (r robot) execute(c Config, step Step, actuator, light *rand.Rand) Step {
	slip := 1 + c.ActuatorNoise*actuator.NormFloat64()
	change, next := make([]float64, len(step.State)), make([]float64, len(step.State))
	for i, v := range step.Values {
		change[i] = v * slip
		next[i] = step.State[i] + change[i]
	}
	step.pose, step.State = r.move(step.pose, step.State, change), next
	step.exposure = math.Exp(exposureMemory*math.Log(step.exposure) + c.ExposureDrift*light.NormFloat64())
	return step
}

// choose draws a command, and reverses it if it would take its joint beyond the travel.
func (r robot) choose(random *rand.Rand, state []float64, randomSize bool) (command string, values []float64) {
	i := random.IntN(len(r.moving))
	j := r.joints[r.moving[i]]
	change := j.step * float64(2*random.IntN(2)-1)
	size := 0.5 + random.Float64() // drawn even if unused, so that the commands stay the same
	if randomSize {
		change *= size
	}
	if math.Abs(state[i]+change) > j.travel {
		change = math.Copysign(change, -state[i])
	}
	values = make([]float64, len(r.moving))
	values[i] = change
	return j.command(change), values
}

func (j joint) command(change float64) string {
	if change < 0 {
		return j.name + "-" + j.less
	}
	return j.name + "-" + j.more
}
