package video

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// Index lists a video's frames.
type Index struct {
	// Times has each frame's time from the first, in the order of display.
	Times []time.Duration
	// Damage is ffmpeg's complaint about a file that it could read only in part.
	Damage string

	origin time.Duration // the first frame's own timestamp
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

// written returns the times of the frames that the recorder wrote: those that are left, and those that damage took.
func (index Index) written() []time.Duration {
	period := index.Period()
	if index.Damage == "" || period <= 0 {
		return index.Times
	}
	var times []time.Duration
	for _, t := range index.Times {
		// No more can be taken for lost than are left, so a wild timestamp costs no memory.
		for len(times) > 0 && len(times) < 2*len(index.Times) && t-times[len(times)-1] > 3*period/2 {
			times = append(times, times[len(times)-1]+period)
		}
		times = append(times, t)
	}
	return times
}

// ReadIndex lists the frames of the video at path: from its packets if each is
// sure to give one frame, and else by decoding it.
func ReadIndex(ctx context.Context, path string) (Index, error) {
	var listed packets
	said, err := run(ctx, path, nil, []string{"-c", "copy", "-copyinkf", "-f", "framecrc"}, func(r *bufio.Reader) (err error) {
		listed, err = parsePackets(r)
		return err
	})
	stamps, damage := listed.stamps, cmp.Or(listed.damage, strings.TrimSuffix(said.complaint, "."))
	// A broadcast stream may have a packet for each half of a frame.
	isBroadcast := slices.Contains([]string{".ts", ".mts", ".mpg", ".mpeg"}, strings.ToLower(filepath.Ext(path)))
	if err == nil && (listed.doubtful || isBroadcast) {
		discard := []string{"-vf", printStamps + "," + restamp, "-f", "null"}
		said, err = run(ctx, path, nil, discard, func(*bufio.Reader) error { return nil })
		stamps = said.stamps[:min(len(said.stamps), len(stamps))]
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || err == nil && len(stamps) == 0 {
		if strings.Contains(said.complaint, "moov atom") {
			said.complaint += " (an MP4 file that was cut off while recording has no index, and cannot be read)"
		}
		return Index{}, fmt.Errorf("%s holds no video that ffmpeg can read: %s", path, said.complaint)
	} else if err != nil {
		return Index{}, err
	}
	times := lists.Map(stamps, func(stamp time.Duration) time.Duration { return stamp - stamps[0] })
	return Index{Times: times, Damage: damage, origin: stamps[0]}, nil
}

// packets is what is known of a video without decoding it.
type packets struct {
	stamps []time.Duration // of the whole packets, in ascending order
	damage string
	// doubtful says that some packet may give no frame, or one of another time.
	doubtful bool
}

// A packet's flags.
const packetIsKey, packetCorrupt, packetDiscarded = 1, 2, 4

// parsePackets reads ffmpeg's framecrc listing: "#tb 0: 1/1000", and then a line
// per packet of "stream, dts, pts, duration, size, checksum[, F=flags]".
func parsePackets(r io.Reader) (packets, error) {
	// An MPEG-4 packet of no more bytes than this only says that there is no new frame.
	const uncodedSize = 8
	var p packets
	var cutAt time.Duration
	var numerator, denominator float64
	var codec string
	lines := bufio.NewScanner(r)
	for count := 0; lines.Scan(); {
		line := lines.Text()
		if strings.HasPrefix(line, "#") {
			_, _ = fmt.Sscanf(line, "#tb 0: %g/%g", &numerator, &denominator)
			_, _ = fmt.Sscanf(line, "#codec_id 0: %s", &codec)
			continue
		}
		cells := strings.Split(strings.ReplaceAll(line, " ", ""), ",")
		if len(cells) < 6 || !(numerator > 0 && denominator > 0) {
			return p, fmt.Errorf("ffmpeg listed a packet as %q", line)
		}
		ticks, err := strconv.ParseInt(cells[2], 10, 64)
		untimed := ticks == math.MinInt64
		if untimed {
			ticks, err = strconv.ParseInt(cells[1], 10, 64)
		}
		if err != nil {
			return p, fmt.Errorf("ffmpeg listed a packet as %q", line)
		}
		stamp := time.Duration(math.Round(float64(ticks) * 1e9 * numerator / denominator))
		size, _ := strconv.Atoi(cells[4])
		flags := uint64(packetIsKey)
		if len(cells) > 6 && strings.HasPrefix(cells[6], "F=") {
			flags, _ = strconv.ParseUint(cells[6][2:], 0, 32)
		}
		count++
		// Frames before the first key frame refer to pictures that the file lacks. VP8 has packets that are never shown.
		leading := count == 1 && flags&packetIsKey == 0 || len(p.stamps) > 0 && stamp < p.stamps[0]
		p.doubtful = p.doubtful || untimed || leading || codec == "vp8" || codec == "mpeg4" && size <= uncodedSize
		cutAt = math.MaxInt64
		if flags&packetCorrupt != 0 {
			p.damage, cutAt = "a frame is incomplete", stamp
		}
		if flags&(packetCorrupt|packetDiscarded) == 0 {
			p.stamps = append(p.stamps, stamp)
		}
	}
	slices.Sort(p.stamps)
	// A cut-off packet may or may not become a frame, so those shown after it cannot be counted.
	whole, _ := slices.BinarySearch(p.stamps, cutAt)
	p.stamps = p.stamps[:whole]
	p.doubtful = p.doubtful || len(slices.Compact(slices.Clone(p.stamps))) < whole
	return p, lines.Err()
}
