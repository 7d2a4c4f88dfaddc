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
	decode func(msg.Value) (recording.Picture, error)
}

func newCamera(t *topic, first msg.Value) (*camera, error) {
	if t.is(scanType) {
		fan := fanOf(first)
		if err := fan.Check(); err != nil {
			return nil, err
		}
		return &camera{*fan.Images(), func(scan msg.Value) (recording.Picture, error) { return decodeScan(fan, scan) }}, nil
	}
	c := &camera{}
	encoding := first.Field("encoding").Text() + first.Field("format").Text()
	depth := pixels.IsDepth(encoding) || (strings.HasPrefix(encoding, "mono16") && strings.Contains(strings.ToLower(t.name), "depth"))
	if depth {
		c.images = recording.Images{Sensor: robotlog.Sensor{Kind: robotlog.Depth}, Masked: true}
	}
	if t.is(compressedType) {
		c.decode = func(image msg.Value) (recording.Picture, error) {
			return pixels.DecodeCompressed(image.Field("format").Text(), image.Field("data").Bytes(), pixels.Options{Depth: depth})
		}
		return c, nil
	}
	bits := func() int { return 0 }
	if pixels.IsWideColour(encoding) {
		bits = sync.OnceValue(t.bitsInUse)
	}
	c.decode = func(image msg.Value) (recording.Picture, error) {
		return rawOf(image).Decode(pixels.Options{Depth: depth, Bits: bits()})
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

// bitsInUse finds out whether 16-bit colour comes from a sensor of 10, 12 or 14
// bits. It looks at the first half of the topic, away from the frames held out for testing.
func (t *topic) bitsInUse() (bits int) {
	const samples = 16 // frames, lest one be too dark to use the top bit
	for i := range samples {
		if image, err := t.load(i * len(t.kept.rows) / (2 * samples)); err == nil { // a bad frame is reported when it is decoded
			bits = max(bits, rawOf(image).Bits())
		}
	}
	return bits
}

func fanOf(scan msg.Value) rangefinder.Fan {
	return rangefinder.Fan{First: scan.Field("angle_min").Number(), Step: scan.Field("angle_increment").Number(), Beams: scan.Field("ranges").Len()}
}

// decodeScan drops the ranges outside the scan's own limits. Many drivers report no return as range_max itself.
func decodeScan(fan rangefinder.Fan, scan msg.Value) (recording.Picture, error) {
	own := fanOf(scan)
	if err := own.Check(); err != nil {
		return recording.Picture{}, err
	}
	least, most := scan.Field("range_min").Number(), scan.Field("range_max").Number()
	if !(most > least) { // left unset
		most = math.Inf(1)
	}
	ranges, field := make([]float32, own.Beams), scan.Field("ranges")
	for i := range ranges {
		ranges[i] = float32(field.Index(i).Number())
		if !(ranges[i] > 0 && float64(ranges[i]) >= least && float64(ranges[i]) < most) {
			ranges[i] = float32(math.NaN())
		}
	}
	return fan.Picture(ranges, own), nil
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
	return recording.Frame{Where: t.where(index), Decode: func() (recording.Picture, error) {
		message, err := t.load(index)
		if err != nil {
			return recording.Picture{}, err
		}
		return t.camera.decode(message)
	}}
}
