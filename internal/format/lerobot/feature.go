package lerobot

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/store/robotlog"
)

// feature describes a column or a camera.
type feature struct {
	Type  string          `json:"dtype"`
	Names json.RawMessage `json:"names"`
	Info  cameraInfo      `json:"info"`
	// VideoInfo is what Info used to be called.
	VideoInfo cameraInfo `json:"video_info"`
}

type cameraInfo struct {
	IsDepth      bool   `json:"is_depth_map"`
	VideoIsDepth bool   `json:"video.is_depth_map"`
	Unit         string `json:"depth_unit"`
	PixelFormat  string `json:"video.pix_fmt"`
	// A depth video's codes divide the metres from Near to Far evenly, or the logarithm of metres + Shift.
	Near        *float64 `json:"video.depth_min"`
	Far         *float64 `json:"video.depth_max"`
	Shift       *float64 `json:"video.shift"`
	Logarithmic *bool    `json:"video.use_log"`
}

func (f feature) isDepth() bool {
	return f.Info.IsDepth || f.Info.VideoIsDepth || f.VideoInfo.VideoIsDepth
}

func (f feature) decodeImage(_ int, data []byte, detail recording.Detail) (recording.Picture, error) {
	if f.isDepth() && f.Info.Unit != "mm" {
		return imagefile.DecodeFor(data, robotlog.Depth, detail)
	}
	picture, err := imagefile.DecodeFor(data, robotlog.Camera, detail)
	if f.isDepth() {
		imagefile.ToMetres(picture.Readings, imagefile.Millimetre)
	}
	return picture, err
}

// codeBits is the size of a depth video's codes.
const codeBits = 12

// metresByCode undoes LeRobot's quantisation, with its defaults. Holes were clipped to code 0.
func (info cameraInfo) metresByCode() []float32 {
	near, far, shift := *cmp.Or(info.Near, new(0.01)), *cmp.Or(info.Far, new(10.0)), *cmp.Or(info.Shift, new(3.5))
	metres := make([]float32, 1<<codeBits)
	for code := range metres {
		share := float64(code) / float64(len(metres)-1)
		metres[code] = float32(near + share*(far-near))
		if *cmp.Or(info.Logarithmic, new(true)) {
			metres[code] = float32((near+shift)*math.Pow((far+shift)/(near+shift), share) - shift)
		}
	}
	metres[0] = float32(math.NaN())
	return metres
}

func (f feature) videoFrames(ctx context.Context, c *clip, wanted []int, yield func(recording.Frame) error) error {
	if !f.isDepth() {
		return c.video.Frames(ctx, c.path, wanted, yield)
	}
	read, convert := c.video.Frames, func(depths []float32) { imagefile.ToMetres(depths, imagefile.Millimetre) }
	if f.Info.Near != nil || strings.HasSuffix(f.Info.PixelFormat, "12le") {
		metres := f.Info.metresByCode()
		read, convert = c.video.Luma, func(codes []float32) {
			for i, code := range codes {
				codes[i] = metres[int(code)>>(16-codeBits)]
			}
		}
	}
	return read(ctx, c.path, wanted, func(found recording.Frame) error {
		return yield(recording.Frame{Where: found.Where, DecodeIn: func(recording.Detail) (recording.Picture, error) {
			picture, err := found.Decode()
			picture.Readings = slices.Clone(picture.Readings) // two rows may share a frame
			convert(picture.Readings)
			return picture, err
		}})
	})
}
