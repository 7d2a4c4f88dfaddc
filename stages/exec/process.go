package exec

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	osexec "os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline"
)

const outName = "out"

// Other braces, such as those of an inline script, are left alone.
var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{\pL[\pL\pN_.-]*\}\}|\{\pL[\pL\pN_.-]*\}`) })

// expand returns the command with its placeholders replaced, once: what a
// parameter holds stays text.
func (s *Settings) expand(folders map[string]string) (words []string, err error) {
	values := maps.Clone(folders)
	maps.Copy(values, s.Params)
	for _, word := range s.Command {
		words = append(words, placeholder().ReplaceAllStringFunc(word, func(match string) string {
			name := match[1 : len(match)-1]
			if name[0] == '{' {
				return name
			}
			value, known := values[name]
			if !known {
				err = pipeline.Invalid("command", "%s is neither a parameter nor an input; %s (or write {%[1]s} for the text itself)",
					match, naming.Hint(name, slices.Sorted(maps.Keys(values))))
			}
			return value
		}))
	}
	return words, err
}

// alwaysPassed lists the variables that programs need in order to start, and that
// differ between machines without changing results.
var alwaysPassed = []string{
	"PATH", "HOME", "USER", "LANG", "LC_ALL", "TMPDIR", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES",
	"SYSTEMROOT", "TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATHEXT", "COMSPEC",
}

// environment turns NAME into NAME=VALUE, and leaves out what is unset.
func environment(entries []string) []string {
	assignments := []string{}
	for _, entry := range entries {
		if strings.Contains(entry, "=") {
			assignments = append(assignments, entry)
		} else if value, set := os.LookupEnv(entry); set {
			assignments = append(assignments, entry+"="+value)
		}
	}
	return assignments
}

// execute runs the program. What it prints goes to a file, whose size it returns.
func (s *Settings) execute(ctx context.Context, words []string, watch pythonWatch, outputPath string) (int64, error) {
	output, err := os.Create(outputPath)
	if err != nil {
		return 0, err
	}
	defer output.Close() //nolint:errcheck // only the program writes to it
	cmd := osexec.CommandContext(ctx, string(s.Program), words[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, output, output
	cmd.Env = watch.addTo(environment(slices.Concat(alwaysPassed, s.Env)))
	if err := runAndReap(cmd); err != nil {
		return 0, failure(filepath.Base(words[0]), err, output)
	}
	return output.Seek(0, io.SeekEnd)
}

// failure puts the last line of the output first, as programs end with their reason.
func failure(program string, err error, output *os.File) error {
	const shown = 4 << 10 // bytes: enough for a Python traceback
	end, _ := output.Seek(0, io.SeekEnd)
	tail, _ := io.ReadAll(io.NewSectionReader(output, max(0, end-shown), shown))
	text := strings.TrimSpace(strings.ToValidUTF8(string(tail), ""))
	if text == "" {
		return fmt.Errorf("%s: %w", program, err)
	}
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		text = text[last+1:] + "\n\n" + text
	}
	return fmt.Errorf("%s: %w: %s", program, err, text)
}
