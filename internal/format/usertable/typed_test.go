package usertable

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

func mustRead(t *testing.T, path string) (table *Table, cells string) {
	table, err := Read(path, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return table, strings.Join(lists.Map(table.Columns, func(c *Column) string { return c.Name + "=" + strings.Join(c.Text(), ",") }), " ")
}

func TestEveryParquetTypeIsReadOrNamed(t *testing.T) {
	table, got := mustRead(t, "testdata/types.parquet")
	const want = "time=0,100000 short=12.75,-0.01 long=12.75,-0.01 half=-1.5,0.00000005960464477539063 big=9223372036854775813, " +
		"day=0,2 ragged[0]=,3 ragged[1]=1, ragged[2]=2,4 points.x[0]=1, points.x[1]=2, none=,"
	if got != want || !strings.Contains(fmt.Sprint(table.Notes), `"id", "map.key_value.key"`) {
		t.Errorf("got %s; notes %v", got, table.Notes)
	}
	durations, _ := table.FindTime().Times()
	days, _ := table.Find("day").Times()
	big, _ := table.Find("big").Numbers()
	if got := fmt.Sprint(durations, days, big[0] == 1<<63); got != "[0s 100ms] [0s 48h0m0s] true" {
		t.Errorf("got %s", got)
	}
}

// firstPixels returns the first two pixels of the wanted frames.
func firstPixels(c *Column, wanted ...int) (pixels []string, err error) {
	err = c.Blobs(wanted, func(row int, data []byte) error {
		p, err := imagefile.Decode(data)
		if err == nil && p.Readings != nil {
			pixels = append(pixels, fmt.Sprint(row, p.Size, p.Readings[:6]))
		} else if err == nil {
			pixels = append(pixels, fmt.Sprintf("%d %v %d", row, p.Size, p.Pix[:6]))
		}
		return err
	})
	return pixels, err
}

func save(t testing.TB, path string, content []byte) string {
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestNumPyArchives(t *testing.T) {
	table, got := mustRead(t, "testdata/types.npz")
	times, _ := table.FindTime().Times()
	const want = "frames=,, planar=,, actions=left,à droite, state[0]=1,3,5 state[1]=-2,4,6 time=0,100,250 episode=1,1,2"
	if got != want || fmt.Sprint(times) != "[0s 100ms 250ms]" || !strings.Contains(fmt.Sprint(table.Notes), `"rate", "objects"`) {
		t.Errorf("got %s at %v; notes %v", got, times, table.Notes)
	}
	folder := t.TempDir()
	for _, name := range []string{"2.npz", "10.npz"} {
		save(t, filepath.Join(folder, name), load(t, "testdata/types.npz"))
	}
	table, got = mustRead(t, folder)
	for _, c := range table.Columns[:2] {
		pixels, err := firstPixels(c, 1, 3)
		if err != nil || fmt.Sprint(pixels) != "[1 6x5 [90 91 92 93 94 95] 3 6x5 [0 1 2 3 4 5]]" || !strings.HasSuffix(got, "episode=1,1,2,3,3,4") {
			t.Errorf("%s: %v, %v; %s", c.Name, pixels, err, got)
		}
	}
}

func npy(description, shape, values string) []byte {
	return fmt.Appendf(nil, "\x93NUMPY\x01\x00\x76\x00%-117s\n%s", "{'descr': '"+description+"', 'fortran_order': False, 'shape': ("+shape+"), }", values)
}

func TestACutOffArrayCostsOnlyItsEnd(t *testing.T) {
	folder := t.TempDir()
	save(t, filepath.Join(folder, "images.npy"), npy("|u1", "4, 8, 8", strings.Repeat("a", 64)+strings.Repeat("b", 70)))
	save(t, filepath.Join(folder, "action.npy"), npy("|i1", "4,", "\x01\xff\x02\x03"))
	table, got := mustRead(t, folder)
	pixels, err := firstPixels(table.Find("images"), 1)
	if got != "action=1,-1 images=," || err != nil || pixels[0] != "1 8x8 [98 98 98 98 98 98]" || !strings.Contains(table.Notes[0], "2 of its 4 rows") {
		t.Errorf("got %s and %v, %v; notes %v", got, pixels, err, table.Notes)
	}
}

func FuzzNumPy(f *testing.F) {
	f.Add(load(f, "testdata/types.npz"))
	f.Add(npy("|u1", "2, 8, 8", strings.Repeat("a", 128)))
	f.Add(npy("<f2", "2, 2", "abcdefgh"))
	f.Add(npy("<U1", "2,", "a\x00\x00\x00b\x00\x00\x00"))
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"a.npy", "a.npz"} {
			table, err := Read(save(t, filepath.Join(folder, name), data), Options{})
			if err != nil {
				continue
			}
			checkColumns(t, table)
			for _, c := range table.Columns {
				_, _ = firstPixels(c, stats.Indices(table.Rows())...)
			}
		}
	})
}
