package model

import "example.com/diffeolab/internal/store/robotlog"

// Training describes the log that a model was learned from.
type Training struct {
	// Log says how the recording was read.
	Log robotlog.Header `json:"log"`
	// Landmarks are spread evenly from the first training frame to the last.
	Landmarks []Landmark `json:"landmarks"`
}

// A Landmark is a frame by which a log can be recognised.
type Landmark struct {
	Frame     int     `json:"frame"`
	Episode   int     `json:"episode"`
	Time      float64 `json:"time"`
	Thumbnail []byte  `json:"thumbnail"`
}

// TrainingLog returns the header of the log that the model was learned from, or as much of it as the model stores.
func (h Header) TrainingLog() robotlog.Header {
	if h.Training != nil {
		return h.Training.Log
	}
	return robotlog.Header{Size: h.Size, WrapX: h.WrapX, Bins: h.Bins, Sensor: h.Sensor, Lag: h.Lag}
}

// Thresholds describe the steps of the training log, so that others can be told from them.
type Thresholds struct {
	Commands map[string]UsualStep `json:"commands"`
	// A step raises an alarm if it is so many spreads shorter, longer or more mismatched than its command's usual one.
	Short    float64 `json:"short"`
	Long     float64 `json:"long"`
	Mismatch float64 `json:"mismatch"`
}

// A UsualStep sums up one command's steps.
type UsualStep struct {
	Size Scatter `json:"size"`
	// Mismatch is of the logarithm.
	Mismatch Scatter `json:"mismatch"`
}

// A Scatter is the median of some values, and a standard deviation that outliers do not sway.
type Scatter struct {
	// Count is how many independent values they are worth.
	Count  int     `json:"count"`
	Median float64 `json:"median"`
	Spread float64 `json:"spread"`
}
