package frametable

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/diffeolab/internal/format/framefolder"
	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/userfile"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
)

// tableDepth is how far below a folder tables are looked for: a folder for
// the robot, and one for each of its sensors. Frames may lie one deeper.
const tableDepth = 2

// mostTables bounds a folder's tables. Files by the score are labels, poses or the like, one for each frame.
const mostTables = 20

// foldersBelow lists a folder and those up to depth levels below it, in natural order.
func foldersBelow(folder string, depth int) []string {
	folders := []string{folder}
	if depth == 0 {
		return folders
	}
	entries, _ := os.ReadDir(folder)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		return e.Type().IsRegular() || strings.HasPrefix(e.Name(), ".") || e.Name() == "__MACOSX"
	})
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return naming.CompareNatural(a.Name(), b.Name()) })
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); userfile.IsFolder(path) {
			folders = append(folders, foldersBelow(path, depth-1)...)
		}
	}
	return folders
}

// tablesBelow lists the files that may be tables, in a folder and those near it.
func tablesBelow(folder string) []string {
	paths := userfile.In(folder, mayBeTable)
	if len(paths) > mostTables {
		paths = userfile.In(folder, IsTable)
	}
	for _, below := range foldersBelow(folder, tableDepth)[1:] {
		// A Parquet file further down is more likely a log that was converted there.
		isText := func(name string) bool { return mayBeTable(name) && !strings.EqualFold(filepath.Ext(name), ".parquet") }
		if found := userfile.In(below, isText); len(found) <= mostTables {
			paths = append(paths, found...)
		}
	}
	return paths
}

// imageFolders lists the folders near one that hold images.
func imageFolders(folder string) []string {
	return lists.Where(foldersBelow(folder, tableDepth+1), func(below string) bool {
		entries, _ := os.ReadDir(below)
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return imagefile.IsImage(e.Name()) })
	})
}

// folderCameras makes streams of the images that no table lists. They are one
// stream if a table has a row for each, and otherwise each folder is a camera.
func (j *joiner) folderCameras() []recording.Source {
	hasRows := func(count int) bool {
		return slices.ContainsFunc(j.others, func(t *usertable.Table) bool { return t.Rows() == count })
	}
	if paths, episodes := framefolder.Images(j.folder); hasRows(len(paths)) {
		return []recording.Source{j.folderCamera("image", framefolder.InOrder(&j.Listed, paths, episodes), episodes)}
	}
	var cameras []recording.Source
	for _, folder := range imageFolders(j.folder) {
		for _, camera := range framefolder.Cameras(userfile.In(folder, imagefile.IsImage), nil) {
			name := path.Join(j.relative(folder), camera.Name)
			if name == "." {
				name = "image"
			}
			if len(camera.Paths) > 1 { // a lone picture is a map or a plot
				cameras = append(cameras, j.folderCamera(name, framefolder.InOrder(&j.Listed, camera.Paths, nil), nil))
			}
		}
	}
	isFitted := func(s recording.Source) bool { return s.Samples.Times != nil || hasRows(s.Count) }
	if fitted := lists.Where(cameras, isFitted); len(fitted) > 0 {
		return fitted
	}
	return cameras
}

func (j *joiner) folderCamera(name string, paths []string, episodes []int) recording.Source {
	s := imagefile.Source(name, func(i int) (string, string) { return paths[i], "" })
	s.Count, s.Samples = len(paths), recording.Samples{Count: len(paths), Episodes: episodes}
	times := timesInNames(paths)
	if slices.ContainsFunc(j.others, func(t *usertable.Table) bool { rows, _ := Rows(t); return overlap(times, rows.Times) }) {
		s.Samples.Times = times
	}
	return s
}

// stampPattern matches a name that ends in seconds with a fraction, or in any count since 1970.
var stampPattern = regexp.MustCompile(`^\D*(\d+\.\d+|\d{9,})$`)

// timesInNames returns the times that files are named after, or nil.
func timesInNames(paths []string) []time.Duration {
	text := []byte("time\n")
	for _, path := range paths {
		match := stampPattern.FindStringSubmatch(userfile.Stem(path))
		if match == nil || strings.HasPrefix(match[1], "00") && !strings.Contains(match[1], ".") {
			return nil
		}
		text = append(text, match[1]+"\n"...)
	}
	table, err := usertable.Parse("", text, usertable.Options{})
	if err != nil {
		return nil
	}
	times, _ := table.Columns[0].Times() // nil unless they are times
	return times
}

// overlap reports whether two series of times share a stretch of the clock.
func overlap(a, b []time.Duration) bool {
	return len(a) > 0 && len(b) > 0 && slices.Min(a) < slices.Max(b) && slices.Min(b) < slices.Max(a)
}
