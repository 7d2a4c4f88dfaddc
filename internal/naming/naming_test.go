package naming

import "testing"

func TestHint(t *testing.T) {
	for name, want := range map[string]string{
		"gird":  `did you mean "grid"?`,
		"lamda": `did you mean "lambda"?`,
		"GRID":  `did you mean "grid"?`,
		"delta": `did you mean "model.delta"?`,
		"x":     `choose from "grid", "lambda", "model.delta"`,
	} {
		if got := Hint(name, []string{"grid", "lambda", "model.delta"}); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestCompareNatural(t *testing.T) {
	want := []string{"1.25.png", "1.5.png", "1.png", "2.png", "010.png", "10.png", "a2_9", "a2_10", "a10_1", "b"}
	for i, a := range want {
		for j, b := range want {
			if got := CompareNatural(a, b); (got < 0) != (i < j) || (got == 0) != (i == j) {
				t.Errorf("%s against %s: %d", a, b, got)
			}
		}
	}
}
