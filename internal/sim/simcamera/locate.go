package simcamera

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// A point is a place in the world or a direction, in the precision that rendering needs.
type point struct{ x, y, z float32 }

func single(v r3.Vec) point { return point{float32(v.X), float32(v.Y), float32(v.Z)} }

// A ray is where a line of sight crosses the plane z = 1.
type ray struct{ x, y float32 }

// A place is a position in a scene's texels, in 256ths.
type place struct{ u, v int32 }

// A sight is a view of a scene.
type sight struct {
	right, down, forward, origin point
	// inside is |origin|² − radius², and moved says that the origin is off the centre.
	inside                           float32
	moved                            bool
	scaleU, scaleV, centreU, centreV float32
}

func newSight(v view, s *scene) *sight {
	o := single(v.position)
	return &sight{
		single(v.right), single(v.down), single(r3.Scale(v.zoom, v.forward)), o,
		o.x*o.x + o.y*o.y + o.z*o.z - sceneRadius*sceneRadius, o != point{},
		float32(s.Width) * 256 / (2 * math.Pi), float32(s.Height) * 256 / math.Pi,
		// The border adds one texel and texel centres take away a half; one more 512th rounds to nearest.
		float32(s.Width+1)*128 + 0.5, float32(s.Height+1)*128 + 0.5,
	}
}

// locate finds where each ray meets the scene.
func (s *sight) locate(places []place, rays []ray) {
	done := s.locateMost(places[:len(rays)], rays)
	s.locatePlain(places[done:], rays[done:])
}

// locatePlain begins as view.cast does, but for the length of each result.
func (s *sight) locatePlain(places []place, rays []ray) {
	r, d, f, o := s.right, s.down, s.forward, s.origin
	for i, a := range rays {
		p := point{a.x*r.x + a.y*d.x + f.x, a.x*r.y + a.y*d.y + f.y, a.x*r.z + a.y*d.z + f.z}
		if s.moved {
			a, b := p.x*p.x+p.y*p.y+p.z*p.z, p.x*o.x+p.y*o.y+p.z*o.z
			t := sqrt32(b*b-a*s.inside) - b
			p = point{a*o.x + t*p.x, a*o.y + t*p.y, a*o.z + t*p.z}
		}
		// atan2(a, b) = 2·atan(a / (hypot(a, b) + b)), and that ratio is within ±1 for b ≥ 0.
		flat := p.x*p.x + p.z*p.z + tiny
		across, length := sqrt32(flat), sqrt32(flat+p.y*p.y)
		longitude := 2 * atan(p.x/(across+max(p.z, -p.z)))
		if p.z < 0 {
			longitude = float32(math.Copysign(math.Pi, float64(longitude))) - longitude
		}
		places[i] = place{int32(s.centreU + s.scaleU*longitude), int32(s.centreV + s.scaleV*2*atan(p.y/(length+across)))}
	}
}

// tiny keeps a ray through a pole from dividing by zero.
const tiny = 1e-30

func sqrt32(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// atanTerms are those of Abramowitz and Stegun's polynomial 4.4.49 for |x| ≤ 1, which is as exact as a float32.
var atanTerms = [...]float32{1, -0.3333314528, 0.1999355085, -0.1420889944, 0.1065626393, -0.0752896400, 0.0429096138, -0.0161657367, 0.0028662257}

func atan(x float32) float32 {
	s, c := x*x, &atanTerms
	return x * (c[0] + s*(c[1]+s*(c[2]+s*(c[3]+s*(c[4]+s*(c[5]+s*(c[6]+s*(c[7]+s*c[8]))))))))
}
