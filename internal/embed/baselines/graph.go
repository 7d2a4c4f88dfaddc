package baselines

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
)

type edge struct {
	to     int
	length float64
}

// A graph lists each node's edges. It is undirected.
type graph [][]edge

// join adds an edge, or shortens the one that is there.
func (g graph) join(a, b int, length float64) {
	for _, ends := range [][2]int{{a, b}, {b, a}} {
		edges := g[ends[0]]
		if i := slices.IndexFunc(edges, func(e edge) bool { return e.to == ends[1] }); i >= 0 {
			edges[i].length = min(edges[i].length, length)
		} else {
			g[ends[0]] = append(edges, edge{ends[1], length})
		}
	}
}

// connect joins the graph's pieces by the shortest edges that do so (Prim's
// method, a piece at a time), and returns how many pieces there were.
func (g graph) connect(points *mat.Dense) int {
	reached := make([]bool, len(g))
	bridge := slices.Repeat([]edge{{length: math.Inf(1)}}, len(g)) // from each node to the nearest reached one
	outside := stats.Indices(len(g))
	for pieces, next := 1, 0; ; pieces++ {
		piece := g.flood(next, reached)
		outside = slices.DeleteFunc(outside, func(i int) bool { return reached[i] })
		if len(outside) == 0 {
			return pieces
		}
		near := linalg.Nearest(linalg.Rows(points, piece), linalg.Rows(points, outside), 1)
		next = outside[0]
		for q, i := range outside {
			if near.Distance[q] < bridge[i].length {
				bridge[i] = edge{piece[near.Index[q]], near.Distance[q]}
			}
			if bridge[i].length < bridge[next].length {
				next = i
			}
		}
		g.join(next, bridge[next].to, bridge[next].length)
	}
}

// flood marks and returns the unmarked nodes that can be reached from start.
func (g graph) flood(start int, marked []bool) []int {
	found := []int{start}
	marked[start] = true
	for i := 0; i < len(found); i++ {
		for _, e := range g[found[i]] {
			if !marked[e.to] {
				marked[e.to] = true
				found = append(found, e.to)
			}
		}
	}
	return found
}

// shortestPaths returns a row of distances to all nodes for each source.
//
// It is Dijkstra's method, except that a search which meets a finished source
// takes over that source's row instead of going on through it. Sources come in
// random order, so that soon every search meets one, and in batches of fixed
// size, so that rounding does not depend on the number of cores.
func (g graph) shortestPaths(ctx context.Context, sources []int) (*mat.Dense, error) {
	const batchSize = 64
	distances := mat.NewDense(len(sources), len(g), nil)
	finished := make([][]float64, len(g))
	for batch := range slices.Chunk(rand.New(rand.NewPCG(1, 3)).Perm(len(sources)), batchSize) {
		err := parallel.ForWith(ctx, len(batch), func() *queue { return new(queue) }, func(q *queue, i int) error {
			g.search(sources[batch[i]], distances.RawRowView(batch[i]), finished, q)
			return nil
		})
		if err != nil {
			return nil, err
		}
		for _, row := range batch {
			finished[sources[row]] = distances.RawRowView(row)
		}
	}
	return distances, nil
}

func (g graph) search(source int, distances []float64, finished [][]float64, q *queue) {
	fillInfinite(distances)
	distances[source] = 0
	for q.push(edge{source, 0}); len(*q) > 0; {
		at := q.pop()
		switch {
		case at.length > distances[at.to]:
		case finished[at.to] != nil:
			shorten(distances, at.length, finished[at.to])
		default:
			for _, e := range g[at.to] {
				if d := at.length + e.length; d < distances[e.to] {
					distances[e.to] = d
					q.push(edge{e.to, d})
				}
			}
		}
	}
}

func fillInfinite(distances []float64) {
	for i := range distances {
		distances[i] = math.Inf(1)
	}
}

// shorten lowers each of distances to first + onward[i], where that is less.
func shorten(distances []float64, first float64, onward []float64) {
	distances = distances[:len(onward)]
	for i, d := range onward {
		if first+d < distances[i] {
			distances[i] = first + d
		}
	}
}

// A queue is a binary heap with the shortest edge first. container/heap would
// box every entry.
type queue []edge

func (q *queue) push(e edge) {
	heap := append(*q, e)
	i := len(heap) - 1
	for ; i > 0 && heap[(i-1)/2].length > e.length; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i], *q = e, heap
}

func (q *queue) pop() edge {
	heap, n := *q, len(*q)-1
	first, last, i := heap[0], heap[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && heap[child+1].length < heap[child].length {
			child++
		}
		if heap[child].length >= last.length {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i], *q = last, heap[:n]
	return first
}
