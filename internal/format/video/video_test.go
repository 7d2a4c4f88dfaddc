package video

import (
	"bufio"
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

const listing = "#tb 0: 1/50\n0, -2, -1, 1, 9, 0x1, F=0x5\n0, 0, 4, 1, 9, 0x1\n0, 1, 8, 1, 9, 0x1, F=0x0\n0, 2, 6, 1, 9, 0x1, F=0x0\n0, 3, 7, 1, 2, 0x1, F=0x2\n"

func TestIndexHasOnlyWholeFramesInDisplayOrder(t *testing.T) {
	index, err := parseIndex(strings.NewReader(listing))
	if err != nil || index.Damage == "" || !slices.Equal(index.Times, []time.Duration{0, 40 * time.Millisecond}) {
		t.Errorf("got %+v, %v", index, err)
	}
}

func TestSpansCoverTheWantedFrames(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		var wanted, covered []int
		for n := random.IntN(3); n < 600; n += 1 + random.IntN(4) {
			wanted = append(wanted, n)
		}
		for _, s := range cover(wanted) {
			for n := s.first; n <= s.last; n += s.step {
				covered = append(covered, n)
			}
		}
		if !slices.IsSorted(covered) || slices.ContainsFunc(wanted, func(n int) bool { return !slices.Contains(covered, n) }) {
			t.Fatalf("%v does not cover %v", covered, wanted)
		}
	}
}

func TestAMissingFFmpegIsExplained(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := ReadIndex(t.Context(), "drive.mp4"); err == nil || !strings.Contains(err.Error(), "install ffmpeg") {
		t.Errorf("got %v", err)
	}
}

func FuzzFFmpegOutput(f *testing.F) {
	f.Add([]byte(listing))
	f.Add([]byte("P7\nWIDTH 2\nHEIGHT 1\nDEPTH 1\nMAXVAL 255\nTUPLTYPE GRAYSCALE\nENDHDR\nab"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = parseIndex(bytes.NewReader(data))
		if im, err := readPAM(bufio.NewReader(bytes.NewReader(data)), false); err == nil && im.Pixels()*im.Channels > len(data) {
			t.Errorf("a frame of %v came from %d bytes", im.Size, len(data))
		}
	})
}
