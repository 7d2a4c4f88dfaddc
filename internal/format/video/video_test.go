package video

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

const listing = "#tb 0: 1/50\n0, -2, -1, 1, 9, 0x1, F=0x5\n0, 0, 4, 1, 9, 0x1\n0, 1, 8, 1, 9, 0x1, F=0x0\n0, 2, 6, 1, 9, 0x1, F=0x0\n0, 3, 7, 1, 2, 0x1, F=0x2\n"

func TestIndexHasOnlyWholeFramesInDisplayOrder(t *testing.T) {
	listed, err := parsePackets(strings.NewReader(listing))
	if err != nil || listed.damage == "" || !slices.Equal(listed.stamps, []time.Duration{80 * time.Millisecond, 120 * time.Millisecond}) {
		t.Errorf("got %+v, %v", listed, err)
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
	f.Add([]byte("frame:0    pts:40000   pts_time:0.04\nshown=1\n[h264 @ 0x1] no frame!\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		listed, err := parsePackets(bytes.NewReader(data))
		if err == nil && !slices.IsSorted(listed.stamps) {
			t.Errorf("the stamps are %v", listed.stamps)
		}
		var whole, parts messages
		_, _ = whole.Write(data)
		for part := range slices.Chunk(data, 7) {
			_, _ = parts.Write(part)
		}
		if whole.complaint != parts.complaint || !slices.Equal(whole.stamps, parts.stamps) {
			t.Errorf("%v at once, and %v in parts", whole, parts)
		}
	})
}
