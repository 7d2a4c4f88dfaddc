package tolog

import (
	"context"
	"errors"
	"math"
	"slices"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/framestream"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
)

// Snapshot returns one frame of a recording, counted from 0, as a log of the
// given size and sensor would hold it. That is how a scan or a depth image
// becomes an image that a model can predict from. The camera may be unnamed.
func Snapshot(ctx context.Context, path, camera string, index int, size frame.Size, sensor robotlog.Sensor) (im frame.Image, err error) {
	c, err := Open(ctx, Options{Path: path, Settings: Settings{Camera: camera}})
	if err != nil {
		return im, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	c.preferSensor(sensor)
	stream, err := c.chooseCamera()
	if err != nil {
		return im, err
	}
	const sameSpan = 0.02 // radians: about the degree between a scanner's beams
	own := stream.Images.Sensor
	switch {
	case own.Kind != sensor.Kind || math.Abs(own.Span-sensor.Span) > sameSpan:
		return im, c.errorf("%s comes from another kind of sensor, or field of view, than the model was learned from", stream.Name)
	case index < 0 || index >= stream.Count:
		return im, c.errorf("%s has frames 0 to %d, and no frame %d", stream.Name, stream.Count-1, index)
	}
	f, err := framestream.Open(ctx, c.recording, stream, size)
	if err != nil {
		return im, err
	}
	if f.Scaled && sensor.Far == 0 || !f.Scaled && sensor.Kind != robotlog.Camera && own != sensor {
		return im, c.errorf("the frames of %s are not scaled to the range of readings that the model was learned with", stream.Name)
	}
	f.Sensor = sensor
	err = f.Each(ctx, []int{index}, func(_ int, found frame.Image) error { im = found; return nil })
	return im, err
}

// StateAt returns the named values of the state at the frame that Snapshot returns.
func StateAt(ctx context.Context, path, camera string, index int, sensor robotlog.Sensor, names []string) (state []float64, err error) {
	c, err := Open(ctx, Options{Path: path, Settings: Settings{Camera: camera, State: names, Pairing: Unpaired}})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	c.preferSensor(sensor)
	if err := c.planRecording(ctx); err != nil {
		return nil, err
	}
	step := slices.Index(c.messages, index)
	for _, name := range names {
		at := slices.Index(c.Header.StateNames, name)
		if step < 0 || at < 0 || math.IsNaN(c.Steps[step].State[at]) {
			return nil, c.errorf("frame %d has no value of %q", index, name)
		}
		state = append(state, c.Steps[step].State[at])
	}
	return state, nil
}

// preferSensor names the camera, if the user has not and only one is of the sensor's kind.
func (c *Conversion) preferSensor(sensor robotlog.Sensor) {
	alike := lists.Where(c.recording.Streams(), func(s recording.Stream) bool {
		return s.Images != nil && s.Images.Sensor.Kind == sensor.Kind
	})
	if c.options.Camera == "" && len(alike) == 1 {
		c.options.Camera = alike[0].Name
	}
}
