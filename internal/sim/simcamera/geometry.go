package simcamera

import (
	"encoding/json"
	"fmt"

	"example.com/diffeolab/internal/dds/model"
)

// Geometry returns the robot and camera behind a log's true maps. It has no scenes and no steps, so it can give
// any exact map but draw no frame.
func Geometry(truth model.Header) (*Simulator, error) {
	var c Config
	if err := json.Unmarshal(truth.Parameters, &c); err != nil {
		return nil, fmt.Errorf("the true maps do not describe a simulated camera: %w", err)
	}
	return newGeometry(c)
}

func newGeometry(c Config) (*Simulator, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	r, err := newRobot(c)
	return &Simulator{Config: c, robot: r, lens: newLens(c.Size, c.FieldOfView, c.Distortion)}, err
}

// describeGeometry is what Geometry reads.
func (s *Simulator) describeGeometry() json.RawMessage {
	c := s.Config
	c.Scenes = nil
	text, _ := json.Marshal(c) // a checked Config has only finite numbers
	return text
}
