package ros

import (
	"math"
	"strings"
	"sync"

	"example.com/diffeolab/internal/format/rangefinder"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/ros/msg"
	"example.com/diffeolab/internal/format/ros/pixels"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	imageType      = "sensor_msgs/Image"
	compressedType = "sensor_msgs/CompressedImage"
	scanType       = "sensor_msgs/LaserScan"
)

// camera turns a topic's messages into pictures, as its first message says to.
type camera struct {
	images recording.Images
	decode func(msg.Value, recording.Detail) (recording.Picture, error)
}

func newCamera(t *topic, first msg.Value) (*camera, error) {
	if t.is(scanType) {
		fan := fanOf(first)
		if err := fan.Check(); err != nil {
			return nil, err
		}
		noReturn := sync.OnceValue(t.noReturn)
		return &camera{*fan.Images(), func(scan msg.Value, _ recording.Detail) (recording.Picture, error) {
			own := fanOf(scan)
			if err := own.Check(); err != nil {
				return recording.Picture{}, err
			}
			return fan.Picture(rangesOf(scan, noReturn()), own), nil
		}}, nil
	}
	c := &camera{}
	encoding := first.Field("encoding").Text() + first.Field("format").Text()
	depth := pixels.IsDepth(encoding) || (strings.HasPrefix(encoding, "mono16") && strings.Contains(strings.ToLower(t.name), "depth"))
	if depth {
		c.images = recording.Images{Sensor: robotlog.Sensor{Kind: robotlog.Depth}, Masked: true}
	}
	if t.is(compressedType) {
		c.decode = func(image msg.Value, detail recording.Detail) (recording.Picture, error) {
			options := pixels.Options{Depth: depth, Detail: detail}
			return pixels.DecodeCompressed(image.Field("format").Text(), image.Field("data").Bytes(), options)
		}
		return c, nil
	}
	c.decode = func(image msg.Value, _ recording.Detail) (recording.Picture, error) {
		return rawOf(image).Decode(pixels.Options{Depth: depth})
	}
	return c, nil
}

func rawOf(image msg.Value) pixels.Raw {
	whole := func(name string) int {
		if n := image.Field(name).Number(); n >= 0 && n <= math.MaxUint32 {
			return int(n)
		}
		return 0
	}
	return pixels.Raw{
		Size: frame.Size{Width: whole("width"), Height: whole("height")}, Step: whole("step"),
		Encoding: image.Field("encoding").Text(), BigEndian: whole("is_bigendian") != 0, Data: image.Field("data").Bytes(),
	}
}

// noReturn looks for the sensor's own value for no return in a sample of the topic's scans.
func (t *topic) noReturn() float32 {
	const samples = 64 // scans: enough to see some open space
	var readings []float32
	for _, i := range stats.Thin(stats.Indices(len(t.kept.rows)), samples) {
		if scan, err := t.load(i); err == nil { // a bad scan is reported when it is decoded
			readings = append(readings, rangesOf(scan, math.MaxFloat32)...)
		}
	}
	return rangefinder.NoReturn(readings)
}

func fanOf(scan msg.Value) rangefinder.Fan {
	return rangefinder.Fan{First: scan.Field("angle_min").Number(), Step: scan.Field("angle_increment").Number(), Beams: scan.Field("ranges").Len()}
}

// rangesOf drops the ranges outside the scan's own limits. Many drivers report no return as range_max itself.
func rangesOf(scan msg.Value, noReturn float32) []float32 {
	least, most := scan.Field("range_min").Number(), scan.Field("range_max").Number()
	if !(most > least) { // left unset
		most = math.Inf(1)
	}
	most = min(most, float64(noReturn))
	field := scan.Field("ranges")
	ranges := make([]float32, field.Len())
	for i := range ranges {
		ranges[i] = float32(field.Index(i).Number())
		if !(ranges[i] > 0 && float64(ranges[i]) >= least && float64(ranges[i]) < most) {
			ranges[i] = float32(math.NaN())
		}
	}
	return ranges
}

// load reads and decodes a kept message into memory of its own. It is safe for concurrent use.
func (t *topic) load(index int) (msg.Value, error) {
	r := t.kept.rows[index]
	s := t.schemas[r.source]
	if s.err != nil {
		return msg.Value{}, s.err
	}
	data, err := t.bag.Read(r.at)
	if err != nil {
		return msg.Value{}, err
	}
	return new(msg.Decoder).Decode(s.Schema, data)
}

func (t *topic) where(index int) string {
	return t.bag.Position(t.kept.rows[index].at) + ": " + t.name
}

func (t *topic) frame(index int) recording.Frame {
	return recording.Frame{Where: t.where(index), DecodeIn: func(detail recording.Detail) (recording.Picture, error) {
		message, err := t.load(index)
		if err != nil {
			return recording.Picture{}, err
		}
		return t.camera.decode(message, detail)
	}}
}
