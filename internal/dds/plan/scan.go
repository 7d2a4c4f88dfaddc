package plan

import (
	"cmp"
	"slices"

	"example.com/diffeolab/internal/numeric/linalg"
)

// scan scores every entry by how well it explains the goal at one scale.
func (p *Planner) scan(start, goal *View, scale int) []float32 {
	const chunk = 4096 // entries: worth a goroutine
	scores := make([]float32, len(p.atlas))
	linalg.ForBlocks(len(scores), chunk, func(entries linalg.Span) {
		for e := entries.Start; e < entries.End; e++ {
			scores[e] = p.atlas[e].agreement(start, goal, scale)
		}
	})
	return scores
}

// agreement is the square of Student's statistic for the correlation r, r²/(1 − r²) times the weight, or 0 if r is not positive.
func (e *entry) agreement(start, goal *View, scale int) float32 {
	ofStart, ofGoal := alike(scale, e.shape)
	from, to := &start.values[ofStart], &goal.values[ofGoal]
	var product, starts, goals float32
	for _, pair := range e.pairs {
		a, b := from[pair.start%valuesRoom], to[pair.goal%valuesRoom]
		product, starts, goals = product+a*b, starts+a*a, goals+b*b
	}
	if product <= 0 {
		return 0
	}
	return e.weight * product * product / (starts*goals - product*product + blank)
}

// blank keeps the correlation of frames without detail at 0, and of identical ones finite.
const blank = 1e-2

// leaders returns the count entries with the best scores, leaving out near twins.
func (p *Planner) leaders(scores []float32, count int) (best []int) {
	const twins, twinsEach = 1.5, 16 // within so many spacings, and about so many of them score well
	keep, bar := count*twinsEach, float32(0)
	var ranking []int
	trim := func() {
		slices.SortFunc(ranking, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
		if len(ranking) > keep {
			ranking, bar = ranking[:keep], scores[ranking[keep]]
		}
	}
	for e, score := range scores {
		if score > bar {
			ranking = append(ranking, e)
		}
		if len(ranking) > 2*keep {
			trim()
		}
	}
	trim()
	var places []place
	for i := 0; i < len(ranking) && len(best) < count; i++ {
		e := &p.atlas[ranking[i]]
		at := p.placeOf(e.shape)
		at[angle] += turnRadius * e.twist
		if !slices.ContainsFunc(places, func(other place) bool { return at.near(other, twins*spacing) }) {
			best, places = append(best, ranking[i]), append(places, at)
		}
	}
	return best
}
