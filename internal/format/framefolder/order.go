package framefolder

import (
	"cmp"
	"math"
	"os"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// InOrder is given what Images returns. It keeps that order unless the pictures
// run on more smoothly in the order of plain text, as they do when the names are
// times whose last zeros were dropped: 12_5, 12_55, 12_6.
func InOrder(l *recording.Listed, paths []string, episodes []int) []string {
	order := stats.Indices(len(paths))
	slices.SortStableFunc(order, func(a, b int) int {
		byName := strings.Compare(paths[a], paths[b])
		if episodes == nil {
			return byName
		}
		return cmp.Or(episodes[a]-episodes[b], byName)
	})
	if !IsSmoother(paths, order) {
		return paths
	}
	l.Notef("The frames are in the order of their names as text, in which the pictures run on more smoothly than by number.")
	return lists.Map(order, func(i int) string { return paths[i] })
}

// IsSmoother reports whether images clearly continue one another better in
// another order than as listed. It compares some of the steps that only one order has.
func IsSmoother(paths []string, order []int) bool {
	const clearly = 0.75 // of the difference; unrelated pictures give about 1
	var own, other [][2]int
	shared := make([]bool, len(paths))
	for k := 1; k < len(order); k++ {
		shared[order[k-1]] = order[k] == order[k-1]+1
		if !shared[order[k-1]] {
			other = append(other, [2]int{order[k-1], order[k]})
		}
	}
	for i := range len(paths) - 1 {
		if !shared[i] {
			own = append(own, [2]int{i, i + 1})
		}
	}
	return len(other) > 0 && meanDifference(paths, other) < clearly*meanDifference(paths, own)
}

// meanDifference is NaN if an image cannot be read, which is reported when it is needed.
func meanDifference(paths []string, steps [][2]int) float64 {
	const most = 12 // steps, as each costs two decodings
	steps = stats.Stratify(steps, most)
	sum := 0.0
	for _, step := range steps {
		a, b := glance(paths[step[0]]), glance(paths[step[1]])
		if a == nil || len(a) != len(b) {
			return math.NaN()
		}
		for i, v := range a {
			sum += math.Abs(float64(v - b[i]))
		}
	}
	return sum / float64(len(steps))
}

// glance returns an image's readings, or else its pixels in small, or nil.
func glance(path string) []float32 {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > recording.MaxRecordBytes {
		return nil
	}
	data, _ := os.ReadFile(path) // no bytes are no image
	picture, err := imagefile.Decode(data)
	if err != nil || picture.Readings != nil {
		return picture.Readings
	}
	small := picture.WithChannels(1).Resize(frame.Size{Width: min(32, picture.Width), Height: min(24, picture.Height)})
	return lists.Map(small.Pix, func(v uint8) float32 { return float32(v) })
}
