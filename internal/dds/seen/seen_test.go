package seen

import (
	"math"
	"path/filepath"
	"testing"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

// A shot is a frame of a recording. The first of every recording is the same.
type shot struct{ recording, frame int }

func shots(recording, from, to, every int) (list []shot) {
	for k := from; k < to; k += every {
		list = append(list, shot{recording, k})
	}
	return list
}

// logOf draws waves that depend on the shot. Its clock starts at 0 and ticks every frames apart.
func logOf(t *testing.T, list []shot, width, every, train int) *robotlog.Log {
	header := robotlog.Header{Size: frame.Size{Width: width, Height: width * 3 / 4}, Channels: 1}
	path := filepath.Join(t.TempDir(), "log.parquet")
	w, err := robotlog.Create(path, header)
	if err != nil {
		t.Fatal(err)
	}
	for k, s := range list {
		im, phase := frame.New(header.Size, 1), float64(s.frame)*math.Sqrt(float64(1+s.recording))
		for i := range im.Pix {
			x, y := (float64(i%width)+0.5)/float64(width), (float64(i/width)+0.5)/float64(width)
			im.Pix[i] = uint8(128 + 60*math.Sin(9*x+phase) + 60*math.Sin(7*y+math.Sqrt(phase)))
		}
		step := robotlog.Step{Time: 0.05 * float64(k*every)}
		if k >= train {
			step.Split = robotlog.Test
		}
		if err := w.Append(step, im); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	log, err := robotlog.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(log.Close)
	return log
}

func TestTrainingFramesAreFoundAgain(t *testing.T) {
	const train = 200
	training, err := Record(logOf(t, shots(0, 0, 260, 1), 32, 1, train))
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		shots        []shot
		width, every int
	}{
		"the same":           {shots(0, 0, 260, 1), 32, 1},
		"larger":             {shots(0, 0, 260, 1), 64, 1},
		"a third of them":    {shots(0, 0, 260, 3), 32, 3},
		"its end":            {shots(0, 150, 260, 1), 32, 1},
		"after another":      {append(shots(1, 1, 90, 1), shots(0, 0, 260, 1)...), 32, 1},
		"another":            {shots(1, 1, 260, 1), 32, 1},
		"from the same dock": {shots(1, 0, 260, 1), 32, 1},
	} {
		seen, err := Frames(t.Context(), training, logOf(t, c.shots, c.width, c.every, 0))
		if err != nil {
			t.Fatal(err)
		}
		for k, s := range c.shots {
			nearDock := c.shots[0] == shot{1, 0} && k <= train/(landmarks-1)
			if want := s.recording == 0 && s.frame < train || nearDock; seen[k] != want {
				t.Fatalf("%s: frame %d, which is %v, is seen: %v", name, k, s, seen[k])
			}
		}
	}
}
