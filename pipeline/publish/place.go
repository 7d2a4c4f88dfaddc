// Package publish keeps results/NAME and figures/NAME equal to what an
// experiment makes, without ever harming a file that it did not write.
package publish

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/experiment"
)

// An Item is a job's file and where users find it.
type Item struct {
	Job      *experiment.Job
	File     pipeline.File
	Path     string // below the output folder, with forward slashes
	InFolder bool   // it is one of a folder that was offered whole
}

// Entries gives a job's entry, or nil if it has not succeeded.
type Entries func(*experiment.Job) *cache.Entry

const (
	// maxLabel leaves room for a stage's name and an extension in 255 bytes.
	maxLabel = 100
	// hashDigits tell apart the few names that would otherwise be equal.
	hashDigits = 8
)

var unsafeInName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\pL\pN.=+_-]+`) })

// Place names the files that the given jobs publish for an experiment.
func Place(e *experiment.Experiment, jobs []*experiment.Job, entries Entries) []Item {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(job *experiment.Job) bool {
		return job.Stage.Experiment != e || !job.Stage.Export || entries(job) == nil
	})
	p := placer{name: e.Name, taken: map[string]bool{}, claims: map[string][]*experiment.Stage{}}
	p.reserve(pipeline.Results, manifestFile)
	p.reserve(pipeline.Results, provenanceFile)
	for _, job := range jobs {
		for _, offer := range entries(job).Offers {
			if offer.Name != "" {
				p.claim(offer.Name, job.Stage)
			}
		}
	}
	// Fixed names go first, so that no stage can take one by chance.
	for _, fixed := range []bool{true, false} {
		for _, job := range jobs {
			entry := entries(job)
			seen := map[string]bool{}
			for _, offer := range offers(job, entry) {
				if fixed == (offer.Name != "") {
					fileType := string(offer.Folder) + path.Ext(offer.File)
					p.place(job, entry, offer, seen[fileType] && !fixed)
					seen[fileType] = true
				}
			}
		}
	}
	return p.items
}

// offers returns what a job offered, or else all of its files if its stage sets
// export. Its transcript comes last, so that it takes no other file's name.
func offers(job *experiment.Job, entry *cache.Entry) []pipeline.Offer {
	all, outputs := slices.Clip(entry.Offers), entry.Outputs()
	if len(all) == 0 && job.Stage.Insists {
		for _, f := range outputs {
			all = append(all, pipeline.Offer{File: f.Name, Folder: pipeline.Results})
		}
	}
	if len(outputs) < len(entry.Files) {
		all = append(all, pipeline.Offer{File: pipeline.Transcript, Folder: pipeline.Results})
	}
	return all
}

type placer struct {
	name   string
	items  []Item
	taken  map[string]bool                // in lower case, as some file systems see them
	claims map[string][]*experiment.Stage // on a fixed name, less those that were replaced
}

// claim is called in the order of the plan, so upstream stages come first.
func (p *placer) claim(name string, stage *experiment.Stage) {
	if !slices.Contains(p.claims[name], stage) {
		p.claims[name] = append(slices.DeleteFunc(p.claims[name], stage.Follows), stage)
	}
}

func (p *placer) reserve(folder pipeline.Folder, name string) (string, bool) {
	full := path.Join(string(folder), p.name, name)
	free := !p.taken[strings.ToLower(full)]
	p.taken[strings.ToLower(full)] = true
	return full, free
}

// place names one offer. A further one is not the job's first with its extension.
func (p *placer) place(job *experiment.Job, entry *cache.Entry, offer pipeline.Offer, further bool) {
	name := cmp.Or(offer.Name, offer.File)
	extension, stem := path.Ext(name), job.Stage.Name
	if claims := p.claims[offer.Name]; offer.Name != "" {
		if !slices.Contains(claims, job.Stage) {
			return
		}
		if len(claims) == 1 {
			stem = strings.TrimSuffix(name, extension)
		}
	}
	point := job.Point()
	if point != "" {
		stem += "-" + Label(point)
	}
	own := "-" + Label(strings.TrimSuffix(strings.TrimSuffix(offer.File, "/"), extension))
	unique := "-" + content.String(job.Stage.Name + "\x00" + point + "\x00" + offer.File)[:hashDigits]
	candidates := []string{stem, stem + unique}
	if further {
		candidates = []string{stem + own, stem + own + unique}
	}
	extension = unsafeInName().ReplaceAllString(extension, "_")
	for _, candidate := range candidates {
		destination, free := p.reserve(offer.Folder, candidate+extension)
		if !free {
			continue
		}
		for _, f := range entry.Files {
			if offer.Covers(f) {
				below := strings.TrimPrefix(f.Name, offer.File)
				p.items = append(p.items, Item{Job: job, File: f, Path: path.Join(destination, below), InFolder: below != ""})
			}
		}
		return
	}
}

// Label turns a user's text into part of a file name.
func Label(text string) string {
	safe := unsafeInName().ReplaceAllString(text, "_")
	if len(safe) > maxLabel {
		return strings.ToValidUTF8(safe[:maxLabel-hashDigits-1], "") + "-" + content.String(text)[:hashDigits]
	}
	return strings.TrimRight(safe, ".")
}
