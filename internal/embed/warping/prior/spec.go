// Package prior holds the priors on the hidden series. A Gaussian prior is kept
// as a linear filter that turns a series into independent unit innovations, so
// applying it takes linear time. No prior spans a break between episodes.
package prior

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Kind names a family of priors.
type Kind string

const (
	// Smooth is a curve whose Order-th difference is white, seen through white noise.
	Smooth Kind = "smooth"
	// Independent draws every sample from a standard Gaussian.
	Independent Kind = "independent"
	// Acceleration is the slides' position-velocity-acceleration system.
	Acceleration Kind = "acceleration"
	// System is s[t+1] = A s[t] + omega, x[t] = C s[t] + nu, with a flat first state.
	System Kind = "system"
	// Commands is x[t+1] - x[t] = b[command at t] + noise, with the steps b unknown.
	Commands Kind = "commands"
)

// Spec describes a prior. The zero Spec is the default.
type Spec struct {
	Kind             Kind        `toml:"kind" choices:"smooth,independent,acceleration,system,commands" doc:"smooth: a smooth curve seen through noise. independent: Gaussian samples in no order. acceleration: the slides' position-velocity-acceleration model. system: the matrices a, c, process_noise and observation_noise. commands: each command moves by its own fixed step."`
	TimeScale        float64     `toml:"time_scale" doc:"For smooth and acceleration: changes that last fewer samples than about this are taken for noise. 0 selects it automatically."`
	Order            int         `toml:"order" doc:"For smooth: which difference of the curve is white, from 1 to 4. 0 means 2."`
	HeavyTailed      bool        `toml:"heavy_tailed" doc:"Give the innovations exponential tails, which tolerate jerks. The prior stays log-concave."`
	A                [][]float64 `toml:"a" doc:"For system: the state transition matrix, as a list of rows."`
	C                [][]float64 `toml:"c" doc:"For system: the output matrix. One row applies to each hidden coordinate separately; a row per coordinate couples them."`
	ProcessNoise     [][]float64 `toml:"process_noise" doc:"For system: the covariance of the noise on the state. It may be singular."`
	ObservationNoise [][]float64 `toml:"observation_noise" doc:"For system: the covariance of the noise on the output. Unset: none."`
}

const (
	maxStates    = 64
	maxTimeScale = 1000
)

// HasTimeScale reports whether TimeScale plays a part in the prior.
func (s Spec) HasTimeScale() bool {
	return s.Kind == "" || s.Kind == Smooth || s.Kind == Acceleration
}

// Outputs is the number of coordinates that the prior couples; 1 means that
// each coordinate follows it separately.
func (s Spec) Outputs() int { return max(len(s.C), 1) }

// Check reports the first thing wrong with the description.
func (s Spec) Check() error {
	switch {
	case !(s.TimeScale == 0 || s.TimeScale >= 1.0/maxTimeScale && s.TimeScale <= maxTimeScale):
		return fmt.Errorf("time_scale must be from %g to %d, or 0 for automatic, not %g", 1.0/maxTimeScale, maxTimeScale, s.TimeScale)
	case s.TimeScale != 0 && !s.HasTimeScale():
		return fmt.Errorf("a prior of kind %q has no time_scale", s.Kind)
	case s.Order < 0 || s.Order > 4:
		return fmt.Errorf("order must be from 1 to 4, not %d", s.Order)
	case s.Order != 0 && s.Kind != "" && s.Kind != Smooth:
		return fmt.Errorf("a prior of kind %q has no order", s.Kind)
	case s.Kind != System && len(s.A)+len(s.C)+len(s.ProcessNoise)+len(s.ObservationNoise) > 0:
		return errors.New(`a, c, process_noise and observation_noise need kind = "system"`)
	}
	_, err := s.system()
	return err
}

// system is a linear-Gaussian system. A nil observation noise is zero.
type system struct {
	a, c, process, observation *mat.Dense
	startsAtRest               bool // the first state is zero, not flat
}

func (s Spec) system() (system, error) {
	scale, one := cmp.Or(s.TimeScale, 1), linalg.Identity(1)
	switch s.Kind {
	case "", Smooth:
		return integrator(cmp.Or(s.Order, 2), 1/scale, 1/(scale*scale), one), nil
	case Acceleration:
		return integrator(3, 1/scale, 1/(scale*scale), one), nil
	case Commands:
		return integrator(1, 1, 1, nil), nil
	case Independent:
		zero := mat.NewDense(1, 1, nil)
		return system{zero, zero, zero, one, true}, nil
	case System:
		return s.givenSystem()
	}
	return system{}, fmt.Errorf("kind %q is not smooth, independent, acceleration, system or commands", s.Kind)
}

// integrator is a chain of states, each of which adds delta times the next at
// every step. Only the last receives noise, of the given variance.
func integrator(order int, delta, variance float64, observation *mat.Dense) system {
	s := system{a: linalg.Identity(order), observation: observation}
	s.c, s.process = mat.NewDense(1, order, nil), mat.NewDense(order, order, nil)
	for i := 1; i < order; i++ {
		s.a.Set(i-1, i, delta)
	}
	s.c.Set(0, 0, 1)
	s.process.Set(order-1, order-1, variance)
	return s
}

func (s Spec) givenSystem() (sys system, err error) {
	states, outputs := len(s.A), len(s.C)
	if states == 0 || outputs == 0 || len(s.ProcessNoise) == 0 {
		return sys, errors.New("a system needs a, c and process_noise")
	}
	if max(states, outputs) > maxStates {
		return sys, fmt.Errorf("a system may have at most %d states and outputs", maxStates)
	}
	if sys.a, err = matrix("a", s.A, states, states); err != nil {
		return sys, err
	}
	if sys.c, err = matrix("c", s.C, outputs, states); err != nil {
		return sys, err
	}
	if sys.process, err = covariance("process_noise", s.ProcessNoise, states); err != nil || len(s.ObservationNoise) == 0 {
		return sys, err
	}
	sys.observation, err = covariance("observation_noise", s.ObservationNoise, outputs)
	return sys, err
}

func matrix(name string, values [][]float64, rows, cols int) (*mat.Dense, error) {
	m := mat.NewDense(rows, cols, nil)
	for i, row := range values {
		if len(values) != rows || len(row) != cols {
			return nil, fmt.Errorf("%s must have %d rows of %d numbers", name, rows, cols)
		}
		m.SetRow(i, row)
	}
	if sum := mat.Sum(m); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, fmt.Errorf("%s must hold finite numbers", name)
	}
	return m, nil
}

func covariance(name string, values [][]float64, size int) (*mat.Dense, error) {
	m, err := matrix(name, values, size, size)
	if err != nil {
		return nil, err
	}
	spectrum, _, err := linalg.Eigen(m)
	if err != nil || !mat.EqualApprox(m, m.T(), 1e-12) || spectrum[size-1] < -1e-12*spectrum[0] {
		return nil, fmt.Errorf("%s is a covariance, so it must be symmetric and positive semidefinite", name)
	}
	return m, nil
}
