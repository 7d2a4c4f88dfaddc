// Package imagefile decodes the PNG and JPEG images that recordings hold, and
// makes streams of image files.
//
// Decoding PNG is most of the time that a folder takes to convert, so the
// layouts that cameras write have a decoder here. In BenchmarkPNG, image/png
// takes 1.8 times its CPU time, for grey 1241x376 and colour 160x120 frames alike.
package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/png"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

// ErrFormat means that the bytes are of neither format.
var ErrFormat = errors.New("this is not a PNG or JPEG image")

// Decode reads an image file's bytes. A 16-bit grey PNG gives its counts as
// Readings, and all else gives 8-bit grey or RGB without alpha. The size is
// checked before any pixels are allocated.
func Decode(data []byte) (recording.Picture, error) {
	picture, err := decode(data)
	switch {
	case errors.Is(err, image.ErrFormat):
		return picture, ErrFormat
	case err != nil:
		return picture, fmt.Errorf("the image cannot be read: %w", err)
	}
	return picture, nil
}

func decode(data []byte) (recording.Picture, error) {
	if header, ok := readHeader(data); ok && header.isCommon() {
		return header.decode(data)
	}
	im, err := frame.Decode(data)
	if header, _ := readHeader(data); err != nil || header.pixelBytes() != 2 {
		return recording.Picture{Image: im}, err
	}
	// An interlaced PNG of 16 bits, which frame has cut to 8.
	decoded, err := png.Decode(bytes.NewReader(data))
	if grey, ok := decoded.(*image.Gray16); ok {
		return wide(im.Size, grey.Pix), nil
	}
	return recording.Picture{Image: im}, err
}

// wide makes a picture of big-endian 16-bit counts.
func wide(size frame.Size, pix []byte) recording.Picture {
	readings := make([]float32, size.Pixels())
	for i := range readings {
		readings[i] = float32(binary.BigEndian.Uint16(pix[2*i:]))
	}
	return recording.Picture{Image: frame.Image{Size: size, Channels: 1}, Readings: readings}
}
