package pictures

import (
	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Colours is the setting that picks the colours of maps.
type Colours struct {
	Colours string `toml:"colours" choices:"safe,paper" doc:"safe suits colour-blind readers. paper has Nilsson and Censi's saturated hues, and their red and green for certainty."`
}

// DefaultColours suit colour-blind readers.
var DefaultColours = Colours{"safe"}

// Certainty returns the scale of γ.
func (c Colours) Certainty() chart.Scale {
	scale := chart.Scale{Label: "certainty γ (1 = sure)", Ramp: chart.Embers, Max: 1}
	if c.Colours == "paper" {
		scale.Ramp = chart.PaperRedGreen
	}
	return scale
}

// Orientation returns the colours of directions.
func (c Colours) Orientation() chart.Wheel {
	wheel := chart.Wheel{Label: "direction of φ(s) − s\ngrey: no motion", Ramp: chart.Cyclic}
	if c.Colours == "paper" {
		wheel.Ramp = chart.PaperHues
	}
	return wheel
}

// ReadModels reads each source's maps, and lists its commands. A kind of model
// that has no single map per command gives a model without motions.
func ReadModels(sources []Source) (models []*model.Model, commands [][]string, err error) {
	for _, source := range sources {
		path := source.Path(artifact.ModelFile)
		m := new(model.Model)
		m.Header, err = model.ReadHeader(path)
		if err == nil && m.HasMapPerCommand() {
			m, err = model.Read(path)
		}
		if err != nil {
			return nil, nil, err
		}
		models = append(models, m)
		commands = append(commands, m.Commands())
	}
	return models, commands, nil
}

// Needs estimates the memory of a stage that draws a few models.
func Needs[Settings any](_ Settings, shapes pipeline.Shapes) pipeline.Needs {
	// A pixel has 20 bytes in each of some 48 maps.
	const fixed, perPixel = 96 << 20, 960
	size := shapes["model"]
	return pipeline.Needs{Memory: fixed + perPixel*int64(size.Width*size.Height), Advice: "lower the log's size"}
}

// NoMaps is the figure of models that have no maps to draw.
func NoMaps() chart.Figure {
	return chart.Figure{Rows: chart.Grid(1, chart.Words("This kind of model has no single map per command to draw."))}
}

// Symbol returns φ or φ⁻¹.
func Symbol(d model.Direction) string {
	if d == model.Inverse {
		return "φ⁻¹"
	}
	return "φ"
}
