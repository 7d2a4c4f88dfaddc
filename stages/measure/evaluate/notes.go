package evaluate

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline"
)

// usefulGain is the share of copying's error that a model must remove to be worth having.
const usefulGain = 0.1

// visibleGain is the least that a note shows as 1%.
const visibleGain = 0.005

// note sums up a part by its shortest and longest horizons that have windows.
func (res results) note(job *pipeline.Job, p part) {
	var rows []row
	for h, windows := range p.windows {
		if len(windows) > 0 {
			rows = append(rows, row{split: p.Name, predictor: modelName, horizon: res.trial.Horizons[h], windows: windows})
		}
	}
	if len(rows) > 0 {
		res.warnIfWeak(job, rows[0])
		res.sumUp(job, rows[0])
		res.warnIfLost(job, rows[0])
	}
	if len(rows) > 1 {
		res.sumUp(job, rows[len(rows)-1])
	}
	if len(rows) < len(p.windows) {
		job.Notef("No unbroken run of %s frames is %s long, so there are no scores that far ahead.",
			p.Name, steps(res.trial.Horizons[len(rows)]))
	}
	if distance := res.mapErrors.mean("", model.Forward); !math.IsNaN(distance) {
		job.Notef("The maps lie %.2g px from the true ones on average.", distance)
	}

	header, log := res.trial.Model.Header(), res.trial.Log
	if header.Size != log.Size {
		job.Notef("The log's frames were resized from %s to the model's %s.", log.Size, header.Size)
	}
	if header.Method != "" && header.Lag != log.Lag {
		job.Warnf("The model was learned with a lag of %d frames, but this log was converted with a lag of %d.",
			header.Lag, log.Lag)
	}
}

var (
	partWords = map[string]string{
		score.Test: "Held-out", score.Unseen: "Held-out", score.Validation: "Validation",
		score.InSample: "In-sample", score.All: "Whole-log",
	}
	baselineWords = map[string]string{
		copyName: "copying the last frame", meanName: "the mean frame", flowName: "repeating the previous flow",
		blurredCopyName: "a blurred copy of the last frame", blurredFlowName: "repeating the previous flow, blurred",
	}
)

func (res results) sumUp(job *pipeline.Job, r row) {
	text := fmt.Sprintf("%s RMSE %s ahead is %.4f, %s %s (%.4f)", partWords[r.split], steps(r.horizon), r.rmse(),
		against(r, copyName), baselineWords[copyName], r.of(copyName).rmse())
	best := res.bestBaseline(r)
	if best != copyName {
		text += fmt.Sprintf(" and %s the best baseline, %s (%.4f)", against(r, best), baselineWords[best], r.of(best).rmse())
	} else if res.lists(baselineNames[1:]...) {
		text += ", which is the best baseline"
	}
	job.Notef("%s, over %s; the model is sure of %.0f%% of the image.",
		text, english.Plural(len(r.windows), "window", ""), 100*r.summary(predicted).Mean)
	if best != copyName && r.gainOver(best).Mean <= 0 {
		job.Warnf("At %s ahead, the model does not beat %s, which reads no commands.", steps(r.horizon), baselineWords[best])
	}
}

func against(r row, baseline string) string {
	switch gain := r.gainOver(baseline).Mean; {
	case gain > 0:
		return fmt.Sprintf("%.0f%% below", 100*gain)
	case gain < 0:
		return fmt.Sprintf("%.0f%% above", -100*gain)
	case math.IsNaN(gain):
		return "against"
	}
	return "the same as"
}

// noteWhatWasSeen says where the log's own split does not tell what the model was learned from.
func (res results) noteWhatWasSeen(job *pipeline.Job, d score.Division) {
	header, heldOut := res.trial.Model.Header(), d.Seen(robotlog.Validation, robotlog.Test)
	isOld := header.Training == nil && header.Method != ""
	switch {
	case d.Unknown || isOld:
		job.Notef("The model does not record what it was learned from, so it may have seen these frames.")
	case res.Frames == "held-out" && len(heldOut) > 0:
		job.Warnf("The model was learned from %d of the pairs that this log holds out, so those do not count as held-out.",
			len(heldOut))
	case res.Frames == "all" && header.Training != nil:
		job.Notef("The model was learned from %d of these pairs.", len(heldOut)+len(d.Seen(robotlog.Train)))
	}
}

func steps(n int) string { return fmt.Sprint(n, " ", english.PluralWord(n, "step", "")) }

func (res results) warnIfWeak(job *pipeline.Job, r row) {
	gain := r.gainOver(copyName).Mean
	if gain >= usefulGain {
		return
	}
	verdict := "does not beat"
	if gain >= visibleGain {
		verdict = "barely beats"
	}
	if !res.trial.Model.Header().HasMapPerCommand() || r.split == score.Unseen { // in another log, the robot may have changed
		job.Warnf("The model %s copying the last frame.", verdict)
		return
	}
	job.Warnf("The model %s copying the last frame: these commands do not move the image in the same way each time. "+
		"If the camera is fixed and watches something move, try `diffeolab embed`.", verdict)
}

func (res results) warnIfLost(job *pipeline.Job, r row) {
	var lost []string
	for _, w := range r.windows {
		if w.Lost != "" {
			lost = append(lost, w.Lost)
		}
	}
	if len(lost) > 0 {
		job.Warnf("The model lacks the commands %q. In %d of %d windows they count as no motion and no certainty.",
			slices.Compact(slices.Sorted(slices.Values(lost))), len(lost), len(r.windows))
	}
}
