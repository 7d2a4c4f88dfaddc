// Package artifact names what stages hand to one another: the types of their
// outputs, and the files inside them.
package artifact

// The types of output. They are untyped, so that they serve as pipeline.Type.
const (
	Log       = "log"
	Model     = "model"
	Series    = "series"
	Embedding = "embedding"
	Table     = "table"
	Figure    = "figure"
	Claims    = "claims"
	Report    = "report"
)

// The files inside outputs.
const (
	// LogFile is a log's frames and commands.
	LogFile = "log.parquet"
	// TruthFile is a log's exact maps, in the format of a model, where they are known.
	TruthFile = "truth.parquet"
	// ModelFile is a model of any kind.
	ModelFile = "model.parquet"
	// TableFile is a table, or the facts and scores of any other output.
	TableFile = "table.parquet"
	// SeriesFile is a series' readings and truth.
	SeriesFile = "series.parquet"
	// EmbeddingFile is an embedding's coordinates.
	EmbeddingFile = "embedding.parquet"
	// EstimatesFile lies beside a table of scores, and holds what each method
	// made of the truth at a few thousand samples.
	EstimatesFile = "estimates.parquet"
)
