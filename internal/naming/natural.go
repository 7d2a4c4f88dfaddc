package naming

import (
	"cmp"
	"strings"
)

// CompareNatural orders names as people do: runs of digits compare as numbers,
// so frame2 comes before frame10. Digits that follow a number and a point are
// a fraction, so the time 1.25.png comes before 1.5.png.
func CompareNatural(a, b string) int {
	x, y, fraction := a, b, false
	for x != "" && y != "" {
		m, n := leadingDigits(x), leadingDigits(y)
		if m == 0 || n == 0 {
			if order := cmp.Compare(x[0], y[0]); order != 0 {
				return order
			}
			x, y, fraction = x[1:], y[1:], false
			continue
		}
		p, q := strings.TrimLeft(x[:m], "0"), strings.TrimLeft(y[:n], "0")
		order := cmp.Or(cmp.Compare(len(p), len(q)), cmp.Compare(p, q))
		if fraction {
			order = cmp.Compare(x[:m], y[:n])
		}
		if order != 0 {
			return order
		}
		x, y = x[m:], y[n:]
		if fraction = !fraction && strings.HasPrefix(x, ".") && strings.HasPrefix(y, "."); fraction {
			x, y = x[1:], y[1:]
		}
	}
	return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(a, b))
}

func leadingDigits(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
