package runner

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/scratch"
)

// A host serves one job from the cache. Inputs are verified as the job asks for
// them, so a table that gathers from logs never reads their frames.
type host struct {
	cache *cache.Cache
	ctx   context.Context

	mu     sync.Mutex
	missed map[pipeline.File]bool // for each file asked for, whether it was ever missing
	temps  []string
}

func newHost(store *cache.Cache) *host {
	return &host{cache: store, missed: map[pipeline.File]bool{}}
}

func (h *host) Locate(f pipeline.File) string {
	found := h.cache.Has(h.ctx, f)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.missed[f] = h.missed[f] || !found
	if !found {
		return h.cache.Path(f) + ".lost"
	}
	return h.cache.Path(f)
}

func (h *host) used() []pipeline.File {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Keys(h.missed))
}

// lostFiles returns those that the job did not find, and those that have
// been removed or damaged since.
func (h *host) lostFiles() []pipeline.File {
	h.mu.Lock()
	defer h.mu.Unlock()
	var lost []pipeline.File
	for f, missed := range h.missed {
		if missed || !h.cache.Has(h.ctx, f) {
			lost = append(lost, f)
		}
	}
	return lost
}

func (h *host) TempDir() (string, error) {
	dir, err := scratch.Dir(h.cache.TempDir())
	h.mu.Lock()
	defer h.mu.Unlock()
	h.temps = append(h.temps, dir)
	return dir, err
}

func (h *host) cleanUp() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, dir := range h.temps {
		_ = os.RemoveAll(dir) // or else a sweep does
	}
}

func (h *host) Constant(name string, data []byte) (string, error) {
	f := pipeline.File{Name: name, Hash: content.Bytes(data), Size: int64(len(data))}
	if h.cache.Has(h.ctx, f) {
		return h.Locate(f), nil
	}
	dir, err := h.TempDir()
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
		return "", err
	}
	_, err = h.cache.Store(h.ctx, dir)
	return h.Locate(f), err
}
