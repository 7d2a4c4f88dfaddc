package pixels

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

const pngMagic = "\x89PNG"

// DecodeCompressed decodes a sensor_msgs/CompressedImage. Its format reads like
// "jpeg", "rgb8; png compressed bgr8" or "32FC1; compressedDepth rvl".
func DecodeCompressed(format string, data []byte, options Options) (recording.Picture, error) {
	if strings.Contains(format, "compressedDepth") {
		return decodeDepth(format, data)
	}
	kind := robotlog.Camera
	if options.Depth {
		kind = robotlog.Depth
	}
	if storedAs(format, 1).bayer != "" { // neighbours in a mosaic have different colours
		options.Detail = recording.Full
	}
	picture, err := imagefile.DecodeFor(data, kind, options.Detail)
	if err != nil {
		return picture, fmt.Errorf("format %.60q: %w", format, err)
	}
	return storedAs(format, picture.Channels).arrange(picture), nil
}

// storedAs says how a compressed image's values lie, by the rules of compressed_image_transport.
func storedAs(description string, channels int) format {
	original, method, _ := strings.Cut(strings.ToLower(description), ";")
	_, target, isTransport := strings.Cut(method, "compressed")
	target = strings.TrimSpace(target)
	source, _ := formatOf(original)
	if channels == 1 && strings.HasPrefix(target, "mono") { // a mosaic has been turned into grey
		return format{channels: 1}
	} else if channels == 1 {
		return format{channels: 1, bayer: source.bayer}
	}
	// OpenCV's encoders take the first channel for blue. TIFF is given the
	// channels as they came, and the oldest publishers named no target and gave RGB.
	if target == "" && strings.Contains(method, "tiff") {
		target = original
	} else if target == "" && isTransport && (strings.HasPrefix(original, "rgb") || strings.HasPrefix(original, "bgr")) {
		target = "rgb"
	}
	return format{channels: 3, reversed: strings.HasPrefix(target, "rgb")}
}

// decodeDepth reads compressed_depth_image_transport's format: a header of a
// code and two floats a and b, then 16-bit values v as PNG or RVL. They are
// millimetres, or, if the original held floats, a/(v − b) metres. Zero is no reading.
func decodeDepth(format string, data []byte) (recording.Picture, error) {
	const headerSize = 12
	header := make([]byte, headerSize)
	if !bytes.HasPrefix(data, []byte(pngMagic)) { // some cameras' drivers leave the header out
		data = data[copy(header, data):]
	}
	decode := decodePNG16
	if strings.Contains(format, "rvl") {
		decode = decodeRVL
	}
	size, readings, err := decode(data)
	if err != nil {
		return recording.Picture{}, fmt.Errorf("compressed depth: %w", err)
	}
	unit := float32(imagefile.Millimetre)
	if strings.HasPrefix(strings.ToLower(format), "32f") {
		unit = imagefile.Metre
		a := math.Float32frombits(binary.LittleEndian.Uint32(header[4:]))
		b := math.Float32frombits(binary.LittleEndian.Uint32(header[8:]))
		for i, v := range readings {
			if v != 0 {
				readings[i] = a / (v - b)
			}
		}
	}
	imagefile.ToMetres(readings, unit)
	return recording.Picture{Image: frame.Image{Size: size, Channels: 1}, Readings: readings}, nil
}

func decodePNG16(data []byte) (frame.Size, []float32, error) {
	picture, err := imagefile.Decode(data)
	if err == nil && (picture.Readings == nil || picture.Channels != 1) {
		err = errors.New("the PNG does not hold one channel of 16 bits")
	}
	return picture.Size, picture.Readings, err
}

// decodeRVL reads a width, a height and Wilson's run-length, variable-length
// code: a count of zeros, a count of other values, their zigzag differences, and so on.
func decodeRVL(data []byte) (frame.Size, []float32, error) {
	errShort := errors.New("the RVL data does not match the image's size")
	if len(data) < 8 {
		return frame.Size{}, nil, errShort
	}
	size := frame.Size{Width: int(binary.LittleEndian.Uint32(data)), Height: int(binary.LittleEndian.Uint32(data[4:]))}
	if err := size.Check(); err != nil {
		return size, nil, err
	}
	code := nibbles{data: data[8:]}
	var readings []float32 // grows with what is really there
	var value uint16
	for len(readings) < size.Pixels() {
		zeros, others := code.number(), code.number()
		if code.failed || len(readings)+zeros+others > size.Pixels() {
			return size, nil, errShort
		}
		readings = append(readings, make([]float32, zeros)...)
		for ; others > 0 && !code.failed; others-- {
			zigzag := code.number()
			value += uint16(zigzag>>1 ^ -(zigzag & 1))
			readings = append(readings, float32(value))
		}
	}
	if code.failed {
		return size, nil, errShort
	}
	return size, readings, nil
}

// nibbles reads little-endian 32-bit words from their top four bits down.
type nibbles struct {
	data   []byte
	at     int
	failed bool
}

// number joins groups of three bits, lowest first, for as long as the fourth is set.
func (n *nibbles) number() (value int) {
	for shift := 0; shift < 33 && n.at/8 < len(n.data)/4; shift += 3 {
		nibble := int(binary.LittleEndian.Uint32(n.data[n.at/8*4:]) >> (28 - n.at%8*4))
		n.at++
		value |= nibble & 7 << shift
		if nibble&8 == 0 {
			return value
		}
	}
	n.failed = true
	return 0
}
