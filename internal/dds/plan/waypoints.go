package plan

import (
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// waypointSpacing, in pixels, leaves neighbouring waypoints about two thirds of their views in common.
	waypointSpacing = 20.0
	// mostWaypoints bounds the search, which may have to compare every two of them.
	mostWaypoints = 200
	// linkTries is small, because a link is of use only if it is plain to see.
	linkTries = 3
	// linkCost, in pixels, is added to a link's length after division by its squared evidence.
	linkCost = 10.0
)

// A Stop is a waypoint in a plan: the robot should see the log's Frame After that many of the commands.
type Stop struct {
	Frame int `json:"frame"`
	After int `json:"after"`
}

// ChooseWaypoints returns the frames of a log that its commands place apart from all earlier ones of their episode.
func (p *Planner) ChooseWaypoints(steps []robotlog.Step) (frames []int) {
	var here place
	var kept []place
	for k, step := range steps {
		if k > 0 && step.Episode != steps[k-1].Episode {
			kept = nil
		}
		if !slices.ContainsFunc(kept, func(other place) bool { return here.near(other, waypointSpacing) }) {
			frames, kept = append(frames, k), append(kept, here)
			kept = kept[max(0, len(kept)-mostWaypoints):]
		}
		for d, change := range p.travel(step.Command) {
			here[d] += change
		}
	}
	return stats.Thin(frames, mostWaypoints)
}

// travel returns how far a command goes. Opposites cancel exactly, or a long log would seem to drift away.
func (p *Planner) travel(command string) place {
	i := p.set.Index(command)
	if i < 0 {
		return place{waypointSpacing / 4} // a guess, which keeps every fourth frame
	}
	move := p.set.Moves[i]
	change := p.placeOf(move.Shape)
	if move.Opposite >= 0 {
		for d, back := range p.placeOf(p.set.Moves[move.Opposite].Shape) {
			change[d] = (change[d] - back) / 2
		}
	}
	return change
}

// A Network plans by way of a log's frames. It remembers the links between them, and is for one goroutine.
type Network struct {
	planner *Planner
	frames  []int
	views   []*View
	costs   [][]float64 // from each waypoint to each, or nil until they are needed
}

// Network prepares waypoints, which are given by their numbers in the log. There may be none.
func (p *Planner) Network(waypoints map[int]frame.Image) *Network {
	frames := slices.Sorted(maps.Keys(waypoints))
	views := lists.Map(frames, func(k int) *View { return p.View(waypoints[k]) })
	return &Network{p, frames, views, make([][]float64, len(frames))}
}

// cost is that of going straight from one view to another, or infinity. The match must be plain, because one false
// link among thousands of pairs would be a short cut.
func (p *Planner) cost(from, to *View) float64 {
	m := p.refine(from, to, p.leaders(p.scan(from, to, 0), linkTries), 0)
	if m == nil || m.score <= plainEvidence {
		return math.Inf(1)
	}
	at := p.placeOf(p.atlas[m.entry].shape)
	return floats.Norm(at[:], 2) + linkCost/(m.score*m.score)
}

func (n *Network) costsFrom(view *View) []float64 {
	costs := make([]float64, len(n.views))
	parallel.Each(len(costs), func(i int) { costs[i] = n.planner.cost(view, n.views[i]) })
	return costs
}

// Plan is Planner.Plan, but goes by waypoints unless the goal is plain to see.
func (n *Network) Plan(ctx context.Context, start, goal *View, underway ...string) (Result, error) {
	direct := n.planner.Plan(start, goal, underway...)
	if len(n.views) == 0 || direct.Reachable && direct.Score > math.Tanh(plainEvidence) {
		return direct, nil
	}
	route, err := n.route(ctx, start, goal)
	if len(route) == 0 {
		if !direct.Reachable {
			direct.Reason += ", and no chain of waypoints joins them"
		}
		return direct, err
	}
	whole := Result{Reachable: true, Commands: []string{}, Score: 1, Uncertain: direct.Uncertain}
	for i := range len(route) + 1 {
		next := goal
		if i < len(route) {
			next = n.views[route[i]]
		}
		leg := n.planner.Plan(start, next, underway...)
		if !leg.Reachable {
			return direct, nil
		}
		whole.Commands, whole.Score = append(whole.Commands, leg.Commands...), min(whole.Score, leg.Score)
		if i < len(route) {
			whole.Waypoints = append(whole.Waypoints, Stop{n.frames[route[i]], len(whole.Commands)})
		}
		start, underway = next, nil
	}
	return whole, nil
}

// route is Dijkstra's search, which looks for a waypoint's links only on reaching it.
func (n *Network) route(ctx context.Context, start, goal *View) (route []int, _ error) {
	open, done := n.costsFrom(start), make([]bool, len(n.views))
	previous := slices.Repeat([]int{-1}, len(n.views))
	last, least := -1, math.Inf(1)
	for len(open) > 0 && floats.Min(open) < least {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		here := floats.MinIdx(open)
		sofar := open[here]
		open[here], done[here] = math.Inf(1), true
		if total := sofar + n.planner.cost(n.views[here], goal); total < least {
			last, least = here, total
		}
		if n.costs[here] == nil {
			n.costs[here] = n.costsFrom(n.views[here])
		}
		for next, cost := range n.costs[here] {
			if !done[next] && sofar+cost < open[next] {
				open[next], previous[next] = sofar+cost, here
			}
		}
	}
	for ; last >= 0; last = previous[last] {
		route = append(route, last)
	}
	slices.Reverse(route)
	return route, nil
}
