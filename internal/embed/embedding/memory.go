package embedding

import "example.com/diffeolab/internal/embed/baselines"

// Memory estimates the peak bytes of a fit to a series of that shape.
func (o Options) Memory(samples, readings int) int64 {
	if o.IsBaseline() {
		return BaselineMemory(samples, readings) + 24*int64(o.Landmarks)*int64(min(samples, max(o.Nodes, baselines.DefaultNodes)))
	}
	// A sample has a value and a slope per dimension for each function of the basis.
	return seriesMemory(samples, readings) + 8*int64(samples)*int64(max(o.Landmarks, 300)*(o.Dim+4))
}

// BaselineMemory estimates the peak bytes of tuning or fitting the baselines. They hold the distances between all
// samples of a short series, or else from the landmarks to a graph's nodes. A search also remembers neighbours.
func BaselineMemory(samples, readings int) int64 {
	exact := min(samples, baselines.ExactSamples)
	distances := max(exact*exact, min(samples, baselines.DefaultNodes)*min(samples, baselines.DefaultLandmarks))
	return seriesMemory(samples, readings) + 32*int64(distances) + min(16<<10*int64(samples), 128<<20)
}

func seriesMemory(samples, readings int) int64 {
	return 48<<20 + int64(samples)*int64(24*readings+600)
}
