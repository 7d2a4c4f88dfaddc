package exec

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/diffeolab/pipeline"
)

// A script loads others by name, whatever its language: source("util.R"),
// ". ./common.sh". Only source files count, as a script also names what it writes.
var scriptExtensions = []string{".sh", ".bash", ".py", ".r", ".jl", ".m", ".js", ".mjs", ".lua", ".pl", ".rb"}

var (
	fileName     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN_./-]+\.\w+`) })
	pythonModule = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:\bimport|\bfrom| -m)\s+\.?([\w.]+)`) })
)

func isScript(path string) bool {
	return slices.Contains(scriptExtensions, strings.ToLower(filepath.Ext(path)))
}

// scriptsByCommand remembers what namedScripts found, as every point of a sweep asks.
var scriptsByCommand sync.Map

// namedScripts returns the scripts that the command names, those that they name,
// and so on, except those in s.Arguments.
func (s *Settings) namedScripts() []pipeline.Path {
	var known []string
	for _, path := range s.Arguments {
		if isScript(string(path)) {
			known = append(known, string(path))
		}
	}
	command := strings.Join(s.Command, " ")
	key := [...]string{s.dir, command, strings.Join(known, "\x00"), strings.Join(s.Untracked, "\x00")}
	if found, ok := scriptsByCommand.Load(key); ok {
		return found.([]pipeline.Path)
	}
	var found []pipeline.Path
	follow := func(text string, dirs ...string) {
		for _, path := range scriptsIn(text, dirs) {
			if !slices.Contains(known, path) && !s.isUntracked(path) {
				known, found = append(known, path), append(found, pipeline.Path(path))
			}
		}
	}
	follow(command, s.dir)
	for i := 0; i < len(known); i++ {
		text, _ := os.ReadFile(known[i]) // hashing it reports an error
		follow(string(text), filepath.Dir(known[i]), s.dir)
	}
	scriptsByCommand.Store(key, found)
	return found
}

// scriptsIn returns the scripts that text names and that lie in or near any of dirs.
func scriptsIn(text string, dirs []string) (paths []string) {
	names := slices.DeleteFunc(fileName().FindAllString(text, -1), func(name string) bool { return !isScript(name) })
	for _, match := range pythonModule().FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(match[1], ".", "/")+".py")
	}
	for _, name := range names {
		for _, dir := range dirs {
			// What seems absolute may be the end of "$HERE/common.sh".
			if path := filepath.Join(dir, name); isFile(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
