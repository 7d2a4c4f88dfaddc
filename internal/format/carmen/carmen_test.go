package carmen

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/ros/bagtest"
	"example.com/diffeolab/internal/format/sampledata"
)

// The robot faces north and drives 0.5 m, then turns 100° left, through ±180°.
const sample = `# message formats defined: PARAM SYNC ODOM FLASER RLASER
PARAM robot_front_laser_max 50 0 host 0
ODOM 0 0 0 0.1 0.2 0 1.0 host 1.0
FLASER 3 1.5 81.91 2.5 2 3 1.5707963267948966 0 0 0 1.0 host 1.0
NEFF 10

FLASER 3 1 2 50 2 3.5 1.5707963267948966 0 0 0 1.25 host 1.25
FLASER 3 0 2 3 2 3.5 -2.9670597283903604 0 0 0 1.5 host 1.5
`

const robotLaser = `RAWLASER1 0 -1 2 1 30 0.01 0 3 1 2 30 0 1.0 host 1.0
ROBOTLASER1 0 -1 2 1 30 0.01 0 3 1 2 30 2 7 7 0 0 0 0 0 0 0 0 0.5 0.5 1000 1.0 host 1.0
ROBOTLASER1 0 -1 2 1 30 0.01 0 3 4 5 6 0.25 0 0 0 0 0 0 0 0.5 0.5 2.0 host 2.0
`

// summary describes the commands and scans of a log's only stream of images.
func summary(t testing.TB, path string) (text string, notes []string, err error) {
	log, err := Open(t.Context(), path)
	if err != nil {
		return "", nil, err
	}
	for _, s := range log.Streams() {
		if s.Images == nil {
			continue
		}
		request, wanted := recording.Request{Stream: s.Name}, make([]int, s.Count)
		for _, f := range s.Fields {
			if f.Role == recording.Command {
				request.Fields = append(request.Fields, f.Path)
			}
		}
		samples, err := log.Read(t.Context(), request)
		if err != nil {
			return "", nil, err
		}
		text += fmt.Sprint(samples[0].Times)
		for i, column := range samples[0].Columns {
			text += fmt.Sprintf(" %s %.2f", request.Fields[i], column.Numbers)
		}
		for i := range wanted {
			wanted[i] = i
		}
		err = log.Frames(t.Context(), s.Name, wanted, func(f recording.Frame) error {
			picture, err := f.Decode()
			if err != nil {
				return fmt.Errorf("%s: %w", f.Where, err)
			}
			text += fmt.Sprint(" ", picture.Readings)
			return nil
		})
		if err != nil {
			return "", nil, err
		}
	}
	return strings.ReplaceAll(text, "-0.00", "0.00"), log.Notes(), nil
}

func gzipped(t testing.TB, text string) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestMotionsAndScans(t *testing.T) {
	const flaser = "[1s 1.25s 1.5s] FLASER.forward [0.50 0.00 0.00] FLASER.turn [0.00 100.00 0.00] [1.5 NaN 2.5] [1 2 NaN] [NaN 2 3]"
	for content, want := range map[string]string{
		sample: flaser, string(gzipped(t, sample)): flaser, strings.TrimSpace(sample): flaser, strings.ReplaceAll(sample, "\n", "\r"): flaser,
		"\uFEFF" + strings.NewReplacer("\n", " \r\n", " ", "\t").Replace(sample): flaser,
		sample + robotLaser: "[1s 2s] ROBOTLASER1.forward [0.25 0.00] ROBOTLASER1.turn [0.00 0.00] [1 2 NaN] [4 5 6]",
	} {
		path := bagtest.Save(t, "a.log", []byte(content))
		if got, notes, err := summary(t, path); err != nil || got != want || notes != nil || !Detect(path) {
			t.Errorf("%q:\n got %s, %v, %v\nwant %s", content, got, notes, err, want)
		}
	}
	if Detect(bagtest.Save(t, "log.csv", []byte("image,command\na.png,left\n"))) {
		t.Error("a table was taken for a CARMEN log")
	}
}

func TestTheSensorsOwnNoReturnIsMasked(t *testing.T) {
	text := "FLASER 13 2 3" + strings.Repeat(" 51.15", 11) + " 0 0 0 0 0 0 1.0 host 1.0\n"
	got, _, err := summary(t, bagtest.Save(t, "a.log", []byte(text)))
	if want := "[2 3" + strings.Repeat(" NaN", 11) + "]"; err != nil || !strings.HasSuffix(got, want) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestCutOff(t *testing.T) {
	packed := gzipped(t, sample+strings.Repeat("NEFF 10\n", 100))
	for scans, content := range map[int][]byte{2: []byte(sample[:len(sample)-20]), 3: packed[:len(packed)-9]} {
		got, notes, err := summary(t, bagtest.Save(t, "a.log", content))
		if err != nil || strings.Count(got, "[") != 3+scans || len(notes) != 1 {
			t.Errorf("want %d scans and a note, got %s, %v, %v", scans, got, notes, err)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for bad, want := range map[string]string{
		"FLASER 3 1 2,5 50":        `a.log:7: reading 2, "2,5", is not a number`,
		"FLASER 2 1 2 50":          "a.log:7: FLASER: it has 1 more values",
		"FLASER 30 1 2 50":         "a.log:7: FLASER: the line ends before its readings",
		"FLASER 9000000000 1 2 50": "a.log:7: FLASER: it cannot have 9e+09 readings",
	} {
		_, _, err := summary(t, bagtest.Save(t, "a.log", []byte(strings.Replace(sample, "FLASER 3 1 2 50", bad, 1))))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestFreiburg(t *testing.T) {
	log, err := Open(t.Context(), sampledata.Path(t, "laser/freiburg-079-corrected.log.gz"))
	if err != nil {
		t.Fatal(err)
	}
	if s := log.find("FLASER"); s.Count != 4791 || s.Images.WrapX || math.Abs(s.Images.Sensor.Span-math.Pi) > 1e-9 {
		t.Errorf("%d scans, %+v", s.Count, s.Images)
	}
}

func FuzzLog(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(robotLaser))
	f.Add(gzipped(f, sample))
	path := filepath.Join(f.TempDir(), "fuzzed")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
		if _, _, err := summary(t, path); err != nil && !strings.Contains(err.Error(), path) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
