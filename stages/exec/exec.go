// Package exec is the stage that runs a user's own program.
package exec

import (
	"context"
	"errors"
	"io"
	"os"
	osexec "os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/settings"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	Command   []string          `toml:"command" required:"true" doc:"The program and its arguments, passed as they are and never through a shell. {out} stands for the folder to write to, {ROLE} for a folder with an input's files, and {NAME} for a parameter. {{word}} gives a literal {word}."`
	Params    map[string]string `toml:"params" doc:"Values for {NAME} in the command. Each must appear in it. Sweep one with sweep.params.NAME."`
	Files     []pipeline.Path   `toml:"files" doc:"Further files and folders that the program reads. The program, files that its arguments name, scripts that those name, and what Python imports or opens are covered already."`
	Untracked []string          `toml:"untracked" doc:"Files and folders that the program names or reads but that the result does not depend on, such as a log that the program appends to."`
	Env       []string          `toml:"env" doc:"Environment variables to pass on, as NAME or NAME=VALUE. All others are withheld, except PATH, HOME and the like."`
	Makes     string            `toml:"makes" choices:"files,table,model,log,figure" doc:"What the program writes to {out}: any files, which are published; a table.csv or table.parquet; a model.parquet; a log.parquet; or a figure as PNG, SVG or PDF."`
	Memory    size              `toml:"memory" limit:"true" doc:"The most memory that the program takes, such as \"2GB\", for the scheduler's budget."`

	Program pipeline.Path `toml:"-" local:"true"`
	// Two virtual environments link to one interpreter, so its place on the PATH counts too.
	Place       string          `toml:"-" local:"true"`
	Arguments   []pipeline.Path `toml:"-"` // the files that the command names
	Environment string          `toml:"-"` // a hash, as values may be secret

	dir string // the program's working folder
}

// anyFiles is the type of an output that only another program can read.
const anyFiles = "files"

var roles = []pipeline.Role{
	{Name: "log", Doc: "Gives {log}/log.parquet.", Types: []pipeline.Type{artifact.Log}, Optional: true},
	{Name: "model", Doc: "Gives {model}/model.parquet.", Types: []pipeline.Type{artifact.Model}, Optional: true},
	{Name: "table", Doc: "Gives {table}/table.parquet. To see a whole sweep, take it from a table stage.", Types: []pipeline.Type{artifact.Table}, Optional: true},
	{Name: "input", Doc: "Gives {input}, the output of any other stage.", Optional: true},
}

// Kind is the exec stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "exec",
	Doc: "Runs your own program, in the experiment's folder, as a cached step that can be swept. " +
		"It runs again when the program, its arguments, the files that they name, " +
		"what Python loads, or its declared files, environment or inputs change.",
	MakesWith:   func(s Settings) pipeline.Type { return pipeline.Type(s.Makes) },
	Roles:       roles,
	Defaults:    Settings{Makes: anyFiles},
	RunsProgram: true,
	Complete:    complete,
	Ignores:     unusedParams,
	Needs: func(s Settings, _ pipeline.Shapes) pipeline.Needs {
		return pipeline.Needs{Memory: int64(s.Memory), Advice: "lower memory"}
	},
	Run: run,
})

// A size is a number of bytes.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	n, err := settings.ParseSize(string(text))
	*s = size(n)
	return err
}

func unusedParams(s Settings) (keys []string, because string) {
	for name := range s.Params {
		// In {{name}}, the outer braces make it text.
		uses := func(word string) bool {
			return strings.Count(word, "{"+name+"}") > strings.Count(word, "{{"+name+"}}")
		}
		if !slices.ContainsFunc(s.Command, uses) {
			keys = append(keys, "params."+name)
		}
	}
	slices.Sort(keys)
	return keys, "command"
}

// unknownFolder stands for a folder that a job does not have yet. No name holds it.
const unknownFolder = "\x00"

// complete finds what the key must cover besides the settings.
func complete(s *Settings, dir string) (err error) {
	if len(s.Command) == 0 {
		return pipeline.Invalid("command", "is empty")
	}
	if s.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	folders := map[string]string{outName: unknownFolder}
	for _, role := range roles {
		folders[role.Name] = unknownFolder
	}
	for name := range folders {
		if _, clash := s.Params[name]; clash {
			return pipeline.Invalid("params."+name, "{%s} stands for a folder; choose another name", name)
		}
	}
	words, err := s.expand(folders)
	if err != nil {
		return err
	}
	onPath, err := s.findProgram(words[0])
	if err != nil {
		return err
	}
	s.Arguments = s.namedFiles(words[1:])
	if onPath == "" {
		s.Arguments = append(s.Arguments, s.Program)
	}
	s.Arguments = append(s.Arguments, s.namedScripts()...)
	s.Place = content.String(onPath)
	s.Environment = content.String(strings.Join(environment(s.Env), "\x00"))
	return nil
}

// findProgram sets s.Program, and returns it if it was found on the PATH.
func (s *Settings) findProgram(name string) (string, error) {
	hasFolder := strings.ContainsAny(name, `/`+string(filepath.Separator))
	path, err := name, error(nil)
	if hasFolder {
		path, err = settings.Locate(name, s.dir)
	}
	if err == nil {
		path, err = lookPath(path)
	}
	if err != nil && strings.Contains(name, " ") {
		return "", pipeline.Invalid("command", "there is no program %q; "+
			"write the program and each argument as an element of a list", name)
	} else if err != nil {
		return "", pipeline.Invalid("command", "%v", err)
	}
	s.Program = pipeline.Path(path)
	if hasFolder {
		return "", nil
	}
	return path, nil
}

// programs remembers lookPath's finds, as every point of a sweep asks.
var programs sync.Map

func lookPath(name string) (string, error) {
	key := [2]string{name, os.Getenv("PATH")}
	if path, known := programs.Load(key); known {
		return path.(string), nil
	}
	path, err := osexec.LookPath(name)
	if err == nil {
		programs.Store(key, path)
	}
	return path, err
}

// namedFiles returns the existing files among arguments such as FILE and --flag=FILE.
func (s *Settings) namedFiles(arguments []string) []pipeline.Path {
	var files []pipeline.Path
	for _, argument := range arguments {
		_, value, _ := strings.Cut(argument, "=")
		for _, name := range []string{argument, value} {
			if name == "" || strings.Contains(name, unknownFolder) {
				continue
			}
			path := resolve(name, s.dir)
			// /dev/stdout and its like are regular files whenever they are redirected to one.
			if s.isUntracked(path) || strings.HasPrefix(path, "/dev/") {
				continue
			}
			if isFile(path) {
				files = append(files, pipeline.Path(path))
			}
		}
	}
	return files
}

func resolve(name, dir string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (s *Settings) isUntracked(path string) bool {
	return slices.ContainsFunc(s.Untracked, func(name string) bool { return content.Within(path, resolve(name, s.dir)) })
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	scratch, err := job.TempDir()
	if err != nil {
		return err
	}
	folders := map[string]string{outName: job.Path(".")}
	for _, role := range roles {
		if in := job.Input(role.Name); in != nil {
			folders[role.Name] = filepath.Join(scratch, role.Name)
			if err := job.Untimed(func() error { return copyFiles(in, folders[role.Name]) }); err != nil {
				return err
			}
		}
	}
	words, err := s.expand(folders)
	if err != nil {
		return err
	}
	watch, err := watchPython(job, scratch)
	if err != nil {
		return err
	}
	printed := filepath.Join(scratch, "output")
	size, err := s.execute(ctx, words, watch, printed)
	if err != nil {
		return err
	}
	job.Reads(watch.loaded(&s)...)
	if err := collect(job, s.Makes); err != nil || size == 0 {
		return err
	}
	return os.Rename(printed, job.Path(pipeline.Transcript))
}

// copyFiles makes a folder that has an input's files under their own names.
// They are copies, so that the program cannot damage them for other jobs.
func copyFiles(in *pipeline.Input, dir string) error {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	for _, f := range in.Files {
		if err := copyFile(in.Path(f.Name), filepath.Join(dir, filepath.FromSlash(f.Name))); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // only read
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source) // which shares the blocks, where the file system can
	return errors.Join(err, copied.Close())
}
