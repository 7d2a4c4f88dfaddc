package uncertainty

import (
	"fmt"
	"math"
	"strings"

	"example.com/diffeolab/internal/dds/certainty"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

type fact struct {
	Method, Measure, Command    string
	Direction                   model.Direction
	Certainty, SureShare, Error float64
	AUC                         float64 `table:"auc"`
	IoU                         float64 `table:"iou"`
	Simulated                   bool
}

// describe writes the stage's table and notes.
func describe(job *pipeline.Job, m, exact *model.Model) error {
	var facts []fact
	for _, motion := range m.Motions {
		for _, direction := range model.Directions {
			phi := motion.Map(direction)
			f := fact{m.Method, m.Measure, motion.Command, direction,
				model.Mean(phi.Certainty), phi.SureShare(), model.Mean(phi.Error), math.NaN(), math.NaN(), m.Simulated}
			if known := exact.Motion(motion.Command); known != nil {
				f.AUC, f.IoU = certainty.AUC(phi, known.Map(direction)), certainty.IoU(phi, known.Map(direction))
			}
			facts = append(facts, f)
		}
	}
	if m.Measure == "calibrated" && len(facts) > 0 {
		note(job, m)
	}
	return table.WriteRows(job.Path(artifact.TableFile), facts)
}

// hopeless is the share of sure pixels below which a command is said to have no single map:
// too little of the image is left to predict with.
const hopeless = 0.15

func note(job *pipeline.Job, m *model.Model) {
	var mapless []string
	least, most := 1.0, 0.0
	for _, motion := range m.Motions {
		share := motion.Forward.SureShare()
		if share < hopeless {
			mapless = append(mapless, fmt.Sprintf("%q", motion.Command))
		}
		least, most = min(least, share), max(most, share)
	}
	sure := fmt.Sprintf("%.0f%% to %.0f%% of the next frame, depending on the command", 100*least, 100*most)
	if math.Round(100*least) == math.Round(100*most) {
		sure = fmt.Sprintf("%.0f%% of the next frame", 100*most)
	}
	if m.Kind == model.KindMotion {
		job.Notef("The maps alone are sure of %s.", sure)
		return
	}
	job.Notef("Sure of %s.", sure)
	if len(mapless) > 0 {
		job.Notef("No single diffeomorphism describes %s: the motion differs from pair to pair, "+
			"so the map is only an average and its certainty is near zero. "+
			"If it depends on a logged state or a continuous command, try --method state.", strings.Join(mapless, ", "))
	}
}
