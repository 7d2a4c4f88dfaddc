// Package streams chooses a recording's camera and fields by the names that
// users type, and reads them. Logs and series both choose through it.
package streams

import (
	"fmt"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
)

// Cameras lists the streams that have images or scans.
func Cameras(r recording.Recording) []recording.Stream {
	return lists.Where(r.Streams(), func(s recording.Stream) bool { return s.Images != nil && s.Count > 0 })
}

// BestCameras returns the named camera or, without a name, those that make the
// most sense. It returns at least one, or an error.
func BestCameras(r recording.Recording, name string) ([]recording.Stream, error) {
	all := Cameras(r)
	if len(all) == 0 {
		return nil, fmt.Errorf("there are no images or scans; %s", naming.Hint("", streamNames(r.Streams())))
	}
	if name == "" {
		return preferred(all), nil
	}
	for _, matches := range []func(recording.Stream) bool{
		func(s recording.Stream) bool { return s.Name == name },
		func(s recording.Stream) bool { return SameName(s.Name, name) },
		func(s recording.Stream) bool { return strings.HasSuffix(s.Name, "."+name) },
	} {
		if found := lists.Where(all, matches); len(found) > 0 {
			return found[:1], nil
		}
	}
	return nil, fmt.Errorf("there is no stream of images named %q; %s", name, naming.Hint(name, streamNames(all)))
}

// Ambiguous is the error for several cameras that are equally good.
func Ambiguous(cameras []recording.Stream) error {
	return fmt.Errorf("there are several cameras, %s: choose one with --camera", naming.List(streamNames(cameras)))
}

// preferred narrows the cameras by each preference in turn that leaves any.
func preferred(all []recording.Stream) []recording.Stream {
	cameras := all
	most := slices.MaxFunc(all, func(a, b recording.Stream) int { return a.Count - b.Count }).Count
	for _, isPreferred := range []func(recording.Stream) bool{
		func(s recording.Stream) bool { return 20*s.Count >= most }, // not a map or a snapshot, which are far rarer
		func(s recording.Stream) bool { return s.Images.Paired && s.Images.Sensor.Kind != robotlog.Scan },
		func(s recording.Stream) bool { return s.Images.Sensor.Kind == robotlog.Camera },
		func(s recording.Stream) bool { return s.Images.Sensor.Kind == robotlog.Depth },
		func(s recording.Stream) bool { return s.Name == "image" },
		func(s recording.Stream) bool { // not a second encoding, as /image/compressed is of /image
			return !slices.ContainsFunc(all, func(raw recording.Stream) bool { return strings.HasPrefix(s.Name, raw.Name+"/") })
		},
		func(s recording.Stream) bool { // carried by the robot, so that commands move it
			return slices.ContainsFunc([]string{"wrist", "hand", "gripper"}, func(word string) bool { return strings.Contains(s.Name, word) })
		},
		func(s recording.Stream) bool { return s.Images.Usual },
	} {
		if kept := lists.Where(cameras, isPreferred); len(kept) > 0 {
			cameras = kept
		}
	}
	return cameras
}

func streamNames(streams []recording.Stream) []string {
	return lists.Map(streams, func(s recording.Stream) string { return s.Name })
}

// SameName forgives letter case, spaces, and a topic's leading slash.
func SameName(a, b string) bool {
	return naming.Key(strings.TrimPrefix(a, "/")) == naming.Key(strings.TrimPrefix(b, "/"))
}
