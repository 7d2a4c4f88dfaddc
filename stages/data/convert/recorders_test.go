package convert

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"example.com/diffeolab/internal/frame"
)

// oldTub has records 0 to 9, with the fields that a function gives.
func oldTub(t testing.TB, fields func(n int) string) files {
	f := files{"meta.json": `{"inputs": ["cam/image_array"]}`}
	for n := range 10 {
		f[fmt.Sprintf("%d.png", n)] = png(t, numbered(n))
		f[fmt.Sprintf("record_%d.json", n)] = fmt.Sprintf(`{"cam/image_array": "%d.png", %s}`, n, fields(n))
	}
	return f
}

func TestTubsAreReadAsTheCarMeantThem(t *testing.T) {
	steering := func(n int) string { return fmt.Sprintf(`"steering": %d, "throttle": 1`, n) }
	excluded, powerCut := oldTub(t, steering), oldTub(t, steering)
	excluded["exclude.json"] = "[5, 4, 3]"
	powerCut["record_9.json"], powerCut["record_8.json"], powerCut["7.png"] = "", "\x00\x00", ""
	notFinite := oldTub(t, steering)
	notFinite["record_4.json"] = `{"cam/image_array": "4.png", "note": "NaN \" NaN", "steering": NaN, "throttle": 1, "range": -Infinity}`
	piloted := oldTub(t, func(n int) string {
		return fmt.Sprintf(`"user/angle": %d, "user/throttle": 1, "user/mode": %q`, n, []string{"user", "local_pilot", "user", "user"}[n/3])
	})
	restarted := oldTub(t, func(n int) string {
		return fmt.Sprintf(`"user/angle": %d, "timestamp": "2019-04-05 20:2%d:06.%d00000"`, n, min(n/3, 2), n)
	})
	for n := range 3 {
		restarted[fmt.Sprintf("%d.png", n)] = png(t, frame.New(frame.Size{Width: 4, Height: 4}, 3))
	}
	for _, c := range []struct {
		files
		pairs, note string
	}{
		{excluded, "0>1 1>2 6>7 7>8 8>9", "3 deleted records"},
		{powerCut, "0>1 1>2 2>3 3>4 4>5 5>6", "2 records were lost"},
		{notFinite, "0>1 1>2 2>3 3>4 5>6 6>7 7>8 8>9", ""},
		{piloted, "0>1 1>2 2>3 6>7 7>8 8>9", "drove for 3 frames"},
		{restarted, "3>4 4>5 6>7 7>8 8>9", "3 records were left out"},
	} {
		if got := mustConvert(t, c.write(t, t.TempDir()), asGiven); got.pairs() != c.pairs || !got.said(c.note) {
			t.Errorf("want %s and %q, got %s and %v", c.pairs, c.note, got.pairs(), got.Notes)
		}
	}
}

func TestLeRobotLeavesOutStrayAndUnfinishedTables(t *testing.T) {
	f := leRobotWithImages(t)
	table := f["data/chunk-000/episode_000001.parquet"]
	f["meta/info.json"] = strings.Replace(f["meta/info.json"], "{", `{"data_path": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",`, 1)
	f["meta/episodes.jsonl"] = `{"episode_index": 1}` + "\r" + `{"episode_index": 3}` + "\n" + `{"episode_in`
	f["data/chunk-000/file-000.parquet"], f["data/chunk-001/episode_000071.parquet"] = table, table
	f["data/chunk-001/episode_000003.parquet"] = table[:len(table)/2]
	c := mustConvert(t, f.write(t, t.TempDir()), asGiven)
	if c.pairs() != "4>5 5>6 6>7 8>9 9>10 10>11" || !c.said(`"file-000.parquet", "episode_000071.parquet"`) || !c.said("episode_000003.parquet was never finished") {
		t.Errorf("pairs %s; notes %v", c.pairs(), c.Notes)
	}
}

func TestArraysOfWideColourAreScaledByOneRange(t *testing.T) {
	array := func(description, shape, values string) string {
		return fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-117s\n%s", "{'descr': '"+description+"', 'fortran_order': False, 'shape': "+shape+", }", values)
	}
	var tenBits []byte
	for n := range 8 {
		for _, level := range numbered(n).Pix {
			tenBits = append(tenBits, level<<2, level>>6)
		}
	}
	f := files{"images.npy": array("<u2", "(8, 6, 8, 3)", string(tenBits)), "actions.npy": array("|S1", "(7,)", "aaabbbb")}
	c := mustConvert(t, f.write(t, t.TempDir()), func(s *Settings) { s.Holdout = 0 })
	im, err := c.Image(2)
	if err != nil || im.Channels != 3 || c.Steps[2].Command != "a" || c.Steps[3].Command != "b" {
		t.Fatalf("%d channels, steps %v, %v", im.Channels, c.Steps, err)
	}
	for i, want := range numbered(2).Pix {
		if math.Abs(float64(im.Pix[i])-float64(want)) > 1 {
			t.Fatalf("byte %d is %d, want %d", i, im.Pix[i], want)
		}
	}
}
