package baselines

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// graphSamples bounds the neighbour graph, whose search takes quadratic time.
// Further samples are embedded as unseen ones are.
const graphSamples = 20000

// fitIsomap is Tenenbaum, de Silva and Langford's method, with de Silva and
// Tenenbaum's landmarks, or Jenkins and Matarić's ST-Isomap for continuous data.
func (m *Model) fitIsomap(ctx context.Context, x *mat.Dense, episode []int) error {
	s := m.Settings
	n, _ := x.Dims()
	nodes := min(n, graphSamples)
	kept := stats.Stratify(stats.Indices(n), nodes)
	space := neighbourhood{Settings: s, points: linalg.Rows(s.windows(x, episode), kept), episode: make([]int, nodes)}
	if episode != nil {
		for i, row := range kept {
			space.episode[i] = episode[row]
		}
	}
	var g graph
	g, m.Pieces = space.graph()
	landmarks := stats.Stratify(stats.Indices(nodes), s.Landmarks)
	geodesic, err := g.shortestPaths(ctx, landmarks)
	if err != nil {
		return err
	}
	if len(landmarks) < nodes { // a row per node; the square matrix is symmetric
		geodesic = mat.DenseCopyOf(geodesic.T())
	}
	kernel := linalg.Rows(geodesic, landmarks)
	toKernel(kernel)
	project, coordinates, err := decompose(kernel, s.Dim)
	if err != nil {
		return err
	}
	m.extend = func(x *mat.Dense, episode []int) *mat.Dense {
		edges := space.edgesFrom(s.windows(x, episode), false)
		return project.apply(len(edges), func(kernel *mat.Dense, rows linalg.Span) {
			for i, ways := range edges[rows.Start:rows.End] {
				distances := kernel.RawRowView(i)
				fillInfinite(distances)
				for _, e := range ways {
					shorten(distances, e.length, geodesic.RawRowView(e.to))
				}
			}
			toKernel(kernel)
		})
	}
	switch {
	case len(landmarks) == n:
		m.Embedding = coordinates
	case nodes == n:
		m.Embedding = project.apply(n, func(kernel *mat.Dense, rows linalg.Span) {
			kernel.Copy(linalg.RowSpan(geodesic, rows))
			toKernel(kernel)
		})
	default:
		m.Embedding = m.extend(x, episode)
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

// windows puts beside each sample the Window samples before and after it,
// repeating an episode's ends.
func (s Settings) windows(x *mat.Dense, episode []int) *mat.Dense {
	if s.Method != STIsomap || s.Window == 0 {
		return x
	}
	n, cols := x.Dims()
	out := mat.NewDense(n, cols*(2*s.Window+1), nil)
	for _, e := range linalg.Episodes(n, episode) {
		for i := e.Start; i < e.End; i++ {
			for k := range 2*s.Window + 1 {
				copy(out.RawRowView(i)[k*cols:], x.RawRowView(min(max(i+k-s.Window, e.Start), e.End-1)))
			}
		}
	}
	return out
}

// A neighbourhood decides which of its points a sample is joined to.
type neighbourhood struct {
	Settings
	points  *mat.Dense
	episode []int
}

// edgesFrom returns each query's edges. With own set, the queries are the points.
func (h neighbourhood) edgesFrom(queries *mat.Dense, own bool) [][]edge {
	near := linalg.Nearest(h.points, queries, h.Neighbours+1)
	n, _ := queries.Dims()
	edges := make([][]edge, n)
	linalg.ForBlocks(n, 256, func(s linalg.Span) {
		for q := s.Start; q < s.End; q++ {
			index, distance := near.Of(q)
			edges[q] = make([]edge, 0, h.Neighbours)
			for rank, j := range index {
				switch {
				case own && j == q, len(edges[q]) == h.Neighbours:
				case h.Method == STIsomap && h.isCommonTemporalNeighbour(j, index[:rank]):
					edges[q] = append(edges[q], edge{j, distance[rank] / h.Common})
				default:
					edges[q] = append(edges[q], edge{j, distance[rank]})
				}
			}
		}
	})
	return edges
}

// isCommonTemporalNeighbour reports whether j is a non-trivial match, and so a common
// temporal neighbour: none of the nearer points is close to it in time.
func (h neighbourhood) isCommonTemporalNeighbour(j int, nearer []int) bool {
	reach := max(2*h.Window, 2)
	return !slices.ContainsFunc(nearer, func(k int) bool {
		return max(j-k, k-j) <= reach && h.episode[k] == h.episode[j]
	})
}

// graph returns the connected graph of the points, and how many pieces it had
// before they were joined.
func (h neighbourhood) graph() (graph, int) {
	g := make(graph, len(h.episode))
	for i, edges := range h.edgesFrom(h.points, true) {
		for _, e := range edges {
			g.join(i, e.to, e.length)
		}
		if h.Method == STIsomap && i > 0 && h.episode[i] == h.episode[i-1] {
			// The next sample is both adjacent and a common temporal neighbour.
			step := math.Sqrt(linalg.SquaredDistance(h.points.RawRowView(i-1), h.points.RawRowView(i)))
			g.join(i-1, i, step/(h.Common*h.Adjacent))
		}
	}
	return g, g.connect(h.points)
}
