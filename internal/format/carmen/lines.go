package carmen

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine is the longest line, in bytes.
const maxLine = 16 << 20

// errStop ends a walk over the lines early.
var errStop = errors.New("stop")

// line is one line of a log. Its text is valid only during the call that receives it.
type line struct {
	number int
	text   []byte
	// unfinished says that the file ends in this line, so that it may be cut short.
	unfinished bool
}

// kind returns the line's first word.
func (l line) kind() []byte {
	for word := range bytes.FieldsSeq(l.text) {
		return word
	}
	return nil
}

// eachLine visits the lines of a plain or gzipped file, and reports whether the gzip stream is cut off.
func eachLine(ctx context.Context, path string, visit func(line) error) (cut bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	buffered := bufio.NewReaderSize(file, 64<<10)
	var content io.Reader = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		if content, err = gzip.NewReader(buffered); err != nil {
			return false, fmt.Errorf("%s: %w", path, err)
		}
	}
	scanner := bufio.NewScanner(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 64<<10), maxLine)
	var l line
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexAny(data, "\r\n")
		l.unfinished = end < 0
		switch {
		case len(data) == 0 || !atEOF && (end < 0 || end == len(data)-1):
			return 0, nil, nil
		case end < 0:
			return len(data), data, nil
		case bytes.HasPrefix(data[end:], []byte("\r\n")):
			return end + 2, data[:end], nil
		}
		return end + 1, data[:end], nil
	})
	for scanner.Scan() {
		l.number++
		l.text = scanner.Bytes()
		if err := errors.Join(ctx.Err(), visit(l)); errors.Is(err, errStop) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	switch err := scanner.Err(); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return true, nil
	case errors.Is(err, bufio.ErrTooLong):
		return false, fmt.Errorf("%s:%d: the line is over the limit of %d bytes", path, l.number+1, maxLine)
	case err != nil:
		return false, fmt.Errorf("%s:%d: %w", path, l.number+1, err)
	}
	return false, nil
}
