package baselines

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// fitIsomap is Tenenbaum, de Silva and Langford's method, with de Silva and
// Tenenbaum's landmarks, or Jenkins and Matarić's ST-Isomap for continuous data.
func (m *Model) fitIsomap(ctx context.Context, samples *Samples) error {
	s := m.Settings
	space := newNeighbourhood(samples, s)
	var g graph
	g, m.Pieces = space.graph()
	geodesics, err := g.shortestPaths(ctx, stats.Stratify(stats.Indices(len(g)), s.Landmarks))
	if err != nil {
		return err
	}
	kernelOf := func(edges [][]edge) func(*mat.Dense, linalg.Span) {
		return func(kernel *mat.Dense, rows linalg.Span) {
			geodesics.via(kernel, edges[rows.Start:rows.End])
			toKernel(kernel)
		}
	}
	landmarks := len(geodesics.sources)
	project, coordinates, err := decompose(linalg.MapBlocks(landmarks, landmarks, kernelOf(standingAt(geodesics.sources))), s.Dim)
	if err != nil {
		return err
	}
	place := func(edges [][]edge) *mat.Dense { return project.apply(len(edges), kernelOf(edges)) }
	m.extend = func(unseen *Samples, smoothing float64) *mat.Dense {
		return place(space.edges(unseen, smoothing, false))
	}
	m.Embedding = coordinates
	if landmarks < len(g) {
		m.Embedding = place(standingAt(stats.Indices(len(g))))
	}
	if len(g) < samples.count() {
		m.Rows = space.rows
	}
	return nil
}

// toKernel replaces each distance d by -d²/2, as classical scaling does.
func toKernel(distances *mat.Dense) {
	values := distances.RawMatrix().Data
	for i, d := range values {
		values[i] = -0.5 * d * d
	}
}

// windows puts beside each sample that many before and after it, repeating an episode's ends.
func windows(x *mat.Dense, episode []int, window int) *mat.Dense {
	if window == 0 {
		return x
	}
	n, cols := x.Dims()
	out := mat.NewDense(n, cols*(2*window+1), nil)
	for _, e := range linalg.Episodes(n, episode) {
		for i := e.Start; i < e.End; i++ {
			for k := range 2*window + 1 {
				copy(out.RawRowView(i)[k*cols:], x.RawRowView(min(max(i+k-window, e.Start), e.End-1)))
			}
		}
	}
	return out
}

// A neighbourhood decides which of a graph's nodes a sample is joined to.
type neighbourhood struct {
	Settings
	fitted  *Samples
	rows    []int // the sample at each node
	points  *mat.Dense
	episode []int
}

func newNeighbourhood(fitted *Samples, s Settings) neighbourhood {
	if s.Method != STIsomap {
		s.Window, s.Common = 0, 1
	}
	h := neighbourhood{Settings: s, fitted: fitted, rows: stats.Stratify(stats.Indices(fitted.count()), s.Nodes)}
	h.points = linalg.Rows(windows(fitted.blurred(s.Smoothing), fitted.episode, s.Window), h.rows)
	h.episode = lists.Map(h.rows, func(row int) int { return fitted.episode[row] })
	return h
}

// nearest returns at least one node more than Neighbours for each of the samples, since a node is its own nearest.
func (h neighbourhood) nearest(samples *Samples, smoothing float64, onlyNodes bool) linalg.Neighbours {
	key := neighbourKey{h.fitted, len(h.rows), h.Window, h.Smoothing, smoothing, onlyNodes}
	near := samples.neighbours[key]
	if near.K > h.Neighbours {
		return near
	}
	queries := h.points
	if !onlyNodes {
		queries = windows(samples.blurred(smoothing), samples.episode, h.Window)
	}
	near = linalg.Nearest(h.points, queries, h.Neighbours+1)
	samples.makeRoom(len(near.Index) + len(near.Distance))
	samples.neighbours[key] = near
	return near
}

// edges returns those of each of the samples, or only of the nodes among the fitted ones.
func (h neighbourhood) edges(samples *Samples, smoothing float64, onlyNodes bool) [][]edge {
	near := h.nearest(samples, smoothing, onlyNodes)
	edges := make([][]edge, len(near.Index)/near.K)
	linalg.ForBlocks(len(edges), 256, func(s linalg.Span) {
		room, nearer := make([]edge, s.Len()*h.Neighbours), make([]bool, len(h.rows))
		for q := s.Start; q < s.End; q++ {
			edges[q], room = room[:0:h.Neighbours], room[h.Neighbours:]
			index, distance := near.Of(q)
			for rank := 0; len(edges[q]) < h.Neighbours; rank++ {
				e := edge{To: index[rank], Length: distance[rank]}
				if h.Common > 1 && h.isCommonTemporalNeighbour(e.To, nearer) {
					e.Length /= h.Common
				}
				nearer[e.To] = true
				if !onlyNodes || e.To != q {
					edges[q] = append(edges[q], e)
				}
			}
			for _, node := range index {
				nearer[node] = false
			}
		}
	})
	return edges
}

// isCommonTemporalNeighbour reports whether j is a non-trivial match, and so a common
// temporal neighbour: none of the nodes marked as nearer is close to it in time.
func (h neighbourhood) isCommonTemporalNeighbour(j int, nearer []bool) bool {
	reach := max(2*h.Window, 2)
	for k := max(j-reach, 0); k <= min(j+reach, len(nearer)-1); k++ {
		if nearer[k] && h.episode[k] == h.episode[j] {
			return false
		}
	}
	return true
}

// graph returns the connected graph of the nodes, and how many pieces it had
// before they were joined.
func (h neighbourhood) graph() (graph, int) {
	g := undirected(h.edges(h.fitted, h.Smoothing, true))
	for i := 1; i < len(g) && h.Method == STIsomap; i++ {
		if h.episode[i] == h.episode[i-1] {
			// The next sample is both adjacent and a common temporal neighbour.
			step := math.Sqrt(linalg.SquaredDistance(h.points.RawRowView(i-1), h.points.RawRowView(i)))
			g.join(i-1, i, step/(h.Common*h.Adjacent))
		}
	}
	return g, g.connect(h.points)
}
