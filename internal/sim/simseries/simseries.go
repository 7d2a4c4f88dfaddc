// Package simseries simulates series whose hidden coordinates are known: a point
// wanders in a box, and a smooth map turns its position into readings.
package simseries

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/linalg"
)

// Options chooses a simulation. Each field's zero value, apart from World and
// Samples, is the standard setting.
type Options struct {
	World    string   `toml:"world" choices:"roll,even,uneven,arm,loop" doc:"What is observed: a Swiss roll, a table with even or uneven antennas, a two-joint arm on video, or a camera that turns full circle."`
	Samples  int      `toml:"samples" doc:"Length of the series."`
	Seed     int      `toml:"seed" doc:"Seed of the motion, the noise and scattered antennas."`
	Noise    *float64 `toml:"noise" doc:"Sensor noise, as a multiple of the world's standard noise. Unset: 1."`
	Motion   string   `toml:"motion" choices:"wander,waypoints,lissajous,independent,commands" doc:"How the hidden point moves: with a drifting velocity, from target to target, along a Lissajous curve, in independent draws, or in steps that follow discrete commands."`
	Speed    float64  `toml:"speed" doc:"Speed, as a multiple of the world's standard speed. 0 means 1."`
	Antennas int      `toml:"antennas" doc:"Scatter this many antennas over a table. 0 keeps the standard ten."`
}

// Series is a simulated recording, with a row per time step.
type Series struct {
	Readings *mat.Dense
	// Truth is the hidden position. For the loop it is the heading's cosine and sine.
	Truth *mat.Dense
	// Commands, with the motion "commands", names the step from each row to the
	// next: "x1+", "x1-", "x2+" or "x2-".
	Commands []string
	// Size is set when a row of Readings is a grey frame, in rows from the top,
	// with brightness from 0 to 1 before noise.
	Size frame.Size
	// Joints, for the arm, holds the pixel x and y of the elbow and of the hand.
	Joints *mat.Dense
	// Antennas, for a table, holds their positions.
	Antennas [][2]float64
}

// MaxSamples bounds the length of a simulation.
const MaxSamples = 2_000_000

// Check reports the first setting that Simulate would refuse.
func (o Options) Check() error {
	_, knownWorld := worlds[o.World]
	_, knownMotion := motions[o.Motion]
	switch {
	case !knownWorld:
		return fmt.Errorf("world %q is not roll, even, uneven, arm or loop", o.World)
	case !knownMotion:
		return fmt.Errorf("motion %q is not wander, waypoints, lissajous, independent or commands", o.Motion)
	case o.Samples < 1 || o.Samples > MaxSamples:
		return fmt.Errorf("samples must be from 1 to %d, not %d", MaxSamples, o.Samples)
	case o.Noise != nil && !(*o.Noise >= 0 && *o.Noise <= 1e6):
		return fmt.Errorf("noise must be from 0 to a million, not %g", *o.Noise)
	case !(o.Speed >= 0 && o.Speed <= 10):
		return fmt.Errorf("speed must be from 0 to 10, not %g", o.Speed)
	case o.Antennas < 0 || o.Antennas > 1000:
		return fmt.Errorf("antennas must be from 0 to 1000, not %d", o.Antennas)
	}
	return nil
}

// Simulate makes a series. The motion depends on the seed, but not on the noise
// or the antennas.
func Simulate(o Options) (*Series, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	stream := func(n uint64) *rand.Rand { return rand.New(rand.NewPCG(uint64(o.Seed), n)) }
	w := worlds[o.World]
	if o.Speed > 0 {
		w.speed *= o.Speed
	}
	if o.Noise != nil {
		w.noise *= *o.Noise
	}
	s := &Series{Truth: mat.NewDense(o.Samples, len(w.box), nil)}
	motions[o.Motion](s, w, stream(1))
	s.Antennas = antennas(o, stream(2))
	w.observe(s)
	noise, readings := stream(3), s.Readings.RawMatrix().Data
	for i := range readings {
		readings[i] += w.noise * noise.NormFloat64()
	}
	return s, nil
}

// mapRows applies f to the truth, row by row.
func (s *Series) mapRows(cols int, f func(out, x []float64)) *mat.Dense {
	n, _ := s.Truth.Dims()
	out := mat.NewDense(n, cols, nil)
	linalg.ForBlocks(n, 256, func(block linalg.Span) {
		for i := block.Start; i < block.End; i++ {
			f(out.RawRowView(i), s.Truth.RawRowView(i))
		}
	})
	return out
}
