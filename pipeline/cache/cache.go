// Package cache keeps the outputs of jobs.
//
// An entry, found by its key, lists a job's files; the files are stored apart,
// by content. Everything arrives by rename and is checked against its hash
// before use. So the cache needs neither locks nor fsync: whatever a crash, a
// full disk or another run leaves is either whole or treated as missing.
package cache

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/singleflight"

	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/scratch"
)

// layout is the version of the format. Nothing outside this folder is touched,
// so pointing --cache at a folder with other things in it is safe.
const layout = "diffeolab-cache-1"

// The folders of the cache.
const (
	entriesDir = "entries"
	filesDir   = "files"
	memosDir   = "memos"
	tempDir    = "temp"
	batchesDir = "batches"
)

// useInterval is how stale an entry's time of last use may get. Recording
// every use would cost a write for every hit.
const useInterval = time.Hour

// A Cache is safe for concurrent use, also by several processes.
type Cache struct {
	dir      string
	verified sync.Map // file path → the content.Stamp with which it was last found whole
	checking singleflight.Group
	lease    lease
	added    atomic.Int64 // bytes stored and not yet in the size log
}

// A Key says in labelled lines everything that a result depends on.
type Key string

// ID returns the hash by which the key's entry is found.
func (k Key) ID() string { return content.String(string(k)) }

// Fields holds a key's lines by label.
type Fields map[string]string

// Fields splits the key.
func (k Key) Fields() Fields {
	fields := Fields{}
	for line := range strings.Lines(string(k)) {
		label, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		if earlier, repeated := fields[label]; repeated {
			value = earlier + ", " + value
		}
		fields[label] = value
	}
	return fields
}

// An Entry is the record of a finished job.
type Entry struct {
	Key   Key             `json:"-"`
	Files []pipeline.File // sorted by name
	pipeline.Outcome
	Read     []Read            `json:",omitempty"`
	Programs map[string]string `json:",omitempty"` // hashes of the versions of those that it ran, by name
	Timings  *pipeline.Timings `json:",omitempty"`
	Machine  string            `json:",omitempty"`
	Seconds  float64           `json:",omitempty"`
}

// Outputs returns the entry's files, without the transcript.
func (e *Entry) Outputs() []pipeline.File {
	i := slices.IndexFunc(e.Files, func(f pipeline.File) bool { return f.Name == pipeline.Transcript })
	if i < 0 {
		return e.Files
	}
	return slices.Concat(e.Files[:i], e.Files[i+1:])
}

// Output returns the hash of the entry's outputs.
func (e *Entry) Output() string { return HashOfFiles(e.Outputs()) }

// HashOfFiles covers the names and contents of files.
func HashOfFiles(files []pipeline.File) string {
	var text []byte
	for _, f := range files {
		text = append(text, f.Name+"\x00"+f.Hash...)
	}
	return content.Bytes(text)
}

// A Read is a file outside its settings that a job read.
type Read struct {
	Path     string // absolute, at the time
	Relative string // to the first path in its settings
	Hash     string
}

// Open opens the cache in dir, making it if need be.
func Open(dir string) (*Cache, error) {
	dir, err := filepath.Abs(filepath.Join(dir, layout))
	if err != nil {
		return nil, err
	}
	c := &Cache{dir: dir}
	if err := os.MkdirAll(c.TempDir(), 0o777); err != nil {
		return nil, fmt.Errorf("cannot use the cache; choose another with --cache: %w", err)
	}
	scratch.Sweep(c.TempDir())
	return c, nil
}

// Dir returns the folder that Open was given.
func (c *Cache) Dir() string { return filepath.Dir(c.dir) }

// TempDir returns the folder for files on their way into the cache.
func (c *Cache) TempDir() string { return filepath.Join(c.dir, tempDir) }

// BatchDir returns the folder for one submission to a cluster. It is not
// counted in the cache's size, and is removed only by age.
func (c *Cache) BatchDir(id string) string { return filepath.Join(c.dir, batchesDir, id) }

// Scanner returns a scanner that remembers hashes in the cache, and skips it.
func (c *Cache) Scanner(skip ...string) *content.Scanner {
	return &content.Scanner{MemoDir: filepath.Join(c.dir, memosDir), TempDir: c.TempDir(), Skip: append(skip, c.dir)}
}

func (c *Cache) entryPath(id string) string { return filepath.Join(c.dir, entriesDir, id[:2], id) }

var plainExtension = regexp.MustCompile(`^\.[a-z0-9]{1,12}$`)

// Path returns where a file is kept, if it is. Readers may go by the extension.
func (c *Cache) Path(f pipeline.File) string {
	extension := strings.ToLower(path.Ext(f.Name))
	if !plainExtension.MatchString(extension) {
		extension = ""
	}
	return filepath.Join(c.dir, filesDir, f.Hash[:2], f.Hash+extension)
}

// Get returns the key's entry, or nil. The entry's files may have been evicted.
func (c *Cache) Get(key Key) *Entry {
	path := c.entryPath(key.ID())
	entry, used, err := readEntry(path)
	if err != nil || entry.Key != key {
		return nil
	}
	if now := time.Now(); now.Sub(used) > useInterval {
		_ = os.Chtimes(path, now, now) // at worst it is evicted early
	}
	return entry
}

// Forget removes the key's entry, if there is one.
func (c *Cache) Forget(key Key) error {
	if err := os.Remove(c.entryPath(key.ID())); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

var errDamaged = errors.New("damaged")

// An entry's file holds a checksum, the key, an empty line, and the rest as JSON.
func readEntry(path string) (*Entry, time.Time, error) {
	// A run with nothing to do spends most of its time here. O_NONBLOCK has no
	// effect on a file, but saves the system calls that would set and clear it.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer f.Close() //nolint:errcheck // only read
	info, err := f.Stat()
	if err != nil {
		return nil, time.Time{}, err
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, time.Time{}, err
	}
	body, whole := content.Unseal(data)
	end := bytes.LastIndexByte(body, '\n')
	var entry Entry
	if !whole || end < 0 || json.Unmarshal(body[end:], &entry) != nil {
		return nil, time.Time{}, errDamaged
	}
	entry.Key = Key(body[:end])
	return &entry, info.ModTime(), nil
}

// Put records an entry whose files have been stored.
func (c *Cache) Put(entry *Entry) error {
	rest, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	data := content.Seal(append([]byte(entry.Key+"\n"), rest...))
	c.added.Add(onDisk(int64(len(data))))
	return scratch.WriteFile(c.entryPath(entry.Key.ID()), c.TempDir(), data)
}

// Store moves the files below dir, which must be in TempDir, into the cache.
func (c *Cache) Store(ctx context.Context, dir string) ([]pipeline.File, error) {
	names, err := content.Names(dir)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	files := make([]pipeline.File, len(names))
	return files, parallel.For(ctx, len(files), func(i int) error {
		files[i].Name = names[i]
		return c.store(ctx, filepath.Join(dir, names[i]), &files[i])
	})
}

func (c *Cache) store(ctx context.Context, source string, f *pipeline.File) error {
	if err := c.copyIfLinked(ctx, source); err != nil {
		return fmt.Errorf("output %s: %w", f.Name, err)
	}
	hash, stamp, err := content.File(ctx, source)
	if err != nil {
		return err
	}
	f.Hash, f.Size = hash, stamp.Size
	if c.Has(ctx, *f) {
		return nil
	}
	path := c.Path(*f)
	if err := errors.Join(os.Chmod(source, 0o444), scratch.Rename(source, path)); err != nil {
		return err
	}
	c.added.Add(onDisk(f.Size))
	if stamp, err := content.StampOf(path); err == nil {
		c.verified.Store(path, stamp)
	}
	return nil
}

// copyIfLinked replaces a symbolic or hard link with a copy, so that the cache never
// shares a file with anyone.
func (c *Cache) copyIfLinked(ctx context.Context, path string) error {
	target, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !target.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	stamp, _ := content.StampOf(path)
	if _, err := os.Readlink(path); err != nil && stamp.Links <= 1 {
		return nil
	}
	return scratch.Replace(path, c.TempDir(), func(copied *os.File) error {
		_, _, err := content.Copy(ctx, copied, path)
		return err
	})
}

// Has reports whether the cache holds f undamaged, and removes it if it is
// damaged. It reads a file once per process, and again if its stamp changes.
func (c *Cache) Has(ctx context.Context, f pipeline.File) bool {
	path := c.Path(f)
	c.Hold(f)
	stamp, err := content.StampOf(path)
	if err != nil {
		return false
	}
	if known, _ := c.verified.Load(path); known == stamp {
		return true
	}
	_, err, _ = c.checking.Do(path, func() (any, error) { return nil, c.check(ctx, path, f.Hash) })
	return err == nil
}

func (c *Cache) check(ctx context.Context, path, want string) error {
	hash, stamp, err := content.File(ctx, path)
	if err != nil {
		return err
	}
	if hash != want {
		_ = os.Remove(path) // or else the next Store replaces it
		return errDamaged
	}
	c.verified.Store(path, stamp)
	return nil
}

// A LostError lists files that are needed, but were evicted or damaged.
type LostError struct{ Files []pipeline.File }

func (e *LostError) Error() string { return "the cache keeps losing " + e.Files[0].Name }

// CopyTo writes f to dst, checking it on the way.
func (c *Cache) CopyTo(ctx context.Context, dst *os.File, f pipeline.File) error {
	c.Hold(f)
	hash, _, err := content.Copy(ctx, dst, c.Path(f))
	if errors.Is(err, fs.ErrNotExist) || err == nil && hash != f.Hash {
		c.verified.Delete(c.Path(f))
		return &LostError{Files: []pipeline.File{f}}
	}
	return err
}
