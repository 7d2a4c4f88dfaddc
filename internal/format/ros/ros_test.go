package ros

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/ros/bagtest"
	"example.com/diffeolab/internal/format/ros/msg"
	"example.com/diffeolab/internal/format/sampledata"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

func open(t *testing.T, path string) *Recording {
	t.Helper()
	r, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// inEachContainer runs a test on the messages as each kind of bag stores them.
func inEachContainer(t *testing.T, messages []bagtest.Message, test func(*testing.T, *Recording)) {
	for name, content := range map[string][]byte{
		"a.bag":  bagtest.ROS1(messages, bagtest.Options{PerChunk: 4}),
		"a.mcap": bagtest.MCAP(messages, bagtest.Options{PerChunk: 4, Compression: "zstd"}),
		"a.db3":  bagtest.SQLiteBytes(t, messages, bagtest.Options{}),
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t, bagtest.Save(t, name, content))) })
	}
}

func read(t *testing.T, r *Recording, stream string, fields ...string) recording.Samples {
	t.Helper()
	samples, err := r.Read(t.Context(), recording.Request{Stream: stream, Fields: fields})
	if err != nil {
		t.Fatal(err)
	}
	return samples[0]
}

func pictures(t testing.TB, r *Recording, s recording.Stream) (all []recording.Picture, err error) {
	wanted := make([]int, s.Count)
	for i := range wanted {
		wanted[i] = i
	}
	err = r.Frames(t.Context(), s.Name, wanted, func(f recording.Frame) error {
		picture, err := f.Decode()
		if err != nil {
			return fmt.Errorf("%s: %w", f.Where, err)
		}
		all = append(all, picture)
		return nil
	})
	return all, err
}

func withRole(r *Recording, role recording.Role) (paths []string) {
	for _, s := range r.Streams() {
		for _, f := range s.Fields {
			if f.Role == role {
				paths = append(paths, f.Path)
			}
		}
	}
	return paths
}

// expect compares values as they print, so that NaN equals NaN.
func expect[T any](t *testing.T, what string, got T, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

// reds returns the number that testdata/write.py put in each frame.
func reds(t *testing.T, r *Recording) (values []uint8) {
	t.Helper()
	all, err := pictures(t, r, r.Streams()[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range all {
		k := p.Pix[0]
		if want := []uint8{k, 0, 200, k, 1, 200, k, 2, 200, k, 3, 200, k, 4, 200, k, 5, 200}; !slices.Equal(p.Pix, want) {
			t.Errorf("pixels %v, want %v", p.Pix, want)
		}
		values = append(values, k)
	}
	return values
}

func TestBagsThatROSWrote(t *testing.T) {
	for name, notes := range map[string]int{"unsorted-bz2.bag": 0, "crashed.bag.active": 1} {
		r := open(t, filepath.Join("testdata", name))
		expect(t, "frames", reds(t, r), "[0 1 2 3]")
		expect(t, "times", read(t, r, "/camera").Times, "[0s 1s 2s 3s]")
		expect(t, "turns", read(t, r, "/cmd_vel", "/cmd_vel.angular.z").Columns[0].Numbers, "[0 0.25 0.5 0.75]")
		expect(t, "knee", read(t, r, "/joint_states", "/joint_states.position.knee").Columns[0].Numbers, "[0 -1 -2 -3]")
		expect(t, "state", withRole(r, recording.State), "[/joint_states.position.hip /joint_states.position.knee]")
		if len(r.Notes()) != notes {
			t.Errorf("%s: notes %q", name, r.Notes())
		}
	}
}

func TestTriples(t *testing.T) {
	r := open(t, "testdata/triples.bag")
	if streams := r.Streams(); len(streams) != 1 || !streams[0].Images.Paired {
		t.Fatalf("streams %+v", streams)
	}
	expect(t, "frames", reds(t, r), "[0 1 2 7 8]")
	expect(t, "command", withRole(r, recording.Command), "[U0.data[0] U0.data[1]]")
	samples := read(t, r, "Y0", "U0.data[0]", withRole(r, recording.State)[0])
	expect(t, "breaks", samples.Breaks, "[false false true false true]")
	expect(t, "commands", samples.Columns[0].Numbers, "[0 1 NaN 2 NaN]")
	expect(t, "states", samples.Columns[1].Numbers, "[0 10 NaN 20 NaN]")
	expect(t, "notes", len(r.Notes()), "1")
}

func TestFieldsAndRoles(t *testing.T) {
	inEachContainer(t, []bagtest.Message{
		bagtest.Joints("/joints", 1*time.Second, []string{"hip", "knee"}, 1, 2),
		bagtest.Joints("/joints", 2*time.Second, []string{"knee", "hip"}, 3, 4),
		bagtest.Joints("/joints", 3*time.Second, []string{"finger"}, 5),
		bagtest.Twist("/measured", 1*time.Second, 9, 9),
		bagtest.Twist("/base/cmd_vel", 1*time.Second, 1, 2),
		bagtest.Text("/chatter", 5*time.Second, "late"),
		bagtest.Text("/chatter", 4*time.Second, "früh"),
	}, func(t *testing.T, r *Recording) {
		joints := read(t, r, "/joints", "/joints.position.hip", "/joints.position.finger")
		expect(t, "hip", joints.Columns[0].Numbers, "[1 4 4]")
		expect(t, "finger", joints.Columns[1].Numbers, "[NaN NaN 5]")
		expect(t, "text", read(t, r, "/chatter", "/chatter.data").Columns[0].Text, "[früh late]")
		if command := withRole(r, recording.Command); len(command) != 6 || command[5] != "/base/cmd_vel.angular.z" {
			t.Errorf("command %v", command)
		}
	})
}

func TestStampsAreUsedOnlyOnTheRecordersClock(t *testing.T) {
	for delay, want := range map[time.Duration]string{0: "[0s 1s 2s]", time.Hour: "[0s 1.03s 2.06s]"} {
		var messages []bagtest.Message
		for k := range time.Duration(3) {
			m := bagtest.Image("/camera", (k+1)*time.Second, frame.New(frame.Size{Width: 2, Height: 2}, 1))
			m.Time += delay + k*30*time.Millisecond
			messages = append(messages, m)
		}
		inEachContainer(t, messages, func(t *testing.T, r *Recording) { expect(t, "times", read(t, r, "/camera").Times, want) })
	}
}

func TestDepthAndScans(t *testing.T) {
	const quarter = math.Pi / 2
	inEachContainer(t, []bagtest.Message{
		bagtest.RawImage("/depth", time.Second, frame.Size{Width: 2, Height: 1}, "16UC1", []byte{0, 0, 0xDC, 0x05}),
		bagtest.Scan("/scan", time.Second, 0, quarter, []float32{1, 10, float32(math.Inf(1)), 0.05}),
		bagtest.Scan("/scan", 2*time.Second, 3*quarter, -quarter/2, []float32{1, 2, 3, 4, 5, 6, 7, 8}),
		bagtest.RawImage("/twelve_bits", time.Second, frame.Size{Width: 1, Height: 1}, "rgb16", []byte{0xFF, 0x0F, 0x00, 0x08, 0x10, 0}),
	}, func(t *testing.T, r *Recording) {
		streams := r.Streams()
		if depth, scan := streams[0].Images, streams[1].Images; depth.Sensor.Kind != robotlog.Depth || !depth.Masked || !scan.WrapX || !scan.Masked {
			t.Errorf("depth %+v, scan %+v", depth, scan)
		}
		var got []string
		for _, s := range streams {
			all, err := pictures(t, r, s)
			if err != nil {
				t.Fatal(err)
			}
			for _, p := range all {
				got = append(got, fmt.Sprintf("%v %d", p.Readings, p.Pix))
			}
		}
		expect(t, "pictures", strings.Join(got, "; "), "[NaN 1.5] []; [1 NaN NaN NaN] []; [7 5 3 1] []; [4095 2048 16] []")
	})
}

func TestABadTopicMattersOnlyWhenUsed(t *testing.T) {
	short := bagtest.Twist("/cmd_vel", time.Second, 0, 0)
	short.Write = func(e *bagtest.Encoder) { e.Float64(1) }
	inEachContainer(t, []bagtest.Message{short, bagtest.Text("/fine", time.Second, "a")}, func(t *testing.T, r *Recording) {
		read(t, r, "/fine", "/fine.data")
		_, err := r.Read(t.Context(), recording.Request{Stream: "/cmd_vel", Fields: []string{"/cmd_vel.linear.x"}})
		if err == nil || !strings.HasPrefix(err.Error(), r.path+": ") || !strings.Contains(err.Error(), "/cmd_vel: the message is shorter") {
			t.Errorf("got %v", err)
		}
	})
}

func TestOverlappingBagsAreNotMerged(t *testing.T) {
	var messages []bagtest.Message
	for k := range time.Duration(20) {
		messages = append(messages, bagtest.Image("/camera", k*time.Second, frame.New(frame.Size{Width: 2, Height: 2}, 1)))
	}
	content := bagtest.ROS1(messages, bagtest.Options{})
	folder := filepath.Dir(bagtest.Save(t, "first.bag", content))
	if err := os.WriteFile(filepath.Join(folder, "second.bag"), content, 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), folder); err == nil || !strings.Contains(err.Error(), "not one recording") {
		t.Errorf("got %v", err)
	}
}

func TestFramesAreNotKept(t *testing.T) {
	const frames, side = 400, 200
	im := frame.New(frame.Size{Width: side, Height: side}, 1)
	var messages []bagtest.Message
	for k := range time.Duration(frames) {
		messages = append(messages, bagtest.Image("/camera", k*time.Second, im))
	}
	path := bagtest.Save(t, "a.bag", bagtest.ROS1(messages, bagtest.Options{PerChunk: 1, Compression: "lz4"}))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2)) // more cores decompress further ahead
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := live()
	r := open(t, path)
	if _, err := pictures(t, r, r.Streams()[0]); err != nil {
		t.Fatal(err)
	}
	if held := live() - before; held > frames*side*side/10 {
		t.Errorf("reading %d bytes of frames holds on to %d", frames*side*side, held)
	}
}

// everything decodes every field and image of a bag.
func everything(t testing.TB, r *Recording) (values map[string]string, err error) {
	values = map[string]string{}
	streams := r.Streams()
	requests := make([]recording.Request, len(streams))
	for i, s := range streams {
		requests[i].Stream = s.Name
		for _, f := range s.Fields {
			requests[i].Fields = append(requests[i].Fields, f.Path)
		}
		if s.Images != nil {
			all, pictureErr := pictures(t, r, s)
			values[s.Name], err = fmt.Sprint(all), errors.Join(err, pictureErr)
		}
	}
	samples, readErr := r.Read(t.Context(), requests...)
	for i, s := range samples {
		for j, path := range requests[i].Fields {
			values[path] = fmt.Sprint(s.Columns[j])
		}
	}
	return values, errors.Join(err, readErr)
}

func TestSampleOfAllTypes(t *testing.T) {
	mcap, sqlite := open(t, sampledata.Path(t, "ros2/all-types/test_bag_mcap")), open(t, sampledata.Path(t, "ros2/all-types/test_bag_sqlite3"))
	a, errA := everything(t, mcap)
	b, errB := everything(t, sqlite)
	// The sample's images are toys, whose data is cut short.
	for _, err := range []error{errA, errB} {
		if err == nil || !strings.Contains(err.Error(), "a 640x480 rgb8 image with rows of 1920 bytes does not fit its 30 bytes") {
			t.Errorf("got %v", err)
		}
	}
	for _, values := range []map[string]string{a, b} {
		expect(t, "turn", values["/test/nav_msgs/odometry.twist.twist.angular.z"], "{[0.1 0.1] []}")
		expect(t, "joint", values["/test/sensor_msgs/joint_state.effort.joint3"], "{[3 3] []}")
	}
	compared := 0
	for _, topic := range sqlite.topics {
		for source, own := range topic.schemas {
			builtin, err := msg.Parse(source.Type, "", msg.CDR)
			if topic.problem != nil || (err == nil && !reflect.DeepEqual(builtin, own.Schema)) {
				t.Errorf("%s: %v, or its built-in definition differs from the bag's", source.Type, topic.problem)
			} else if err == nil {
				compared++
			}
		}
	}
	if compared < 40 {
		t.Errorf("only %d built-in definitions were compared", compared)
	}
}

func TestSampleCameras(t *testing.T) {
	for name, size := range map[string]string{"aruco_images.bag": "1280x960", "aruco_marker.bag": "1280x720"} {
		r := open(t, sampledata.Path(t, "ros1/camera/"+name))
		i := slices.IndexFunc(r.Streams(), func(s recording.Stream) bool { return s.Images != nil })
		if all, err := pictures(t, r, r.Streams()[i]); err != nil || len(all) != 1 || all[0].String() != size {
			t.Errorf("%s: %d pictures, %v", name, len(all), err)
		}
	}
}

func FuzzRecording(f *testing.F) {
	at, im := time.Second, frame.New(frame.Size{Width: 2, Height: 2}, 3)
	for _, messages := range [][]bagtest.Message{
		{bagtest.Image("/camera", at, im), bagtest.Twist("/cmd_vel", at, 1, 2), bagtest.Joints("/joints", at, []string{"a"}, 1)},
		{bagtest.Image("Y0", at, im), bagtest.Text("U0", at, "left"), bagtest.Image("Y1", at, im)},
		{bagtest.Scan("/scan", at, 0, 1, []float32{1, 2, 3})},
	} {
		f.Add(bagtest.ROS1(messages, bagtest.Options{PerChunk: 9}))
	}
	path := filepath.Join(f.TempDir(), "fuzzed")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
		r, err := Open(t.Context(), path)
		if err == nil {
			_, err = everything(t, r)
			err = errors.Join(err, r.Close())
		}
		if err != nil && !strings.Contains(err.Error(), path) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
