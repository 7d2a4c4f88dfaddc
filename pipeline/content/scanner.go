package content

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/pipeline/scratch"
)

// Absent is the hash of a path that leads nowhere.
const Absent = "absent"

// From this many bytes or files on, reading a memo is faster than reading them.
const memoBytes, memoFiles = 1 << 20, 100

// A Scanner hashes users' files and folders. It rereads a file unless its stamp
// proves that it has not changed, and is safe for concurrent use.
type Scanner struct {
	MemoDir, TempDir string   // where hashes are remembered between runs
	Skip             []string // folders that the run itself writes to

	memos   sync.Map // path → memo
	devices sync.Map // device → whether it keeps change times
}

// A memo holds the hashes of the files below a path.
type memo map[Stamp]string

// A Snapshot is the state of a file or folder.
type Snapshot struct {
	Hash string // of names and contents
	// Version also differs if a file was changed and then changed back.
	Version  string
	IsFolder bool
	newest   Stamp
}

// MayHaveChangedSince reports whether a file was written after t, or so near t
// that its stamp cannot tell. A time in the future is a wrong clock's.
func (s Snapshot) MayHaveChangedSince(t time.Time) bool {
	return !s.newest.settledBy(t) && s.newest.last() < time.Now().Add(s.newest.tick()).UnixNano()
}

// Settled returns when a change would first be sure to show in the stamps.
func (s Snapshot) Settled() time.Time { return time.Unix(0, s.newest.last()).Add(s.newest.tick()) }

type listed struct {
	name  string // below the root; empty for the root itself
	stamp Stamp
	hash  string
}

// Scan takes a snapshot of an absolute path, following symbolic links.
func (s *Scanner) Scan(ctx context.Context, root string) (Snapshot, error) {
	began := time.Now()
	info, err := os.Stat(root)
	if errors.Is(err, fs.ErrNotExist) {
		return Snapshot{Hash: Absent}, nil
	} else if err != nil {
		return Snapshot{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return Snapshot{}, fmt.Errorf("%s is a pipe or a device; save it to a file first", root)
	}
	files, err := s.list(ctx, root, info)
	if err != nil {
		return Snapshot{}, err
	}
	var size int64
	for _, f := range files {
		size += f.stamp.Size
	}
	persist := size >= memoBytes || len(files) > memoFiles
	known := s.recall(root, persist)
	err = parallel.For(ctx, len(files), func(i int) (err error) {
		f := &files[i]
		f.hash = known[f.stamp]
		if f.hash == "" {
			f.hash, f.stamp, err = File(ctx, filepath.Join(root, f.name))
		}
		// A file that cannot be read matters only if a stage tries, and then it says so.
		if info.IsDir() && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
			f.hash, f.stamp, err = Absent, Stamp{}, nil
		}
		return err
	})
	if err != nil {
		return Snapshot{}, err
	}
	s.remember(root, files, known, began, persist)
	return snapshot(files, info.IsDir()), nil
}

func snapshot(files []listed, isFolder bool) Snapshot {
	var contents, stamps []byte
	result := Snapshot{IsFolder: isFolder}
	for _, f := range files {
		contents = fmt.Appendf(contents, "%s\x00%s\n", filepath.ToSlash(f.name), f.hash)
		stamps = fmt.Appendln(stamps, f.hash, f.stamp.Modified, f.stamp.Changed)
		if f.stamp.last() > result.newest.last() {
			result.newest = f.stamp
		}
	}
	result.Hash, result.Version = Bytes(contents), Bytes(stamps)
	if !isFolder {
		result.Hash = files[0].hash
	}
	return result
}

// ignoredNames are what tools leave in a folder without changing its data.
var ignoredNames = []string{".git", ".DS_Store", "Thumbs.db", "__pycache__"}

func (s *Scanner) list(ctx context.Context, root string, info fs.FileInfo) ([]listed, error) {
	if !info.IsDir() {
		return []listed{{stamp: stampOf(info)}}, nil
	}
	var avoid []fs.FileInfo // the skipped folders, and those being listed
	for _, dir := range s.Skip {
		if info, err := os.Stat(dir); err == nil {
			avoid = append(avoid, info)
		}
	}
	// The run's own log may have been redirected into the folder.
	stdout, _ := os.Stdout.Stat()
	stderr, _ := os.Stderr.Stat()
	var files []listed
	var walk func(dir string, avoid []fs.FileInfo) error
	walk = func(dir string, avoid []fs.FileInfo) error {
		entries, err := os.ReadDir(filepath.Join(root, dir))
		if err != nil && (dir == "" || !errors.Is(err, fs.ErrPermission)) {
			return err
		}
		infos := make([]fs.FileInfo, len(entries))
		if err := parallel.For(ctx, len(entries), func(i int) error {
			infos[i], _ = os.Stat(filepath.Join(root, dir, entries[i].Name())) // nil for a broken link
			return nil
		}); err != nil {
			return err
		}
		for i, info := range infos {
			name := filepath.Join(dir, entries[i].Name())
			isSame := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
			switch {
			case info == nil || slices.Contains(ignoredNames, entries[i].Name()) || isSame(stdout) || isSame(stderr):
			case info.Mode().IsRegular():
				files = append(files, listed{name: name, stamp: stampOf(info)})
			case info.IsDir() && !slices.ContainsFunc(avoid, isSame):
				if err := walk(name, append(avoid, info)); err != nil {
					return err
				}
			}
		}
		return nil
	}
	err := walk("", append(avoid, info))
	return files, err
}

func (s *Scanner) memoPath(root string) string {
	host, _ := os.Hostname() // device numbers mean nothing on another
	return filepath.Join(s.MemoDir, String(host+"\x00"+root))
}

func (s *Scanner) recall(root string, persist bool) memo {
	if known, ok := s.memos.Load(root); ok {
		return known.(memo)
	}
	var known memo
	if persist && s.MemoDir != "" {
		data, _ := os.ReadFile(s.memoPath(root))
		if body, ok := Unseal(data); ok && gob.NewDecoder(bytes.NewReader(body)).Decode(&known) == nil {
			s.memos.Store(root, known)
			return known
		}
	}
	return nil
}

// remember keeps the hashes of files whose next change is sure to show.
func (s *Scanner) remember(root string, files []listed, known memo, began time.Time, persist bool) {
	fresh, isNew := make(memo, len(files)), false
	for _, f := range files {
		if f.stamp.Changed != 0 && f.stamp.settledBy(began) && s.trusts(f.stamp.Device, filepath.Join(root, f.name)) {
			fresh[f.stamp] = f.hash
			isNew = isNew || known[f.stamp] == ""
		}
	}
	if !isNew {
		return
	}
	s.memos.Store(root, fresh)
	var body bytes.Buffer
	if persist && s.MemoDir != "" && gob.NewEncoder(&body).Encode(fresh) == nil {
		_ = scratch.WriteFile(s.memoPath(root), s.TempDir, Seal(body.Bytes())) // it only saves time
	}
}

func (s *Scanner) trusts(device uint64, path string) bool {
	trusted, known := s.devices.Load(device)
	if !known {
		trusted = keepsChangeTimes(path)
		s.devices.Store(device, trusted)
	}
	return trusted.(bool)
}

// Seal puts a line with the hash of body before it.
func Seal(body []byte) []byte { return append([]byte(Bytes(body)+"\n"), body...) }

// Unseal returns the body of sealed data, if it is undamaged.
func Unseal(data []byte) ([]byte, bool) {
	hash, body, _ := bytes.Cut(data, []byte("\n"))
	return body, string(hash) == Bytes(body)
}

// Names lists the files below dir, with forward slashes.
func Names(dir string) ([]string, error) {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// Within reports whether path is root or lies below it, going by the names.
func Within(path, root string) bool {
	rest, ok := strings.CutPrefix(path, root)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]))
}
