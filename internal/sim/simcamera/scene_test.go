package simcamera

import (
	"math"
	"testing"
)

// roughness is the mean difference between neighbouring pixels in some rows of the first frames.
func roughness(s *Simulator, from, to int) (mean float64) {
	const frames = 20
	for k := range frames {
		pix := s.Frame(k).Pix[from*s.Size.Width : to*s.Size.Width]
		for i := range pix[1:] {
			mean += math.Abs(float64(pix[i+1])-float64(pix[i])) / float64(frames*len(pix))
		}
	}
	return mean
}

func TestAPlainSkyAndAliasingChangeTheTexture(t *testing.T) {
	with := func(aliasing bool, plainSky float64) *Simulator {
		return simulate(t, func(c *Config) { c.Grey, c.Travel, c.Aliasing, c.PlainSky = true, 8, aliasing, plainSky })
	}
	usual, plain, aliased := with(false, 0), with(false, 0.75), with(true, 0)
	if top := roughness(plain, 0, 8) / roughness(usual, 0, 8); math.Abs(top-0.25) > 0.03 {
		t.Errorf("the top keeps %.2f of its contrast, want 0.25", top)
	}
	if roughness(plain, 40, 48) != roughness(usual, 40, 48) {
		t.Error("the ground changed")
	}
	if ratio := roughness(aliased, 0, 48) / roughness(usual, 0, 48); ratio < 1.2 {
		t.Errorf("aliasing makes neighbours only %.2f times as different", ratio)
	}
}
