package video

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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

// run hands read what ffmpeg makes of the file's first video stream, and returns ffmpeg's complaints.
func run(ctx context.Context, path string, input, output []string, read func(*bufio.Reader) error) (string, error) {
	ffmpeg, err := program.Find(ctx, program.FFmpeg)
	if err != nil {
		return "", fmt.Errorf("reading %s needs ffmpeg, which is not on the PATH: install it with \"apt install ffmpeg\", "+
			"\"brew install ffmpeg\" or \"winget install ffmpeg\", or from https://ffmpeg.org/download.html", path)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command := exec.CommandContext(ctx, ffmpeg, slices.Concat(
		[]string{"-nostdin", "-v", "error", "-protocol_whitelist", "file", "-format_whitelist", containers},
		input, []string{"-i", "file:" + path, "-map", "0:V:0"}, output, []string{"pipe:1"})...)
	var complaints head
	command.Stderr = &complaints
	pipe, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return "", fmt.Errorf("starting ffmpeg: %w", err)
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
		return "", cancelled
	case errors.Is(readErr, errEnough):
		return complaints.String(), nil
	case ended && waitErr != nil:
		return complaints.String(), errors.Join(io.ErrUnexpectedEOF, waitErr)
	}
	return complaints.String(), readErr
}

// head keeps the start of what is written to it.
type head struct{ text []byte }

func (h *head) Write(p []byte) (int, error) {
	h.text = append(h.text, p[:min(len(p), 1000-len(h.text))]...)
	return len(p), nil
}

// String returns the first line, without the address that ffmpeg puts before it.
func (h *head) String() string {
	line, _, _ := strings.Cut(string(h.text), "\n")
	return strings.TrimSpace(regexp.MustCompile(`^\[[^]]*\] `).ReplaceAllString(line, ""))
}
