// Package experiments holds the built-in experiments.
package experiments

import "embed"

// Files has a NAME.toml for each built-in experiment.
//
//go:embed *.toml
var Files embed.FS

// Templates are the experiments that a command of the same name fills in with a
// user's data.
var Templates = []string{"learn", "embed", "evaluate"}

// OnRequest are the experiments that need recordings to be fetched first.
// All others but the Templates run as they stand.
var OnRequest = []string{"real-data", "fresh-data"}
