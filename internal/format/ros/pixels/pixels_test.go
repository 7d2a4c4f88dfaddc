package pixels

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/ros/bagtest"
	"example.com/diffeolab/internal/frame"
)

type openCVCase struct {
	Encoding  string
	Step      int
	Data, RGB []byte
}

func openCVCases(t testing.TB) (cases []openCVCase) {
	if err := json.Unmarshal(bagtest.Load(t, "testdata/opencv.json"), &cases); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	return cases
}

func TestAgainstOpenCV(t *testing.T) {
	size := frame.Size{Width: 8, Height: 6}
	for _, c := range openCVCases(t) {
		raws := []Raw{{Size: size, Encoding: c.Encoding, Step: c.Step, Data: c.Data}}
		if narrow, ok := strings.CutSuffix(c.Encoding, "8"); ok {
			wide := Raw{Size: size, Encoding: narrow + "16", BigEndian: true, Step: 2 * c.Step}
			for _, b := range c.Data {
				wide.Data = append(wide.Data, b, 99)
			}
			raws = append(raws, wide)
		}
		for _, raw := range raws {
			got, err := raw.Decode(Options{})
			for _, reading := range got.Readings {
				got.Pix = append(got.Pix, uint8(reading/256))
			}
			if err != nil || len(got.Pix) != len(c.RGB) {
				t.Fatalf("%s: %d bytes, %v", raw.Encoding, len(got.Pix), err)
			}
			for i, want := range c.RGB {
				// OpenCV copies a Bayer image's edge from the pixels inside it, and rounds YUV its own way.
				x, y := i/3%size.Width, i/3/size.Width
				if edge := x%7 == 0 || y%5 == 0; edge && strings.HasPrefix(c.Encoding, "bayer") {
					continue
				}
				if math.Abs(float64(got.Pix[i])-float64(want)) > 1 {
					t.Fatalf("%s: byte %d is %d, want %d", raw.Encoding, i, got.Pix[i], want)
				}
			}
		}
	}
}

func TestFlatBayerIsFlatToItsEdges(t *testing.T) {
	got, err := Raw{Size: frame.Size{Width: 3, Height: 2}, Encoding: "bayer_grbg8", Data: []byte{20, 10, 20, 30, 20, 30}}.Decode(Options{})
	if err != nil || !bytes.Equal(got.Pix, bytes.Repeat([]byte{10, 20, 30}, 6)) {
		t.Errorf("got %v, %v", got.Pix, err)
	}
}

func png16(t testing.TB, values ...uint16) []byte {
	im := image.NewGray16(image.Rect(0, 0, len(values), 1))
	im.Pix, _ = binary.Append(nil, binary.BigEndian, values)
	var file bytes.Buffer
	if err := png.Encode(&file, im); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func floats(values ...float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

// rvl holds 0, 20, 17: one zero and two others, then the differences +20 and −3,
// which zigzag to 40 (the nibbles 8, 5) and 5.
var rvl = []byte{3, 0, 0, 0, 1, 0, 0, 0, 0x00, 0x50, 0x85, 0x12}

func TestReadings(t *testing.T) {
	check := func(want string) func(recording.Picture, error) {
		return func(got recording.Picture, err error) {
			t.Helper()
			if err != nil || fmt.Sprint(got.Readings) != want || got.Pixels() != len(got.Readings) {
				t.Errorf("got %v, %v; want %s", got.Readings, err, want)
			}
		}
	}
	three, depth := frame.Size{Width: 3, Height: 1}, Options{Depth: true}
	check("[0 258 65535]")(Raw{Size: three, Encoding: "mono16", BigEndian: true, Data: []byte{0, 0, 1, 2, 255, 255}}.Decode(Options{}))
	check("[NaN 2.5 NaN]")(Raw{Size: three, Encoding: "32FC1", Data: floats(0, 2.5, float32(math.Inf(1)))}.Decode(depth))
	check("[0 1500]")(DecodeCompressed("mono16; png compressed", png16(t, 0, 1500), Options{}))
	check("[NaN 1.5]")(DecodeCompressed("16UC1; compressedDepth", append(floats(0, 0, 0), png16(t, 0, 1500)...), depth))
	check("[NaN 4]")(DecodeCompressed("32FC1; compressedDepth png", append(floats(0, 100, -5), png16(t, 0, 20)...), depth))
	check("[NaN 0.02 0.017]")(DecodeCompressed("16UC1; compressedDepth rvl", append(floats(0, 0, 0), rvl...), depth))
}

func TestCompressedColoursLieAsTheFormatSays(t *testing.T) {
	encode := func(channels int, pix ...byte) []byte {
		var file bytes.Buffer
		if err := (frame.Image{Size: frame.Size{Width: 2, Height: 2}, Channels: channels, Pix: pix}).EncodePNG(&file); err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	colour, mosaic := encode(3, bytes.Repeat([]byte{1, 2, 3}, 4)...), encode(1, 10, 20, 20, 30)
	for _, c := range []struct {
		format, want string
		data         []byte
	}{
		{"png", "[1 2 3]", colour},
		{"rgb8; png compressed bgr8", "[1 2 3]", colour},
		{"rgb8; png compressed rgb8", "[3 2 1]", colour},
		{"bgr8; png compressed", "[3 2 1]", colour},
		{"bgr8; tiff compressed ", "[1 2 3]", colour},
		{"rgb8; tiff compressed ", "[3 2 1]", colour},
		{"bayer_bggr8; png compressed ", "[30 20 10]", mosaic},
		{"bayer_bggr8; png compressed mono8", "[10]", mosaic},
	} {
		got, err := DecodeCompressed(c.format, c.data, Options{})
		if err != nil || fmt.Sprintf("%d", got.Pix[:got.Channels]) != c.want {
			t.Errorf("%s: got %v, %v", c.format, got.Pix, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	two := frame.Size{Width: 2, Height: 2}
	for want, raw := range map[string]Raw{
		"is not one of":  {Size: two, Encoding: "h264"},
		"does not fit":   {Size: two, Encoding: "rgb8", Step: 6, Data: make([]byte, 11)},
		"do not fit":     {Size: two, Encoding: "nv21", Step: 2, Data: make([]byte, 5)},
		"must be from 1": {Size: frame.Size{Width: 1 << 30, Height: 1 << 30}, Encoding: "mono8"},
	} {
		if _, err := raw.Decode(Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func checkShape(t *testing.T, p recording.Picture, err error) {
	if err == nil && len(p.Pix)+len(p.Readings) != p.Pixels()*p.Channels {
		t.Errorf("%d bytes and %d readings for %v with %d channels", len(p.Pix), len(p.Readings), p.Size, p.Channels)
	}
}

func FuzzRaw(f *testing.F) {
	for _, c := range openCVCases(f) {
		f.Add(c.Encoding, uint32(8), uint32(6), uint32(c.Step), c.Data)
	}
	for _, encoding := range []string{"nv24", "rgba16", "64FC1", "mono16", "bayer_rggb16"} {
		f.Add(encoding, uint32(1), uint32(3), uint32(0), make([]byte, 24))
	}
	f.Fuzz(func(t *testing.T, encoding string, width, height, step uint32, data []byte) {
		raw := Raw{frame.Size{Width: int(width), Height: int(height)}, encoding, false, int(step), slices.Clone(data)}
		p, err := raw.Decode(Options{})
		checkShape(t, p, err)
	})
}

func FuzzCompressed(f *testing.F) {
	f.Add("16UC1; compressedDepth rvl", append(floats(0, 0, 0), rvl...))
	f.Add("32FC1; compressedDepth", append(floats(0, 100, -5), png16(f, 0, 20)...))
	f.Add("bayer_rggb8; png compressed", png16(f, 1, 2))
	f.Fuzz(func(t *testing.T, format string, data []byte) {
		p, err := DecodeCompressed(format, data, Options{})
		checkShape(t, p, err)
	})
}
