package publish

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"regexp"
	"slices"

	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/experiment"
)

// Provenance says how every result of an experiment was made.
type Provenance struct {
	Format int    `json:"format"`
	State  string `json:"state"` // a hash of the rest, to tell cheaply that it is current
	Jobs   []Made `json:"jobs"`
}

// Made is the record of one job.
type Made struct {
	Stage string `json:"stage"`
	Point string `json:"point,omitempty"`
	// Key holds the kind, the hash of the code, the settings and the hashes of
	// the inputs. An input's hash is the Output of the job that made it.
	Key       cache.Fields      `json:"key"`
	Machine   string            `json:"machine"`
	Output    string            `json:"output"`
	Read      []string          `json:"read,omitempty"`      // hashes of further files that it read
	Published map[string]string `json:"published,omitempty"` // hashes, by path
}

// Provenance returns the target's record, which is empty if it has none.
func (t Target) Provenance() Provenance {
	var p Provenance
	data, _ := os.ReadFile(t.recordPath(provenanceFile))
	if json.Unmarshal(data, &p) != nil || p.Format != formatVersion {
		return Provenance{}
	}
	return p
}

// Keys returns the jobs' keys by stage and point.
func (p Provenance) Keys() map[string]map[string]cache.Fields {
	keys := map[string]map[string]cache.Fields{}
	for _, job := range p.Jobs {
		if keys[job.Stage] == nil {
			keys[job.Stage] = map[string]cache.Fields{}
		}
		keys[job.Stage][job.Point] = job.Key
	}
	return keys
}

// writeProvenance records the finished jobs, and carries over the records of
// the stages that are to be kept.
func (p *publication) writeProvenance(keep map[string]bool) error {
	t, o, items := p.Target, p.Outputs, p.Items
	var jobs []*experiment.Job
	var state []byte
	for _, stage := range experiment.Upstream(o.Experiment.Stages) {
		if keep[stage.Ref()] {
			state = append(state, "kept "+stage.Ref()...)
			continue
		}
		for _, job := range stage.Jobs {
			if entry := o.Entries(job); entry != nil {
				jobs = append(jobs, job)
				state = append(state, job.String()+entry.Key.ID()+entry.Machine+entry.Output()...)
				for _, read := range entry.Read {
					state = append(state, read.Hash...)
				}
			}
		}
	}
	for _, item := range items {
		state = append(state, item.Path...)
	}
	next := Provenance{Format: formatVersion, State: content.Bytes(state)}
	head := t.provenanceHead()
	if bytes.Contains(head, []byte(next.State)) {
		return nil
	}
	if len(head) > 0 && !provenanceStart.Match(head) {
		if err := p.setAside(t.recordPath(provenanceFile)); err != nil {
			return err
		}
	}
	if len(keep) > 0 {
		next.Jobs = slices.DeleteFunc(t.Provenance().Jobs, func(m Made) bool { return !keep[m.Stage] })
	}
	published := map[*experiment.Job]map[string]string{}
	for _, item := range items {
		if published[item.Job] == nil {
			published[item.Job] = map[string]string{}
		}
		published[item.Job][item.Path] = item.File.Hash
	}
	for _, job := range jobs {
		entry := o.Entries(job)
		made := Made{
			Stage: job.Stage.Ref(), Point: job.Point(), Key: entry.Key.Fields(),
			Machine: entry.Machine, Output: entry.Output(), Published: published[job],
		}
		for _, read := range entry.Read {
			made.Read = append(made.Read, read.Hash)
		}
		next.Jobs = append(next.Jobs, made)
	}
	return t.writeRecord(provenanceFile, next)
}

// provenanceStart tells our file from a user's of the same name.
var provenanceStart = regexp.MustCompile(`^\{\s*"format": \d+,\s*"state": "[0-9a-f]{32}",`)

// provenanceHead returns enough of the file to hold its state, the second field.
func (t Target) provenanceHead() []byte {
	f, err := os.Open(t.recordPath(provenanceFile))
	if err != nil {
		return nil
	}
	defer f.Close() //nolint:errcheck // only read
	head, _ := io.ReadAll(io.LimitReader(f, 128))
	return head
}
