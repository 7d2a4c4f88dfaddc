package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/scratch"
)

const (
	// Bulky is the size from which a file is evicted first. Result tables are smaller, and save little.
	Bulky = 64 << 10
	// batchLifetime outlasts the time that a submission may wait in a queue.
	batchLifetime = 30 * 24 * time.Hour
	blockSize     = 4096 // the unit in which common file systems allot space
)

func onDisk(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// An item is something that can be evicted.
type item struct {
	path    string
	size    int64
	used    time.Time
	isEntry bool
	offered bool // for publication, by some job
}

// items lists the files in some of the cache's folders.
func (c *Cache) items(dirs ...string) (items []*item, err error) {
	for _, dir := range dirs {
		errWalk := filepath.Walk(filepath.Join(c.dir, dir), func(path string, info fs.FileInfo, err error) error {
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			if err == nil && info.Mode().IsRegular() {
				size := onDisk(info.Size())
				items = append(items, &item{path: path, size: size, used: info.ModTime(), isEntry: dir == entriesDir})
			}
			return err
		})
		err = errors.Join(err, errWalk)
	}
	return items, err
}

// inventory lists the cache in the order of eviction: bulky intermediates, then
// the rest, each from the least recently used. A file was last used when an
// entry that lists it was.
func (c *Cache) inventory(ctx context.Context) ([]*item, error) {
	all, err := c.items(filesDir, memosDir, entriesDir)
	if err != nil {
		return nil, err
	}
	files := map[string]*item{} // by path; complete before the first entry
	for _, it := range all {
		if !it.isEntry {
			files[it.path] = it
			continue
		}
		entry, _, err := readEntry(it.path)
		if err != nil {
			continue
		}
		for _, f := range entry.Files {
			if file := files[c.Path(f)]; file != nil {
				if it.used.After(file.used) {
					file.used = it.used
				}
				offersFile := func(o pipeline.Offer) bool { return o.File == f.Name }
				file.offered = file.offered || slices.ContainsFunc(entry.Offers, offersFile)
			}
		}
	}
	rank := func(it *item) int {
		switch {
		case it.isEntry || it.size < Bulky:
			return 2
		case it.offered:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b *item) int { return cmp.Or(rank(a)-rank(b), a.used.Compare(b.used)) })
	return all, ctx.Err()
}

// A Limit says what a trim may keep.
type Limit struct {
	Size   int64           // bytes
	Age    time.Duration   // since last use; 0 for any
	Spare  map[string]bool // by Path, files to keep whatever the size
	Recent time.Time       // if set, entries used since then are kept too
	DryRun bool
}

// Trimmed is the outcome of a trim.
type Trimmed struct {
	Files, Entries int   // removed
	Freed, Kept    int64 // bytes
}

// Trim evicts until the cache is within a limit. An entry outlives its files,
// so results downstream of them stay valid. Files that other runs hold are kept.
func (c *Cache) Trim(ctx context.Context, limit Limit) (Trimmed, error) {
	c.added.Store(0)
	items, err := c.inventory(ctx)
	if err != nil {
		return Trimmed{}, err
	}
	var t Trimmed
	for _, it := range items {
		t.Kept += it.size
	}
	held := c.heldByOthers()
	evict := func(it *item) {
		recent := it.isEntry && !limit.Recent.IsZero() && it.used.After(limit.Recent.Add(-useInterval))
		if recent || limit.Spare[it.path] || held[filepath.Base(it.path)] {
			return
		}
		if !limit.DryRun && os.Remove(it.path) != nil {
			return
		}
		t.Kept, t.Freed = t.Kept-it.size, t.Freed+it.size
		if it.isEntry {
			t.Entries++
		} else {
			t.Files++
		}
	}
	tooOld := func(it *item) bool { return limit.Age > 0 && time.Since(it.used) > limit.Age }
	for _, it := range items {
		if tooOld(it) {
			evict(it)
		}
	}
	for _, it := range items {
		if t.Kept > limit.Size && !tooOld(it) {
			evict(it)
		}
	}
	if limit.DryRun {
		return t, nil
	}
	c.removeOldBatches()
	return t, scratch.WriteFile(c.sizeLog(), c.TempDir(), fmt.Appendln(nil, t.Kept))
}

// Evict removes files, except those that other runs hold. Their entries remain, as after Trim.
func (c *Cache) Evict(files []pipeline.File) {
	held := c.heldByOthers()
	for _, f := range files {
		if path := c.Path(f); !held[filepath.Base(path)] && os.Remove(path) == nil {
			c.added.Add(-onDisk(f.Size))
		}
	}
}

func (c *Cache) removeOldBatches() {
	batches, _ := os.ReadDir(filepath.Join(c.dir, batchesDir))
	for _, batch := range batches {
		if info, err := batch.Info(); err == nil && time.Since(info.ModTime()) > batchLifetime {
			_ = os.RemoveAll(c.BatchDir(batch.Name())) // the next trim tries again
		}
	}
}

// The size log lets a run know the cache's size without listing it. Each line is
// a number of bytes: what the last trim left, then what runs have added.
func (c *Cache) sizeLog() string { return filepath.Join(c.dir, "ledger") }

// Unrecorded returns the bytes that this process has added since Size or Trim.
func (c *Cache) Unrecorded() int64 { return c.added.Load() }

// Size estimates the cache's size.
func (c *Cache) Size() int64 {
	c.record()
	data, _ := os.ReadFile(c.sizeLog())
	var size int64
	for line := range strings.FieldsSeq(string(data)) {
		n, _ := strconv.ParseInt(line, 10, 64)
		size += n
	}
	return size
}

// record adds to the size log. A line that is lost only delays a trim, which counts afresh.
func (c *Cache) record() {
	added := c.added.Swap(0)
	if added == 0 {
		return
	}
	if f, err := os.OpenFile(c.sizeLog(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err == nil {
		_, _ = fmt.Fprintln(f, added)
		_ = f.Close()
	}
}

// Verify reads the whole cache, and removes and lists what is damaged.
func (c *Cache) Verify(ctx context.Context) (checked int, damaged []string, err error) {
	items, err := c.items(filesDir, entriesDir)
	if err != nil {
		return 0, nil, err
	}
	faults := make([]error, len(items))
	if err := parallel.For(ctx, len(items), func(i int) error {
		faults[i] = c.verify(ctx, items[i])
		return nil
	}); err != nil {
		return 0, nil, err
	}
	for i, fault := range faults {
		switch {
		case errors.Is(fault, errDamaged):
			damaged = append(damaged, items[i].path)
		case fault != nil && !errors.Is(fault, fs.ErrNotExist):
			return 0, nil, fault
		}
	}
	return len(items), damaged, nil
}

func (c *Cache) verify(ctx context.Context, it *item) error {
	name := filepath.Base(it.path)
	if !it.isEntry {
		return c.check(ctx, it.path, strings.TrimSuffix(name, filepath.Ext(name)))
	}
	entry, _, err := readEntry(it.path)
	if errors.Is(err, errDamaged) || err == nil && entry.Key.ID() != name {
		_ = os.Remove(it.path) // Get ignores it in any case
		return errDamaged
	}
	return err
}
