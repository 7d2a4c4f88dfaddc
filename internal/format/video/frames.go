package video

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
)

// Frames yields the wanted frames of the video at path, which count from 0 and
// never descend. It stops at any damage but a cut-off end.
func (index Index) Frames(ctx context.Context, path string, wanted []int, yield func(recording.Frame) error) error {
	return index.filtered(ctx, path, "scale,format=pix_fmts=rgb24|gray|rgb48be|gray16be", wanted, yield)
}

// Luma is Frames for a video whose first plane holds codes and not light. They come in the top of 16 bits.
func (index Index) Luma(ctx context.Context, path string, wanted []int, yield func(recording.Frame) error) error {
	return index.filtered(ctx, path, "extractplanes=y,scale=in_range=pc:out_range=pc,format=gray16be", wanted, yield)
}

func (index Index) filtered(ctx context.Context, path, filter string, wanted []int, yield func(recording.Frame) error) error {
	// ffmpeg reads ahead of the frames that it has delivered, by fewer than this many.
	const readAhead = 64
	tail := len(wanted)
	if index.Damage != "" {
		tail, _ = slices.BinarySearch(wanted, len(index.Times)-readAhead)
	}
	if err := index.decode(ctx, path, []string{"-xerror", "-err_detect", "crccheck"}, filter, wanted[:tail], yield); err != nil {
		return err
	}
	return index.decode(ctx, path, nil, filter, wanted[tail:], yield)
}

func (index Index) decode(
	ctx context.Context, path string, input []string, filter string, wanted []int, yield func(recording.Frame) error,
) error {
	if len(wanted) == 0 {
		return nil
	}
	spans := cover(slices.Compact(slices.Clone(wanted)))
	var terms []string
	var sent []int
	for _, s := range spans {
		terms = append(terms, fmt.Sprintf("between(n,%d,%d)*not(mod(n-%d,%d))", s.first, s.last, s.first, s.step))
		for n := s.first; n <= s.last; n += s.step {
			sent = append(sent, n)
		}
	}
	filter = strings.Join([]string{"select='" + strings.Join(terms, "+") + "'", printStamps, restamp, filter}, ",")
	output := []string{"-vf", filter, "-r", "1", "-frames:v", strconv.Itoa(len(sent)), "-c:v", "pam", "-f", "image2pipe"}
	said, err := run(ctx, path, input, output, func(r *bufio.Reader) error {
		for _, n := range sent {
			picture, err := imagefile.ReadNetpbm(r, recording.MaxRecordBytes)
			if err != nil {
				return err
			}
			decode := func(recording.Detail) (recording.Picture, error) { return picture, nil }
			for ; len(wanted) > 0 && wanted[0] == n; wanted = wanted[1:] {
				if err := yield(recording.Frame{Where: fmt.Sprintf("%s, frame %d", path, n), DecodeIn: decode}); err != nil {
					return yieldError{err}
				}
			}
		}
		return errEnough
	})
	strayed := index.firstStrayed(sent, said.stamps)
	var yielded yieldError
	switch {
	case errors.As(err, &yielded):
		return yielded.error
	case strayed >= 0:
		return fmt.Errorf("%s is damaged: a frame at or before frame %d (%.2f s) cannot be decoded",
			path, strayed, index.Times[strayed].Seconds())
	case errors.Is(err, io.ErrUnexpectedEOF) && said.complaint == "":
		return fmt.Errorf("%s ends before frame %d", path, wanted[0])
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s is damaged at or before frame %d: %s", path, wanted[0], said.complaint)
	}
	return err
}

// firstStrayed returns the first frame that came with another's timestamp, or −1.
func (index Index) firstStrayed(frames []int, stamps []time.Duration) int {
	tolerance := max(index.Period()/2, time.Millisecond)
	for i, n := range frames[:min(len(frames), len(stamps))] {
		if (stamps[i] - index.origin - index.Times[n]).Abs() > tolerance {
			return n
		}
	}
	return -1
}

// yieldError keeps the caller's errors apart from the video's.
type yieldError struct{ error }

// span is the frames first, first+step, ..., last.
type span struct{ first, last, step int }

// cover returns a few spans that hold all the wanted frames, so that ffmpeg
// converts and sends few others.
func cover(wanted []int) []span {
	const most = 64 // each span lengthens ffmpeg's command line
	var spans []span
	for _, n := range wanted {
		var s *span
		if len(spans) > 0 {
			s = &spans[len(spans)-1]
		}
		switch {
		case s != nil && (s.first == s.last || n == s.last+s.step):
			s.step, s.last = n-s.last, n
		case len(spans) == most:
			s.step, s.last = 1, n
		default:
			spans = append(spans, span{n, n, 1})
		}
	}
	return spans
}
