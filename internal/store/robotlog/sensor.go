package robotlog

// SensorKind says what a log's pixels measure.
type SensorKind string

const (
	// Camera pixels are intensities.
	Camera SensorKind = ""
	// Depth pixels 1 to 255 are distances from Near to Far, and 0 is no reading.
	Depth SensorKind = "depth"
	// Scan images have a column per direction and a row per distance.
	Scan SensorKind = "scan"
)

// Sensor relates pixels to what was measured.
type Sensor struct {
	Kind SensorKind `json:"kind,omitempty"`
	// Near and Far are the one range of readings that the whole log is scaled
	// by: metres for Depth and Scan, counts for a Camera of more than 8 bits.
	Near float64 `json:"near,omitempty"`
	Far  float64 `json:"far,omitempty"`
	// A Scan's columns evenly cover Span radians, starting at the left edge's StartAngle.
	StartAngle float64 `json:"start_angle,omitempty"`
	Span       float64 `json:"span,omitempty"`
}
