package imagefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/store/robotlog"
)

// IsImage reports whether a file is named like a PNG or JPEG image.
func IsImage(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg"}, strings.ToLower(filepath.Ext(name)))
}

// Stream describes images that come as PNG or JPEG. Those with "depth" in
// their name are depth images.
func Stream(name string) recording.Stream {
	images := &recording.Images{}
	if strings.Contains(strings.ToLower(name), "depth") {
		images.Sensor.Kind = robotlog.Depth
	}
	return recording.Stream{Name: name, Type: "images", Images: images}
}

// DecodeFor is Decode for a kind of sensor. The counts of a 16-bit depth
// image are millimetres, and 0 is no reading.
func DecodeFor(data []byte, kind robotlog.SensorKind) (recording.Picture, error) {
	picture, err := Decode(data)
	for i := 0; i < len(picture.Readings) && kind == robotlog.Depth; i++ {
		picture.Readings[i] /= 1000
		if picture.Readings[i] == 0 {
			picture.Readings[i] = float32(math.NaN())
		}
	}
	return picture, err
}

// Source is a stream of image files. Locate returns a message's file, and
// the place that names it, if any.
func Source(name string, locate func(i int) (path, where string)) recording.Source {
	stream := Stream(name)
	return recording.Source{Stream: stream, Frames: func(_ context.Context, wanted []int, yield func(recording.Frame) error) error {
		for _, i := range wanted {
			path, where := locate(i)
			if where != "" && path != "" {
				where += ": "
			}
			decode := func() (recording.Picture, error) {
				data, err := readImageFile(path)
				if err != nil {
					return recording.Picture{}, err
				}
				return DecodeFor(data, stream.Images.Sensor.Kind)
			}
			if err := yield(recording.Frame{Where: where + path, Decode: decode}); err != nil {
				return err
			}
		}
		return nil
	}}
}

func readImageFile(path string) ([]byte, error) {
	if path == "" {
		return nil, errors.New("the row names no image")
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("the image is missing")
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("this is not an image file")
	case info.Size() > recording.MaxRecordBytes:
		return nil, fmt.Errorf("the image is past the limit of %d MiB", recording.MaxRecordBytes>>20)
	}
	return os.ReadFile(path)
}
