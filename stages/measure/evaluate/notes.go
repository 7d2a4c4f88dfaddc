package evaluate

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/dds/model"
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
			rows = append(rows, row{split: p.name, predictor: modelName, horizon: res.trial.Horizons[h], windows: windows})
		}
	}
	if len(rows) > 0 {
		res.warnIfWeak(job, rows[0])
		job.Notef("%s", describe(rows[0]))
		res.warnIfLost(job, rows[0])
	}
	if len(rows) > 1 {
		job.Notef("%s", describe(rows[len(rows)-1]))
	}
	if len(rows) < len(p.windows) {
		job.Notef("No unbroken run of %s frames is %s long, so there are no scores that far ahead.",
			p.name, steps(res.trial.Horizons[len(rows)]))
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

func describe(r row) string {
	against, gain := "the same as", r.gain().Mean
	switch {
	case gain > 0:
		against = fmt.Sprintf("%.0f%% below", 100*gain)
	case gain < 0:
		against = fmt.Sprintf("%.0f%% above", -100*gain)
	case math.IsNaN(gain):
		against = "against"
	}
	frames := map[string]string{"test": "Held-out", "validation": "Validation", inSample: "In-sample", "all": "Whole-log"}[r.split]
	return fmt.Sprintf("%s RMSE %s ahead is %.4f, %s copying the last frame (%.4f), over %d windows; the model is sure of %.0f%% of the image.",
		frames, steps(r.horizon), r.summary(plain).Mean, against, r.copying(), len(r.windows), 100*r.summary(predicted).Mean)
}

func steps(n int) string { return fmt.Sprint(n, " ", english.PluralWord(n, "step", "")) }

func (res results) warnIfWeak(job *pipeline.Job, r row) {
	gain := r.gain().Mean
	if gain >= usefulGain {
		return
	}
	verdict := "does not beat"
	if gain >= visibleGain {
		verdict = "barely beats"
	}
	if !res.trial.Model.Header().HasMapPerCommand() {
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
