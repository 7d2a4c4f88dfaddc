package publish

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/scratch"
)

// Outputs are what a run has made for one experiment.
type Outputs struct {
	Experiment *experiment.Experiment
	Entries    Entries
	// Recipes change when what a stage is asked to make does. The files of a
	// stage that did not finish are kept only while its recipe is the same.
	Recipes map[*experiment.Stage]string
	Cache   *cache.Cache
	Scanner *content.Scanner
}

// A Summary says what Publish did.
type Summary struct {
	Items    []Item
	Removed  []string // paths of files that are no longer made
	Warnings []string
}

// A publication is the state of one call of Publish or Check.
type publication struct {
	Target
	Outputs
	Summary
	old, next manifest
	onDisk    map[string]string // hashes, by Item.Path
	// local is what this checkout last published. It differs from the manifest
	// when version control has replaced that, but not the files it ignores.
	local func() map[string]Made
}

func (t Target) begin(o Outputs) (*publication, error) {
	old, err := t.readManifest()
	p := &publication{Target: t, Outputs: o, old: old, local: sync.OnceValue(t.locallyPublished)}
	var jobs []*experiment.Job
	for _, stage := range experiment.Upstream(o.Experiment.Stages) {
		jobs = append(jobs, stage.Jobs...)
	}
	p.Items = Place(o.Experiment, jobs, o.Entries)
	return p, err
}

// Publish brings the target up to date. It changes nothing and returns a
// *cache.LostError if the cache lacks a file that it needs.
//
// New files are copied beside their places first. The manifest then lists both
// old and new contents as ours while they are swapped, so the next run can
// finish the work from any point. Runs take turns, so the last one's results are whole.
func (t Target) Publish(ctx context.Context, o Outputs) (Summary, error) {
	endTurn, err := scratch.TakeTurn(ctx, t.Dir(pipeline.Results))
	if err != nil {
		return Summary{}, err
	}
	defer removeIfEmpty(t.Dir(pipeline.Results))
	defer endTurn()
	p, err := t.begin(o)
	if err != nil {
		return Summary{}, err
	}
	if len(p.Items) == 0 && !o.complete(o.Experiment.Stages...) {
		// Nothing new would be mixed with the earlier results, so they can stay.
		if len(p.old.Files) > 0 {
			p.Warnings = []string{t.Dir(pipeline.Results) + " still holds the results of an earlier run"}
		}
		return p.Summary, nil
	}
	// A stage that is partly made anew keeps no old points: its code or packages may have changed since.
	for _, item := range p.Items {
		delete(p.old.Recipes, item.Job.Stage.Name)
	}
	kept := p.draftManifest()
	if err := p.hashOnDisk(ctx); err != nil {
		return Summary{}, err
	}
	stale := slices.DeleteFunc(slices.Clone(p.Items), func(item Item) bool { return p.onDisk[item.Path] == item.File.Hash })
	copies, err := p.copyOut(ctx, stale)
	defer p.cleanUp(copies)
	if err != nil {
		return Summary{}, err
	}
	if len(stale) > 0 {
		if err := t.writeRecord(manifestFile, p.interimManifest()); err != nil {
			return Summary{}, err
		}
	}
	if err := p.removeObsolete(); err != nil {
		return Summary{}, err
	}
	for i, item := range stale {
		if err := p.replace(item.Path, copies[i]); err != nil {
			return Summary{}, err
		}
	}
	if err := p.writeProvenance(kept); err != nil {
		return Summary{}, err
	}
	return p.Summary, t.writeRecord(manifestFile, p.next)
}

// complete reports whether every wanted job of the stages succeeded.
func (o Outputs) complete(stages ...*experiment.Stage) bool {
	return !slices.ContainsFunc(stages, func(s *experiment.Stage) bool {
		return s.Wanted && slices.ContainsFunc(s.Jobs, func(job *experiment.Job) bool { return o.Entries(job) == nil })
	})
}

// draftManifest fills in p.next, and returns the stages whose files are kept
// though this run did not make them.
func (p *publication) draftManifest() map[string]bool {
	p.next = manifest{Format: formatVersion, Owner: p.Owner, Recipes: map[string]string{}, Files: map[string]record{}}
	kept := map[string]bool{}
	for _, stage := range p.Experiment.Stages {
		switch recipe := p.Recipes[stage]; {
		case stage.Wanted && p.complete(stage):
			p.next.Recipes[stage.Name] = recipe
		case p.old.Recipes[stage.Name] == recipe:
			p.next.Recipes[stage.Name], kept[stage.Name] = recipe, true
		}
	}
	for item, r := range p.old.Files {
		if kept[r.Stage] {
			p.next.Files[item] = r
		}
	}
	for _, item := range p.Items {
		p.next.Files[item.Path] = record{Stage: item.Job.Stage.Name, Hash: item.File.Hash}
	}
	return kept
}

func (p *publication) interimManifest() manifest {
	interim := p.next
	interim.Recipes = nil // nothing is known to be current until the swap is over
	interim.Files = map[string]record{}
	maps.Copy(interim.Files, p.old.Files)
	for item, r := range p.next.Files {
		if hash := p.onDisk[item]; hash != r.Hash && p.ours(item) {
			r.Also = []string{hash}
		}
		interim.Files[item] = r
	}
	return interim
}

// hashOnDisk hashes the files that either manifest lists.
func (p *publication) hashOnDisk(ctx context.Context) error {
	listed := maps.Clone(p.next.Files)
	maps.Copy(listed, p.old.Files)
	items := slices.Collect(maps.Keys(listed))
	hashes := make([]string, len(items))
	err := parallel.For(ctx, len(items), func(i int) error {
		path, err := filepath.Abs(p.Locate(items[i]))
		if err != nil {
			return err
		}
		snapshot, err := p.Scanner.Scan(ctx, path)
		if err == nil {
			hashes[i], err = p.despiteLineEnds(ctx, items[i], snapshot.Hash)
		}
		return err
	})
	p.onDisk = make(map[string]string, len(items))
	for i, item := range items {
		p.onDisk[item] = hashes[i]
	}
	return err
}

// despiteLineEnds returns the hash that a manifest has for an item if the file on
// disk differs only in its line ends, which git changes. Otherwise it returns hash.
func (p *publication) despiteLineEnds(ctx context.Context, item, hash string) (string, error) {
	const largestText = 256 << 20 // bytes: more than anyone commits
	listed := []string{p.next.Files[item].Hash, p.old.Files[item].Hash}
	if slices.Contains(listed, hash) {
		return hash, nil
	}
	if info, err := os.Stat(p.Locate(item)); err != nil || info.IsDir() || info.Size() > largestText {
		return hash, nil
	}
	data, err := os.ReadFile(p.Locate(item))
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return hash, err
	}
	unix := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	for _, text := range [][]byte{unix, bytes.ReplaceAll(unix, []byte("\n"), []byte("\r\n"))} {
		if other, err := content.AsFile(ctx, text); err != nil || slices.Contains(listed, other) {
			return other, err
		}
	}
	return hash, nil
}

// ours reports whether the file on disk is one that was published and not modified.
func (p *publication) ours(item string) bool {
	hash, r := p.onDisk[item], p.old.Files[item]
	return hash != content.Absent && (hash == r.Hash || slices.Contains(r.Also, hash) || hash == p.local()[item].Published[item])
}

// locallyPublished returns the record of the job that made each item.
func (t Target) locallyPublished() map[string]Made {
	made := map[string]Made{}
	for _, job := range t.Provenance().Jobs {
		for item := range job.Published {
			made[item] = job
		}
	}
	return made
}

// FolderOf returns the target's folder that holds an item.
func (t Target) FolderOf(item string) string {
	folder, _, _ := strings.Cut(item, "/")
	return t.Dir(pipeline.Folder(folder))
}

// copyOut copies items out of the cache, and returns where to.
func (p *publication) copyOut(ctx context.Context, items []Item) ([]string, error) {
	copies := make([]string, len(items))
	lost := make([]pipeline.File, len(items))
	err := parallel.For(ctx, len(items), func(i int) error {
		dir := p.FolderOf(items[i].Path)
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		copies[i] = scratch.Name(dir)
		f, err := os.Create(copies[i])
		if err != nil {
			return err
		}
		err = errors.Join(p.Cache.CopyTo(ctx, f, items[i].File), f.Close())
		if _, isLost := errors.AsType[*cache.LostError](err); isLost {
			lost[i] = items[i].File
		} else if err != nil {
			return fmt.Errorf("cannot write %s: %w", p.Locate(items[i].Path), err)
		}
		return nil
	})
	lost = slices.DeleteFunc(lost, func(f pipeline.File) bool { return f == pipeline.File{} })
	if err == nil && len(lost) > 0 {
		err = &cache.LostError{Files: lost}
	}
	return copies, err
}

// cleanUp removes copies that were not used, by this run or a killed one, and
// folders that are left empty.
func (p *publication) cleanUp(copies []string) {
	for _, copied := range copies {
		_ = os.Remove(copied) // gone, if all went well
	}
	for _, folder := range []pipeline.Folder{pipeline.Results, pipeline.Figures} {
		scratch.Sweep(p.Dir(folder))
		removeIfEmpty(p.Dir(folder))
	}
}

func removeIfEmpty(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && os.Remove(dir) == nil
}

func (p *publication) removeObsolete() error {
	for _, item := range slices.Sorted(maps.Keys(p.old.Files)) {
		if _, current := p.next.Files[item]; current {
			continue
		}
		if p.ours(item) {
			if err := os.Remove(p.Locate(item)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			p.Removed = append(p.Removed, p.Locate(item))
		} else if p.onDisk[item] != content.Absent {
			p.Warnings = append(p.Warnings, p.Locate(item)+" is no longer made; it was left because it has been edited")
		}
		for dir := path.Dir(item); strings.Count(dir, "/") > 1 && removeIfEmpty(p.Locate(dir)); {
			dir = path.Dir(dir)
		}
	}
	return nil
}

// replace moves a copy into place. A user's file in the way is renamed.
func (p *publication) replace(item, copied string) error {
	destination := p.Locate(item)
	if exists(destination) && !p.ours(item) {
		if err := p.setAside(destination); err != nil {
			return err
		}
	}
	return scratch.Rename(copied, destination)
}

// setAside renames a user's file that is in the way.
func (p *publication) setAside(file string) error {
	extension := filepath.Ext(file)
	stem := strings.TrimSuffix(file, extension) + ".yours"
	aside := stem + extension
	for n := 2; exists(aside); n++ {
		aside = fmt.Sprintf("%s%d%s", stem, n, extension)
	}
	p.Warnings = append(p.Warnings, fmt.Sprintf("%s was not as diffeolab left it, so it is now %s", file, aside))
	return os.Rename(file, aside)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
