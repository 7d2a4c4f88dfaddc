package toseries

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/format/sampledata"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/series"
)

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, o Options, paths ...string) *series.Series {
	t.Helper()
	s, _, err := Read(t.Context(), paths, o, series.Holdout{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const steps = 40

func a(i int) float64 { return math.Round(1e4*math.Sin(float64(i)/5)) / 1e4 }
func b(i int) float64 { return 3 + math.Round(1e4*math.Cos(float64(i)/7))/1e4 }

func lines(header string, line func(i int) string) string {
	for i := range steps {
		header += line(i)
	}
	return header
}

func TestOnlySensorsAreRead(t *testing.T) {
	order := rand.New(rand.NewPCG(1, 1)).Perm(steps)
	for name, c := range map[string]struct {
		text    string
		options Options
	}{
		"plain":             {text: lines("a,b\n", func(i int) string { return fmt.Sprintf("%g,%g\n", a(i), b(i)) })},
		"pandas index":      {text: lines(",a,b\n", func(i int) string { return fmt.Sprintf("%d,%g,%g\n", i, a(i), b(i)) })},
		"odd clock":         {text: lines("a,Zeit,b\n", func(i int) string { return fmt.Sprintf("%g,%.3f,%g\n", a(i), float64(i)/30, b(i)) })},
		"no header":         {text: lines("", func(i int) string { return fmt.Sprintf("%d,%g,%g\n", 1700000000+i*i, a(i), b(i)) })},
		"commands":          {text: lines("time,a,move,b\n", func(i int) string { return fmt.Sprintf("%d,%g,%c,%g\n", i, a(i), "lr"[i%2], b(i)) })},
		"empty column":      {text: lines("a,dead,b\n", func(i int) string { return fmt.Sprintf("%g,NaN,%g\n", a(i), b(i)) })},
		"temperature":       {text: lines("a,T\n", func(i int) string { return fmt.Sprintf("%g,%g\n", a(i), b(i)) })},
		"named as times":    {text: lines("time,echo_time\n", func(i int) string { return fmt.Sprintf("%g,%g\n", a(i), b(i)) })},
		"named as counters": {text: lines("track,id\n", func(i int) string { return fmt.Sprintf("%g,%g\n", a(i), b(i)) })},
		"wrapping counters": {text: lines("a,nsecs,seq,b\n", func(i int) string { return fmt.Sprintf("%g,%d,%d,%g\n", a(i), i*37%100, i%16, b(i)) })},
		"truth":             {lines("a,x,b\n", func(i int) string { return fmt.Sprintf("%g,%g,%g\n", a(i), -a(i), b(i)) }), Options{Truth: []string{"X"}}},
		"shuffled":          {text: lines("time,a,b\n", func(i int) string { return fmt.Sprintf("%d,%g,%g\n", order[i], a(order[i]), b(order[i])) })},
		"long":              {text: lines("time,sensor,v\n", func(i int) string { return fmt.Sprintf("%d,7,%g\n%[1]d,10,%[3]g\n", i, a(i), b(i)) })},
		"long, jittery":     {text: lines("t,who,v\n", func(i int) string { return fmt.Sprintf("%d.1,p,%g\n%[1]d.3,q,%[3]g\n", i, a(i), b(i)) })},
		"misspelt": {text: lines("time,sensor,v\n", func(i int) string {
			return fmt.Sprintf("%d,%s,%g\n%[1]d,b,%[4]g\n", i, []string{"A.", "a"}[min(i, 1)], a(i), b(i))
		})},
		"local dates": {text: lines("time,a,b\n", func(i int) string { return fmt.Sprintf("04/03/2024 10:%02d,%g,%g\n", i, a(i), b(i)) })},
		"melted": {text: lines("time,variable,value\n", func(i int) string { return fmt.Sprintf("%d,a,%g\n", i, a(i)) }) +
			lines("", func(i int) string { return fmt.Sprintf("%d,b,%g\n", i, b(i)) })},
		"binned": {lines("time,a,b\n", func(i int) string {
			return fmt.Sprintf("%.2f,%g,\n%.2f,%g,%g\n", float64(i)/10, a(i)-1, float64(i)/10+0.05, a(i)+1, b(i))
		}), Options{Step: 0.1}},
	} {
		s := read(t, c.options, write(t, t.TempDir(), "series.csv", c.text))
		want := mat.NewDense(steps, 2, nil)
		for i := range steps {
			want.SetRow(i, []float64{a(i), b(i)})
		}
		if !mat.EqualApprox(s.Readings, want, 1e-12) || s.Facts().Episodes != 1 {
			t.Errorf("%s: read %v, named %q", name, s.Facts(), s.Columns)
		}
		if name == "shuffled" && !slices.Equal(s.RowOfSample(), order) {
			t.Errorf("shuffled rows lost their numbers")
		}
	}
}

func TestEpisodes(t *testing.T) {
	row := func(first int, i int) string { return fmt.Sprintf("%d,%g\n", first, a(i)) }
	for name, text := range map[string]string{
		"named":       lines("episode,a\n", func(i int) string { return row(i/20, i) }),
		"interleaved": lines("Run,a\n", func(i int) string { return row(i%2, i) }),
		"restart":     lines("time,a\n", func(i int) string { return row(i%20, i) }),
		"gap":         lines("time,a\n", func(i int) string { return row(i+i/20*500, i) }),
	} {
		s := read(t, Options{}, write(t, t.TempDir(), "series.csv", text))
		if got := s.Stretches(); s.Width() != 1 || got[19] != 0 || got[20] != 1 || got[39] != 1 {
			t.Errorf("%s: episodes %v of %q", name, got, s.Columns)
		}
	}
}

func TestFolderOfTablesMatchesColumnsByName(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "README.md", "a,b\n1,2\n")
	write(t, dir, "runs/run10.csv", "b,a\n6,5\n")
	write(t, dir, "runs/run2.csv", "a,b\n1,2\n3,4\n")
	s := read(t, Options{}, dir)
	if got := s.Readings.RawMatrix().Data; !slices.Equal(got, []float64{1, 2, 3, 4, 5, 6}) || s.Samples[2].Episode != 1 || s.Samples[2].Number != 2 {
		t.Errorf("read %v as %+v", got, s.Samples)
	}
}

func TestFramesAreRawPixels(t *testing.T) {
	dir := t.TempDir()
	log := lines("image,command,angle\n", func(i int) string {
		var png bytes.Buffer
		image := frame.Image{Size: frame.Size{Width: 2, Height: 1}, Channels: 1, Pix: []uint8{uint8(i), 255}}
		if err := image.EncodePNG(&png); err != nil {
			t.Fatal(err)
		}
		write(t, dir, fmt.Sprintf("frames/%d.png", i), png.String())
		return fmt.Sprintf("frames/%d.png,go,%g\n", i, a(i))
	})
	bare := read(t, Options{}, filepath.Join(dir, "frames"))
	write(t, dir, "log.csv", log)
	listed := read(t, Options{Truth: []string{"angle"}}, dir)
	for i := range steps {
		if want := []float64{float64(i) / 255, 1}; !slices.Equal(bare.Readings.RawRowView(i), want) || !slices.Equal(listed.Readings.RawRowView(i), want) || listed.Truth.At(i, 0) != a(i) {
			t.Fatalf("frame %d is %v and %v, with truth %g", i, bare.Readings.RawRowView(i), listed.Readings.RawRowView(i), listed.Truth.At(i, 0))
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for want, c := range map[string]struct {
		text    string
		options Options
	}{
		"never an input":        {"a,b\n1,2\n", Options{Columns: []string{"a", "b"}, Truth: []string{"2"}}},
		`did you mean "left"`:   {"left,b\n1,2\n", Options{Truth: []string{"lft"}}},
		"no rows":               {text: "a,b\n"},
		"no column of readings": {text: "time,name\n1,x\n2,y\n"},
		"line 2":                {text: "a,b\n1,0.5 V\n2,0.6 V\n3,0.2 V\n"},
		"--time":                {"a,b\n1,2\n", Options{Step: 1}},
		"longer --step":         {lines("time,a\n", func(i int) string { return fmt.Sprintf("%d,%g\n", i, a(i)) }), Options{Step: 1e-9}},
		"time is missing":       {text: lines("time,sensor,v\n,a,1\n", func(i int) string { return fmt.Sprintf("%d,a,1\n%[1]d,b,2\n", i) })},
		"past the limit":        {text: "a,b\n1,1e300\n2,3\n"},
	} {
		if _, _, err := Read(t.Context(), []string{write(t, t.TempDir(), "series.csv", c.text)}, c.options, series.Holdout{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBluetoothTracksNeedNoFlags(t *testing.T) {
	dir := sampledata.Path(t, "bluetooth-tracks")
	found, told := read(t, Options{}, dir), read(t, Options{Time: "1", Key: "2", Value: "4", Step: 0.5, Truth: []string{"5", "6"}}, dir)
	if found.Fill()+told.Fill() == 0 || !mat.Equal(found.Readings, told.Readings) {
		t.Error("the flags that spell out the layout change the readings")
	}
	if want := (series.Facts{Samples: 1392, Readings: 12, Episodes: 9}); found.Facts() != want || found.Columns[0] != "000000000101" {
		t.Errorf("read %v, named %q", found.Facts(), found.Columns)
	}
}

func TestALogsStreamsAreChosenAsForLearning(t *testing.T) {
	dir := t.TempDir()
	for name, level := range map[string]uint8{"dark.png": 0, "bright.png": 255} {
		var file bytes.Buffer
		im := frame.Image{Size: frame.Size{Width: 1, Height: 1}, Channels: 1, Pix: []uint8{level}}
		if err := im.EncodePNG(&file); err != nil {
			t.Fatal(err)
		}
		write(t, dir, name, file.String())
	}
	log := write(t, dir, "log.csv", lines("cam.top,cam.wrist,pose.x,pose.y\n", func(i int) string {
		return fmt.Sprintf("dark.png,bright.png,%g,%g\n", a(i), b(i))
	}))
	for camera, want := range map[string]float64{"": 1, "cam.top": 0, "top": 0, "Cam.Wrist": 1} {
		if got := read(t, Options{Camera: camera}, log).Readings.At(0, 0); got != want {
			t.Errorf("camera %q shows %g, want %g", camera, got, want)
		}
	}
	s := read(t, Options{Truth: []string{"pose.y", "pose"}}, log)
	if !slices.Equal(s.TruthNames, []string{"pose.y", "pose.x"}) || s.Truth.At(3, 0) != b(3) || s.Truth.At(3, 1) != a(3) {
		t.Errorf("the truth is %v, with the row %v", s.TruthNames, s.Truth.RawRowView(3))
	}
}

func TestTheRangeOfDepthsComesFromTrainingFrames(t *testing.T) {
	// Two logs of 16-bit frames, of which the last quarter is held out and lies at the given depth.
	training := func(heldOut uint16) mat.Matrix {
		dirs := []string{t.TempDir(), t.TempDir()}
		for i := range 2 * steps {
			im := image.NewGray16(image.Rect(0, 0, 2, 1))
			im.SetGray16(0, 0, color.Gray16{Y: uint16(1000 + 7*i)})
			im.SetGray16(1, 0, color.Gray16{Y: 900})
			if i >= 60 {
				im.SetGray16(1, 0, color.Gray16{Y: heldOut})
			}
			var file bytes.Buffer
			if err := png.Encode(&file, im); err != nil {
				t.Fatal(err)
			}
			write(t, dirs[i/steps], fmt.Sprintf("%03d.png", i), file.String())
		}
		s, _, err := Read(t.Context(), dirs, Options{}, series.Holdout{Share: 0.25})
		if err != nil {
			t.Fatal(err)
		}
		return series.PickRows(s.Readings, s.Rows(false))
	}
	near, far := training(950), training(60000)
	if !mat.Equal(near, far) || math.Abs(near.At(50, 0)/near.At(0, 0)-1.35) > 0.01 {
		t.Errorf("a training sample reads %g or %g, and the first %g", near.At(50, 0), far.At(50, 0), near.At(0, 0))
	}
}
