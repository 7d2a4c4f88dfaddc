package video

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/diffeolab/internal/program"
)

// extensions are those of the containers below.
var extensions = []string{".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".mpg", ".mpeg", ".wmv", ".flv", ".ogv", ".nut", ".y4m", ".gif"}

// containers leaves out playlists, which would have ffmpeg open other files.
const containers = "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,ogg,nut,yuv4mpegpipe,gif"

// isVideo reports whether a file is named like a video.
func isVideo(path string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// errEnough ends a reading before ffmpeg has finished.
var errEnough = errors.New("read enough")

// run hands read what ffmpeg makes of the file's first video stream, and returns what ffmpeg said.
func run(ctx context.Context, path string, input, output []string, read func(*bufio.Reader) error) (messages, error) {
	ffmpeg, err := program.Find(ctx, program.FFmpeg)
	if err != nil {
		return messages{}, fmt.Errorf("reading %s needs ffmpeg, which is not on the PATH: install it with \"apt install ffmpeg\", "+
			"\"brew install ffmpeg\" or \"winget install ffmpeg\", or from https://ffmpeg.org/download.html", path)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command := exec.CommandContext(ctx, ffmpeg, slices.Concat(
		[]string{"-nostdin", "-v", "error", "-protocol_whitelist", "file", "-format_whitelist", containers},
		// Sortdts has AVI read by its index, without which a lost frame renumbers all that follow.
		// The filters count frames, so they must outlast a change of pixel format.
		[]string{"-fflags", "+sortdts", "-reinit_filter", "0"},
		input, []string{"-i", "file:" + path, "-map", "0:V:0"}, output, []string{"pipe:1"})...)
	var said messages
	command.Stderr = &said
	pipe, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return messages{}, fmt.Errorf("starting ffmpeg: %w", err)
	}
	readErr := read(bufio.NewReader(pipe))
	cancelled := ctx.Err()
	ended := readErr == nil || errors.Is(readErr, io.ErrUnexpectedEOF)
	if !ended {
		stop()
	}
	waitErr := command.Wait()
	switch {
	case cancelled != nil:
		return messages{}, cancelled
	case errors.Is(readErr, errEnough):
		return said, nil
	case ended && waitErr != nil:
		return said, errors.Join(io.ErrUnexpectedEOF, waitErr)
	}
	return said, readErr
}

// printStamps is a filter that reports each frame's timestamp, in microseconds, among ffmpeg's messages.
const printStamps = `settb=AVTB,metadata=add:key=shown:value=1,metadata=print:key=shown:direct=1:file=pipe\\:2`

// restamp is a filter that times the frames at one a second. That keeps every
// version of ffmpeg from dropping or repeating any.
const restamp = "settb=1,setpts=N"

var (
	stampLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`frame:\d+ +pts:(\S+)`) })
	address   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[[^]]*\] `) })
)

// messages takes in ffmpeg's standard error.
type messages struct {
	complaint string // the first, without the address that ffmpeg puts before it
	stamps    []time.Duration
	line      []byte
}

func (m *messages) Write(p []byte) (int, error) {
	const longestLine = 1000
	for piece := range bytes.Lines(p) {
		m.line = append(m.line, piece[:min(len(piece), longestLine-len(m.line))]...)
		if !bytes.HasSuffix(piece, []byte("\n")) {
			break
		}
		line := strings.TrimSpace(string(m.line))
		m.line = m.line[:0]
		if match := stampLine().FindStringSubmatch(line); match != nil {
			microseconds, _ := strconv.ParseInt(match[1], 10, 64)
			m.stamps = append(m.stamps, time.Duration(microseconds)*time.Microsecond)
		} else if m.complaint == "" && line != "shown=1" {
			m.complaint = address().ReplaceAllString(line, "")
		}
	}
	return len(p), nil
}
