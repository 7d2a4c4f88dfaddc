// Package imagefile decodes the images that recordings hold (PNG, JPEG, TIFF,
// BMP, PGM, PPM and NumPy arrays), and makes streams of image files.
//
// Decoding is most of the time that a folder takes to convert, so the layouts of
// PNG and JPEG that cameras write have decoders here, with their own inflater.
// In BenchmarkPNG, image/png takes 2.7 times the CPU time. In BenchmarkJPEG,
// image/jpeg takes 4 times that of decoding straight to half size.
package imagefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"math"

	_ "golang.org/x/image/bmp"  // Registers the format.
	_ "golang.org/x/image/tiff" // Registers the format.

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

// ErrFormat means that the bytes are of none of the formats.
var ErrFormat = errors.New("this is not a PNG, JPEG, TIFF, BMP, PGM or PPM image")

// Millimetre and Metre are the units of depth images, for ToMetres.
const Millimetre, Metre = 1000, 1

// Decode reads an image file's bytes as grey or RGB, without alpha, and turned
// as its EXIF orientation says. More than 8 bits give Readings. The size is
// checked before any pixels are allocated.
func Decode(data []byte) (recording.Picture, error) {
	return DecodeFor(data, robotlog.Camera, recording.Full)
}

// DecodeFor is Decode for a kind of sensor. The integers of a 16-bit depth
// image are millimetres, and floats are metres.
func DecodeFor(data []byte, kind robotlog.SensorKind, detail recording.Detail) (recording.Picture, error) {
	tags := tagsOf(data)
	picture, err := decode(data, tags, detail)
	switch {
	case errors.Is(err, image.ErrFormat):
		return picture, ErrFormat
	case err != nil:
		return picture, fmt.Errorf("the image cannot be read: %w", err)
	case kind == robotlog.Depth && (isFloatTIFF(data, tags) || isFloatArray(data)):
		ToMetres(picture.Readings, Metre)
	case kind == robotlog.Depth:
		ToMetres(picture.Readings, Millimetre)
	}
	return upright(picture, tags.first(orientationTag)), nil
}

// ToMetres converts depths in place. Those that are not positive and finite are no reading, and become NaN.
func ToMetres(depths []float32, perMetre float32) {
	for i, depth := range depths {
		depths[i] = float32(math.NaN())
		if depth > 0 && depth <= math.MaxFloat32 {
			depths[i] = depth / perMetre
		}
	}
}

// IsEncoded reports whether bytes start as an image file does.
func IsEncoded(data []byte) bool {
	_, _, err := image.DecodeConfig(bytes.NewReader(data))
	return isNetpbm(data) || isArray(data) || !errors.Is(err, image.ErrFormat)
}

func decode(data []byte, tags tags, detail recording.Detail) (recording.Picture, error) {
	if detail == recording.Half && bytes.HasPrefix(data, []byte(jpegStart)) {
		if im, ok := halveJPEG(data); ok {
			return recording.Picture{Image: im, Halved: true}, nil
		}
	}
	switch header, isPNG := readHeader(data); {
	case isPNG && header.isCommon():
		return header.decode(data)
	case isArray(data):
		return decodeArray(data)
	case isNetpbm(data):
		return ReadNetpbm(bufio.NewReader(bytes.NewReader(data)), len(data))
	case isFloatTIFF(data, tags):
		return decodeFloatTIFF(data, tags)
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil {
		err = frame.Size{Width: config.Width, Height: config.Height}.Check()
	}
	if err != nil {
		return recording.Picture{}, err
	}
	decoded, _, err := image.Decode(bytes.NewReader(withHuffmanTables(data)))
	if err != nil {
		return recording.Picture{}, err
	}
	return fromStandard(decoded), nil
}

func fromStandard(decoded image.Image) recording.Picture {
	size := frame.Size{Width: decoded.Bounds().Dx(), Height: decoded.Bounds().Dy()}
	switch im := decoded.(type) {
	case *image.Gray16:
		return wide(size, 1, im.Pix)
	case *image.RGBA64:
		return wide(size, 3, im.Pix)
	case *image.NRGBA64:
		return wide(size, 3, im.Pix)
	case *image.Paletted: // how BMP stores grey
		if isGrey(im) {
			decoded = &image.Gray{Pix: im.Pix, Stride: im.Stride, Rect: im.Rect}
		}
	}
	return recording.Picture{Image: frame.FromStandard(decoded)}
}

// isGrey recognises the palette of all 256 greys. A smaller one may be one grey frame of a colour camera.
func isGrey(im *image.Paletted) bool {
	for level, colour := range im.Palette {
		if r, g, b, _ := colour.RGBA(); r != g || g != b || int(r>>8) != level {
			return false
		}
	}
	return len(im.Palette) == 256
}

// wide makes a picture of big-endian 16-bit counts, keeping the first channels of each pixel.
func wide(size frame.Size, channels int, pix []byte) recording.Picture {
	readings, step := make([]float32, size.Pixels()*channels), len(pix)/size.Pixels()
	for c := range channels {
		for i := range size.Pixels() {
			readings[i*channels+c] = float32(binary.BigEndian.Uint16(pix[i*step+2*c:]))
		}
	}
	return recording.Picture{Image: frame.Image{Size: size, Channels: channels}, Readings: readings}
}
