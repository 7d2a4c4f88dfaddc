package tolog

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/binning"
	"example.com/diffeolab/internal/ingest/pairing"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
)

// nameCommands returns each pair's letter, and puts the alphabet in the header.
func (p *planner) nameCommands(pairs []pairing.Pair) ([]string, error) {
	if c := &p.command; c.Named {
		p.Header.Commands = c.names
		return lists.Map(pairs, func(pair pairing.Pair) string { return c.names[int(pair.Values[0])] }), nil
	}
	if like := p.options.Like; like != nil && like.Bins != nil && len(p.options.Bins)+p.options.Clusters == 0 {
		if want := like.Bins.Dimensions(); want != len(p.command.fields) {
			return nil, p.errorf("the command has %d values, and the model's has %d: choose them with --command",
				len(p.command.fields), want)
		}
		return p.nameByBins(like.Bins, pairs), nil
	}
	var train [][]float64
	for _, pair := range pairs {
		if pair.To < p.timeline.Train {
			train = append(train, pair.Values)
		}
	}
	if len(train) == 0 {
		return nil, p.errorf("no two training frames form a pair: each pair needs a command, and must not cross a gap or an episode's end")
	}
	bins, err := p.chooseBins(train)
	if err != nil {
		return nil, err
	}
	return p.nameByBins(bins, pairs), nil
}

// nameByBins gives each pair the name of its bin, except that a code which the bins lack keeps its own.
func (p *planner) nameByBins(bins *robotlog.Bins, pairs []pairing.Pair) []string {
	p.Header.Bins, p.Header.Commands = bins, slices.Clone(bins.Names)
	areCodes := p.areCodes(bins.Centres)
	return lists.Map(pairs, func(pair pairing.Pair) string {
		bin := bins.Index(pair.Values)
		if !areCodes || pair.Values[0] == bins.Centres[bin][0] || len(p.Header.Commands) == MaxCommands {
			return bins.Names[bin]
		}
		code := binning.Number(pair.Values[0])
		if !slices.Contains(p.Header.Commands, code) {
			p.Header.Commands = append(p.Header.Commands, code)
		}
		return code
	})
}

// chooseBins divides the training pairs' commands into an alphabet.
func (p *planner) chooseBins(train [][]float64) (*robotlog.Bins, error) {
	c := &p.command
	fields, spreads := names(c.fields), binning.Spreads(train)
	if len(p.options.Bins) > 0 {
		if len(c.fields) > 1 {
			return nil, p.errorf("bins divide one number, and the command has %d: choose one with --command, such as --command %s", len(c.fields), shellescape.Quote(c.fields[0].Path))
		}
		return binning.FromEdges(p.options.Bins), nil
	}
	codes := slices.CompactFunc(slices.SortedFunc(slices.Values(train), slices.Compare), slices.Equal)
	if p.areCodes(codes) {
		return binning.FromCentres(codes, []float64{1}, fields, 15), nil
	}
	levels := c.levels
	if c.meaning != recording.Rate {
		levels = binning.Distinct(train, p.mostLevels())
	}
	if levels != nil {
		bins := binning.FromCentres(binning.WithoutRare(levels, spreads, train), spreads, fields, 4)
		if len(bins.Names) < len(levels) {
			p.chose("clusters", strconv.Itoa(len(levels)), "The command takes %d values, of which the rarest join their nearest, leaving %d", len(levels), len(bins.Names))
		} else {
			p.chose("clusters", strconv.Itoa(len(levels)), "The command takes %s, and each is learned apart", english.Plural(len(levels), "value", ""))
		}
		return bins, nil
	}
	clusters := cmp.Or(p.options.Clusters, binning.Count(len(train), len(fields)))
	if len(fields) > 1 {
		scales := p.scales(spreads)
		bins := binning.FromCentres(binning.Cluster(train, scales, clusters), scales, fields, 2)
		p.chose("clusters", strconv.Itoa(clusters), "Commands of %d values are clustered into %d", len(fields), len(bins.Names))
		return bins, nil
	}
	edges := binning.Edges(train, clusters)
	texts := lists.Map(edges, binning.Number)
	if len(edges) == 0 {
		p.chose("clusters", "1", "The command varies too little, or too seldom, to be divided into bins")
	} else {
		p.chose("bins", strings.Join(texts, ","), "The command is divided into %d bins", len(edges)+1)
	}
	return binning.FromEdges(edges), nil
}

// areCodes reports whether values are all those of a stated command of whole
// numbers. They are names, so a rare one must not join its neighbour.
func (p *planner) areCodes(values [][]float64) bool {
	c := &p.command
	isFraction := func(v []float64) bool { return v[0] != math.Round(v[0]) }
	isFew := len(values) > 0 && len(values) <= 2*mostLevels
	return isFew && c.stated && len(c.fields) == 1 && p.options.Clusters == 0 && !slices.ContainsFunc(values, isFraction)
}

// scales returns what to divide each value by before clustering. Where the
// commands explain the flow, values count by the motion that they cause.
// Otherwise they count alike, except that the idle joints of a long vector,
// which share a unit, are not magnified into noise.
func (p *planner) scales(spreads []float64) []float64 {
	const (
		leastWeight = 0.3 // so that a value whose effect was missed still counts
		longVector  = 7   // more than the six values of a velocity in space
	)
	weights := slices.Repeat([]float64{1}, len(spreads))
	if p.sample != nil && p.sample.flow.Flow >= explainsWell {
		for d, gain := range p.sample.flow.Gains {
			weights[d] = gain * spreads[d]
		}
	} else if len(spreads) >= longVector {
		weights = lists.Map(spreads, math.Sqrt)
	}
	scales, heaviest := make([]float64, len(spreads)), slices.Max(weights)
	for d, weight := range weights {
		scales[d] = spreads[d] / max(leastWeight, weight/heaviest)
	}
	return scales
}
