package simcamera

import (
	"math"
	"math/rand/v2"
	"sync"
)

// castRays lists, row by row, n² runs of rays: one run for each of the n×n samples in a pixel.
func (s *Simulator) castRays(n int) []ray {
	rays := make([]ray, 0, s.Size.Pixels()*n*n)
	offset := func(i int) float64 { return (float64(i)+0.5)/float64(n) - 0.5 }
	for y := range s.Size.Height {
		for sample := range n * n {
			for x := range s.Size.Width {
				rx, ry := s.lens.ray(float64(x)+offset(sample%n), float64(y)+offset(sample/n))
				rays = append(rays, ray{float32(rx), float32(ry)})
			}
		}
	}
	return rays
}

const quantileBits = 12

// normalQuantiles turns 12 random bits into a standard normal number.
var normalQuantiles = sync.OnceValue(func() *[1 << quantileBits]float32 {
	var q [1 << quantileBits]float32
	for i := range q {
		q[i] = float32(math.Sqrt2 * math.Erfinv((2*float64(i)+1)/float64(len(q))-1))
	}
	return &q
})

// Render draws frame i into pix, which holds a frame of the log's size and channels. A frame depends on nothing
// but the Config and i, and Render is safe to call from many goroutines.
func (s *Simulator) Render(i int, pix []uint8) { s.draw(&s.Steps[i], firstFrameStream+uint64(i), pix) }

// draw renders a step, with sensor noise from the given stream of random numbers.
func (s *Simulator) draw(step *Step, stream uint64, pix []uint8) {
	scene := s.scenes[step.Episode%len(s.scenes)]
	sight := newSight(step.pose.view(), scene)
	width, channels := s.Size.Width, s.Channels()
	samples := len(s.rays) / s.Size.Pixels()
	run := width * samples
	places, colours := make([]place, run), make([]colour, run)

	random, quantiles := rand.NewPCG(s.Seed, stream), normalQuantiles()
	gain, noise := float32(step.exposure)/(1<<fractionBits), float32(s.Noise)
	expose := func(value int32, bits uint64) uint8 {
		return uint8(min(max(int32(float32(value)*gain+noise*quantiles[bits%(1<<quantileBits)]+0.5), 0), 255))
	}
	for y := range s.Size.Height {
		sight.locate(places, s.rays[y*run:(y+1)*run])
		scene.sample(colours, places)
		if samples == 4 {
			average(colours, width)
		}
		if s.Gripper {
			s.paintGripper(colours[:width], y)
		}
		row := pix[y*width*channels : (y+1)*width*channels]
		for x, c := range colours[:width] {
			bits := random.Uint64()
			if channels == 1 {
				row[x] = expose(c.channel(0), bits)
				continue
			}
			rgb := row[3*x : 3*x+3]
			rgb[0], rgb[1], rgb[2] = expose(c.channel(0), bits), expose(c.channel(1), bits>>16), expose(c.channel(2), bits>>32)
		}
	}
}

// average replaces the first of four runs of colours by the mean of all four.
func average(colours []colour, width int) {
	const lowBits = 3 | 3<<laneBits | 3<<(2*laneBits) // these would fall into the next lane
	for x := range width {
		a, b, c, d := colours[x], colours[width+x], colours[2*width+x], colours[3*width+x]
		colours[x] = a&^lowBits>>2 + b&^lowBits>>2 + c&^lowBits>>2 + d&^lowBits>>2
	}
}
