package ros

import (
	"math"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/numeric/stats"
)

// hasSeveralPublishers reports whether a type's messages may each tell of only some joints or frames.
func (t *topic) hasSeveralPublishers() bool {
	return t.is("sensor_msgs/JointState", "tf2_msgs/TFMessage", "tf/tfMessage")
}

// holdValues gives each message the last value of the joints that it leaves
// out, unless their own publisher has fallen silent.
func holdValues(samples recording.Samples) {
	// As for commands, a silence is longer than both half a second and three periods.
	const leastSilence, periods = 500 * time.Millisecond, 3
	for _, column := range samples.Columns {
		steps, last := []time.Duration{}, -1
		for i, value := range column.Numbers {
			if math.IsNaN(value) {
				continue
			}
			if last >= 0 {
				steps = append(steps, samples.Times[i]-samples.Times[last])
			}
			last = i
		}
		silence := leastSilence
		if len(steps) > 0 {
			silence = max(silence, periods*stats.Median(steps))
		}
		last = -1
		for i, value := range column.Numbers {
			if !math.IsNaN(value) {
				last = i
			} else if last >= 0 && (samples.Times[i]-samples.Times[last]).Abs() <= silence {
				column.Numbers[i] = column.Numbers[last]
			}
		}
	}
}
