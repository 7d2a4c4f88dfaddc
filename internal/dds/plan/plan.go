// Package plan finds the commands that lead from one frame to another. It finds the goal first, and then the commands:
//
//  1. An atlas, built once, lists plans whose maps cover all that the robot can do while part of its view remains.
//  2. Every entry is scored by how well it turns the start into the goal.
//  3. The best entries are aligned with the two frames, and the best of those is accepted or refused.
//  4. Its plan is edited until the plan's map is as near to the aligned one as it gets.
package plan

import (
	"fmt"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/plan/moves"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// glance is how many entries are aligned at first, which finds most goals, and stare how many if that leaves doubt.
	glance, stare = 12, 64
	// Chance matches grow in number with the atlas, so a stare takes one more for each entriesPerTry.
	entriesPerTry = 300
	// plainEvidence is beyond doubt: frames that share nothing hardly ever reach it.
	plainEvidence = 0.5
	// mostMiss is how far from the goal a plan may end, in pixels, unless the commands are longer than that.
	// It allows for the roll that a gimbal's pan adds, which no one map can have.
	mostMiss = 8.0
)

// A Planner plans with one model. It is safe for concurrent use.
type Planner struct {
	set          *moves.Set
	atlas        []entry
	coarse, fine []texel.Texel // lattices over the goal
	tolerance    float64
	turns        bool  // some move mainly turns the image
	zooms        []int // the moves that mainly scale it
}

// MapsOf returns the maps to plan with, for a model of any kind that has them.
func MapsOf(p predict.Predictor) (*model.Model, error) {
	mapper, ok := p.(predict.CommandMapper)
	if !ok {
		return nil, fmt.Errorf("a model of kind %s has no maps to plan with; learn one with another method", p.Header().Kind)
	}
	return mapper.CommandMaps()
}

// New builds the atlas of a model.
func New(m *model.Model) *Planner {
	set := moves.New(m)
	p := &Planner{set: set, coarse: set.Lattice(coarseStride), fine: set.Lattice(fineStride), tolerance: mostMiss}
	for _, move := range set.Usable {
		at, length := p.placeOf(set.Moves[move].Shape), set.Moves[move].Length
		p.tolerance = max(p.tolerance, length)
		p.turns = p.turns || math.Abs(at[angle]) > length/3
		if math.Abs(at[logScale]) > length/3 {
			p.zooms = append(p.zooms, move)
		}
	}
	p.grow()
	p.twist()
	p.pairAll()
	return p
}

// leastEvidence is what frames that share nothing exceed less than once in a hundred. It was measured on simulated
// robots: a small atlas has fewer chances to match by accident, and from 2,000 entries on they hardly grow.
func (p *Planner) leastEvidence() float64 {
	return min(0.2+0.016*math.Log(float64(len(p.atlas))), 0.32)
}

// Moves returns the model's commands as the planner sees them.
func (p *Planner) Moves() *moves.Set { return p.set }

// A Result is a plan, or a refusal.
type Result struct {
	Reachable bool `json:"reachable"`
	// Commands is empty if the goal is refused, or if no command would bring the robot nearer.
	Commands []string `json:"commands"`
	// Score says how surely the goal was recognised, from 0 to 1.
	Score float64 `json:"score"`
	// Reason says why a goal was refused.
	Reason string `json:"reason,omitempty"`
	// Guess leads to the likeliest place of a goal that was not recognised. A robot that is free to look about can
	// follow a few of its commands, and ask again.
	Guess []string `json:"guess,omitempty"`
	// Uncertain names the commands that are too uncertain to plan with.
	Uncertain []string `json:"uncertain,omitempty"`
	// Waypoints lists the stops on the way to a goal that is out of view.
	Waypoints []Stop `json:"waypoints,omitempty"`
}

// Plan finds the commands from start to goal. They follow those underway, which were sent but have yet to act.
func (p *Planner) Plan(start, goal *View, underway ...string) Result {
	return p.follow(p.find(start, goal), underway)
}

// find looks harder for as long as there is doubt. It returns the best match, or nil if there is none.
func (p *Planner) find(start, goal *View) (best *match) {
	plain := func(entries []int, scale int) bool {
		if m := p.refine(start, goal, entries, scale); m != nil && (best == nil || m.score > best.score) {
			best = m
		}
		return best != nil && best.score > plainEvidence
	}
	scores := p.scan(start, goal, 0)
	first := p.leaders(scores, glance)
	if !plain(first, 0) && !plain(p.leaders(scores, stare+len(scores)/entriesPerTry)[len(first):], 0) {
		// The blur of the coarsest scale reaches across all of a narrow overlap.
		plain(p.leaders(p.scan(start, goal, 1), stare), 1)
	}
	return best
}

func (p *Planner) follow(m *match, underway []string) Result {
	const unrecognised = "no part of the goal was recognised in the start"
	result := Result{Commands: []string{}, Uncertain: p.set.Uncertain}
	if m != nil {
		result.Score = math.Tanh(m.score)
	}
	switch {
	case len(p.set.Usable) == 0:
		result.Reason = "the model has no command that surely moves the image"
		return result
	case m == nil || m.score == 0:
		result.Reason = unrecognised
		return result
	}
	plan, sent := p.planOf(m.entry), moves.Plan{}
	for _, command := range underway {
		move := p.set.Index(command)
		if move >= 0 {
			sent = append(sent, move)
		}
		if i := slices.Index(plan, move); i >= 0 {
			plan = slices.Delete(plan, i, i+1)
		}
	}
	best := p.targetOf(m, sent).edit(plan)
	switch commands := p.set.Commands(best.plan); {
	case m.score <= p.leastEvidence():
		result.Reason, result.Guess = unrecognised, commands
	case best.miss > p.tolerance:
		result.Reason = "the goal is in view, but the model's commands do not lead there"
	default:
		result.Reachable, result.Commands = true, append(result.Commands, commands...)
	}
	return result
}
