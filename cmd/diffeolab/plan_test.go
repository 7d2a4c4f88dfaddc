package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/simcamera"
	"example.com/diffeolab/internal/store/robotlog"
)

// exits runs diffeolab with some input, requires an exit code, and returns the standard output and error.
func (p project) exits(code int, input string, args ...string) (stdout, stderr string) {
	p.t.Helper()
	cmd, problems := p.command(args...)
	var out bytes.Buffer
	cmd.Stdin, cmd.Stdout = strings.NewReader(input), &out
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("%s: %v, want exit code %d\n%s%s", cmd, err, code, &out, problems)
	}
	return out.String(), problems.String()
}

func (p project) writeImage(name string, im frame.Image) {
	var png bytes.Buffer
	check(p.t, im.EncodePNG(&png))
	check(p.t, os.WriteFile(p.path(name), png.Bytes(), 0o666))
}

func TestPlanRefusesAGoalOutOfViewUnlessALogLeadsThere(t *testing.T) {
	t.Parallel()
	c, p := simcamera.Default(), newProject(t, "")
	c.Size, c.Scenes, c.Motions = frame.Size{Width: 64, Height: 48}, []string{"forest"}, []string{"pan"}
	c.Episodes, c.Pairs, c.Step, c.Travel = 1, 300, 10, 50
	world, err := simcamera.New(c)
	check(t, err)
	truth, _ := world.Truth()
	check(t, truth.Write(p.path("model.parquet")))
	check(t, world.WriteLog(t.Context(), p.path("tour.parquet"), 0, 0))
	e, err := world.Errand(0, 0, 0)
	check(t, err)
	p.writeImage("start.png", e.See())
	p.writeImage("goal.png", e.Goal)

	if _, problem := p.exits(4, "", "plan", ".", "start.png", "goal.png"); !strings.Contains(problem, "no plan reaches") {
		t.Error(problem)
	}
	if printed, _ := p.exits(4, "", "plan", ".", "start.png", "goal.png", "--json"); !strings.HasPrefix(printed, `{"reachable":false,"commands":[]`) {
		t.Error(printed)
	}
	printed, _ := p.exits(0, "", "plan", ".", "start.png", "goal.png", "--via", "tour.parquet", "--json")
	var found reply
	check(t, json.Unmarshal([]byte(printed), &found))
	check(t, e.Do(found.Commands...))
	if e.Miss() > 1 || len(found.Waypoints) == 0 {
		t.Errorf("%s misses by %.1f steps", printed, e.Miss())
	}
	requests := `{"op": "observe", "image": "start.png"}` + "\n" + `{"op": "plan", "goal": "goal.png"}`
	if served, _ := p.exits(0, requests, "serve", ".", "--via", "tour.parquet"); !strings.HasSuffix(served, "\n"+printed) {
		t.Errorf("serve replies %s, and plan prints %s", served, printed)
	}

	p.exits(0, "", "plan", ".", "start.png", "goal.png", "--via", "tour.parquet")
	_, err = readImage(p.path("plan.png"), model.Header{})
	check(t, err)
	p.exits(2, "", "plan", ".", "start.png", "start.png", "--name", "plan")
	p.exits(2, "", "plan", ".", "start.png", "missing.png")
}

func TestStoredModelsPlanAndServe(t *testing.T) {
	t.Parallel()
	p := storedProject(t)
	log, err := robotlog.Open(p.path("log.parquet"))
	check(t, err)
	defer log.Close()
	const heldOut = 70
	for name, k := range map[string]int{"now.png": heldOut, "next.png": heldOut + 1} {
		im, err := log.Image(k)
		check(t, err)
		p.writeImage(name, im)
	}
	step := log.Steps[heldOut]
	requests := fmt.Sprintf(`{"op": "observe", "image": "now.png", "state": {"pan": %[1]v}}
		{"op": "predict", "commands": [%[2]q], "out": "predicted.png"}
		{"op": "plan", "goal": "next.png"}
		{"op": "observe", "image": "next.png", "command": %[2]q, "state": [%[1]v]}`, step.State[0], step.Command)
	for _, kind := range []string{"pooled", "state", "hybrid", "warping"} {
		printed, _ := p.exits(0, requests, "serve", kind+".parquet")
		var replies [4]reply
		for i, line := range strings.SplitN(printed, "\n", len(replies)) {
			check(t, json.Unmarshal([]byte(line), &replies[i]))
		}
		planned := strings.Join(replies[2].Commands, " ") == step.Command
		if kind == "warping" {
			planned = strings.Contains(replies[2].Error, "no maps")
		}
		if !planned || replies[1].Sure < 0.5 || !replies[3].Checked || replies[3].Alarm {
			t.Errorf("%s:\n%s", kind, printed)
		}
	}
}
