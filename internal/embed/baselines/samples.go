package baselines

import (
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Samples are readings in time order. They remember their blurs and neighbours, which fits at
// many settings can then share, so they are not safe for concurrent use.
type Samples struct {
	x       *mat.Dense
	episode []int

	blurs      map[float64]*mat.Dense
	neighbours map[neighbourKey]linalg.Neighbours
	remembered int // numbers in those two
}

// A neighbourKey is all that decides which of a graph's nodes are nearest to some samples.
type neighbourKey struct {
	fitted                   *Samples
	nodes, window            int
	nodeSmoothing, smoothing float64
	onlyNodes                bool
}

// mostRemembered numbers take 64 MB.
const mostRemembered = 8 << 20

// NewSamples takes the rows of x, which are in time order within each run of equal
// episode numbers. Nil stands for one episode.
func NewSamples(x *mat.Dense, episode []int) *Samples {
	if episode == nil {
		episode = make([]int, x.RawMatrix().Rows)
	}
	return &Samples{x: x, episode: episode, blurs: map[float64]*mat.Dense{}, neighbours: map[neighbourKey]linalg.Neighbours{}}
}

func (s *Samples) count() int { return len(s.episode) }

func (s *Samples) blurred(sigma float64) *mat.Dense {
	x := s.blurs[sigma]
	if x == nil {
		x = linalg.Smooth(s.x, s.episode, sigma)
		s.makeRoom(len(x.RawMatrix().Data))
		s.blurs[sigma] = x
	}
	return x
}

// makeRoom forgets everything if that many more numbers would be too many.
func (s *Samples) makeRoom(numbers int) {
	s.remembered += numbers
	if s.remembered > mostRemembered {
		clear(s.blurs)
		clear(s.neighbours)
		s.remembered = numbers
	}
}
