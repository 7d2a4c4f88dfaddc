package imagefile

import (
	"bytes"
	"image"
	"image/jpeg"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

// libjpegFile is blurred noise of 38×22 pixels, which OpenCV saved in a layout that image/jpeg does not write.
func libjpegFile(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name+".jpg"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// noisyJPEG stays clear of black and white, where clipping before and after taking a mean differ.
func noisyJPEG(t testing.TB, random *rand.Rand, size frame.Size, channels int) []byte {
	im, quality := frame.New(size, channels), 30+random.IntN(71)
	for i := range im.Pix {
		im.Pix[i] = uint8(88 + random.IntN(80))
	}
	return encoded(t, func(w io.Writer, im image.Image) error { return jpeg.Encode(w, im, &jpeg.Options{Quality: quality}) }, im.Standard())
}

func halvableFiles(t testing.TB, count int) (files [][]byte) {
	for _, name := range []string{"444-optimised", "422-restarts", "440", "420-restarts"} {
		files = append(files, libjpegFile(t, name))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		files = append(files, noisyJPEG(t, random, frame.Size{Width: 2 + 2*random.IntN(25), Height: 2 + 2*random.IntN(25)}, 1+i%2*2))
	}
	return files
}

func TestAHalvedJPEGHasTheMeansOfTheWholeOne(t *testing.T) {
	// The two decoders round luma and chroma apart, and blue takes 1.8 times its chroma.
	const mostError = 3
	for i, file := range halvableFiles(t, 100) {
		whole, err := standard(file)
		half, halfErr := DecodeFor(file, robotlog.Camera, recording.Half)
		if err != nil || halfErr != nil || !half.Halved || half.Recorded() != whole.Size || half.Channels != whole.Channels {
			t.Fatalf("file %d of %v gives %v (%v, %v)", i, whole.Size, half.Size, err, halfErr)
		}
		channels, stride := whole.Channels, whole.Width*whole.Channels
		for at, got := range half.Pix {
			x, y := at/channels%half.Width, at/channels/half.Width
			four := whole.Pix[2*y*stride+2*x*channels+at%channels:]
			want := (int(four[0]) + int(four[channels]) + int(four[stride]) + int(four[stride+channels]) + 2) / 4
			if max(int(got)-want, want-int(got)) > mostError {
				t.Fatalf("file %d has %d at %d, %d, want %d", i, got, x, y, want)
			}
		}
	}
}

func TestOtherJPEGFilesAreDecodedWhole(t *testing.T) {
	odd := noisyJPEG(t, rand.New(rand.NewPCG(1, 2)), frame.Size{Width: 9, Height: 8}, 3)
	for i, file := range [][]byte{libjpegFile(t, "411"), libjpegFile(t, "progressive"), odd} {
		want, _ := standard(file)
		if got, err := DecodeFor(file, robotlog.Camera, recording.Half); err != nil || got.Halved || !bytes.Equal(got.Pix, want.Pix) {
			t.Errorf("file %d differs (%v)", i, err)
		}
	}
}

func TestACutJPEGIsNeverHalved(t *testing.T) {
	file := libjpegFile(t, "420-restarts")
	for size := range file {
		if _, ok := halveJPEG(file[:size]); ok {
			t.Fatalf("%d of %d bytes are taken for an image", size, len(file))
		}
	}
}

func TestTilesAreTheSameOnEveryProcessor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		terms := make([]term, 1+random.IntN(64))
		for i := range terms {
			terms[i] = term{int16(random.Uint32()) >> random.IntN(16), uint16(random.IntN(64))}
		}
		const stride = 7
		basis := &tileBases()[random.IntN(blockParts)][random.IntN(blockParts)]
		var got, want [tileSide * stride]uint8
		paintTile(got[:], stride, terms, basis)
		paintTilePlainly(want[:], stride, terms, basis)
		if got != want {
			t.Fatalf("%v gives %v, want %v", terms, got, want)
		}
	}
}

func FuzzHalveJPEG(f *testing.F) {
	for _, file := range halvableFiles(f, 2) {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		im, ok := halveJPEG(data)
		config, err := jpeg.DecodeConfig(bytes.NewReader(data))
		if ok && err == nil && (2*im.Width != config.Width || 2*im.Height != config.Height) {
			t.Errorf("%dx%d is halved to %v", config.Width, config.Height, im.Size)
		}
	})
}
