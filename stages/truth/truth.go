// Package truth gives stages the true maps that come with a simulated log.
package truth

import (
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Of returns a log's true maps. It returns a model without motions if they are
// unknown, or if log is nil.
func Of(log *pipeline.Input) (*model.Model, error) {
	if log == nil || !log.Has(artifact.TruthFile) {
		return new(model.Model), nil
	}
	return model.Read(log.Path(artifact.TruthFile))
}
