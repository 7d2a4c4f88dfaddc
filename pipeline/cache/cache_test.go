package cache

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/scratch"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open stands for one process. Several may share dir.
func open(t *testing.T, dir string) *Cache {
	t.Helper()
	c, err := Open(dir)
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

// put records a job that wrote one file.
func put(t *testing.T, c *Cache, key Key, text string, offers ...pipeline.Offer) pipeline.File {
	t.Helper()
	dir, err := scratch.Dir(c.TempDir())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "out.txt"), []byte(text), 0o666)
	}
	files, errStore := c.Store(t.Context(), dir)
	entry := &Entry{Key: key, Files: files, Outcome: pipeline.Outcome{Offers: offers}}
	if err := errors.Join(err, errStore, c.Put(entry)); err != nil {
		t.Error(err)
		return pipeline.File{Hash: "none"}
	}
	return files[0]
}

// overwrite damages a read-only file.
func overwrite(t *testing.T, path, text string) {
	t.Helper()
	must(t, errors.Join(os.Chmod(path, 0o666), os.WriteFile(path, []byte(text), 0o666)))
}

func backdate(t *testing.T, c *Cache, key Key, f pipeline.File, days int) {
	t.Helper()
	then := time.Now().AddDate(0, 0, -days)
	must(t, errors.Join(os.Chtimes(c.entryPath(key.ID()), then, then), os.Chtimes(c.Path(f), then, then)))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestAnotherProcessGetsWhatWasPut(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir)
	f := put(t, c, "kind: a\n", "text")
	if twin := put(t, c, "kind: b\n", "text"); c.Path(twin) != c.Path(f) {
		t.Error("equal files are stored twice")
	}
	want := &Entry{
		Key: "kind: c\nsetting x: 1\n", Files: []pipeline.File{f}, Seconds: 2, Read: []Read{{Path: "/a", Hash: "b"}},
		Outcome: pipeline.Outcome{Notes: []pipeline.Note{{Text: "two\nlines"}}, Shape: pipeline.Shape{Rows: 3}},
	}
	must(t, c.Put(want))

	other := open(t, dir)
	if got := other.Get(want.Key); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if text, _ := os.ReadFile(other.Path(f)); !other.Has(t.Context(), f) || string(text) != "text" {
		t.Errorf("the file holds %q", text)
	}
	if got := other.Get("kind: c\nsetting x: 2\n"); got != nil {
		t.Errorf("another key gives %+v", got)
	}
}

func TestLinkedOutputIsCopied(t *testing.T) {
	for name, link := range map[string]func(from, to string) error{"hard": os.Link, "symbolic": os.Symlink} {
		root := t.TempDir()
		c, users := open(t, root), filepath.Join(root, "users.txt")
		dir, err := scratch.Dir(c.TempDir())
		must(t, errors.Join(err, os.WriteFile(users, []byte("before"), 0o666), link(users, filepath.Join(dir, "out"))))
		files, err := c.Store(t.Context(), dir)
		must(t, errors.Join(err, os.WriteFile(users, []byte("after"), 0o666)))
		if text, _ := os.ReadFile(c.Path(files[0])); string(text) != "before" {
			t.Errorf("through a %s link, the cache's file became %q", name, text)
		}
	}
}

func TestDamagedEntryIsMissing(t *testing.T) {
	c := open(t, t.TempDir())
	const key = Key("kind: a\n")
	put(t, c, key, "text")
	path := c.entryPath(key.ID())
	whole, err := os.ReadFile(path)
	must(t, err)
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, whole[:i]} {
			overwrite(t, path, string(damaged))
			if c.Get(key) != nil {
				t.Fatalf("%q passes for an entry", damaged)
			}
		}
	}
}

func TestDamagedFileIsLostUntilStoredAgain(t *testing.T) {
	c := open(t, t.TempDir())
	f := put(t, c, "a", "text")
	overwrite(t, c.Path(f), "damaged")
	copied, err := os.Create(filepath.Join(t.TempDir(), "copy"))
	must(t, err)
	if _, lost := errors.AsType[*LostError](c.CopyTo(t.Context(), copied, f)); !lost {
		t.Error("CopyTo passes damage on")
	}
	must(t, copied.Close())
	if c.Has(t.Context(), f) || exists(c.Path(f)) {
		t.Error("the damaged file is still there")
	}
	put(t, c, "a", "text")
	if !c.Has(t.Context(), f) {
		t.Error("storing it again does not restore it")
	}
}

func TestVerifyRemovesOnlyTheDamage(t *testing.T) {
	c := open(t, t.TempDir())
	good, bad := put(t, c, "good", "one"), put(t, c, "bad", "two")
	want := []string{c.Path(bad), c.entryPath(Key("bad").ID())}
	for _, path := range want {
		overwrite(t, path, "owt")
	}
	checked, damaged, err := c.Verify(t.Context())
	must(t, err)
	if checked != 4 || !slices.Equal(damaged, want) || slices.ContainsFunc(want, exists) {
		t.Errorf("of %d files, %v are damaged; want %v removed, of 4", checked, damaged, want)
	}
	if c.Get("good") == nil || !c.Has(t.Context(), good) {
		t.Error("an intact result is gone")
	}
}

func TestOrderOfEviction(t *testing.T) {
	c := open(t, t.TempDir())
	published := []pipeline.Offer{{File: "out.txt"}}
	var files []pipeline.File
	for i, job := range []struct { // in the order in which they should go
		size, days int
		offers     []pipeline.Offer
	}{{Bulky, 2, nil}, {Bulky, 1, nil}, {Bulky, 4, published}, {Bulky, 3, published}, {1, 9, nil}} {
		key := Key(fmt.Sprint(i))
		files = append(files, put(t, c, key, strings.Repeat(string(key), job.size), job.offers...))
		backdate(t, c, key, files[i], job.days)
	}
	for gone := 1; gone <= len(files); gone++ {
		size := c.Size()
		trimmed, err := c.Trim(t.Context(), Limit{Size: size - 1})
		must(t, err)
		if trimmed.Files != 1 || trimmed.Entries != 0 || trimmed.Kept+trimmed.Freed != size || c.Size() != trimmed.Kept {
			t.Errorf("trimming a byte from %d gives %+v and size %d", size, trimmed, c.Size())
		}
		for i, f := range files {
			if exists(c.Path(f)) != (i >= gone) {
				t.Fatalf("after %d trims, file %d is there: %t", gone, i, i < gone)
			}
		}
	}
}

func TestTrimByAgeCountsFromLastUse(t *testing.T) {
	c := open(t, t.TempDir())
	used, unused := put(t, c, "used", "one"), put(t, c, "unused", "two")
	backdate(t, c, "used", used, 10)
	backdate(t, c, "unused", unused, 10)
	c.Get("used")

	limit := Limit{Size: math.MaxInt64, Age: 24 * time.Hour, DryRun: true}
	foreseen, err := c.Trim(t.Context(), limit)
	must(t, err)
	limit.DryRun = false
	trimmed, err := c.Trim(t.Context(), limit)
	must(t, err)
	if trimmed != foreseen || trimmed.Files != 1 || trimmed.Entries != 1 {
		t.Errorf("the dry run gives %+v and the trim %+v; want one file and one entry", foreseen, trimmed)
	}
	if !exists(c.Path(used)) || c.Get("used") == nil {
		t.Error("the result in use is gone")
	}
}

func TestTrimKeepsWhatIsNeeded(t *testing.T) {
	dir := t.TempDir()
	users := filepath.Join(dir, "notes.txt")
	must(t, os.WriteFile(users, nil, 0o666))
	running, c := open(t, dir), open(t, dir)
	held, spared, other := put(t, running, "held", "one"), put(t, c, "spared", "two"), put(t, c, "other", "three")
	kept := func(limit Limit) []bool {
		_, err := c.Trim(t.Context(), limit)
		must(t, err)
		return []bool{exists(users), exists(c.Path(held)), exists(c.Path(spared)), exists(c.Path(other)), c.Get("other") != nil}
	}
	got := kept(Limit{Spare: map[string]bool{c.Path(spared): true}, Recent: time.Now()})
	if want := []bool{true, true, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("during the other run: kept %v, want %v", got, want)
	}
	running.Close()
	if got, want := kept(Limit{}), []bool{true, false, false, false, false}; !slices.Equal(got, want) {
		t.Errorf("after it: kept %v, want %v", got, want)
	}
}

// While others store, trim and verify, a result may be missing but never wrong.
func TestConcurrentUse(t *testing.T) {
	dir := t.TempDir()
	processes := []*Cache{open(t, dir), open(t, dir)}
	var workers sync.WaitGroup
	for worker := range 6 {
		workers.Go(func() {
			c, random := processes[worker%2], rand.New(rand.NewPCG(1, uint64(worker)))
			for range 20 {
				key := Key(fmt.Sprint(random.IntN(4)))
				want := strings.Repeat(string(key), 1000)
				f := put(t, c, key, want)
				if entry := c.Get(key); entry != nil && entry.Files[0] != f {
					t.Errorf("key %s has the file %v", key, entry.Files[0])
				}
				if text, err := os.ReadFile(c.Path(f)); err == nil && string(text) != want {
					t.Errorf("key %s has the text %q", key, text)
				}
				c.Close()
				_, errTrim := c.Trim(t.Context(), Limit{Size: random.Int64N(8 * blockSize)})
				_, damaged, err := c.Verify(t.Context())
				if err := errors.Join(errTrim, err); err != nil || damaged != nil {
					t.Errorf("damaged: %v, error: %v", damaged, err)
				}
			}
		})
	}
	workers.Wait()
}
