package video

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/diffeolab/internal/numeric/stats"
)

// Index is what is known of a video without decoding it.
type Index struct {
	// Times has each frame's time from the first, in the order of display.
	Times []time.Duration
	// Damage is ffmpeg's complaint about a file that it could read only in part.
	Damage string
}

// Period is the usual time from one frame to the next, or 0 for a single frame.
func (index Index) Period() time.Duration {
	const sample = 1000 // steps: enough for a median
	var steps []time.Duration
	for i := 1; i < len(index.Times); i += len(index.Times)/sample + 1 {
		steps = append(steps, index.Times[i]-index.Times[i-1])
	}
	if len(steps) == 0 {
		return 0
	}
	return stats.Median(steps)
}

// ReadIndex lists the frames of the video at path.
func ReadIndex(ctx context.Context, path string) (Index, error) {
	var index Index
	complaint, err := run(ctx, path, nil, []string{"-c", "copy", "-f", "framecrc"}, func(r *bufio.Reader) (err error) {
		index, err = parseIndex(r)
		return err
	})
	if errors.Is(err, io.ErrUnexpectedEOF) || err == nil && len(index.Times) == 0 {
		if strings.Contains(complaint, "moov atom") {
			complaint += " (an MP4 file that was cut off while recording has no index, and cannot be read)"
		}
		return index, fmt.Errorf("%s holds no video that ffmpeg can read: %s", path, complaint)
	}
	index.Damage = cmp.Or(index.Damage, strings.TrimSuffix(complaint, "."))
	return index, err
}

// The flags of a packet that will not become a frame.
const packetCorrupt, packetDiscarded = 2, 4

// parseIndex reads ffmpeg's framecrc listing: "#tb 0: 1/1000", and then a line
// per packet of "stream, dts, pts, duration, size, checksum[, F=flags]".
func parseIndex(r io.Reader) (Index, error) {
	var index Index
	var stamps []int64
	var cutAt int64
	var numerator, denominator float64
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		line := lines.Text()
		if strings.HasPrefix(line, "#") {
			_, _ = fmt.Sscanf(line, "#tb 0: %g/%g", &numerator, &denominator)
			continue
		}
		cells := strings.Split(strings.ReplaceAll(line, " ", ""), ",")
		if len(cells) < 6 || !(numerator > 0 && denominator > 0) {
			return index, fmt.Errorf("ffmpeg listed a packet as %q", line)
		}
		stamp, err := strconv.ParseInt(cells[2], 10, 64)
		if err == nil && stamp == math.MinInt64 { // AVI has decoding times only
			stamp, err = strconv.ParseInt(cells[1], 10, 64)
		}
		if err != nil {
			return index, fmt.Errorf("ffmpeg listed a packet as %q", line)
		}
		var flags uint64
		if len(cells) > 6 && strings.HasPrefix(cells[6], "F=") {
			flags, _ = strconv.ParseUint(cells[6][2:], 0, 32)
		}
		cutAt = math.MaxInt64
		if flags&packetCorrupt != 0 {
			index.Damage, cutAt = "a frame is incomplete", stamp
		}
		if flags&(packetCorrupt|packetDiscarded) == 0 {
			stamps = append(stamps, stamp)
		}
	}
	slices.Sort(stamps)
	// A cut-off packet may or may not become a frame, so those shown after it cannot be counted.
	whole, _ := slices.BinarySearch(stamps, cutAt)
	stamps = stamps[:whole]
	for _, stamp := range stamps {
		index.Times = append(index.Times, time.Duration(math.Round(float64(stamp-stamps[0])*1e9*numerator/denominator)))
	}
	return index, lines.Err()
}
