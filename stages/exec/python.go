package exec

import (
	"archive/zip"
	"bytes"
	_ "embed" // for the hook
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/content"
)

//go:embed sitecustomize.py
var hookSource []byte

// A pythonWatch learns what any Python that a job starts has loaded.
type pythonWatch struct {
	hook    string // an archive for PYTHONPATH
	listing string // the file that the hook writes
	scratch string
	began   time.Time
}

func watchPython(job *pipeline.Job, scratch string) (pythonWatch, error) {
	archive, err := hookArchive()
	if err != nil {
		return pythonWatch{}, err
	}
	hook, err := job.Constant("hook.zip", archive)
	return pythonWatch{hook: hook, listing: filepath.Join(scratch, "loaded"), scratch: scratch, began: time.Now()}, err
}

var hookArchive = sync.OnceValues(func() ([]byte, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	file, err := archive.CreateHeader(&zip.FileHeader{Name: "sitecustomize.py", Method: zip.Store})
	if err != nil {
		return nil, err
	}
	_, err = file.Write(hookSource)
	err = errors.Join(err, archive.Close())
	return data.Bytes(), err
})

// addTo returns an environment in which Python runs the hook.
func (w pythonWatch) addTo(environment []string) []string {
	searched := w.hook
	for _, assignment := range environment {
		if own, ok := strings.CutPrefix(assignment, "PYTHONPATH="); ok && own != "" {
			searched = w.hook + string(os.PathListSeparator) + own
		}
	}
	return append(environment, "PYTHONPATH="+searched, "DIFFEOLAB_LOADED="+w.listing)
}

// loaded returns the files and packages that the job's result depends on. That
// leaves out whatever the job made itself.
func (w pythonWatch) loaded(s *Settings) []string {
	const clockLag = 10 * time.Millisecond // of file times behind the clock
	listing, _ := os.ReadFile(w.listing)   // absent unless Python ran
	var used []string
	made := map[string]bool{}
	for record := range strings.SplitSeq(string(listing), "\x00") {
		fields := strings.SplitN(record, " ", 3)
		if len(fields) < 3 {
			continue
		}
		use, path := fields[0], fields[2]
		modified, _ := strconv.ParseInt(fields[1], 10, 64)
		age := time.Since(time.Unix(0, modified))
		isNew := age >= 0 && age < time.Since(w.began)+clockLag
		source := sourceOf(path)
		switch isCode := use == "i" || isScript(source); {
		case use == "w" || isNew && !isCode:
			made[path] = true
		case isCode || !isHousekeeping(path, s.dir):
			used = append(used, source)
		}
	}
	var paths []string
	for _, path := range used {
		info, err := os.Stat(path)
		isOrdinary := errors.Is(err, os.ErrNotExist) || err == nil && info.Mode().IsRegular()
		// The job's inputs and outputs lie beside its scratch folder.
		if isOrdinary && !made[path] && !s.isUntracked(path) && !content.Within(path, filepath.Dir(w.scratch)) {
			paths = append(paths, packageOf(path))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// sourceOf returns the file that a cached module was compiled from, or else path.
func sourceOf(path string) string {
	dir := filepath.Dir(path)
	if filepath.Base(dir) != "__pycache__" {
		return path
	}
	module, _, _ := strings.Cut(filepath.Base(path), ".")
	return filepath.Join(filepath.Dir(dir), module+".py")
}

var installed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^.*[/\\](site|dist)-packages[/\\][^/\\]+`) })

// packageOf returns the installed package that holds a file, or else path. That
// covers what its compiled code loads, and keeps the list short.
func packageOf(path string) string {
	if folder := installed().FindString(path); folder != "" {
		return folder
	}
	return path
}

// isHousekeeping recognises, outside the experiment's folder, the files of the
// system and libraries' caches, which change without changing a result.
func isHousekeeping(path, dir string) bool {
	if content.Within(path, dir) || packageOf(path) != path {
		return false
	}
	userCache, _ := os.UserCacheDir()
	folders := []string{"/proc", "/sys", "/dev", "/etc", "/run", "/usr/share", userCache}
	return slices.ContainsFunc(folders, func(folder string) bool { return folder != "" && content.Within(path, folder) })
}
