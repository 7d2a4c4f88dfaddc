package publish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/experiment"
)

// A Comparison is how fresh outputs agree with the files on disk.
type Comparison struct {
	Agree       int // files that were compared and match
	Timed       int // files that derive from a timing, and are exempt
	Unknown     int // files that are not tables, and are absent or from another build or machine
	Differences []string
}

// Check compares outputs with the target, and changes nothing.
//
// CSV and Markdown tables must be there and agree within their stages'
// tolerances. Any other file may be absent, as it is from a clone, but if it was
// made by this code on this kind of CPU it must have the same bytes.
func (t Target) Check(ctx context.Context, o Outputs) (Comparison, error) {
	p, err := t.begin(o)
	if err != nil {
		return Comparison{}, err
	}
	p.draftManifest()
	if err := p.hashOnDisk(ctx); err != nil {
		return Comparison{}, err
	}
	var c Comparison
	differs := func(item, how string) { c.Differences = append(c.Differences, t.Locate(item)+how) }
	for _, item := range p.Items {
		stage, entry, onDisk := item.Job.Stage, o.Entries(item.Job), p.onDisk[item.Path]
		last := p.local()[item.Path]
		switch {
		case item.File.Name == pipeline.Transcript:
		case stage.ShowsTimings:
			c.Timed++
		case onDisk == item.File.Hash:
			c.Agree++
		case !item.InFolder && tableReaders[path.Ext(item.Path)] != nil:
			how, err := p.compareTable(item)
			if err != nil {
				return Comparison{}, err
			}
			if how == "" {
				c.Agree++
			} else {
				differs(item.Path, how)
			}
		case onDisk == content.Absent:
			c.Unknown++
		case !p.ours(item.Path):
			differs(item.Path, " has been edited")
		case p.old.Recipes[stage.Name] != o.Recipes[stage]:
			differs(item.Path, " was made from other settings or inputs")
		case last.Machine == entry.Machine && maps.Equal(last.Key, entry.Key.Fields()):
			differs(item.Path, " does not repeat, though its code, settings and inputs are the same")
		default:
			c.Unknown++
		}
	}
	for _, item := range slices.Sorted(maps.Keys(p.old.Files)) {
		leftOut := slices.ContainsFunc(o.Experiment.Stages, func(s *experiment.Stage) bool {
			return s.Name == p.old.Files[item].Stage && !s.Wanted
		})
		if _, current := p.next.Files[item]; !current && !leftOut && p.onDisk[item] != content.Absent {
			differs(item, " is no longer made")
		}
	}
	return c, nil
}

// compareTable says how a table on disk differs, as text to follow its name.
func (p *publication) compareTable(item Item) (string, error) {
	onDisk, err := os.ReadFile(p.Locate(item.Path))
	if errors.Is(err, fs.ErrNotExist) {
		return " is missing", nil
	} else if err != nil {
		return "", err
	}
	fresh, err := os.ReadFile(p.Cache.Path(item.File))
	if err != nil {
		return "", err
	}
	extension := path.Ext(item.Path)
	before, errBefore := tableReaders[extension](string(onDisk))
	now, errNow := tableReaders[extension](string(fresh))
	if err := errors.Join(errBefore, errNow); err != nil {
		return fmt.Sprintf(" differs, and is not a table: %s", strings.ReplaceAll(err.Error(), "\n", "; ")), nil
	}
	return comparer{item.Job.Stage.Tolerance, extension == ".md"}.tables(before, now), nil
}
