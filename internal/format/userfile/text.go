package userfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"sync"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/numeric/lists"
)

// ReadLines returns a text file's lines, trimmed. The last is empty if the file ends in a line end.
func ReadLines(path string) ([][]byte, error) {
	text, err := readText(path)
	lines := bytes.Split(text, []byte("\n"))
	return lists.Map(lines, func(line []byte) []byte { return bytes.Trim(line, " \t\r\x00") }), err
}

func readText(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > recording.MaxRecordBytes {
		return nil, fmt.Errorf("%s is past the limit of %d MiB", path, recording.MaxRecordBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return usertable.Decode(path, data)
}

var stringOrNotFinite = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`) })

// ParseJSON decodes JSON as Python writes it. Its NaN and Infinity become null.
func ParseJSON[T any](text []byte, into *T) error {
	if bytes.Contains(text, []byte("NaN")) || bytes.Contains(text, []byte("Infinity")) {
		text = stringOrNotFinite().ReplaceAllFunc(text, func(match []byte) []byte {
			if match[0] == '"' {
				return match
			}
			return []byte("null")
		})
	}
	return json.Unmarshal(text, into)
}

// ReadJSON decodes a JSON file.
func ReadJSON[T any](path string, into *T) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	if err := ParseJSON(text, into); err != nil {
		if syntax, ok := err.(*json.SyntaxError); ok {
			return fmt.Errorf("%s, byte %d: %w", path, syntax.Offset, err)
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
