package tolog

import (
	"math"
	"slices"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/binning"
	"example.com/diffeolab/internal/ingest/motion"
	"example.com/diffeolab/internal/ingest/pairing"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
)

// Shares of the motion's variance that the commands explain. They are low
// because the motion is measured roughly, on thumbnails.
const (
	explainsSomething = 0.1  // less is taken for chance
	explainsWell      = 0.2  // enough to let the flow decide
	clearlyBetter     = 0.03 // the gain for which a plainer choice is given up
)

// examples returns the sample's motions with the commands of lag steps before.
// A name becomes a vector with a 1 in its place.
func (p *planner) examples(signal pairing.Signal, lag int) (commands [][]float64, motions []motion.Motion) {
	// The rarest of very many names add time but no evidence.
	const mostNames = 32
	t := p.timeline
	for i, k := range p.sample.steps {
		from := k - lag
		if from < 0 || from >= t.Train-1 || t.Episodes[from] != t.Episodes[k] || signal.Steps[from] == nil {
			continue
		}
		values := signal.Steps[from]
		if p.command.Named {
			name := int(values[0])
			values = make([]float64, min(mostNames, len(p.command.names)))
			values[name%mostNames] = 1
		}
		commands, motions = append(commands, values), append(motions, p.sample.motions[i])
	}
	return commands, motions
}

// possibleLags lists the lags to try, the least surprising first: up to a second, within limits.
func (p *planner) possibleLags() []int {
	const (
		leastReach = 12 // frames, for logs that are slow or have no times
		mostReach  = 40 // frames, since each lag costs a regression
	)
	reach := leastReach
	if period := p.timeline.Period; period > 0 {
		reach = min(max(leastReach, int(time.Second/period)), mostReach)
	}
	lags := []int{0, 1, -1}
	for lag := -1 - min(p.delayInFrames(), mostReach); lag < -1; lag++ {
		lags = append(lags, lag)
	}
	for lag := 2; lag <= reach; lag++ {
		lags = append(lags, lag)
	}
	return lags
}

// delayInFrames is the lag to be taken off if the camera's clock is behind, rather than its frames slow to arrive.
func (p *planner) delayInFrames() int {
	if p.timeline.Period == 0 {
		return 0
	}
	return int(math.Round(float64(p.delay) / float64(p.timeline.Period)))
}

// timing is how much of the motion the commands explain at a lag, under a meaning.
type timing struct {
	meaning      recording.Meaning
	lag          int
	flow, change float64
	// evidence is the number of independent commands behind those shares.
	evidence float64
}

// score prefers the flow, which a moving camera has, to the mere amount of change.
func (t timing) score() float64 {
	if t.flow >= explainsWell {
		return 1 + t.flow
	}
	return t.change
}

// bestLag returns the first of lags unless another is clearly better. Of lags
// that are about as good, as periodic commands give, it takes the first.
func (p *planner) bestLag(meaning recording.Meaning, lags []int) timing {
	signal := p.signal(meaning)
	timings := make([]timing, len(lags))
	usual, _ := p.examples(signal, lags[0])
	parallel.Each(len(lags), func(i int) {
		timings[i].meaning, timings[i].lag = meaning, lags[i]
		commands, motions := p.examples(signal, lags[i])
		if 2*len(commands) < len(usual) { // episodes are too short for such a lag
			return
		}
		timings[i].evidence = independent(commands)
		timings[i].flow = motion.ExplainFlow(commands, motions).Flow
		for j := 0; j < len(commands) && !p.command.Named; j++ {
			size := 0.0
			for _, v := range commands[j] {
				size += v * v
			}
			commands[j] = []float64{math.Sqrt(size), math.Sqrt(math.Sqrt(size))}
		}
		timings[i].change = motion.ExplainChange(commands, motions)
	})
	const aboutAsGood = 0.002 // far below clearlyBetter, so that it only breaks ties
	best := timings[0]
	for _, t := range timings {
		if t.score() > best.score()+aboutAsGood {
			best = t
		}
	}
	// Among few examples, one of many lags does well by chance.
	margin := clearlyBetter + 3/float64(1+len(usual))
	if best.score() < explainsSomething+margin || best.score() < timings[0].score()+margin || best.isChance(timings[0]) {
		return timings[0]
	}
	return best
}

// isChance reports whether a lag gains no more over a plainer one than the best of many would on unrelated commands.
func (t timing) isChance(plain timing) bool {
	// Unrelated commands explain about 1/n of the motion, and the best of a dozen lags several times that.
	const bestOfMany = 4
	gain := (t.change - plain.change) / (1 - plain.change)
	if t.flow >= explainsWell {
		gain = (t.flow - plain.flow) / (1 - plain.flow)
	}
	return gain < bestOfMany/(2+t.evidence)
}

// independent is about how many of a series of commands are independent, given that each is much like the last.
func independent(commands [][]float64) float64 {
	if len(commands) == 0 {
		return 0
	}
	spreads, sum := binning.Spreads(commands), 0.0
	for i := 1; i < len(commands); i++ {
		sum += robotlog.SquaredDistance(commands[i-1], commands[i], spreads)
	}
	return sum / float64(2*len(spreads))
}

// bestTiming finds whether commands are rates or targets, if that is open, and the best lag for that.
func (p *planner) bestTiming(lags []int) timing {
	if meaning := p.command.meaning; meaning != recording.Unknown {
		return p.bestLag(meaning, lags)
	}
	rate, target := p.bestLag(recording.Rate, lags), p.bestLag(recording.Target, lags)
	explainsMore := target.score() > max(rate.score()+clearlyBetter, explainsSomething)
	if explainsMore || rate.flow < explainsWell && p.stateFollowsCommand() {
		return target
	}
	return rate
}

// stateFollowsCommand reports whether most of the command's values, or many, have a state
// that stays close to them, as a joint does to its target.
func (p *planner) stateFollowsCommand() bool {
	var commands [][]float64
	var frames []int
	for k, row := range p.signal(recording.Rate).Steps[:p.timeline.Train-1] {
		if row != nil {
			commands, frames = append(commands, row), append(frames, k)
		}
	}
	if len(commands) == 0 {
		return false
	}
	followed := 0
	for d, spread := range binning.Spreads(commands) {
		if slices.ContainsFunc(p.state, func(state []float64) bool {
			squares := 0.0
			for i, k := range frames {
				miss := (state[k] - commands[i][d]) / spread
				squares += miss * miss
			}
			const near = 0.5 // spreads; an unrelated state misses by 1 or more
			return squares < near*near*float64(len(frames))
		}) {
			followed++
		}
	}
	const oneArm = 6 // so many joints settle it, whatever an idle arm's noisy ones do
	return 2*followed > len(p.command.fields) || followed >= oneArm
}

// weighValues finds what each value of the command does to the image. Of a few
// continuous values that were not asked for, it drops those that do nothing, so
// that the alphabet is spent on the others.
func (p *planner) weighValues() {
	const (
		fewValues = 4   // of more, as of an arm's joints, each explains too little to be judged alone
		ownShare  = 0.1 // a value that alone explains this much of one part of the flow stays
	)
	c, s := &p.command, p.sample
	commands, motions := p.examples(p.signal(c.meaning), p.Header.Lag)
	s.flow = motion.ExplainFlow(commands, motions)
	isFixed := len(p.options.Command) > 0 || c.Named || c.levels != nil || c.pose != nil || p.camera.Images.Draw != nil
	if !c.guessed && (isFixed || len(c.fields) > fewValues || s.flow.Flow < explainsWell) {
		return
	}
	for len(c.fields) > 1 {
		// The most useless value goes first, so that of two alike the better stays.
		var kept []int
		best := motion.Fit{Flow: -1}
		for d := range slices.Backward(c.fields) {
			others := slices.Delete(stats.Indices(len(c.fields)), d, d+1)
			without := motion.ExplainFlow(pickEach(commands, others), motions)
			matters := s.flow.Flow-without.Flow > clearlyBetter
			for j, share := range s.flow.Parts {
				matters = matters || share-without.Parts[j] > ownShare
			}
			if !matters && without.Flow > best.Flow {
				kept, best = others, without
			}
		}
		if kept == nil {
			return
		}
		c.keep(kept, p.timeline)
		p.findLevels()
		commands, s.flow = pickEach(commands, kept), best
	}
}

// longestInterval, in frames, bounds the search when the image hardly moves.
const longestInterval = 64

// chooseInterval pairs neighbouring frames unless the image moves less than a
// pixel between them. Then it skips frames until it moves about two, as far as
// the commands last and enough pairs remain.
func (p *planner) chooseInterval(signal pairing.Signal) int {
	const (
		enoughMotion = 1   // pixels; less is lost when a match is rounded to a pixel
		wantedMotion = 2   // pixels, so that weaker commands still move about one
		enoughPairs  = 100 // for a few commands to have tens each
	)
	fresh := p.freshEvery()
	frames, lengths := fresh, []float64{}
	for i, k := range p.sample.steps {
		if values := signal.Steps[k]; values != nil && (p.command.Named || !pairing.IsZero(values)) {
			lengths = append(lengths, p.sample.motions[i].Flow.Length())
		}
	}
	slices.Sort(lengths)
	// Edges that the user gave for one frame's changes would not fit their sums.
	fixed := signal.Summed && len(p.options.Bins) > 0
	if p.sample.flow.Flow >= explainsWell && len(lengths) > 0 && !fixed {
		if usual := lengths[len(lengths)*3/4]; usual < enoughMotion {
			most := min(int(math.Round(wantedMotion/max(usual, 1e-3))), p.timeline.Train/enoughPairs, longestInterval)
			for frames+fresh <= most && p.lasts(signal, frames) {
				frames += fresh
			}
		}
	}
	interval := pairing.Interval{Frames: frames}.String()
	switch frames {
	case 1:
		p.chose("interval", interval, "Each frame is paired with the next")
	case fresh:
		p.chose("interval", interval, "The camera gives a new picture every %d frames, so pairs are that far apart", frames)
	default:
		p.chose("interval", interval, "The image moves %.2g px a frame, so pairs are %d frames apart", lengths[len(lengths)*3/4], frames)
	}
	return frames
}

// lasts reports whether training commands are still much the same some steps later.
func (p *planner) lasts(signal pairing.Signal, steps int) bool {
	// unlike is the mean squared difference of commands at a distance, or for names the share that differ.
	unlike := func(distance int) float64 {
		sum, n := 0.0, 1e-9
		train := signal.Steps[:p.timeline.Train-1]
		for k, a := range train {
			b := train[(k+distance)%len(train)]
			for d := 0; d < len(a) && b != nil; d++ {
				difference := (a[d] - b[d]) * p.sample.flow.Gains[d]
				if p.command.Named {
					difference = min(1, math.Abs(a[d]-b[d]))
				}
				sum, n = sum+difference*difference, n+1
			}
		}
		return sum / n
	}
	// Several far distances, lest one be a period of the commands.
	n := p.timeline.Train
	far := (unlike(n/2) + unlike(n/3) + unlike(n/5) + unlike(n/7)) / 4
	const stillAlike = 0.4 // of the difference between unrelated commands: a correlation of 0.6
	return unlike(steps) <= stillAlike*far
}
