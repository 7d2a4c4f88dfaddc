package imagefile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color/palette"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"reflect"
	"testing"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

// randomPNG has random bytes under every filter, in several IDAT chunks.
func randomPNG(random *rand.Rand, bits, colourType byte, pixelBytes int) []byte {
	width, height := 1+random.IntN(20), 1+random.IntN(12)
	var deflated bytes.Buffer
	z := zlib.NewWriter(&deflated)
	for range height {
		row := []byte{byte(random.IntN(5))}
		for range width * pixelBytes {
			row = append(row, byte(random.IntN(256)))
		}
		_, _ = z.Write(row)
	}
	_ = z.Close()
	file := []byte(pngStart)
	add := func(kind string, content []byte) {
		chunk := append([]byte(kind), content...)
		file = append(binary.BigEndian.AppendUint32(file, uint32(len(content))), chunk...)
		file = binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(chunk))
	}
	add("IHDR", []byte{0, 0, 0, byte(width), 0, 0, 0, byte(height), bits, colourType, 0, 0, 0})
	add("tEXt", []byte("a\x00b"))
	for deflated.Len() > 0 {
		add("IDAT", deflated.Next(1+random.IntN(200)))
	}
	add("IEND", nil)
	return file
}

func samples() [][]byte {
	random := rand.New(rand.NewPCG(1, 1))
	var files [][]byte
	for range 5 {
		files = append(files, randomPNG(random, 8, greyType, 1), randomPNG(random, 16, greyType, 2), randomPNG(random, 8, rgbType, 3),
			randomPNG(random, 8, rgbaType, 4), randomPNG(random, 16, rgbType, 6))
	}
	var paletted, lossy bytes.Buffer
	im := image.NewPaletted(image.Rect(0, 0, 5, 3), palette.WebSafe)
	im.Pix[7] = 100
	_, _ = png.Encode(&paletted, im), jpeg.Encode(&lossy, im, nil)
	return append(files, paletted.Bytes(), lossy.Bytes())
}

// standard is what the standard library makes of a file.
func standard(data []byte) (recording.Picture, error) {
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return recording.Picture{}, err
	}
	return upright(fromStandard(decoded), tagsOf(data).first(orientationTag)), nil
}

func TestEveryCutAndFlippedByteOfAPNGIsNoticed(t *testing.T) {
	file := samples()[2]
	for i := range file {
		flipped := bytes.Clone(file)
		flipped[i] ^= 0x10
		_, cutErr := Decode(file[:i])
		if _, err := Decode(flipped); err == nil || cutErr == nil {
			t.Fatalf("byte %d: flipped gives %v, and cut gives %v", i, err, cutErr)
		}
	}
}

func TestPaethAgreesWithTheSpecification(t *testing.T) {
	distance := func(x, y int) int { return max(x-y, y-x) }
	for i := 0; i < 1<<24; i += 7 {
		a, b, c := i&255, i>>8&255, i>>16
		p, want := a+b-c, c
		if distance(p, a) <= distance(p, b) && distance(p, a) <= distance(p, c) {
			want = a
		} else if distance(p, b) <= distance(p, c) {
			want = b
		}
		if got := paeth(a, b, c); got != want {
			t.Fatalf("paeth(%d, %d, %d) = %d, want %d", a, b, c, got, want)
		}
	}
}

func TestRowsAreUnfilteredAlikeOnEveryProcessor(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	const stride = 600
	for step := 1; step <= 4; step++ {
		for filter := range byte(paethFilter + 1) {
			var filtered, above, got, want [stride + rowPadding]byte
			_, _ = random.Read(filtered[:])
			_, _ = random.Read(above[:])
			unfilter(filter, want[:stride], filtered[:], above[:], step)
			if unfilterVectors(filter, got[:stride], filtered[:], above[:], step) && !bytes.Equal(got[:stride], want[:stride]) {
				t.Errorf("filter %d differs for pixels of %d bytes", filter, step)
			}
		}
	}
}

// FuzzDecode demands the standard library's pixels wherever that can read the file.
func FuzzDecode(f *testing.F) {
	for _, file := range samples() {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if config, _, err := image.DecodeConfig(bytes.NewReader(data)); err == nil && (config.Width*config.Height > 1<<20 || frame.Size{Width: config.Width, Height: config.Height}.Check() != nil) {
			return
		}
		got, err := Decode(data)
		// The standard library turns grey with a transparent value into colour.
		if want, wantErr := standard(data); wantErr == nil && !bytes.Contains(data, []byte("tRNS")) && (err != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("the picture differs (%v)", err)
		}
	})
}
