// Package pixels decodes the image encodings of sensor_msgs/Image and
// sensor_msgs/CompressedImage.
package pixels

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

// Raw is the content of a sensor_msgs/Image.
type Raw struct {
	frame.Size
	Encoding  string
	BigEndian bool
	Step      int // bytes from one row to the next
	Data      []byte
}

// Options holds what is decided once for a whole stream.
type Options struct {
	// Depth says that single values are distances: millimetres if they are integers, else metres.
	Depth bool
	// Detail is what is needed of a compressed image.
	Detail recording.Detail
}

// IsDepth reports whether an encoding, or a CompressedImage's format, holds distances by ROS's conventions.
func IsDepth(encoding string) bool {
	first, _, _ := strings.Cut(strings.ToLower(encoding), ";")
	return first == "16uc1" || first == "32fc1" || first == "64fc1" || strings.Contains(encoding, "compressedDepth")
}

// format is how an encoding stores a pixel.
type format struct {
	channels, bytes int // bytes per channel
	reversed        bool
	bayer           string // the colours of the top left 2×2 pixels
	yuv             *yuvLayout
	reading         func(binary.ByteOrder, []byte) float32 // nil for unsigned integers
}

func formatOf(encoding string) (format, error) {
	name := strings.ToLower(encoding)
	if pattern, ok := strings.CutPrefix(name, "bayer_"); ok && len(pattern) > 4 {
		bytes := map[string]int{"8": 1, "16": 2}[pattern[4:]]
		pattern = pattern[:4]
		if bytes > 0 && strings.Contains(" rggb bggr gbrg grbg ", " "+pattern+" ") {
			return format{channels: 1, bytes: bytes, bayer: pattern}, nil
		}
	}
	if yuv, ok := yuvLayouts[name]; ok {
		return format{channels: yuv.lumaStride, bytes: 1, yuv: &yuv}, nil
	}
	// OpenCV's generic types are taken to have its order of colours.
	reversed := !strings.HasPrefix(name, "rgb")
	switch name {
	case "mono8", "8uc1":
		return format{channels: 1, bytes: 1}, nil
	case "rgb8", "bgr8", "8uc3":
		return format{channels: 3, bytes: 1, reversed: reversed}, nil
	case "rgba8", "bgra8", "8uc4":
		return format{channels: 4, bytes: 1, reversed: reversed}, nil
	case "rgb16", "bgr16", "16uc3":
		return format{channels: 3, bytes: 2, reversed: reversed}, nil
	case "rgba16", "bgra16", "16uc4":
		return format{channels: 4, bytes: 2, reversed: reversed}, nil
	case "mono16", "16uc1":
		return format{channels: 1, bytes: 2}, nil
	case "16sc1":
		return format{channels: 1, bytes: 2, reading: func(o binary.ByteOrder, b []byte) float32 { return float32(int16(o.Uint16(b))) }}, nil
	case "32fc1":
		return format{channels: 1, bytes: 4, reading: func(o binary.ByteOrder, b []byte) float32 { return math.Float32frombits(o.Uint32(b)) }}, nil
	case "64fc1":
		return format{channels: 1, bytes: 8, reading: func(o binary.ByteOrder, b []byte) float32 { return float32(math.Float64frombits(o.Uint64(b))) }}, nil
	}
	return format{}, fmt.Errorf("the image encoding %.40q is not one of mono, rgb, bgr, rgba, bgra or bayer in 8 or 16 bits, "+
		"16UC1, 32FC1, 64FC1, yuv422, yuv422_yuy2, nv12, nv21 or nv24", encoding)
}

// pack checks the image against its data, and removes the padding of its rows in place.
func (r *Raw) pack() (format, error) {
	f, err := formatOf(r.Encoding)
	if err == nil {
		err = r.Check()
	}
	if err != nil {
		return f, err
	}
	row := r.Width * f.channels * f.bytes
	if r.Step == 0 { // hand-made messages often leave it out
		r.Step = row
	}
	if r.Step < row || r.Step*(r.Height-1)+row > len(r.Data) {
		return f, fmt.Errorf("a %v %s image with rows of %d bytes does not fit its %d bytes of data", r.Size, r.Encoding, r.Step, len(r.Data))
	}
	if f.yuv != nil {
		return f, nil
	}
	for y := 1; y < r.Height && r.Step > row; y++ {
		copy(r.Data[y*row:][:row], r.Data[y*r.Step:])
	}
	r.Data, r.Step = r.Data[:row*r.Height], row
	return f, nil
}

func (r *Raw) order() binary.ByteOrder {
	if r.BigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// Decode returns the picture. It overwrites Data, and the picture may share it.
func (r Raw) Decode(options Options) (recording.Picture, error) {
	f, err := r.pack()
	switch {
	case err != nil:
		return recording.Picture{}, err
	case f.yuv != nil:
		im, err := f.yuv.decode(r)
		return recording.Picture{Image: im}, err
	case f.bytes == 1:
		return f.arrange(recording.Picture{Image: frame.Image{Size: r.Size, Pix: r.Data}}), nil
	}
	readings, order, read := make([]float32, r.Pixels()*f.channels), r.order(), f.reading
	if read == nil {
		read = func(o binary.ByteOrder, b []byte) float32 { return float32(o.Uint16(b)) }
	}
	for i := range readings {
		readings[i] = read(order, r.Data[i*f.bytes:])
	}
	switch {
	case options.Depth && f.bytes == 2:
		imagefile.ToMetres(readings, imagefile.Millimetre)
	case options.Depth:
		imagefile.ToMetres(readings, imagefile.Metre)
	}
	return f.arrange(recording.Picture{Image: frame.Image{Size: r.Size}, Readings: readings}), nil
}

// arrange turns a picture whose values lie as the format has them into grey or RGB.
func (f format) arrange(p recording.Picture) recording.Picture {
	p.Channels = min(f.channels, 3)
	switch {
	case f.bayer != "" && p.Readings != nil:
		p.Channels, p.Readings = 3, demosaic(p.Readings, p.Size, f.bayer)
	case f.bayer != "":
		p.Channels, p.Pix = 3, demosaic(p.Pix, p.Size, f.bayer)
	case f.channels == 4 || f.reversed:
		p.Pix, p.Readings = toRGB(p.Pix, f.channels, f.reversed), toRGB(p.Readings, f.channels, f.reversed)
	}
	return p
}

// toRGB drops alpha and puts red first, in place.
func toRGB[T uint8 | float32](pix []T, channels int, reversed bool) []T {
	out := pix[:len(pix)/channels*3]
	for from, to := pix, out; len(from) >= 3 && len(to) >= 3; from, to = from[channels:], to[3:] {
		if reversed {
			to[0], to[1], to[2] = from[2], from[1], from[0]
		} else {
			to[0], to[1], to[2] = from[0], from[1], from[2]
		}
	}
	return out
}
