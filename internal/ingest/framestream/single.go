package framestream

import (
	"errors"

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

// Single reads one image file's bytes. One of 8 bits keeps its size. Wider
// readings become the frame that a log of the given size and sensor would hold.
func Single(data []byte, size frame.Size, sensor robotlog.Sensor) (frame.Image, error) {
	picture, err := imagefile.DecodeFor(data, sensor.Kind, recording.Full)
	if err != nil || picture.Readings == nil {
		return picture.Image, err
	}
	if sensor.Far == 0 || sensor.Kind == robotlog.Scan {
		return frame.Image{}, errors.New("it has more than 8 bits, and there is no range to scale it by: give an image of 8 bits")
	}
	f := Stream{
		Header:   robotlog.Header{Channels: picture.Channels, Sensor: sensor, Masked: sensor.Kind == robotlog.Depth},
		Recorded: picture.Size, Scaled: true, stream: recording.Stream{Images: &recording.Images{}},
	}
	return f.resize(source{}, picture, size)
}
