// Package score is the stage that measures an embedding, and the baselines at
// their best, against the truth.
package score

import (
	"context"
	"fmt"
	"math"
	"strings"

	"example.com/diffeolab/internal/embed/embedding"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	Baselines  []string `toml:"baselines" choices:"auto,warping,mean,pca,kpca,tica,ktica,isomap,st-isomap,kernel-ridge" doc:"Methods to compare with. auto and warping choose their own settings, and are skipped if they made the embedding; each of the others gets those that give it the best score. kernel-ridge learns from the embedding's labelled samples, and is skipped if there are none."`
	Exhaustive bool     `toml:"exhaustive" doc:"Try every smoothing with every width or number of neighbours, with all landmarks, before walking from the best. It takes dozens of times as long."`
}

// Kind is the score stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "score",
	Doc: "Scores an embedding and the baselines against the series' truth. The error is the RMS distance from the truth over the truth's RMS spread, " +
		"after an affine alignment fitted on the training samples; coordinates in the truth's own units get no alignment. " +
		"Its table has a row per method: error, scored (held-out or in-sample), dim, labels, samples (fitted on) and settings.",
	Makes: artifact.Table,
	Roles: []pipeline.Role{
		{Name: "embedding", Doc: "The embedding to score.", Types: []pipeline.Type{artifact.Embedding}},
		{Name: "series", Doc: "The series that it embeds, with truth.", Types: []pipeline.Type{artifact.Series}},
	},
	Intermediate: true,
	Columns:      func() []string { return table.FromRows([]row{}).Names() },
	Defaults: Settings{Baselines: []string{
		embedding.Automatic, embedding.Warping, embedding.Mean, "pca", "kpca", "tica", "ktica", "isomap", "st-isomap", embedding.KernelRidge,
	}},
	Needs: func(_ Settings, inputs pipeline.Shapes) pipeline.Needs {
		shape := inputs["series"]
		memory := max(embedding.BaselineMemory(shape.Rows, shape.Columns), embedding.Defaults().Memory(shape.Rows, shape.Columns))
		return pipeline.Needs{Memory: memory, Advice: "use a series with fewer samples or a smaller size"}
	},
	Run: run,
})

type row struct {
	Method               string
	Error                float64
	Scored               string
	Dim, Labels, Samples int
	Settings             string
	Simulated            bool
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	data, embedded, err := embedding.ReadWith(job.Input("series").Path(artifact.SeriesFile), job.Input("embedding").Path(artifact.EmbeddingFile))
	if err != nil {
		return err
	}
	scorer, err := embedding.NewScorer(data)
	if err != nil {
		return err
	}
	scorer.Exhaustive = s.Exhaustive
	own, err := scorer.Score(embedded)
	if err != nil {
		return err
	}
	facts := data.Facts()
	scored := "in-sample"
	if facts.HeldOut > 0 {
		scored = "held-out"
	}
	rowOf := func(score embedding.Score, labels int) row {
		return row{score.Method, score.Error, scored, embedded.Dim, labels, facts.Samples - facts.HeldOut, score.Settings, data.Simulated}
	}
	scores, rows := []embedding.Score{own}, []row{rowOf(own, len(embedded.Labelled))}
	for _, method := range s.Baselines {
		if method == own.Method && (method == embedding.Automatic || method == embedding.Warping) {
			continue
		}
		labels := 0
		if method == embedding.KernelRidge {
			labels = len(embedded.Labelled)
			if labels == 0 {
				continue
			}
		}
		score, err := scorer.Baseline(ctx, method, embedded.Description)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			job.Notef("There is no score for %s: %v.", method, err)
			score = embedding.Score{Error: math.NaN()}
		}
		score.Method = method
		if method == own.Method {
			score.Method += " (tuned)"
		}
		scores = append(scores, score)
		rows = append(rows, rowOf(score, labels))
	}
	summarise(job, rows)
	if err := scorer.Estimates(scores).Write(job.Path(artifact.EstimatesFile)); err != nil {
		return err
	}
	return table.WriteRows(job.Path(artifact.TableFile), rows)
}

func summarise(job *pipeline.Job, rows []row) {
	var parts []string
	for _, r := range rows {
		if !math.IsNaN(r.Error) {
			parts = append(parts, fmt.Sprintf("%s %.3f", r.Method, r.Error))
		}
	}
	job.Notef("Error over the truth's spread, %s (--holdout): %s.", rows[0].Scored, strings.Join(parts, ", "))
	if len(rows) > 1 {
		job.Notef("Each baseline has the settings that score best; auto and warping never see the score.")
	}
}
