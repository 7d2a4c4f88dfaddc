package baselines

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// A Mesh measures distances along a series' manifold, through a graph of some of its samples, for any number of
// neighbours. The graph also follows the series from each of those samples to the next.
type Mesh struct {
	nodes  []int // rows of the series
	points *mat.Dense
	near   linalg.Neighbours // of each row, among the nodes
	onward []float64         // the length of the path from the node before, or +Inf
}

// NewMesh prepares graphs of the listed rows of x, which ascend, with up to that many neighbours.
func NewMesh(x *mat.Dense, episode, nodes []int, neighbours int) *Mesh {
	m := &Mesh{nodes: nodes, points: linalg.Rows(x, nodes), onward: make([]float64, len(nodes))}
	m.near = linalg.Nearest(m.points, x, neighbours+1)
	for i := 1; i < len(nodes); i++ {
		for row := nodes[i-1]; row < nodes[i]; row++ {
			m.onward[i] += math.Sqrt(linalg.SquaredDistance(x.RawRowView(row), x.RawRowView(row+1)))
			if episode != nil && episode[row] != episode[row+1] {
				m.onward[i] = math.Inf(1)
			}
		}
	}
	return m
}

// Geodesics holds the distance from each row of a series to a few landmarks among them.
type Geodesics struct {
	Distances *mat.Dense
	landmarks []int
}

// Geodesics finds the shortest paths when each sample is joined to that many neighbours.
func (m *Mesh) Geodesics(ctx context.Context, neighbours, landmarks int) (Geodesics, error) {
	joined := min(neighbours+1, m.near.K) // a node is its own nearest
	edgesOf := func(row int) []edge {
		edges := make([]edge, joined)
		index, distance := m.near.Of(row)
		for rank := range edges {
			edges[rank] = edge{To: index[rank], Length: distance[rank]}
		}
		return edges
	}
	g := undirected(lists.Map(m.nodes, edgesOf))
	for i := 1; i < len(g); i++ {
		if !math.IsInf(m.onward[i], 1) {
			g.join(i-1, i, m.onward[i])
		}
	}
	g.connect(m.points)
	found, err := g.shortestPaths(ctx, stats.Stratify(stats.Indices(len(g)), landmarks))
	if err != nil {
		return Geodesics{}, err
	}
	all := stats.Indices(len(m.near.Index) / m.near.K)
	distances := linalg.MapBlocks(len(all), len(found.sources), func(dst *mat.Dense, rows linalg.Span) {
		found.via(dst, lists.Map(all[rows.Start:rows.End], edgesOf))
	})
	return Geodesics{distances, lists.Map(found.sources, func(node int) int { return m.nodes[node] })}, nil
}

// Unrolled returns coordinates whose distances are nearest to the geodesic ones, by classical scaling.
func (g Geodesics) Unrolled(dim int) (*mat.Dense, error) {
	kernel := mat.DenseCopyOf(g.Distances)
	toKernel(kernel)
	project, _, err := decompose(linalg.Rows(kernel, g.landmarks), min(dim, len(g.landmarks)))
	if err != nil {
		return nil, err
	}
	return project.Apply(kernel), nil
}
