package bench

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/sampledata"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/robotlog"
)

var goals = flag.Int("goals", 56, "the number of goals in BenchmarkPlan; 56 are one for each scene and tenth of overlap")

// A server is diffeolab serve or its peer, running.
type server struct {
	b       *testing.B
	input   io.Writer
	replies *bufio.Reader
}

type answer struct {
	Reachable bool
	Commands  []string
	Guess     []string
	Seconds   float64 // the peer's own timing, or else the time from request to reply
	Error     string
}

// servers learns a simulated robot in one scene, and starts ours and the peer on that model.
// The simulator that it returns has the robot in the other scenes.
func servers(b *testing.B, c simcamera.Config) (ours, peer server, unseen *simcamera.Simulator) {
	c.Pairs, c.ActuatorNoise, c.ExposureDrift, c.Scenes = 240, 0.05, 0.05, simcamera.SceneNames[:1]
	training, err := simcamera.New(c)
	must(b, err)
	dir := b.TempDir()
	log, model := filepath.Join(dir, "log.parquet"), filepath.Join(dir, "results", "robot", "model.parquet")
	must(b, training.WriteLog(b.Context(), log, 0.2, 0))
	diffeolab(b, dir, "learn", log, "--name", "robot")
	c.Scenes, c.Seed = simcamera.SceneNames[1:], 301
	unseen, err = simcamera.New(c)
	must(b, err)
	ours, peer = startBoth(b, model)
	return ours, peer, unseen
}

func startBoth(b *testing.B, model string) (ours, peer server) {
	binary, err := build()
	must(b, err)
	interpreter := cmp.Or(os.Getenv("DIFFEOLAB_PYTHON"), "python3")
	return start(b, binary, "serve", model, "--lag", "0"), start(b, interpreter, "-B", filepath.Join("peers", "live.py"), model)
}

func start(b *testing.B, name string, args ...string) server {
	cmd := exec.Command(name, args...)
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	must(b, err)
	output, err := cmd.StdoutPipe()
	must(b, cmp.Or(err, cmd.Start()))
	b.Cleanup(func() { must(b, cmp.Or(input.Close(), cmd.Wait())) })
	s := server{b, input, bufio.NewReaderSize(output, 1<<20)}
	s.ask(`{"op": "reset"}`) // waits until it is up
	return s
}

func (s server) ask(format string, args ...any) (a answer) {
	line := fmt.Sprintf(format+"\n", args...)
	began := time.Now()
	_, err := io.WriteString(s.input, line)
	must(s.b, err)
	reply, err := s.replies.ReadSlice('\n')
	must(s.b, err)
	a.Seconds = time.Since(began).Seconds()
	if must(s.b, json.Unmarshal(reply, &a)); a.Error != "" {
		s.b.Fatal(a.Error)
	}
	return a
}

func inline(im frame.Image) string {
	return fmt.Sprintf(`{"width": %d, "height": %d, "pixels": %q}`, im.Width, im.Height, base64.StdEncoding.EncodeToString(im.Pix))
}

func (s server) plan(e *simcamera.Errand) answer {
	s.ask(`{"op": "reset"}`)
	s.ask(`{"op": "observe", "image": %s}`, inline(e.See()))
	return s.ask(`{"op": "plan", "goal": %s}`, inline(e.Goal))
}

// BenchmarkPlan times one plan between grey frames of 160×120, beside SIFT. Ours is the whole request, once the atlas
// is built; the peer's is only finding and matching the features. It then logs how many goals each reaches.
func BenchmarkPlan(b *testing.B) {
	for _, axes := range []int{2, 4} {
		b.Run(fmt.Sprint(axes, "-axes"), func(b *testing.B) {
			c := simcamera.Default()
			c.Grey, c.Motions, c.Episodes = true, []string{"pan", "tilt", "roll", "zoom"}[:axes], 7
			ours, peer, world := servers(b, c)
			errands := make([]simcamera.Errand, *goals)
			for n := range errands {
				low, high := simcamera.OverlapBand(n)
				var err error
				errands[n], err = world.Errand(n, low, high)
				must(b, err)
			}
			typical := func(s server) func() float64 {
				return func() float64 {
					return median(lists.Map(errands, func(e simcamera.Errand) float64 { return s.plan(&e).Seconds }))
				}
			}
			race(b, typical(ours), typical(peer))
			for _, closed := range []bool{false, true} {
				b.Logf("closed loop %v, goals reached of %d in each tenth of overlap from 20%%: %v, and by SIFT %v",
					closed, *goals/8, ours.reached(errands, closed), peer.reached(errands, closed))
			}
		})
	}
}

func (s server) reached(errands []simcamera.Errand, closed bool) (byOverlap [8]int) {
	planner := func(e *simcamera.Errand) ([]string, bool, error) {
		a := s.plan(e)
		return append(a.Commands, a.Guess...), a.Reachable, nil
	}
	for n, e := range errands {
		trip, err := e.Run(planner, closed)
		if must(s.b, err); trip.Success {
			byOverlap[n%len(byOverlap)]++
		}
	}
	return byOverlap
}

// BenchmarkServe times observe and then predict, on colour frames of 160×120 that go both ways in the requests,
// beside a script on DIS and cv2.remap. Both are timed from request to reply.
func BenchmarkServe(b *testing.B) {
	b.Run("maps", func(b *testing.B) {
		c := simcamera.Default()
		c.Episodes = 1
		ours, peer, world := servers(b, c)
		commands := lists.Map(world.Steps, func(step simcamera.Step) string { return step.Command })
		race(b, ours.following(commands, world.Frame), peer.following(commands, world.Frame))
	})
	b.Run("recent-motion", func(b *testing.B) {
		tub, dir := sampledata.Path(b, "donkey-warehouse"), b.TempDir()
		diffeolab(b, dir, "learn", tub, "--name", "car")
		diffeolab(b, dir, "learn", tub, "--until", "log", "--name", "converted")
		log, err := robotlog.Open(filepath.Join(dir, "results", "converted", "log.parquet"))
		must(b, err)
		defer log.Close()
		commands := lists.Map(log.Steps, func(step robotlog.Step) string { return step.Command })
		recorded := func(k int) frame.Image {
			im, err := log.Image(k)
			must(b, err)
			return im
		}
		ours, peer := startBoth(b, filepath.Join(dir, "results", "car", "model.parquet"))
		race(b, ours.following(commands, recorded), peer.following(commands, recorded))
	})
}

// following returns a function that gives the median seconds of observe and predict over a log's pairs.
func (s server) following(commands []string, frameAt func(k int) frame.Image) func() float64 {
	return func() float64 {
		var seconds []float64
		for k, command := range commands {
			if command == "" {
				continue
			}
			if k == 0 || commands[k-1] == "" {
				s.ask(`{"op": "reset"}`)
				s.ask(`{"op": "observe", "image": %s}`, inline(frameAt(k)))
			}
			observed := s.ask(`{"op": "observe", "image": %s, "command": %q}`, inline(frameAt(k+1)), command)
			predicted := s.ask(`{"op": "predict", "commands": [%q], "inline": true}`, command)
			seconds = append(seconds, observed.Seconds+predicted.Seconds)
		}
		return median(seconds)
	}
}
