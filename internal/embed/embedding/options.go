package embedding

import (
	"reflect"
	"slices"

	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/invalid"
)

// The methods that are not baselines. Each of warping's other solvers is a method too.
const (
	Automatic = "auto"
	Warping   = "warping"
)

// Options are the settings of a fit. Dim, Components, Landmarks, Neighbours and
// Smoothing apply to the baselines as well.
type Options struct {
	Method string  `toml:"method" choices:"auto,warping,spectral,maxdet,pca,kpca,tica,ktica,isomap,st-isomap" doc:"auto warps as far as the series supports; it follows dim, components, smoothing and loops, and any other of warping's settings selects warping. spectral and maxdet are warping's other solvers. The rest are baselines, which follow dim, components, smoothing, landmarks and neighbours; for kpca and ktica, width is in units of the samples' RMS spread, and for tica and ktica, ridge is a share of the mean variance."`
	Scale  Scaling `toml:"scale" choices:"auto,none,standard" doc:"standard gives every column the same variance. auto does so if the columns seem to be in different units, leaves out columns that only drift and, for the method auto, takes square roots of counts."`
	warping.Options
	Lag         int                 `toml:"lag" doc:"For tica and ktica: samples between those that are compared. 0 is 1.5 times the smoothing, and at least 1."`
	Nodes       int                 `toml:"nodes" doc:"For isomap and st-isomap: the most samples in the neighbour graph. The others are embedded as new ones would be. 0 is 20,000."`
	Window      int                 `toml:"window" doc:"For st-isomap: samples on either side that are compared along with each."`
	Common      float64             `toml:"common" doc:"For st-isomap: the divisor of distances between common temporal neighbours."`
	Adjacent    float64             `toml:"adjacent" doc:"For st-isomap: the further divisor of distances between consecutive samples."`
	LabelMethod warping.LabelMethod `toml:"label_method" choices:"drift,quadratic" doc:"drift corrects an affine function of the embedding. quadratic is the slides' method, which does not use the embedding."`
}

// Defaults returns the default settings.
func Defaults() Options {
	return Options{Method: Automatic, Scale: Auto, Options: warping.Defaults(), Window: 1, Common: 1.5, Adjacent: 1, LabelMethod: warping.Drift}
}

// IsBaseline reports whether the method is one of package baselines'.
func (o Options) IsBaseline() bool {
	return !slices.Contains([]string{Automatic, Warping, string(warping.Spectral), string(warping.MaxDet)}, o.Method)
}

// method is the one that runs. A setting that only warping has asks for warping.
func (o Options) method() string {
	plain := Defaults()
	plain.Dim, plain.Components, plain.Smoothing, plain.Loops = o.Dim, o.Components, o.Smoothing, o.Loops
	if o.Method == Automatic && (!reflect.DeepEqual(o.Options, plain.Options) || o.LabelMethod != plain.LabelMethod) {
		return Warping
	}
	return o.Method
}

// Check returns an *invalid.Error for the first impossible setting.
func (o Options) Check() error {
	const maxWindow = 50
	switch {
	case o.Dim < 1:
		return invalid.Setting("dim", "must be at least 1")
	case o.Lag < 0:
		return invalid.Setting("lag", "must not be negative")
	case o.Nodes < 0:
		return invalid.Setting("nodes", "must not be negative")
	case o.Window < 0 || o.Window > maxWindow:
		return invalid.Setting("window", "must be from 0 to %d", maxWindow)
	case !(o.Common >= 1):
		return invalid.Setting("common", "must be at least 1")
	case !(o.Adjacent >= 1):
		return invalid.Setting("adjacent", "must be at least 1")
	}
	return o.Options.Check()
}

// Ignored lists the keys of the settings that the method does not use.
func (o Options) Ignored() []string {
	unused := []string{"lag", "nodes", "window", "common", "adjacent"}
	if !o.IsBaseline() {
		return unused
	}
	unused = append(unused, "prior", "solver", "basis", "kernel", "degree", "loops", "label_method",
		"width", "ridge", "landmarks", "neighbours")
	used := map[baselines.Method][]string{
		baselines.KPCA:       {"width", "landmarks"},
		baselines.TICA:       {"lag", "ridge"},
		baselines.KernelTICA: {"lag", "ridge", "width", "landmarks"},
		baselines.Isomap:     {"neighbours", "nodes", "landmarks"},
		baselines.STIsomap:   {"neighbours", "nodes", "landmarks", "window", "common", "adjacent"},
	}[baselines.Method(o.Method)]
	return slices.DeleteFunc(unused, func(key string) bool { return slices.Contains(used, key) })
}
