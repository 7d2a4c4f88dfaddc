package convert

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/diffeolab/internal/format/sampledata"
	"example.com/diffeolab/internal/ingest/tolog"
	"example.com/diffeolab/pipeline"
)

// tub has records 0 to 11: 3 is deleted, the session changes at 7, the car stands for a minute before 9, and 11 is cut off.
func tub(t testing.TB) files {
	f := files{"manifest.json": `["cam/image_array"]` + "\n[]\n{}\n{}\n" + `{"paths": ["catalog_0.catalog", "catalog_1.catalog"], "deleted_indexes": [3]}`}
	for n := range 12 {
		f[fmt.Sprintf("images/%d.png", n)] = png(t, numbered(n))
		f[fmt.Sprintf("catalog_%d.catalog", n/6)] += fmt.Sprintf(
			`{"_index": %d, "_session_id": "s%d", "_timestamp_ms": %d, "cam/image_array": "%d.png", "user/angle": %d, "user/mode": "user", "user/throttle": 0.5}`+"\n",
			n, n/7, 50*n+60000*(n/9), n, n)
	}
	f["catalog_1.catalog"] = f["catalog_1.catalog"][:len(f["catalog_1.catalog"])-20]
	return f
}

func TestTubRespectsDeletionsBreaksAndCrashes(t *testing.T) {
	f := tub(t)
	delete(f, "images/3.png")
	lost := len(strings.TrimSpace(f["catalog_1.catalog"][strings.LastIndex(f["catalog_1.catalog"], "\n"):]))
	c := mustConvert(t, f.write(t, t.TempDir()), asGiven)
	if c.pairs() != "0>1 1>2 4>5 5>6 7>8 9>10" || !c.said(fmt.Sprintf("catalog_1.catalog is cut off: its last %d bytes", lost)) || !slices.Equal(c.ValueNames, []string{"user/angle"}) {
		t.Errorf("pairs %s of %q; notes %v", c.pairs(), c.ValueNames, c.Notes)
	}
	f["catalog_0.catalog"] = strings.Replace(f["catalog_0.catalog"], `"_index": 2,`, `"_index" 2,`, 1)
	if _, err := convert(t, f.write(t, t.TempDir()), nil); err == nil || !strings.Contains(err.Error(), "catalog_0.catalog, line 3") {
		t.Errorf("got %v", err)
	}
}

func TestOldTubUsesThePilotWhereItDrove(t *testing.T) {
	f := files{"meta.json": `{"inputs": ["cam/image_array"], "exclude": [10]}`}
	for n := 7; n <= 13; n++ {
		f[fmt.Sprintf("%d.png", n)] = png(t, numbered(n))
		f[fmt.Sprintf("record_%d.json", n)] = fmt.Sprintf(
			`{"cam/image_array": "%d.png", "user/angle": 1, "user/throttle": 1, "pilot/angle": 2, "user/mode": %q}`, n, []string{"user", "local_angle"}[n%2])
	}
	c := mustConvert(t, f.write(t, t.TempDir()), asGiven)
	if c.pairs() != "7>8 8>9 11>12 12>13" || fmt.Sprint(c.Steps[0].Values, c.Steps[1].Values) != "[2] [1]" {
		t.Errorf("pairs %s; steps %v", c.pairs(), c.Steps)
	}
}

func TestVideoTablesGiveTheFoldersPairs(t *testing.T) {
	video := losslessVideo(t, 1, 20)
	onChange, byFrame, epoch := "time,command\n", "frame;command\n", "timestamp_ms,command\n"
	for n := 1; n <= 20; n++ {
		if n == 1 || commandAt(n) != commandAt(n-1) {
			onChange += fmt.Sprintf("%.3f,%s\n", float64(n-1)/10+0.002, commandAt(n))
			byFrame += fmt.Sprintf("%d;%s\n", n-1, commandAt(n))
			epoch += fmt.Sprintf("%d,%s\n", 1700000000000+100*n, commandAt(n))
		}
	}
	want := mustConvert(t, plainLog(t).write(t, t.TempDir()), func(s *Settings) { s.State = []string{"none"} })
	for _, table := range []string{onChange, byFrame, epoch} {
		folder := files{"drive.mkv": video, "drive.csv": table}.write(t, t.TempDir())
		c := mustConvert(t, filepath.Join(folder, "drive.mkv"), func(s *Settings) { s.Lag, s.Interval.Frames = new(0), 1 })
		if !bytes.Equal(c.bytes, want.bytes) || !slices.Contains(c.Reads, filepath.Join(folder, "drive.csv")) {
			t.Errorf("%.20q gives %v", table, c.Steps)
		}
	}

	folder := files{"cut.mkv": video[:len(video)-500], "other.csv": onChange}.write(t, t.TempDir())
	c := mustConvert(t, filepath.Join(folder, "cut.mkv"), func(s *Settings) {
		s.Commands, s.Holdout = pipeline.Path(filepath.Join(folder, "other.csv")), 0
	})
	if len(c.Steps) >= 20 || !strings.HasPrefix(want.pairs(), c.pairs()) || !c.said("cut off") {
		t.Errorf("pairs %s; notes %v", c.pairs(), c.Notes)
	}
}

type leRobotRow struct {
	Action  []float32 `parquet:"action,list"`
	State   []float32 `parquet:"observation.state,list"`
	Time    float32   `parquet:"timestamp"`
	Episode int       `parquet:"episode_index"`
}

// leRobotRows has four rows for each episode, whose action is the number of the frame that belongs to it.
func leRobotRows(episodes ...int) (rows []leRobotRow) {
	for _, episode := range episodes {
		for i := range 4 {
			rows = append(rows, leRobotRow{[]float32{float32(4*episode + i)}, []float32{1, 2}, float32(i) / 10, episode})
		}
	}
	return rows
}

func leRobotInfo(version, videoPath, kind string) string {
	return fmt.Sprintf(`{"codebase_version": %q, "fps": 10, "total_episodes": 4, "chunks_size": 2, "video_path": %q, "features": {
		"action": {"dtype": "float32"}, "observation.state": {"dtype": "float32", "names": {"motors": ["hip", "knee"]}},
		"observation.images.top": {"dtype": "video"}, "observation.images.wrist": {"dtype": %q}}}`, version, videoPath, kind)
}

// leRobotWithImages holds episodes 1 and 2, with their images in the table.
func leRobotWithImages(t testing.TB) files {
	type row struct {
		leRobotRow
		Image struct {
			Bytes []byte `parquet:"bytes"`
			Path  string `parquet:"path"`
		} `parquet:"observation.images.wrist"`
	}
	var rows []row
	for _, r := range leRobotRows(1, 2) {
		rows = append(rows, row{leRobotRow: r})
		rows[len(rows)-1].Image.Bytes = []byte(png(t, numbered(int(r.Action[0]))))
	}
	return files{"meta/info.json": leRobotInfo("v2.0", "", "image"), "data/chunk-000/episode_000001.parquet": parquetBytes(t, rows)}
}

func TestLeRobotWithSomeEpisodesDownloaded(t *testing.T) {
	type indexRow struct {
		Episode    int     `parquet:"episode_index"`
		Chunk      int     `parquet:"videos/observation.images.wrist/chunk_index"`
		File       int     `parquet:"videos/observation.images.wrist/file_index"`
		From       float64 `parquet:"videos/observation.images.wrist/from_timestamp"`
		OtherChunk int     `parquet:"videos/observation.images.top/chunk_index"`
		OtherFile  int     `parquet:"videos/observation.images.top/file_index"`
		OtherFrom  float64 `parquet:"videos/observation.images.top/from_timestamp"`
	}
	const stub = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
	for name, f := range map[string]files{
		"images": leRobotWithImages(t),
		"v2": {
			"meta/info.json":                                               leRobotInfo("v2.1", "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4", "video"),
			"data/chunk-000/episode_000000.parquet":                        stub,
			"data/chunk-000/episode_000001.parquet":                        parquetBytes(t, leRobotRows(1)),
			"data/chunk-001/episode_000002.parquet":                        parquetBytes(t, leRobotRows(2)),
			"data/chunk-001/episode_000003.parquet":                        parquetBytes(t, leRobotRows(3)),
			"videos/chunk-000/observation.images.wrist/episode_000001.mp4": losslessVideo(t, 4, 4),
			"videos/chunk-001/observation.images.wrist/episode_000002.mp4": losslessVideo(t, 8, 4),
			"videos/chunk-001/observation.images.wrist/episode_000003.mp4": stub,
		},
		"v3": {
			"meta/info.json":                  leRobotInfo("v3.0", "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4", "video"),
			"data/chunk-000/file-001.parquet": parquetBytes(t, leRobotRows(1, 2, 3)),
			"meta/episodes/chunk-000/file-000.parquet": parquetBytes(t, []indexRow{
				{Episode: 0, File: 7}, {Episode: 1, File: 7, From: 0.4}, {Episode: 2, File: 7, From: 0.8}, {Episode: 3, File: 8},
			}),
			"videos/observation.images.wrist/chunk-000/file-007.mp4": losslessVideo(t, 0, 12),
		},
	} {
		c := mustConvert(t, f.write(t, t.TempDir()), asGiven)
		if c.pairs() != "4>5 5>6 6>7 8>9 9>10 10>11" || c.Steps[5].Values[0] != 9 || !slices.Equal(c.StateNames, []string{"hip", "knee"}) || !c.said("2 of the data set's 4 episodes") {
			t.Errorf("%s: pairs %s, state %q, notes %v", name, c.pairs(), c.StateNames, c.Notes)
		}
	}
}

func TestARealCarsLagIsFound(t *testing.T) {
	path := sampledata.Path(t, "donkey-warehouse")
	c, err := tolog.Prepare(t.Context(), tolog.Options{Path: path, Scratch: t.TempDir(), Settings: tolog.Defaults()})
	if err != nil {
		t.Fatal(err)
	}
	if c.Header.Lag != 4 || len(c.Steps) != 1000 || !slices.Equal(c.Header.ValueNames, []string{"user/angle"}) {
		t.Errorf("chose %v", c.Choices)
	}
	if err := c.Close(); err != nil {
		t.Error(err)
	}
}

// FuzzRecording replaces one file of a small recording, which must then give a log or an error.
func FuzzRecording(f *testing.F) {
	type target struct{ folder, name string }
	var targets []target
	add := func(recording files, names ...string) {
		for _, name := range names {
			f.Add(uint8(len(targets)), []byte(recording[name]))
			targets = append(targets, target{recording.write(f, f.TempDir()), name})
		}
	}
	add(plainLog(f), "log.csv", "vidéo/2.png")
	tour := files{"poses.txt": lines(2, func(_ int, at, a float64) string {
		return fmt.Sprintf("%.2f 1 2 3 0 0 %.3f %.3f", at, math.Sin(a/2), math.Cos(a/2))
	})}
	add(tour.withViews(f, func(k int) string { return fmt.Sprintf("%.1f.png", tourStart+float64(k)/10) }), "poses.txt")
	add(tub(f), "manifest.json", "catalog_1.catalog")
	old := oldTub(f, func(n int) string {
		return fmt.Sprintf(`"user/angle": %d, "timestamp": "2019-04-05 20:20:06.%d"`, n, n)
	})
	old["exclude.json"] = "[4]"
	add(old, "record_3.json", "exclude.json")
	leRobot := leRobotWithImages(f)
	leRobot["meta/episodes.jsonl"] = `{"episode_index": 1}`
	add(leRobot, "meta/info.json", "meta/episodes.jsonl", "data/chunk-000/episode_000001.parquet")
	stored, err := convert(f, targets[0].folder, nil)
	if err != nil {
		f.Fatal(err)
	}
	content, err := os.ReadFile(filepath.Join(stored.Dir, "log.parquet"))
	if err != nil {
		f.Fatal(err)
	}
	add(files{"log.parquet": string(content)}, "log.parquet")
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		target := targets[int(which)%len(targets)]
		files{target.name: string(data)}.write(t, target.folder)
		c, err := tolog.Prepare(t.Context(), tolog.Options{Path: target.folder, Settings: tolog.Defaults()})
		if err != nil {
			return
		}
		_ = c.Write(t.Context(), filepath.Join(t.TempDir(), "log.parquet"))
		if err := c.Close(); err != nil || len(c.Header.Commands) == 0 {
			t.Errorf("a log of %v, and %v", c.Header.Commands, err)
		}
	})
}
