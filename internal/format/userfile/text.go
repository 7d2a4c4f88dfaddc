package userfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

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

// ReadJSON decodes a JSON file.
func ReadJSON[T any](path string, into *T) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		if syntax, ok := err.(*json.SyntaxError); ok {
			return fmt.Errorf("%s, byte %d: %w", path, syntax.Offset, err)
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
