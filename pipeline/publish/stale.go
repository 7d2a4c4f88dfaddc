package publish

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"example.com/diffeolab/pipeline/content"
)

// Stale says how the target differs from what an experiment asks for. It needs
// no job to have run, as the manifest tells what each stage was made from.
func (t Target) Stale(ctx context.Context, o Outputs) ([]string, error) {
	p, err := t.begin(o)
	if taken, ok := errors.AsType[*TakenError](err); ok {
		return []string{"it belongs to another experiment (" + taken.Owner + ")"}, nil
	} else if err != nil {
		return nil, err
	}
	if p.old.Owner == "" {
		return []string{"nothing has been published there"}, nil
	}
	p.draftManifest()
	if err := p.hashOnDisk(ctx); err != nil {
		return nil, err
	}
	stale := []string{}
	passedOver := map[string]bool{} // stages whose files need no mention
	for _, stage := range o.Experiment.Stages {
		recipe := p.old.Recipes[stage.Name]
		switch {
		case !stage.Wanted:
		case recipe == "":
			stale = append(stale, "stage "+stage.Name+" is absent or incomplete")
		case !stage.Export || recipe == o.Recipes[stage]:
			continue
		default:
			stale = append(stale, "stage "+stage.Name+" was made from other settings or input files")
		}
		passedOver[stage.Name] = true
	}
	cached := map[string]bool{}
	for _, item := range p.Items {
		cached[item.Path] = true
	}
	for _, item := range slices.Sorted(maps.Keys(p.onDisk)) {
		how := p.howStale(item, cached[item])
		if how != "" && !passedOver[p.old.Files[item].Stage] && !passedOver[p.next.Files[item].Stage] {
			stale = append(stale, t.Locate(item)+" "+how)
		}
	}
	return stale, nil
}

// howStale says what is wrong with a file, or returns "".
func (p *publication) howStale(item string, cached bool) string {
	next, current := p.next.Files[item]
	switch onDisk := p.onDisk[item]; {
	case onDisk == next.Hash:
		return ""
	case onDisk == content.Absent:
		// A clone may have only the tables.
		if cached || current && tableReaders[path.Ext(item)] != nil {
			return "is missing"
		}
		return ""
	case !current:
		return "is no longer made"
	case !p.ours(item):
		return "has been edited"
	}
	return "is from another run"
}
