package simcamera

import "math"

// OnGripper reports whether the pixel nearest to (x, y) shows the gripper: two fingers that rise from the bottom
// edge through a third of the image, leaning together.
func (s *Simulator) OnGripper(x, y float64) bool {
	if !s.Gripper {
		return false
	}
	fromCentre := math.Abs(math.Round(x)-s.lens.centreX) / float64(s.Size.Width)
	up := 1 - (math.Round(y)+0.5)/float64(s.Size.Height)
	return up < 1.0/3 && fromCentre > 0.16-0.2*up && fromCentre < 0.32-0.35*up
}

// paintGripper draws row y of the fingers, which are dark with an uneven orange pattern.
func (s *Simulator) paintGripper(row []colour, y int) {
	v := float64(y) / float64(s.Size.Width)
	for x := range row {
		if s.OnGripper(float64(x), float64(y)) {
			u := float64(x) / float64(s.Size.Width)
			shade := colour(110 + 45*math.Sin(70*u+90*v*v) + 45*math.Sin(60*v-80*u*u))
			row[x] = shade << fractionBits
			if !s.Grey {
				row[x] |= (shade/2<<laneBits | shade/5<<(2*laneBits)) << fractionBits
			}
		}
	}
}
