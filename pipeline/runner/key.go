package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/diffeolab/internal/program"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/settings"
)

// key covers everything that a job can see. Its inputs must be settled.
func (r *Runner) key(ctx context.Context, job *experiment.Job) (cache.Key, error) {
	own, err := r.ownKey(ctx, job)
	if err != nil {
		return "", err
	}
	text := []byte(own)
	for i, role := range job.Stage.Kind.Roles {
		switch inputs := job.Inputs[i]; {
		case len(inputs) == 0:
		case role.Gather || role.Timings || role.Provenance:
			hash := hashOfInputs(r.inputs(job, i), map[*pipeline.Input]string{})
			text = fmt.Appendf(text, "input %s: %d points %s\n", role.Name, len(inputs), hash)
		default:
			text = fmt.Appendf(text, "input %s: %s %s\n", role.Name, inputs[0].Stage.Makes, r.Entry(inputs[0]).Output())
		}
	}
	return cache.Key(text), nil
}

// ownKey is the part of a key that does not depend on other jobs.
func (r *Runner) ownKey(ctx context.Context, job *experiment.Job) (cache.Key, error) {
	stage, variant := job.Stage, job.Variant
	code := r.code[stage.Kind]
	if variant.Method != stage.Kind {
		code += " " + r.code[variant.Method]
	}
	text := fmt.Appendf(nil, "kind: %s\ncode: %s\n%s", stage.Kind.Name, code, variant.KeyLines)
	text, err := r.appendFiles(ctx, text, variant.Paths)
	if err != nil {
		return "", err
	}
	if stage.Kind.SeesExport {
		text = fmt.Appendf(text, "export: %t\n", stage.Export)
	}
	if stage.Timed > 0 {
		text = fmt.Appendf(text, "timed: %d\nmachine: %s\n", stage.Timed, r.Machine)
	}
	if seesProvenance(stage.Kind) {
		text = fmt.Appendf(text, "experiment: %q\ntitle: %q\n", stage.Experiment.Name, stage.Experiment.Title)
	}
	return cache.Key(text), nil
}

// appendFiles covers the files that settings name.
func (r *Runner) appendFiles(ctx context.Context, text []byte, files []settings.File) ([]byte, error) {
	for _, file := range files {
		snapshot, err := r.scan(ctx, file.Path)
		if err != nil {
			return nil, err
		}
		text = fmt.Appendf(text, "file %s: %s", file.Setting, snapshot.Hash)
		if extension := strings.ToLower(filepath.Ext(file.Path)); extension != "" && !snapshot.IsFolder {
			text = fmt.Appendf(text, " %q", extension) // readers may go by it
		}
		text = append(text, '\n')
	}
	return text, nil
}

func seesProvenance(kind *pipeline.Kind) bool {
	return slices.ContainsFunc(kind.Roles, func(role pipeline.Role) bool { return role.Provenance })
}

// scan takes one snapshot of a path per pass.
func (r *Runner) scan(ctx context.Context, path string) (content.Snapshot, error) {
	scan, known := r.scans.Load(path)
	if !known {
		once := sync.OnceValues(func() (content.Snapshot, error) { return r.Scanner.Scan(ctx, path) })
		scan, _ = r.scans.LoadOrStore(path, once)
	}
	return scan.(func() (content.Snapshot, error))()
}

// hashOfInputs covers every field of the inputs.
func hashOfInputs(inputs []*pipeline.Input, known map[*pipeline.Input]string) string {
	var all, text []byte
	add := func(fields ...string) {
		for _, field := range fields {
			text = append(append(text, field...), 0)
		}
	}
	for _, in := range inputs {
		if known[in] == "" {
			text = text[:0]
			add(string(in.Type), cache.HashOfFiles(in.Files), in.Stage, in.Missing, in.Kind, in.Command)
			for _, values := range [][]pipeline.Value{in.Axes, in.Settings} {
				for _, v := range values {
					add(v.Name, v.Text) // the number follows from the text
				}
				add("")
			}
			if in.Kind != "" || in.Timings != nil {
				text = fmt.Appendf(text, "%+v %#v %q %s", in.Timings, in.Notes, in.Published, hashOfInputs(in.From, known))
			}
			known[in] = content.Bytes(text)
		}
		all = append(all, known[in]...)
	}
	return content.Bytes(all)
}

// lookUp returns the entry for a key, unless a file that its job read has
// changed since. An entry that this run made may be given as known.
func (r *Runner) lookUp(ctx context.Context, job *experiment.Job, key cache.Key, known *cache.Entry) *cache.Entry {
	entry := known
	if entry == nil {
		entry = r.Cache.Get(key)
	}
	if entry == nil || r.changedRead(ctx, job, entry) != "" {
		return nil
	}
	return entry
}

// changedRead returns a file that the entry's job read, or a program that it ran, that now differs.
// After a move there is no telling whether the job would follow a relative or
// an absolute name to it, so neither may have changed.
func (r *Runner) changedRead(ctx context.Context, job *experiment.Job, entry *cache.Entry) string {
	for name, was := range entry.Programs {
		// Where the program is absent, its earlier result is the only one to be had.
		if version := program.Version(name); version != "" && content.String(version) != was {
			return name
		}
	}
	for _, read := range entry.Read {
		here := read.Path
		if read.Relative != "" {
			here = filepath.Join(baseDir(job), read.Relative)
		}
		now, err := r.scan(ctx, here)
		// What a program loads from outside its folder is installed, and stays behind.
		if now.Hash == content.Absent && job.Stage.Kind.RunsProgram && !filepath.IsLocal(read.Relative) {
			now, err = r.scan(ctx, read.Path)
		}
		if err != nil || now.Hash != read.Hash {
			return here
		}
		if now, err := r.scan(ctx, read.Path); err != nil || now.Hash != read.Hash && now.Hash != content.Absent {
			return read.Path
		}
	}
	return ""
}

// baseDir is the folder that the files which a job reads are taken to move with.
func baseDir(job *experiment.Job) string {
	if job.Stage.Kind.RunsProgram {
		return job.Stage.Experiment.Dir
	}
	if len(job.Variant.Paths) == 0 {
		return ""
	}
	return filepath.Dir(job.Variant.Paths[0].Path)
}

// Recipes identifies what each stage of an experiment is asked to make: its
// settings and its files, and those upstream, but not the code or the machine.
func (r *Runner) Recipes(ctx context.Context, e *experiment.Experiment) (map[*experiment.Stage]string, error) {
	recipes := map[*experiment.Stage]string{}
	for _, stage := range experiment.Upstream(e.Stages) {
		text := fmt.Appendln(nil, stage.Kind.Name, stage.Export, stage.Timed, stage.Selection, len(stage.Jobs))
		for _, variant := range stage.Variants {
			text = r.appendPortable(ctx, text, variant)
		}
		for role, inputs := range stage.From {
			for _, input := range inputs {
				text = fmt.Appendln(text, role, input.Ref(), recipes[input])
			}
		}
		recipes[stage] = content.Bytes(text)
	}
	return recipes, ctx.Err()
}

// appendPortable covers those of a variant's settings and files that are the same on every machine.
func (r *Runner) appendPortable(ctx context.Context, text []byte, variant *experiment.Variant) []byte {
	for line := range strings.Lines(variant.Lines) {
		if !strings.HasPrefix(line, settings.LocalLabel) {
			text = append(text, line...)
		}
	}
	files := slices.DeleteFunc(slices.Clone(variant.Paths), func(f settings.File) bool { return f.Local })
	withFiles, err := r.appendFiles(ctx, text, files)
	if err != nil {
		return append(text, err.Error()...)
	}
	return withFiles
}
