package simcamera

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/num/quat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
)

// errandReach is the most steps by which a joint differs between a start and a goal that overlap.
// It spans the whole view in pan, and a quarter turn in roll.
const errandReach = 16

// An Errand is a robot that takes commands, and a pose that it should reach. A copy goes on independently.
type Errand struct {
	// Overlap is the smaller of the shares of the start's and the goal's images that the other shows too.
	Overlap float64
	// Goal is what the camera saw at the goal, at an exposure of its own.
	Goal frame.Image

	simulator *Simulator
	now, goal Step
	random    rand.PCG
}

// Errand draws a start and a goal within the joints' travel, in the scene of episode n, until their overlap is from
// low to high. They are not a whole number of steps apart. It depends on nothing but its arguments and the Config.
func (s *Simulator) Errand(n int, low, high float64) (Errand, error) {
	const draws = 100_000
	e := Errand{simulator: s, random: *rand.NewPCG(^s.Seed, uint64(n))}
	random, r := rand.New(&e.random), s.robot
	for range draws {
		start, goal, change := make([]float64, len(r.moving)), make([]float64, len(r.moving)), make([]float64, len(r.moving))
		for i, j := range r.moving {
			// A large overlap is looked for nearer by, or with four joints it would take too many draws.
			travel, reach := r.joints[j].travel, errandReach*r.joints[j].step*min(1, 2*(1-low))
			if high == 0 {
				reach = 2 * travel
			}
			start[i] = travel * (2*random.Float64() - 1)
			least, most := max(-travel, start[i]-reach), min(travel, start[i]+reach)
			goal[i] = least + (most-least)*random.Float64()
			change[i] = goal[i] - start[i]
		}
		t := s.transition(change, start)
		e.Overlap = s.seen(t)
		if e.Overlap >= low {
			e.Overlap = min(e.Overlap, s.seen(t.reversed()))
		}
		if e.Overlap < low || e.Overlap > high {
			continue
		}
		usualDrift := s.ExposureDrift / math.Sqrt(1-exposureMemory*exposureMemory)
		exposure := func() float64 { return math.Exp(usualDrift * random.NormFloat64()) }
		e.now = Step{State: start, Episode: n, pose: r.pose(r.spread(start)), exposure: exposure()}
		e.goal = Step{State: goal, Episode: n, pose: r.move(e.now.pose, start, change), exposure: exposure()}
		e.Goal = e.look(&e.goal)
		return e, nil
	}
	return e, fmt.Errorf("the robot has no two views that overlap by %.0f%% to %.0f%%", 100*low, 100*high)
}

// seen returns the share of a transition's second frame that the first shows too.
func (s *Simulator) seen(t transition) float64 {
	bounds, count, points := model.Map{Size: s.Size}, 0.0, s.lattice()
	for _, source := range s.sources(nil, &t, points) {
		if bounds.InView(source.X, source.Y) {
			count++
		}
	}
	return count / float64(len(points))
}

func (e *Errand) look(step *Step) frame.Image {
	im := frame.New(e.simulator.Size, e.simulator.Channels())
	e.simulator.draw(step, e.random.Uint64(), im.Pix)
	return im
}

// See takes a frame.
func (e *Errand) See() frame.Image { return e.look(&e.now) }

// Do carries out commands, with the Config's noise. The joints' travel does not stop them.
func (e *Errand) Do(commands ...string) error {
	r, random := e.simulator.robot, rand.New(&e.random)
	for _, command := range commands {
		e.now.Values = make([]float64, len(r.moving))
		for i, j := range r.moving {
			for _, change := range []float64{-r.joints[j].step, r.joints[j].step} {
				if r.joints[j].command(change) == command {
					e.now.Values[i] = change
				}
			}
		}
		if floats.Norm(e.now.Values, 1) == 0 {
			return fmt.Errorf("the simulated robot has no command %q", command)
		}
		e.now = r.execute(e.simulator.Config, e.now, random, random)
	}
	return nil
}

// remaining returns the steps that each moving joint has yet to take.
func (e *Errand) remaining() []float64 {
	r := e.simulator.robot
	left := r.spread(floats.SubTo(make([]float64, len(r.moving)), e.goal.State, e.now.State))
	if r.ownAxes { // the inverse of panTilted
		v := pose{rotation: quat.Mul(quat.Conj(e.now.pose.rotation), e.goal.pose.rotation)}.view()
		left[0] = math.Atan2(v.forward.X, v.forward.Z) / degree
		left[1] = math.Atan2(-v.forward.Y, math.Hypot(v.forward.X, v.forward.Z)) / degree
		left[2] = math.Atan2(v.right.Y, v.down.Y) / degree
	}
	steps := make([]float64, len(r.moving))
	for i, j := range r.moving {
		steps[i] = left[j] / r.joints[j].step
	}
	return steps
}

// Miss returns how many steps the true pose is from the goal, on the axis that is furthest off.
func (e *Errand) Miss() float64 { return floats.Norm(e.remaining(), math.Inf(1)) }

// TruePlan returns the commands that lead to the goal, rounded to whole steps on each axis in turn.
func (e *Errand) TruePlan() (commands []string) {
	r := e.simulator.robot
	for j, left := range r.spread(e.remaining()) {
		commands = append(commands, slices.Repeat([]string{r.joints[j].command(left)}, int(math.Round(math.Abs(left))))...)
	}
	return commands
}

// OverlapBand returns the nth of the eight tenths from 20% to 100%, going round them.
func OverlapBand(n int) (low, high float64) { return float64(2+n%8) / 10, float64(3+n%8) / 10 }

// A Planner looks through the robot's camera, and returns commands. If it refuses the goal, they are its best guess.
type Planner func(*Errand) (commands []string, accepted bool, err error)

// A Trip says how an errand went.
type Trip struct {
	Steps    int
	Accepted bool // at the first look
	Success  bool // it ended within a step of the goal on every axis, and no open loop was refused
}

// Run carries out one plan or, in closed loop, plans again every few steps until the plan is empty. In closed loop
// the robot follows guesses until a plan is accepted. If a later one is refused, it goes on with the one that it has.
func (e *Errand) Run(planner Planner, closed bool) (trip Trip, _ error) {
	const stepsPerRound, rounds = 6, 12 // enough for the longest errand
	var ahead []string
	recognised := false
	for round := range rounds {
		commands, accepted, err := planner(e)
		if err != nil {
			return trip, err
		}
		if accepted || closed && !recognised {
			ahead, recognised = commands, accepted
		}
		if round == 0 {
			trip.Accepted = accepted
		}
		n := len(ahead)
		if closed {
			n = min(n, stepsPerRound)
		}
		if err := e.Do(ahead[:n]...); err != nil {
			return trip, err
		}
		ahead, trip.Steps = ahead[n:], trip.Steps+n
		if n == 0 || !closed {
			break
		}
	}
	trip.Success = (recognised || closed) && e.Miss() <= 1
	return trip, nil
}
