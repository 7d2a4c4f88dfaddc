package convert

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	stdpng "image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/tolog"
	"example.com/diffeolab/internal/invalid"
	"example.com/diffeolab/internal/store/robotlog"
)

func TestPlainFolder(t *testing.T) {
	c := mustConvert(t, plainLog(t).write(t, t.TempDir()), nil)
	if c.Size != frameSize || c.Lag != 0 || c.Bins != nil || len(c.Steps) != 20 || !slices.Equal(c.StateNames, []string{"pan"}) {
		t.Fatalf("the header is %+v", c.Header)
	}
	for k, step := range c.Steps {
		im, _ := c.Image(k)
		command, split := commandAt(k+1), robotlog.Train
		if k >= 16 {
			split = robotlog.Test
		}
		if k == 19 {
			command = ""
		}
		if !bytes.Equal(im.Pix, numbered(k+1).Pix) || step.Command != command || step.Split != split || step.State[0] != float64(k+1)/4 {
			t.Errorf("step %d is %+v", k, step)
		}
	}
}

func TestFoldersAsPeopleSaveThemGiveTheSameBytes(t *testing.T) {
	clean := plainLog(t)["log.csv"]
	want := mustConvert(t, plainLog(t).write(t, t.TempDir()), nil).bytes
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	lines := strings.SplitAfter(clean, "\n")
	slices.Sort(lines[1:])
	for form, text := range map[string]string{
		"spreadsheet":     "\ufeffRun 7;;;\r\n;;;\r\n" + replace(".png", ".png", ",", ";", ".", ",", "\n", "\r\n", "image", "Image "),
		"Windows paths":   replace("vidéo/", `vidéo\`),
		"another machine": replace("vidéo/", `C:\Users\Zoë\run 7\vidéo\`),
		"macOS names":     replace("é", "e\u0301", "à", "a\u0300"),
		"capitals":        replace("vidéo", "VIDÉO", ".png", ".PNG"),
		"sorted as text":  strings.Join(lines, ""),
		"no image column": replace("image,", "id,", "vidéo/", "", ".png", ""),
	} {
		f := plainLog(t)
		f["log.csv"] = text
		if !bytes.Equal(mustConvert(t, f.write(t, t.TempDir()), nil).bytes, want) {
			t.Errorf("%s gives another log", form)
		}
	}
}

func TestALogCutOffInItsLastRowKeepsTheOthers(t *testing.T) {
	f := plainLog(t)
	whole := f["log.csv"]
	for _, end := range []string{"vidéo/2", "vidéo/20.png", "vidéo/20.png,=l"} {
		f["log.csv"] = whole[:strings.Index(whole, "vidéo/20")] + end
		if c := mustConvert(t, f.write(t, t.TempDir()), nil); len(c.Steps) != 19 || !c.said("line 21, is incomplete") {
			t.Errorf("%q: %d frames, and the notes %v", end, len(c.Steps), c.Notes)
		}
	}
	f["log.csv"] = "image,command\n" + strings.Repeat("vidéo/1.png,go\n", 9) + "vidéo/2.png"
	if c := mustConvert(t, f.write(t, t.TempDir()), nil); len(c.Steps) != 10 {
		t.Errorf("a last frame without a command was lost")
	}
}

func TestImagesOutsideThePathAreDeclared(t *testing.T) {
	folder := plainLog(t).write(t, t.TempDir())
	if c := mustConvert(t, filepath.Join(folder, "log.csv"), nil); !slices.Contains(c.Reads, filepath.Join(folder, "vidéo", "20.png")) {
		t.Errorf("the job declared only %q", c.Reads)
	}
}

func TestBadInputIsNamedAndLeavesNothing(t *testing.T) {
	huge := []byte(png(t, frame.New(frame.Size{Width: 20000, Height: 1}, 1)))
	for want, spoil := range map[string]func(files){
		"log.csv, line 13: @/vidéo/12.png: the image is missing":        func(f files) { delete(f, "vidéo/12.png") },
		"log.csv, line 20: @/vidéo/19.png: the image cannot be read":    func(f files) { f["vidéo/19.png"] = f["vidéo/19.png"][:60] },
		"log.csv, line 2: @/vidéo/1.png: this is not a PNG, JPEG":       func(f files) { f["vidéo/1.png"] = "" },
		"log.csv, line 6: @/vidéo/5.png: the frame is 4x4, but the":     func(f files) { f["vidéo/5.png"] = png(t, frame.New(frame.Size{Width: 4, Height: 4}, 3)) },
		"5.png: the image cannot be read: a frame of 20000x1 pixels is": func(f files) { f["vidéo/5.png"] = string(huge) },
		"log.csv, line 4: the row names no image":                       func(f files) { f["log.csv"] = strings.Replace(f["log.csv"], "vidéo/3.png", "", 1) },
		`log.csv, line 6, column "pan": "1.25m" is not a number`:        func(f files) { f["log.csv"] = strings.Replace(f["log.csv"], "1.25", "1.25m", 1) },
		"log.csv is empty: it has no rows":                              func(f files) { f["log.csv"] = "image,command\n" },
		"log.csv is empty":                                              func(f files) { f["log.csv"] = "" },
		"a folder needs a log.csv":                                      func(f files) { delete(f, "log.csv") },
		`choose one with --command from "move"`:                         func(f files) { f["log.csv"] = strings.Replace(f["log.csv"], "command", "move", 1) },
		`the command "up", first given at frame 1, has too few pairs`:   func(f files) { f["log.csv"] = strings.Replace(f["log.csv"], "=left", "up", 1) },
	} {
		f := plainLog(t)
		spoil(f)
		folder := f.write(t, t.TempDir())
		result, err := convert(t, folder, nil)
		if want = filepath.FromSlash(strings.ReplaceAll(want, "@", folder)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if left, _ := os.ReadDir(result.Dir); len(left) > 0 {
			t.Errorf("%s: %v was left behind", want, left)
		}
	}
}

func TestCheckBlamesTheSetting(t *testing.T) {
	for key, change := range map[string]func(*Settings){
		"holdout":  func(s *Settings) { s.Holdout = 1 },
		"bins":     func(s *Settings) { s.Bins = []float64{1, 1} },
		"range":    func(s *Settings) { s.Range = []float64{3} },
		"interval": func(s *Settings) { s.Interval.Frames, s.Pairing = 2, tolog.ByStill },
	} {
		s := Settings{Settings: tolog.Defaults()}
		change(&s)
		if blamed, ok := errors.AsType[*invalid.Error](check(s)); !ok || blamed.Key != key {
			t.Errorf("a bad %s gives %v", key, check(s))
		}
	}
}

func TestAConvertedLogPassesThrough(t *testing.T) {
	folder := plainLog(t).write(t, t.TempDir())
	first := mustConvert(t, folder, nil)
	if !bytes.Equal(mustConvert(t, first.Dir, nil).bytes, first.bytes) {
		t.Error("converting a log again changed it")
	}
	for _, change := range []func(*Settings){
		func(s *Settings) { s.Holdout = 0 },
		func(s *Settings) { s.Size = frame.Size{Width: 4, Height: 3} },
		func(s *Settings) { s.Interval.Frames = 1; s.Lag = new(1) },
	} {
		again, direct := mustConvert(t, first.Path(), change), mustConvert(t, folder, change)
		if fmt.Sprint(again.Size, again.Steps, again.numbers) != fmt.Sprint(direct.Size, direct.Steps, direct.numbers) {
			t.Errorf("from the log: %v\nfrom the folder: %v", again.Steps, direct.Steps)
		}
	}

	damaged := slices.Clone(first.bytes)
	damaged[bytes.Index(damaged, numbered(9).Pix)+5]++
	for want, content := range map[string][]byte{"x.parquet, row 1: ": damaged, "x.parquet is not a whole Parquet file": damaged[:900]} {
		_, err := convert(t, filepath.Join(files{"x.parquet": string(content)}.write(t, t.TempDir()), "x.parquet"), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func parquetBytes[Row any](t testing.TB, rows []Row) string {
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, parquet.Compression(&parquet.Snappy)); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestParquetTablesGiveTheSameBytesAsTheFolder(t *testing.T) {
	type common struct {
		Command *string `parquet:"command"`
		Time    float64 `parquet:"time"`
		Pan     float32 `parquet:"pan"`
	}
	type encoded struct {
		common
		Image []byte `parquet:"image,optional"`
	}
	type raw struct {
		common
		Pixels        []byte `parquet:"pixels,dict"`
		Width, Height int
	}
	var encodedRows []encoded
	var rawRows []raw
	for n := 1; n <= 20; n++ {
		row := common{new(commandAt(n)), float64(n) / 10, float32(n) / 4}
		encodedRows, rawRows = append(encodedRows, encoded{row, []byte(png(t, numbered(n)))}), append(rawRows, raw{row, numbered(n).Pix, 8, 6})
	}
	want := mustConvert(t, plainLog(t).write(t, t.TempDir()), nil).bytes
	for _, content := range []string{parquetBytes(t, encodedRows), parquetBytes(t, rawRows)} {
		if !bytes.Equal(mustConvert(t, files{"log.parquet": content}.write(t, t.TempDir()), nil).bytes, want) {
			t.Error("the logs differ")
		}
	}
}

func TestSixteenBitDepthFiles(t *testing.T) {
	depth := &image.Gray16{Pix: []byte{0, 0, 0x03, 0xe8, 0x05, 0xdc, 0x07, 0xd0}, Stride: 8, Rect: image.Rect(0, 0, 4, 1)}
	var file bytes.Buffer
	if err := stdpng.Encode(&file, depth); err != nil {
		t.Fatal(err)
	}
	c := mustConvert(t, files{"d.png": file.String(), "log.csv": "depth,command\n" + strings.Repeat("d.png,go\n", 9)}.write(t, t.TempDir()), nil)
	if im, _ := c.Image(0); !c.Masked || c.Sensor.Near != 1 || c.Sensor.Far != 2 || !slices.Equal(im.Pix, []uint8{0, 1, 128, 255}) {
		t.Errorf("0, 1, 1.5 and 2 m became %v under %+v", im.Pix, c.Sensor)
	}
}
