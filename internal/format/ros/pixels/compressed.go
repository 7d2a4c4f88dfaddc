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
)

const pngMagic = "\x89PNG"

// DecodeCompressed decodes a sensor_msgs/CompressedImage. Its format reads like
// "jpeg", "rgb8; png compressed bgr8" or "32FC1; compressedDepth rvl".
func DecodeCompressed(format string, data []byte, options Options) (recording.Picture, error) {
	if strings.Contains(format, "compressedDepth") {
		return decodeDepth(format, data)
	}
	picture, err := imagefile.Decode(data)
	switch {
	case errors.Is(err, imagefile.ErrFormat):
		return picture, fmt.Errorf("the compressed image, of format %.60q, is neither JPEG nor PNG", format)
	case err != nil:
		return picture, err
	case picture.Readings != nil:
		return measured(picture.Size, picture.Readings, options.Depth, true), nil
	}
	original, _, _ := strings.Cut(format, ";")
	if f, err := formatOf(original); err == nil && f.bayer != "" && picture.Channels == 1 {
		picture.Image = demosaic(picture.Image, f.bayer)
	}
	return picture, nil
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
	inverse := strings.HasPrefix(strings.ToLower(format), "32f")
	if inverse {
		a := math.Float32frombits(binary.LittleEndian.Uint32(header[4:]))
		b := math.Float32frombits(binary.LittleEndian.Uint32(header[8:]))
		for i, v := range readings {
			if v != 0 {
				readings[i] = a / (v - b)
			}
		}
	}
	return measured(size, readings, true, !inverse), nil
}

func decodePNG16(data []byte) (frame.Size, []float32, error) {
	picture, err := imagefile.Decode(data)
	if err == nil && picture.Readings == nil {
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
