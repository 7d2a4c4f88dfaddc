package progress

import (
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/runner"
)

// A forecast tells how long the outstanding jobs will take, from those that have run.
type forecast struct {
	volumes map[*experiment.Job]float64 // the extent of what each is expected to handle
	groups  map[group]*tally
}

// A group is the jobs of one stage that use one method.
type group struct {
	stage  *experiment.Stage
	method *pipeline.Kind
}

func groupOf(job *experiment.Job) group { return group{job.Stage, job.Variant.Method} }

type tally struct {
	left map[float64]int // how many jobs there are of each volume
	// The rest describe those that ran.
	pace
	volume, largest float64
}

// A pace is the time that some jobs took, with a timed job's repeats counted one by one.
type pace struct{ runs, seconds float64 }

func (p pace) plus(q pace) pace { return pace{p.runs + q.runs, p.seconds + q.seconds} }

func newForecast(outstanding []*runner.Result) *forecast {
	f := &forecast{map[*experiment.Job]float64{}, map[group]*tally{}}
	for _, result := range outstanding {
		g := groupOf(result.Job)
		if f.groups[g] == nil {
			f.groups[g] = &tally{left: map[float64]int{}}
		}
		f.volumes[result.Job] = result.Needs.Makes.Volume()
		f.groups[g].left[f.volumes[result.Job]]++
	}
	return f
}

func (f *forecast) settle(result *runner.Result) {
	volume, planned := f.volumes[result.Job]
	if !planned {
		return
	}
	t := f.groups[groupOf(result.Job)]
	if t.left[volume]--; t.left[volume] == 0 {
		delete(t.left, volume)
	}
	if result.State == runner.Ran {
		runs := float64(max(1, result.Job.Stage.Timed))
		t.pace, t.volume, t.largest = t.plus(pace{runs, result.Entry.Seconds}), t.volume+runs*volume, max(t.largest, volume)
	}
}

const (
	// A small job's time is mostly overhead, so it tells little of one that is more than this many times as large.
	farthestScale = 4
	// It takes this many jobs to tell the time of a method that has not run.
	fairSample = 30
)

// remaining returns the seconds left after so many have passed. If they leave out jobs of which nothing is known,
// whole is false.
func (f *forecast) remaining(elapsed float64) (seconds float64, whole bool) {
	byMethod, all, alone := map[*pipeline.Kind]pace{}, pace{}, 0.0
	for g, t := range f.groups {
		byMethod[g.method], all = byMethod[g.method].plus(t.pace), all.plus(t.pace)
		if g.stage.Timed > 0 {
			alone += t.seconds
		}
	}
	// Timed jobs run alone, and the others overlap as much as they have so far.
	overlap := 1.0
	if all.seconds > alone && elapsed > alone {
		overlap = (all.seconds - alone) / (elapsed - alone)
	}
	whole = true
	for g, t := range f.groups {
		for volume, jobs := range t.left {
			runs := float64(jobs * max(1, g.stage.Timed))
			switch like := byMethod[g.method]; {
			case t.runs > 0:
				own := runs * min(volume, farthestScale*t.largest) * t.seconds / t.volume
				if g.stage.Timed == 0 {
					own /= overlap
				}
				seconds += own
			case like.runs > 0:
				seconds += runs * like.seconds / like.runs / overlap
			case all.runs >= fairSample:
				seconds += runs * all.seconds / all.runs / overlap
			default:
				whole = false
			}
		}
	}
	return seconds, whole
}
