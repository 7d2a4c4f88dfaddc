package imagefile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"reflect"
	"slices"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

func encoded(t testing.TB, encode func(io.Writer, image.Image) error, im image.Image) []byte {
	var file bytes.Buffer
	if err := encode(&file, im); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func encodeTIFF(w io.Writer, im image.Image) error { return tiff.Encode(w, im, nil) }
func encodeJPEG(w io.Writer, im image.Image) error { return jpeg.Encode(w, im, nil) }

// bigEndianTIFF has its payload at byte 8, and then a directory of tags with one short value each.
func bigEndianTIFF(payload []byte, tags ...[2]uint16) []byte {
	file := append(binary.BigEndian.AppendUint32([]byte("MM\x00*"), uint32(8+len(payload))), payload...)
	file = binary.BigEndian.AppendUint16(file, uint16(len(tags)))
	for _, tag := range tags {
		file, _ = binary.Append(file, binary.BigEndian, []uint16{tag[0], 3, 0, 1, tag[1], 0})
	}
	return append(file, 0, 0, 0, 0)
}

func floatTIFF(values ...float32) []byte {
	payload, _ := binary.Append(nil, binary.BigEndian, values)
	return bigEndianTIFF(payload, [][2]uint16{{256, uint16(len(values))}, {257, 1}, {258, 32}, {273, 8}, {279, uint16(len(payload))}, {339, 3}}...)
}

func describe(p recording.Picture) string {
	return fmt.Sprintf("%v %d %d %v", p.Size, p.Channels, p.Pix, p.Readings)
}

// everyFormat has files, with what each holds.
func everyFormat(t testing.TB) map[string]string {
	two := image.Rect(0, 0, 2, 1)
	grey, wideGrey := &image.Gray{Pix: []byte{7, 200}, Stride: 2, Rect: two}, &image.Gray16{Pix: []byte{0, 7, 3, 255}, Stride: 4, Rect: two}
	colour := frame.Image{Size: frame.Size{Width: 2, Height: 1}, Channels: 3, Pix: []byte{1, 2, 3, 4, 5, 6}}.Standard()
	wideColour := image.NewNRGBA64(image.Rect(0, 0, 1, 1))
	wideColour.SetNRGBA64(0, 0, color.NRGBA64{R: 1023, G: 4, B: 256, A: 65535})
	const isGrey, isWideGrey, isColour, isWideColour = "2x1 1 [7 200] []", "2x1 1 [] [7 1023]", "2x1 3 [1 2 3 4 5 6] []", "1x1 3 [] [1023 4 256]"
	return map[string]string{
		string(encoded(t, bmp.Encode, grey)):        isGrey,
		string(encoded(t, bmp.Encode, colour)):      isColour,
		string(encoded(t, encodeTIFF, colour)):      isColour,
		string(encoded(t, encodeTIFF, wideGrey)):    isWideGrey,
		string(encoded(t, encodeTIFF, wideColour)):  isWideColour,
		string(encoded(t, png.Encode, wideColour)):  isWideColour,
		string(floatTIFF(0.25, 3)):                  "2x1 1 [] [0.25 3]",
		"P5\n# by hand\n2 1\n255\n\x07\xc8":         isGrey,
		"P5 2 1 255\n\n ":                           "2x1 1 [10 32] []",
		"P5 2 1 1023\n\x00\x07\x03\xff":             isWideGrey,
		"P2\r\n2 1\r\n15\r\n1 15":                   "2x1 1 [17 255] []",
		"P3 1 1 4095 1023 4 256\n":                  isWideColour,
		"P6 2#wide\n1 255 \x01\x02\x03\x04\x05\x06": isColour,
	}
}

func TestEveryFormatKeepsItsValues(t *testing.T) {
	for file, want := range everyFormat(t) {
		if got, err := Decode([]byte(file)); err != nil || describe(got) != want || !IsEncoded([]byte(file)) {
			t.Errorf("%.12q: got %s, %v; want %s", file, describe(got), err, want)
		}
		if got, err := Decode([]byte(file[:len(file)/2])); err == nil {
			t.Errorf("half of %.12q gives %s", file, describe(got))
		}
	}
}

func TestDepthIsInMetres(t *testing.T) {
	for _, file := range [][]byte{[]byte("P2 3 1 65535 0 1500 0"), floatTIFF(0, 1.5, float32(math.Inf(1)))} {
		if got, err := DecodeFor(file, robotlog.Depth, recording.Full); err != nil || fmt.Sprint(got.Readings) != "[NaN 1.5 NaN]" {
			t.Errorf("got %v, %v", got.Readings, err)
		}
	}
}

func TestEveryOrientationIsUndone(t *testing.T) {
	// The stored rows are 1 2 3 and 4 5 6. EXIF says on which sides of the picture the first row and column lie.
	for orientation, want := range map[uint16]string{
		1: "3x2 1 [1 2 3 4 5 6] []", 2: "3x2 1 [3 2 1 6 5 4] []", 3: "3x2 1 [6 5 4 3 2 1] []", 4: "3x2 1 [4 5 6 1 2 3] []",
		5: "2x3 1 [1 4 2 5 3 6] []", 6: "2x3 1 [4 1 5 2 6 3] []", 7: "2x3 1 [6 3 5 2 4 1] []", 8: "2x3 1 [3 6 2 5 1 4] []",
	} {
		file := bigEndianTIFF([]byte{1, 2, 3, 4, 5, 6}, [][2]uint16{{256, 3}, {257, 2}, {258, 8}, {262, 1}, {273, 8}, {274, orientation}, {279, 6}}...)
		if got, err := Decode(file); err != nil || describe(got) != want {
			t.Errorf("orientation %d: got %s, %v", orientation, describe(got), err)
		}
	}
	if got, err := Decode(turnedJPEG(t)); err != nil || got.String() != "8x16" {
		t.Errorf("got %v, %v", got.Size, err)
	}
}

func turnedJPEG(t testing.TB) []byte {
	exif := append([]byte("Exif\x00\x00"), bigEndianTIFF(nil, [2]uint16{274, 6})...)
	plain := encoded(t, encodeJPEG, image.NewGray(image.Rect(0, 0, 16, 8)))
	return slices.Concat(plain[:2], []byte{0xff, 0xe1, 0, byte(2 + len(exif))}, exif, plain[2:])
}

func TestMotionJPEGGetsTheStandardTables(t *testing.T) {
	im := frame.New(frame.Size{Width: 16, Height: 16}, 3)
	for i := range im.Pix {
		im.Pix[i] = uint8(i * i)
	}
	whole := encoded(t, encodeJPEG, im.Standard())
	bare := slices.Concat(whole[:bytes.Index(whole, []byte("\xff\xc4"))], whole[bytes.Index(whole, []byte("\xff\xda")):])
	want, _ := Decode(whole)
	if got, err := Decode(bare); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the picture differs (%v)", err)
	}
}

// FuzzOwnParsers covers Netpbm, TIFF's tags, JPEG's segments and arrays.
func FuzzOwnParsers(f *testing.F) {
	for file := range everyFormat(f) {
		f.Add([]byte(file))
	}
	f.Add(turnedJPEG(f))
	f.Add([]byte("\x93NUMPY\x01\x00\x40\x00" + fmt.Sprintf("%-63s\n%075d", "{'descr': '|u1', 'fortran_order': True, 'shape': (3, 5, 5), }", 1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if config, _, err := image.DecodeConfig(bytes.NewReader(data)); err == nil && config.Width*config.Height > 1<<20 {
			return
		}
		if p, err := DecodeFor(data, robotlog.Depth, recording.Full); err == nil && len(p.Pix)+len(p.Readings) != p.Pixels()*p.Channels {
			t.Errorf("got %s", describe(p))
		}
	})
}
