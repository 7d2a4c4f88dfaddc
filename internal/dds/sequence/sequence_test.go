package sequence

import (
	"fmt"
	"strings"
	"testing"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/store/robotlog"
)

func TestParse(t *testing.T) {
	reading := func(bins *robotlog.Bins, inputs predict.Inputs) predict.Predictor {
		return predict.FromMapFunc(model.Header{Bins: bins}, inputs, predict.Composed, nil)
	}
	binned := reading(&robotlog.Bins{Names: []string{"left", "1", "right"}, Edges: []float64{-0.2, 0.2}}, predict.Inputs{Commands: []string{"left", "1"}})
	arm := reading(nil, predict.Inputs{ValueNames: []string{"a", "b"}, StateNames: []string{"elbow", "wrist"}})
	for _, c := range []struct {
		p                      predict.Predictor
		commands, states, want string
	}{
		{binned, "left -0.4 −0.2 1", "", "[{left [] []} {left [] []} {1 [] []} {1 [] []}]"},
		{binned, "lfet", "", `no command "lfet"`},
		{binned, "Left", "", `did you mean "left"`},
		{binned, "0.5", "", `bin "right", which the model did not learn`},
		{binned, "0,5", "", "has 1 values, not 2"},
		{binned, "nan", "", `no command "nan"`},
		{binned, "", "", "at least one command"},
		{binned, "left", "3", "takes no --state"},
		{arm, "1,2 b=-3 up", "wrist=9,elbow=8", "[{ [1 2] [8 9]} { [0 -3] [8 9]} {up [] [8 9]}]"},
		{arm, "a=1 a=1", "1,2 3,4", "[{ [1 0] [1 2]} { [1 0] [3 4]}]"},
		{arm, "1,2", "", "--state elbow=NUMBER,wrist=NUMBER"},
		{arm, "1", "1,2", "a number for each of a, b"},
		{arm, "1,2", "wrist=1", "needs all of elbow, wrist"},
		{arm, "1,2", "wrst=1", `did you mean "wrist"`},
		{arm, "a=1,a=2", "1,2", "a is given twice"},
		{arm, "1,2 1,2 1,2", "1,2 1,2", "2 states for 3 commands"},
	} {
		actions, err := Parse(c.p, strings.Fields(c.commands), strings.Fields(c.states))
		if got := fmt.Sprint(actions, err); !strings.Contains(got, c.want) {
			t.Errorf("%q at %q gives %s, want %s", c.commands, c.states, got, c.want)
		}
	}
}
