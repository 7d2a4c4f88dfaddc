package baselines

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
)

type edge = linalg.Edge

// A graph lists each node's edges. It is undirected.
type graph [][]edge

// undirected returns the graph that has each listed edge both ways. Of several between two nodes it keeps the shortest.
func undirected(listed [][]edge) graph {
	degrees, total := make([]int, len(listed)), 0
	for from, edges := range listed {
		degrees[from] += len(edges)
		total += 2 * len(edges)
		for _, e := range edges {
			degrees[e.To]++
		}
	}
	g, room := make(graph, len(listed)), make([]edge, total)
	for node, degree := range degrees {
		g[node], room = room[:0:degree], room[degree:]
	}
	for from, edges := range listed {
		for _, e := range edges {
			g.join(from, e.To, e.Length)
		}
	}
	place := degrees // of the edge to each node among those kept, unless it is left over from another node
	for node, edges := range g {
		kept := edges[:0]
		for _, e := range edges {
			if at := place[e.To]; at < len(kept) && kept[at].To == e.To {
				kept[at].Length = min(kept[at].Length, e.Length)
			} else {
				place[e.To] = len(kept)
				kept = append(kept, e)
			}
		}
		g[node] = kept
	}
	return g
}

func (g graph) join(a, b int, length float64) {
	g[a] = append(g[a], edge{To: b, Length: length})
	g[b] = append(g[b], edge{To: a, Length: length})
}

// connect joins the graph's pieces by the shortest edges that do so (Prim's
// method, a piece at a time), and returns how many pieces there were.
func (g graph) connect(points *mat.Dense) int {
	reached := make([]bool, len(g))
	bridge := slices.Repeat([]edge{{Length: math.Inf(1)}}, len(g)) // from each node to the nearest reached one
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
			if near.Distance[q] < bridge[i].Length {
				bridge[i] = edge{To: piece[near.Index[q]], Length: near.Distance[q]}
			}
			if bridge[i].Length < bridge[next].Length {
				next = i
			}
		}
		g.join(next, bridge[next].To, bridge[next].Length)
	}
}

// flood marks and returns the unmarked nodes that can be reached from start.
func (g graph) flood(start int, marked []bool) []int {
	found := []int{start}
	marked[start] = true
	for i := 0; i < len(found); i++ {
		for _, e := range g[found[i]] {
			if !marked[e.To] {
				marked[e.To] = true
				found = append(found, e.To)
			}
		}
	}
	return found
}

// paths holds the distance from every node of a graph to each of some sources.
type paths struct {
	sources []int
	panels  [][]linalg.Lengths // for each linalg.Lanes of the sources, and each node
}

var unreached = linalg.Lengths(slices.Repeat([]float64{math.Inf(1)}, linalg.Lanes))

// shortestPaths is Bellman and Ford's method, for a vector of sources at a time. It sweeps the nodes forwards and
// backwards by turns. They are in time order, so one sweep follows the series a long way and a few are enough.
func (g graph) shortestPaths(ctx context.Context, sources []int) (paths, error) {
	batches := slices.Collect(slices.Chunk(sources, linalg.Lanes))
	found := paths{sources, make([][]linalg.Lengths, len(batches))}
	err := parallel.For(ctx, len(batches), func(i int) error {
		found.panels[i] = g.sweep(batches[i])
		return nil
	})
	return found, err
}

func (g graph) sweep(sources []int) []linalg.Lengths {
	lengths := slices.Repeat([]linalg.Lengths{unreached}, len(g))
	stale := make([]bool, len(g)) // a neighbour has come nearer since the node was last visited
	alert := func(node int) {
		for _, e := range g[node] {
			stale[e.To] = true
		}
	}
	for lane, source := range sources {
		lengths[source][lane] = 0
		alert(source)
	}
	for node, step := 0, 1; slices.Contains(stale, true); node, step = node-step, -step {
		for ; node >= 0 && node < len(g); node += step {
			if stale[node] && linalg.Shorten(&lengths[node], g[node], lengths) {
				alert(node)
			}
			stale[node] = false
		}
	}
	return lengths
}

// via sets each row of dst to the distances to the sources from a point that has those edges into the graph.
func (p paths) via(dst *mat.Dense, edges [][]edge) {
	for i, panel := range p.panels {
		for row, ways := range edges {
			least := unreached
			linalg.Shorten(&least, ways, panel)
			copy(dst.RawRowView(row)[i*linalg.Lanes:], least[:])
		}
	}
}

// standingAt returns the edges of points that are those nodes themselves.
func standingAt(nodes []int) [][]edge {
	return lists.Map(nodes, func(node int) []edge { return []edge{{To: node}} })
}
