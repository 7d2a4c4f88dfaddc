package predictions

import (
	"context"
	"fmt"
	"slices"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/chart/mapimage"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// strip draws rows of a first frame and one image for each horizon.
type strip struct {
	Settings
	log    *robotlog.Log
	detail mapimage.Detail
}

type scored struct {
	Start          int
	Model          string
	Horizon        int
	RMSE, CopyRMSE float64
}

func (s strip) observed(start int) ([]chart.Panel, error) {
	var panels []chart.Panel
	for _, horizon := range append([]int{0}, s.Horizons...) {
		im, err := s.log.Image(start + horizon)
		if err != nil {
			return nil, err
		}
		title := fmt.Sprintf("observed, %d steps on", horizon)
		switch horizon {
		case 0:
			title = fmt.Sprintf("frame %d", start)
		case 1:
			title = "observed after " + s.Rename(s.log.Steps[start].Command)
		}
		panels = append(panels, chart.Picture{Image: s.detail.Frame(im), Title: title})
	}
	return panels, nil
}

func (s strip) predicted(ctx context.Context, m predictor, start int) (panels []chart.Panel, scores []scored, err error) {
	size, pictures := m.Header().Size, map[int]*predict.Picture{}
	trial := score.Trial{Log: s.log, Model: m.Predictor, Horizons: s.Horizons}
	trial.Inspect = func(_, horizon int, predicted []texel.Texel, _ []texel.Reading) {
		pictures[horizon] = &predict.Picture{Size: size, Pixels: slices.Clone(predicted)}
	}
	windows, err := trial.Run(ctx, []int{start})
	if err != nil {
		return nil, nil, err
	}
	panels = []chart.Panel{chart.Words("predicted by\n" + m.label)}
	for h, horizon := range s.Horizons {
		picture, window := pictures[horizon], windows[h][0]
		panel := chart.Picture{Caption: fmt.Sprintf("RMSE %.3f (copy %.3f)", window.Model.Plain, window.Copy.Plain)}
		if im := picture.Image(s.log.Channels); s.Uncertain == "grey" {
			panel.Image = s.detail.Faded(im, picture.Certainty())
		} else {
			panel.Image = s.detail.Frame(im)
		}
		panels = append(panels, panel)
		scores = append(scores, scored{start, m.label, horizon, window.Model.Plain, window.Copy.Plain})
	}
	return panels, scores, nil
}
