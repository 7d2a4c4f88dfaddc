// Package tracking is the stage that shows a video's annotated frames, and the
// points that an embedding tracks through the others.
package tracking

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/embed/embedding"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/figure"
)

// Settings are the stage's settings.
type Settings struct {
	Pixels  frame.Size `toml:"pixels" doc:"Says that the labels are the x and y of points, in pixels of a frame of this size. The points are then drawn, and animated as a GIF."`
	Animate int        `toml:"animate" doc:"Number of frames in the animation."`
	figure.Settings
}

// Kind is the tracking stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "tracking",
	Doc: "Shows the frames that were labelled, or are advised for labelling. With pixels, it adds held-out frames with the tracked points, and an animation. " +
		"It draws nothing for a series that is not frames.",
	Makes: artifact.Figure,
	Roles: []pipeline.Role{
		{Name: "embedding", Doc: "The embedding.", Types: []pipeline.Type{artifact.Embedding}},
		{Name: "series", Doc: "The frames that it embeds.", Types: []pipeline.Type{artifact.Series}},
	},
	Defaults: Settings{Animate: 150},
	Check: func(s Settings) error {
		if s.Animate < 1 || s.Animate > 5000 {
			return pipeline.Invalid("animate", "must be from 1 to 5000")
		}
		return s.Check()
	},
	Run: run,
})

const across, mostMarked = 6, 24

var (
	markedLook  = chart.Look{Colour: chart.RGB(0x56b4e9), Marker: chart.Square}
	trackedLook = chart.Looks(embedding.Warping)[0]
)

// A video is frames with the points that are tracked in them.
type video struct {
	*series.Series
	tracks *mat.Dense // nil without points
	pixels frame.Size
}

// points returns a row's points as shares of the frame's width and height.
func (v video) points(row int) (points [][2]float64) {
	if v.tracks == nil {
		return nil
	}
	for xy := range slices.Chunk(v.tracks.RawRowView(row), 2) {
		points = append(points, [2]float64{(xy[0] + 0.5) / float64(v.pixels.Width), (xy[1] + 0.5) / float64(v.pixels.Height)})
	}
	return points
}

func (v video) picture(row int, look chart.Look) chart.Picture {
	caption := fmt.Sprintf("sample %d", v.Samples[row].Number)
	return chart.Picture{Image: v.Frame(row).Standard(), Caption: caption, Overlay: func(o chart.Overlay) {
		var chain []vg.Point
		for _, p := range v.points(row) {
			chain = append(chain, o.At(min(max(p[0], 0), 1), min(max(p[1], 0), 1)))
		}
		if len(chain) > 1 {
			o.Trace(look.Colour, chain...)
		}
		for _, p := range chain {
			o.Dot(p, 2.2, look)
		}
	}}
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	data, embedded, err := embedding.ReadWith(job.Input("series").Path(artifact.SeriesFile), job.Input("embedding").Path(artifact.EmbeddingFile))
	if err != nil {
		return err
	}
	marked, meaning := embedded.Marked()
	if data.Channels == 0 || marked == nil && s.Pixels.IsZero() {
		return nil
	}
	v, f := video{Series: data, pixels: s.Pixels}, chart.Figure{Simulated: data.Simulated}
	var tracked []int
	if !s.Pixels.IsZero() {
		if len(embedded.Names) == 0 || len(embedded.Names)%2 == 1 {
			return pipeline.Invalid("pixels", "needs labels whose columns are the x and y of each point, in turn")
		}
		v.tracks = embedded.Coordinates
		tracked = data.Rows(true)
		if tracked == nil {
			tracked = data.Rows(false)
		}
		f.Legend = []chart.Entry{
			{Label: "in a labelled frame", Look: markedLook, Point: true},
			{Label: "tracked", Look: trackedLook, Point: true},
		}
		if err := v.animate(job.Path("animation.gif"), tracked[:min(len(tracked), s.Animate)]); err != nil {
			return err
		}
		job.Publish("animation.gif", pipeline.Figures)
	}
	var shown []int
	var roles []string
	add := func(rows []int, role string, look chart.Look) {
		var pictures []chart.Picture
		for _, row := range rows {
			pictures = append(pictures, v.picture(row, look))
			shown = append(shown, data.Samples[row].Number)
			roles = append(roles, role)
		}
		for _, line := range chart.Grid(across, pictures...) {
			f.Rows = append(f.Rows, line)
			f.RowLabels = append(f.RowLabels, role)
		}
	}
	add(marked[:min(len(marked), mostMarked)], meaning, markedLook)
	if tracked != nil {
		add(stats.Thin(tracked, 2*across), "tracked", trackedLook)
	}
	return s.Save(job, f, table.New(table.Ints("sample", shown), table.Texts("shown_as", roles)))
}
