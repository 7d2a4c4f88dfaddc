package cache

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/scratch"
)

const leaseSuffix = ".lease"

// A lease is a scratch file that lists what a run has made or used, so that
// other processes' trims leave those files alone. It is removed when the run
// ends. It is only advisory: a run that still loses a file makes it again.
type lease struct {
	mu   sync.Mutex
	file *os.File
	held map[string]bool
}

// Hold asks other processes not to evict f until Close.
func (c *Cache) Hold(f pipeline.File) {
	l, name := &c.lease, filepath.Base(c.Path(f))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		l.held = map[string]bool{}
		l.file, _ = os.Create(scratch.Name(c.TempDir()) + leaseSuffix)
	}
	if !l.held[name] && l.file != nil {
		l.held[name] = true
		_, _ = l.file.WriteString(name + "\n")
	}
}

// Close lets go of the files that this process holds.
func (c *Cache) Close() {
	c.record()
	l := &c.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		_ = l.file.Close()
		_ = os.Remove(l.file.Name()) // or else a sweep does
	}
	l.file, l.held = nil, nil
}

// heldByOthers returns base names.
func (c *Cache) heldByOthers() map[string]bool {
	c.lease.mu.Lock()
	own := c.lease.file
	c.lease.mu.Unlock()
	held := map[string]bool{}
	entries, _ := os.ReadDir(c.TempDir())
	for _, entry := range entries {
		path := filepath.Join(c.TempDir(), entry.Name())
		if !strings.HasSuffix(path, leaseSuffix) || own != nil && path == own.Name() {
			continue
		}
		data, _ := os.ReadFile(path)
		for name := range strings.FieldsSeq(string(data)) {
			held[name] = true
		}
	}
	return held
}
