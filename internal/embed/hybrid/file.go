package hybrid

import (
	"encoding/json"
	"fmt"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/embed/warpmodel"
)

// Write stores the warping model with an extension: the blend, and each command's forward map as three pictures.
func (m *Model) Write(path string) (err error) {
	extension := warpmodel.Extension{Kind: Kind}
	if extension.Parameters, err = json.Marshal(m.blend); err != nil {
		return err
	}
	for _, motion := range m.maps.Motions {
		extension.Pictures = append(extension.Pictures, motion.Forward.X, motion.Forward.Y, motion.Forward.Certainty)
	}
	return m.warping.WriteWith(path, extension)
}

// Open reads a stored model as a predictor.
func Open(path string, chaining predict.Chaining) (predict.Predictor, error) {
	warping, extension, err := warpmodel.Read(path)
	if err != nil {
		return nil, err
	}
	header := warping.Header()
	m := &Model{maps: &model.Model{Header: header}, warping: warping}
	if json.Unmarshal(extension.Parameters, &m.blend) != nil || len(m.blend) == 0 || len(extension.Pictures) != 3*len(warping.Commands) ||
		slices.ContainsFunc(extension.Pictures, func(p []float32) bool { return len(p) != header.Size.Pixels() }) {
		return nil, fmt.Errorf("%s is damaged: it lacks a blend, or a whole map for each command", path)
	}
	for c, command := range warping.Commands {
		parts := extension.Pictures[3*c:]
		forward := model.Map{Size: header.Size, WrapX: header.WrapX, X: parts[0], Y: parts[1], Certainty: parts[2]}
		m.maps.Motions = append(m.maps.Motions, model.Motion{Command: command, Forward: forward})
	}
	return m.Predictor(chaining), nil
}
