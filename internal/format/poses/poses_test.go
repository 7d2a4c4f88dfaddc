package poses

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// table makes columns of rows under comma-separated names.
func table(names string, rows [][]float64) []Column {
	var columns []Column
	for d, name := range strings.Split(names, ",") {
		columns = append(columns, Column{Name: name})
		for _, row := range rows {
			columns[d].Values = append(columns[d].Values, row[d])
		}
	}
	return columns
}

func unnamed(count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("column", i+1)
	}
	return strings.Join(names, ",")
}

// A car drives 0.5 forwards and then turns 25° left, round and round, so its angle wraps.
func TestEveryFormGivesTheCarsOwnSteps(t *testing.T) {
	type place struct{ x, y, angle, sin, cos, halfSin, halfCos float64 }
	wrapped := func(p place) float64 { return math.Remainder(p.angle, 2*math.Pi) }
	for names, row := range map[string]func(p place) []float64{
		"x,y,theta":                            func(p place) []float64 { return []float64{p.x, p.y, wrapped(p)} },
		"robot_x,robot_y,robot_yaw":            func(p place) []float64 { return []float64{p.x, p.y, p.angle} },
		"X_Position,Y_Position,Pitch,Yaw,Roll": func(p place) []float64 { return []float64{p.x, p.y, 0, math.Mod(p.angle/degree, 360), 360} },
		"tx,ty,tz,qx,qy,qz,qw":                 func(p place) []float64 { return []float64{p.x, p.y, 1, 0, 0, p.halfSin, p.halfCos} },
		"posX,posY,posZ,q0,q1,q2,q3":           func(p place) []float64 { return []float64{p.x, p.y, 1, p.halfCos, 0, 0, p.halfSin} },
		"v_B_x [m/s],v_B_y [m/s],p_B_x [m],p_B_y [m],q_B_w [],q_B_x [],q_B_y [],q_B_z []": func(p place) []float64 {
			return []float64{7, 8, p.x, p.y, -p.halfCos, 0, 0, -p.halfSin}
		},
		unnamed(8):  func(p place) []float64 { return []float64{99, p.x, p.y, 1, 0, 0, p.halfSin, p.halfCos} },
		unnamed(12): func(p place) []float64 { return []float64{p.cos, -p.sin, 0, p.x, p.sin, p.cos, 0, p.y, 0, 0, 1, 0} },
	} {
		var rows [][]float64
		for p := (place{x: 3, y: -2, angle: 1}); len(rows) < 40; {
			p.sin, p.cos = math.Sincos(p.angle)
			p.halfSin, p.halfCos = math.Sincos(p.angle / 2)
			rows = append(rows, row(p))
			p.x, p.y, p.angle = p.x+0.5*p.cos, p.y+0.5*p.sin, p.angle+25*degree
		}
		columns := table(names, rows)
		layout, found := Find(columns)
		if !found || !layout.IsSure() {
			t.Errorf("%s: no pose was found", names)
			continue
		}
		want := map[string]float64{"step.x": 0.5, "step.turn_z": 25}
		for _, step := range layout.Steps(columns) {
			isWrong := func(v float64) bool { return !(math.Abs(v-want[step.Name]) < 1e-9) }
			if slices.ContainsFunc(step.Values[:39], isWrong) || !math.IsNaN(step.Values[39]) {
				t.Errorf("%s: %v", names, step)
			}
			delete(want, step.Name)
		}
		if len(want) > 0 {
			t.Errorf("%s: no steps of %v", names, want)
		}
	}
}

// Under roll, pitch and yaw, a change of roll alone turns the body about its own x, which points where yaw and pitch say.
func TestStepsInSpaceAreInTheBodysFrame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		roll, pitch, yaw := random.Float64(), 2*random.Float64()-1, 6*random.Float64()-3
		columns := table("x,y,z,roll,pitch,yaw", [][]float64{
			{0, 0, 0, roll, pitch, yaw},
			{math.Cos(yaw) * math.Cos(pitch), math.Sin(yaw) * math.Cos(pitch), -math.Sin(pitch), roll + 10*degree, pitch, yaw},
		})
		layout, _ := Find(columns)
		steps := layout.Steps(columns)
		for d, want := range []float64{1, 0, 0, 10, 0, 0} {
			if !(math.Abs(steps[d].Values[0]-want) < 1e-9) {
				t.Fatalf("%v gives %v", columns, steps)
			}
		}
	}
}

func TestAnAngleAloneIsAPoseIfItWraps(t *testing.T) {
	columns := table("heading", [][]float64{{340}, {355}, {10}, {350}})
	layout, _ := Find(columns)
	if steps := layout.Steps(columns); !layout.IsSure() || fmt.Sprintf("%.6f", steps[0].Values) != "[15.000000 15.000000 -20.000000 NaN]" {
		t.Errorf("%v gives %v", layout, steps)
	}
}

func TestOtherNumbersAreNoPose(t *testing.T) {
	for names, row := range map[string][]float64{
		"roll,pitch,yaw,throttle": {0.1, 0.2, 0.3, 0.4},
		"vx,vy,v_yaw":             {0.1, 0.2, 0.3},
		"x,y,w,z":                 {10, 20, 30, 40},
		unnamed(7):                {0.1, 0.2, 0.3, 0, 1, 0, 0},
	} {
		if layout, found := Find(table(names, [][]float64{row, row})); found && layout.IsSure() {
			t.Errorf("%s gives %v", names, layout)
		}
	}
}
