package video

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/numeric/stats"
)

// film encodes flat frames at ten a second, from first on. Frame n has the level 8n.
func film(t *testing.T, name string, first, count int, options string) string {
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("ffmpeg is not installed")
	}
	var pixels []byte
	for n := range count {
		pixels = append(pixels, bytes.Repeat([]byte{byte(8 * (first + n))}, 32*32)...)
	}
	path := filepath.Join(t.TempDir(), name)
	ffmpeg := exec.Command("ffmpeg", append(strings.Fields("-v error -f rawvideo -pix_fmt gray -s 32x32 -r 10 -i - "+options), path)...)
	ffmpeg.Stdin = bytes.NewReader(pixels)
	if said, err := ffmpeg.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	return path
}

// shown returns the number that each of a video's frames shows.
func shown(t *testing.T, path string) (index Index, numbers []int) {
	index, err := ReadIndex(t.Context(), path)
	if err == nil {
		err = index.Frames(t.Context(), path, stats.Indices(len(index.Times)), func(f recording.Frame) error {
			p, err := f.Decode()
			if p.Readings != nil {
				p.Pix = []byte{byte(p.Readings[0] / 257)}
			}
			numbers = append(numbers, int(math.Round(float64(p.Pix[0])/8)))
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return index, numbers
}

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, change(data), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachFrameComesAtItsOwnTime(t *testing.T) {
	for name, options := range map[string]string{
		"reordered.avi": "-c:v mpeg4 -q:v 1 -bf 2",
		"reordered.mp4": "-c:v mpeg4 -q:v 1 -bf 2",
		"broadcast.ts":  "-c:v mpeg2video -q:v 1 -bf 2",
		"wide.mkv":      "-c:v ffv1 -pix_fmt gray10le -color_range pc",
	} {
		index, numbers := shown(t, film(t, name, 0, 12, options))
		if !slices.Equal(numbers, stats.Indices(12)) || index.Times[7] != 700*time.Millisecond || index.Damage != "" {
			t.Errorf("%s shows %v: %+v", name, numbers, index)
		}
	}
}

func TestPacketsThatGiveNoFrameAreNotCounted(t *testing.T) {
	// The second segment's first two B-frames refer to the segment before.
	pattern := film(t, "%d.nut", 0, 18, "-c:v mpeg2video -q:v 1 -bf 2 -g 9 -sc_threshold 1000000000 -f segment -segment_frames 5")
	path := fmt.Sprintf(pattern, 1)
	listing, _ := exec.Command("ffmpeg", "-v", "error", "-i", path, "-c", "copy", "-f", "framecrc", "-").Output()
	packets := bytes.Count(listing, []byte("\n0,"))
	if _, numbers := shown(t, path); packets != 11 || fmt.Sprint(numbers) != "[9 10 11 12 13 14 15 16 17]" {
		t.Errorf("got %v from %d packets", numbers, packets)
	}
}

func TestADamagedAVIKeepsItsFramesNumbers(t *testing.T) {
	path := film(t, "a.avi", 0, 8, "-c:v mjpeg -q:v 1")
	rewrite(t, path, func(data []byte) []byte {
		at := bytes.Index(data, []byte("movi"))
		for range 3 {
			at += 1 + bytes.Index(data[at+1:], []byte("00dc"))
		}
		data[at] ^= 0xff
		return data
	})
	if _, numbers := shown(t, path); !slices.Equal(numbers, stats.Indices(8)) {
		t.Errorf("got %v", numbers)
	}
}

func TestThePixelFormatMayChange(t *testing.T) {
	path, second := film(t, "a.mjpeg", 0, 3, "-q:v 1 -pix_fmt yuvj422p"), film(t, "b.mjpeg", 3, 3, "-q:v 1 -pix_fmt yuvj420p")
	joined := path + ".avi"
	if said, err := exec.Command("ffmpeg", "-v", "error", "-f", "mjpeg", "-i", "concat:"+path+"|"+second, "-c", "copy", joined).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	if _, numbers := shown(t, joined); !slices.Equal(numbers, stats.Indices(6)) {
		t.Errorf("got %v", numbers)
	}
}

func TestAFrameWithAnothersTimestampIsRefused(t *testing.T) {
	path := film(t, "a.mkv", 0, 6, "-c:v ffv1")
	// The index has a frame that the decoder does not give.
	index := Index{Times: []time.Duration{0, 1e8, 1.2e8, 2e8, 3e8, 4e8, 5e8}}
	err := index.Frames(t.Context(), path, []int{1, 4}, func(recording.Frame) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "at or before frame 4") {
		t.Errorf("got %v", err)
	}
}

func TestFramesLostToDamageKeepTheirRows(t *testing.T) {
	index := Index{Times: []time.Duration{0, 10, 20, 50, 60}, Damage: "a cluster is lost"}
	if got := index.written(); !slices.Equal(got, []time.Duration{0, 10, 20, 30, 40, 50, 60}) {
		t.Errorf("got %v", got)
	}
}
