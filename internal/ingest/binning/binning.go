// Package binning turns continuous commands into a few named ones.
package binning

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
)

// LeastPairs is the fewest training pairs, out of n, that an automatic command may have.
func LeastPairs(n int) int { return min(max(10, n/100), 50, max(1, n/4)) }

// Count is how many commands n training pairs can support. More commands fit
// the motion more closely, but each map is then learned from fewer pairs.
func Count(n, dimensions int) int {
	most := 9
	if dimensions > 1 {
		most = 16
	}
	return min(max(3, int(math.Round(math.Sqrt(float64(n)/20)))), most)
}

// FromEdges makes the bins between ascending edges.
func FromEdges(edges []float64) *robotlog.Bins {
	bins := &robotlog.Bins{Edges: edges, Names: []string{"any"}}
	for i, edge := range edges {
		if i == 0 {
			bins.Names[0] = "below " + Number(edge)
		}
		if i+1 < len(edges) {
			bins.Names = append(bins.Names, Number(edge)+" to "+Number(edges[i+1]))
		} else {
			bins.Names = append(bins.Names, Number(edge)+" and above")
		}
	}
	return bins
}

// Number writes v as briefly as it can be read back.
func Number(v float64) string {
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e15) {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// Rounded keeps of v the given number of digits of scale.
func Rounded(v, scale float64, digits int) float64 {
	if !(scale > 0) || math.IsInf(scale, 0) {
		return v
	}
	places := digits - 1 - int(math.Floor(math.Log10(scale)))
	out, err := strconv.ParseFloat(fmt.Sprintf("%.0fe%d", v*math.Pow10(places), -places), 64)
	if err != nil {
		return v
	}
	if out == 0 {
		return 0 // not -0
	}
	return out
}

// Distinct returns the few values that nearly all the commands take, in
// order, or nil if they are continuous or more than most.
func Distinct(commands [][]float64, most int) [][]float64 {
	commands = lists.Where(commands, func(row []float64) bool { return row != nil })
	if len(commands) == 0 {
		return nil
	}
	// Values that differ only by rounding, as differences of targets do, count as one.
	largest := make([]float64, len(commands[0]))
	for _, row := range commands {
		for d, v := range row {
			largest[d] = max(largest[d], math.Abs(v))
		}
	}
	compare := func(a, b []float64) int {
		for d := range a {
			if order := cmp.Compare(math.Round(a[d]/largest[d]*grid), math.Round(b[d]/largest[d]*grid)); order != 0 {
				return order
			}
		}
		return 0
	}
	slices.SortStableFunc(commands, compare)
	groups := lists.Cut(commands, func(a, b []float64) bool { return compare(a, b) != 0 })
	slices.SortStableFunc(groups, func(a, b [][]float64) int { return len(b) - len(a) })
	var values [][]float64
	covered := 0
	for _, group := range groups[:min(most, len(groups))] {
		value := slices.Clone(group[0])
		for d := range value {
			value[d] = Rounded(value[d], largest[d], 6)
		}
		values, covered = append(values, value), covered+len(group)
	}
	// Among few commands every value is frequent, so they must also repeat.
	if 100*covered < 95*len(commands) || 2*len(groups) > len(commands) {
		return nil
	}
	slices.SortFunc(values, slices.Compare)
	return values
}

// grid is the number of steps, up to a value's largest, within which commands
// are equal. It is prime, so that round values do not fall on its boundaries.
const grid = 30011

// FromCentres makes bins around centres, named by their values. Fields name the
// dimensions, and digits is how many to show where that tells the centres apart.
func FromCentres(centres [][]float64, scales []float64, fields []string, digits int) *robotlog.Bins {
	bins := &robotlog.Bins{Centres: centres, Scales: scales}
	labels, largest := shortNames(fields), make([]float64, len(fields))
	for _, centre := range centres {
		for d, v := range centre {
			largest[d] = max(largest[d], math.Abs(v))
		}
	}
	for last := digits + 4; digits <= last; digits++ {
		bins.Names = nil
		for _, centre := range centres {
			var terms []string
			for d, v := range centre {
				v = Rounded(v, largest[d], digits)
				if len(centre) == 1 {
					terms = append(terms, Number(v))
				} else if v != 0 {
					terms = append(terms, labels[d]+"="+Number(v))
				}
			}
			if name := cmp.Or(strings.Join(terms, " "), "zero"); len(terms) <= 3 && !slices.Contains(bins.Names, name) {
				bins.Names = append(bins.Names, name)
			}
		}
		if len(bins.Names) == len(centres) {
			return bins
		}
	}
	bins.Names = nil
	for i := range centres {
		bins.Names = append(bins.Names, fmt.Sprintf("cluster %d", i+1))
	}
	return bins
}

// shortNames drops what the paths share: "/cmd_vel.linear.x" becomes "linear.x".
func shortNames(paths []string) []string {
	shared := paths[0]
	for _, path := range paths {
		for !strings.HasPrefix(path, shared) {
			shared = shared[:len(shared)-1]
		}
	}
	cut := strings.LastIndexAny(shared, "./") + 1
	return lists.Map(paths, func(path string) string { return path[cut:] })
}
