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

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

// Frames yields the wanted frames of the video at path, which ascend from 0.
// It stops at any damage.
func Frames(ctx context.Context, path string, wanted []int, yield func(recording.Frame) error) error {
	return frames(ctx, path, []string{"-xerror", "-err_detect", "crccheck"}, wanted, yield)
}

// Frames is the function Frames, except that it reads up to the end of a video that is cut off.
func (index Index) Frames(ctx context.Context, path string, wanted []int, yield func(recording.Frame) error) error {
	// ffmpeg reads ahead of the frames that it has delivered, by fewer than this many.
	const readAhead = 64
	if index.Damage == "" {
		return Frames(ctx, path, wanted, yield)
	}
	tail, _ := slices.BinarySearch(wanted, len(index.Times)-readAhead)
	if err := Frames(ctx, path, wanted[:tail], yield); err != nil {
		return err
	}
	return frames(ctx, path, nil, wanted[tail:], yield)
}

func frames(ctx context.Context, path string, input []string, wanted []int, yield func(recording.Frame) error) error {
	if len(wanted) == 0 {
		return nil
	}
	spans := cover(slices.Compact(slices.Clone(wanted)))
	var terms []string
	count := 0
	for _, s := range spans {
		terms = append(terms, fmt.Sprintf("between(n,%d,%d)*not(mod(n-%d,%d))", s.first, s.last, s.first, s.step))
		count += (s.last-s.first)/s.step + 1
	}
	// Restamping the frames at one a second keeps ffmpeg from dropping or
	// repeating any, in every version of it.
	filter := "select='" + strings.Join(terms, "+") + "',settb=1,setpts=N,format=pix_fmts=rgb24|gray"
	output := []string{"-vf", filter, "-r", "1", "-frames:v", strconv.Itoa(count), "-noautoscale", "-c:v", "pam", "-f", "image2pipe"}
	complaint, err := run(ctx, path, input, output, func(r *bufio.Reader) error {
		for _, s := range spans {
			for n := s.first; n <= s.last; n += s.step {
				im, err := readPAM(r, n == wanted[0])
				if err != nil {
					return err
				}
				decode := func() (recording.Picture, error) { return recording.Picture{Image: im}, nil }
				for ; len(wanted) > 0 && wanted[0] == n; wanted = wanted[1:] {
					if err := yield(recording.Frame{Where: fmt.Sprintf("%s, frame %d", path, n), Decode: decode}); err != nil {
						return yieldError{err}
					}
				}
			}
		}
		return errEnough
	})
	var yielded yieldError
	switch {
	case errors.As(err, &yielded):
		return yielded.error
	case errors.Is(err, io.ErrUnexpectedEOF) && complaint == "":
		return fmt.Errorf("%s ends before frame %d", path, wanted[0])
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s is damaged at or before frame %d: %s", path, wanted[0], complaint)
	}
	return err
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

// readPAM reads one image in Netpbm's PAM format, or skips it if keep is false.
func readPAM(r *bufio.Reader, keep bool) (frame.Image, error) {
	var im frame.Image
	for {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return im, io.ErrUnexpectedEOF
		}
		key, value, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
		number, _ := strconv.Atoi(value)
		switch key {
		case "WIDTH":
			im.Width = number
		case "HEIGHT":
			im.Height = number
		case "DEPTH":
			im.Channels = number
		}
		if key == "ENDHDR" {
			break
		}
	}
	if err := im.Check(); err != nil {
		return im, err
	}
	if im.Channels != 1 && im.Channels != 3 {
		return im, fmt.Errorf("ffmpeg sent a frame with %d channels", im.Channels)
	}
	var err error
	if keep {
		im = frame.New(im.Size, im.Channels)
		_, err = io.ReadFull(r, im.Pix)
	} else {
		_, err = r.Discard(im.Pixels() * im.Channels)
	}
	if err != nil {
		return im, io.ErrUnexpectedEOF
	}
	return im, nil
}
