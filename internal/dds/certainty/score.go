package certainty

import (
	"math"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/dds/model"
)

// IoU returns the intersection over union of the regions that phi and truth
// call unpredictable. It is NaN if both are empty.
func IoU(phi, truth *model.Map) float64 {
	var both, either float64
	for i, c := range phi.Certainty {
		doubted, hidden := c < model.Sure, truth.Certainty[i] < model.Sure
		if doubted && hidden {
			both++
		}
		if doubted || hidden {
			either++
		}
	}
	return both / either
}

// AUC returns the probability that a truly predictable pixel has more
// certainty than an unpredictable one. It is NaN unless there are both.
func AUC(phi, truth *model.Map) float64 {
	scores, predictable := make([]float64, len(phi.Certainty)), make([]bool, len(phi.Certainty))
	for i, c := range phi.Certainty {
		scores[i], predictable[i] = float64(c), truth.Certainty[i] >= model.Sure
	}
	if share := truth.SureShare(); share == 0 || share == 1 {
		return math.NaN()
	}
	stat.SortWeightedLabeled(scores, predictable, nil)
	truePositives, falsePositives, _ := stat.ROC(nil, scores, predictable, nil)
	return integrate.Trapezoidal(falsePositives, truePositives)
}

// A Bin is the pixels whose certainty lies in one interval, counted from 0.
type Bin struct {
	Interval, Pixels int
	// Certainty is their mean, and Right the share of them whose source was found.
	Certainty, Right float64
}

// Reliability sorts the pixels of m's maps into equal intervals of certainty,
// and returns those that have any. A pixel is right if it is truly predictable
// and within so many pixels of the truth.
func Reliability(m, truth *model.Model, intervals int, within float64) []Bin {
	bins := make([]Bin, intervals)
	for _, motion := range m.Motions {
		known := truth.Motion(motion.Command)
		if known == nil || truth.Size != m.Size {
			continue
		}
		for _, direction := range model.Directions {
			phi, exact := motion.Map(direction), known.Map(direction)
			for i, c := range phi.Certainty {
				bin := &bins[min(intervals-1, int(float64(c)*float64(intervals)))]
				bin.Pixels++
				bin.Certainty += float64(c)
				if exact.Certainty[i] >= model.Sure && phi.Apart(exact, i) <= within {
					bin.Right++
				}
			}
		}
	}
	var filled []Bin
	for i, bin := range bins {
		if n := float64(bin.Pixels); n > 0 {
			filled = append(filled, Bin{i, bin.Pixels, bin.Certainty / n, bin.Right / n})
		}
	}
	return filled
}
