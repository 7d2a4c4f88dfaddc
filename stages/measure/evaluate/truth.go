package evaluate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/truth"
)

// A mapError is the mean distance in pixels of a learned map from the true one, over the predictable region.
type mapError struct {
	command   string
	direction model.Direction
	pixels    float64
}

type mapErrors []mapError

// measureMaps compares the maps that both the model and the log's truth have.
func measureMaps(job *pipeline.Job, p predict.Predictor) (mapErrors, error) {
	mapper, hasMaps := p.(predict.CommandMapper)
	if !hasMaps || !p.Header().HasMapPerCommand() {
		return nil, nil
	}
	maps, err := mapper.CommandMaps()
	if err != nil {
		return nil, err
	}
	known, err := truth.Of(job.Input("log"))
	if err != nil || known.Size != maps.Size {
		return nil, err
	}
	var errors mapErrors
	for _, exact := range known.Motions {
		learned := maps.Motion(exact.Command)
		if learned == nil {
			continue
		}
		for _, direction := range model.Directions {
			phi := learned.Map(direction)
			absent := direction == model.Inverse && slices.Max(phi.Certainty) == 0
			if distance := phi.MeanDistance(exact.Map(direction)); !absent && !math.IsNaN(distance) {
				errors = append(errors, mapError{exact.Command, direction, distance})
			}
		}
	}
	return errors, nil
}

// mean averages over one command, or over all if it is "". It is NaN if none is known.
func (errors mapErrors) mean(command string, direction model.Direction) float64 {
	var pixels []float64
	for _, e := range errors {
		if e.direction == direction && (command == "" || e.command == command) {
			pixels = append(pixels, e.pixels)
		}
	}
	return stat.Mean(pixels, nil)
}
