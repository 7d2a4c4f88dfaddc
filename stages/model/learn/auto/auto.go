// Package auto is the learner that starts from pooled's maps, and adds whichever inputs predict better.
package auto

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/dds/certainty"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/motionmodel"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/model/learn"
	"example.com/diffeolab/stages/model/learn/percommand"
	"example.com/diffeolab/stages/model/learn/pooled"
)

const name = "auto"

// mapPairs of a command give its maps to about a thousandth of a pixel. More would only take more memory.
const mapPairs = 1000

// Method is the learner.
var Method = pipeline.Define(pipeline.Spec[percommand.Settings]{
	Name: name,
	Doc: "Learns pooled's maps, with calibrated certainty, from up to 1,000 pairs of each command unless pairs is more. " +
		"It also predicts from continuous commands, entries of the state and recent motion, if they help on training pairs that were left out.",
	Defaults: percommand.Defaults,
	Check:    percommand.Settings.Check,
	Needs: func(_ percommand.Settings, shapes pipeline.Shapes) pipeline.Needs {
		log := shapes["log"]
		return learn.Needs(shapes, motionmodel.Memory(log.Width*log.Height, log.Frames))
	},
	Columns: percommand.Columns,
	Run:     learn.Run(name, run),
})

func run(ctx context.Context, t *learn.Task, s percommand.Settings) error {
	thinned := lists.Map(t.Starts, func(starts []int) []int { return stats.Thin(starts, max(s.Pairs, mapPairs)) })
	maps, facts, err := s.Described(ctx, withPairs(t, thinned), pooled.Motion)
	if err != nil {
		return err
	}
	maps.Measure = "calibrated"
	for i := range maps.Motions {
		if err := certainty.CalibrateFrom(ctx, t.Histories, t.Starts[i], &maps.Motions[i]); err != nil {
			return err
		}
	}
	if obstacle := motionmodel.Obstacle(t.Log.Header, len(t.Commands), t.PairCount()); obstacle != "" {
		t.Notef("Kept one map for each command, and tried nothing more: %s.", obstacle)
		return t.Save(maps, facts)
	}
	relearn := func(ctx context.Context, pairs [][]int) (*model.Model, error) {
		maps, _, err := s.Maps(ctx, withPairs(t, pairs), pooled.Motion)
		return maps, err
	}
	m, err := motionmodel.Learn(ctx, t.Log, maps, t.Starts, relearn)
	if err != nil {
		return err
	}
	if m == nil {
		t.Notef("Kept one map for each command: nothing else predicts better.")
		return t.Save(maps, facts)
	}
	note(t, m.Inputs(), m.ByName)
	return t.Save(m, facts)
}

func withPairs(t *learn.Task, pairs [][]int) *learn.Task {
	changed := *t
	changed.Starts = pairs
	return &changed
}

// note says what the model reads, and what it was offered besides.
func note(t *learn.Task, inputs predict.Inputs, byName bool) {
	var kept, dropped []string
	place := func(input string, isKept bool) {
		if isKept {
			kept = append(kept, input)
		} else {
			dropped = append(dropped, input)
		}
	}
	if byName {
		kept = append(kept, "the command's name")
	}
	if len(t.Log.ValueNames) > 0 {
		place("the continuous command", !byName)
	}
	kept = append(kept, inputs.StateNames...)
	if unused := len(t.Log.StateNames) - len(inputs.StateNames); unused > 0 {
		dropped = append(dropped, fmt.Sprintf("%s of the state", english.Plural(unused, "entry", "entries")))
	}
	place("recent motion", inputs.Earlier > 0)
	text := "Predicts from " + english.OxfordWordSeries(kept, "and")
	if len(dropped) > 0 {
		text += "; " + english.OxfordWordSeries(dropped, "and") + " did not help"
	}
	t.Notef("%s (--method pooled keeps only the maps).", text)
}
