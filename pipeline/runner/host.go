package runner

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/scratch"
)

// A host serves one job from the cache. Inputs are verified as the job asks for
// them, so a table that gathers from logs never reads their frames.
type host struct {
	cache *cache.Cache
	locks *sync.Map // cache.Key → chan struct{}: one job at a time looks for or builds each shared file
	ctx   context.Context
	code  string
	timed bool // it must build its shared files itself

	mu     sync.Mutex
	missed map[pipeline.File]bool // for each file asked for, whether it was ever missing
	temps  []string
}

func newHost(store *cache.Cache, locks *sync.Map, code string) *host {
	return &host{cache: store, locks: locks, code: code, missed: map[pipeline.File]bool{}}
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

func (h *host) Shared(ctx context.Context, of []pipeline.File, name string, build func(path string) error) (string, error) {
	dir, err := h.TempDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "shared"+filepath.Ext(name))
	if h.timed {
		return path, build(path)
	}
	key := cache.Key(fmt.Sprintf("shared: %q\ncode: %s\ninput: %s\n", name, h.code, cache.HashOfFiles(of)))
	lock, _ := h.locks.LoadOrStore(key, make(chan struct{}, 1))
	select {
	case lock.(chan struct{}) <- struct{}{}:
		defer func() { <-lock.(chan struct{}) }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if entry := h.cache.Get(key); entry != nil && h.cache.Has(ctx, entry.Files[0]) {
		return h.Locate(entry.Files[0]), nil
	}
	if err := build(path); err != nil {
		return "", err
	}
	if lost := h.lostFiles(); len(lost) > 0 {
		return "", &cache.LostError{Files: lost}
	}
	files, err := h.cache.Store(ctx, dir)
	if err != nil {
		return "", err
	}
	if len(files) != 1 {
		return "", fmt.Errorf("building %s left %d files, not one", name, len(files))
	}
	return h.Locate(files[0]), h.cache.Put(&cache.Entry{Key: key, Files: files})
}
