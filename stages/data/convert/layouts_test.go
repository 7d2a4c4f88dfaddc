package convert

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/ros/bagtest"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/pipeline"
)

const (
	tourFrames = 60
	tourStart  = 1_400_000_000 // seconds
)

// tourTurn is how many degrees a robot turns on the spot after frame k. Its angle wraps several times.
func tourTurn(k int) float64 { return []float64{30, -10, 30, 30, -10}[k*k/3%5] }

// tourAngle is in radians, at any time in frames.
func tourAngle(frames float64) (angle float64) {
	for k := 0; float64(k) < frames; k++ {
		angle += tourTurn(k) * min(1, frames-float64(k)) * math.Pi / 180
	}
	return angle
}

// tourView shifts by a pixel for every ten degrees. Its first byte is the frame's number.
func tourView(k int) frame.Image {
	im := frame.New(frame.Size{Width: 24, Height: 12}, 1)
	for i := range im.Pix {
		u := float64(i%im.Width) + tourAngle(float64(k))*18/math.Pi
		im.Pix[i] = uint8(128 + 50*math.Sin(0.13*u) + 30*math.Sin(0.41*u) + 30*math.Sin(float64(i/im.Width)))
	}
	im.Pix[0] = uint8(k)
	return im
}

// lines joins a line for each frame, and for each of several times within it.
func lines(perFrame int, line func(k int, seconds, angle float64) string) (text string) {
	for i := range tourFrames * perFrame {
		frames := float64(i) / float64(perFrame)
		text += line(i/perFrame, tourStart+frames/10, tourAngle(frames)) + "\n"
	}
	return text
}

func (f files) withViews(t testing.TB, name func(k int) string) files {
	for k := range tourFrames {
		f[name(k)] = png(t, tourView(k))
	}
	return f
}

func counted(format string) func(int) string {
	return func(k int) string { return fmt.Sprintf(format, k) }
}

// checkTurns demands that each pair is two successive frames whose last value is their turn.
func (c converted) checkTurns(t *testing.T, fewest int) {
	t.Helper()
	pairs := 0
	for k, step := range c.Steps {
		if step.Command == "" {
			continue
		}
		pairs++
		if n := c.numbers[k]; c.numbers[k+1] != n+1 || math.Abs(step.Values[len(step.Values)-1]-tourTurn(n)) > 0.01 {
			t.Fatalf("frames %d and %d have the command %v; %v", n, c.numbers[k+1], step.Values, c.Notes)
		}
	}
	if pairs < fewest {
		t.Errorf("only %d pairs; %v", pairs, c.Notes)
	}
}

func TestPublishedLayoutsNeedNoFlags(t *testing.T) {
	stamp := func(k int) string { return fmt.Sprintf("%.6f", tourStart+float64(k)/10) }
	nanos := func(seconds float64) string { return fmt.Sprintf("%.0f000000", seconds*1e3) }
	nanosOf := func(k int) string { return nanos(tourStart + float64(k)/10) }
	trajectory := "# ground truth\n# file: 'a.bag'\n# timestamp tx ty tz qx qy qz qw\n" + lines(4, func(_ int, at, a float64) string {
		return fmt.Sprintf("%.4f 1 2 3 0 0 %f %f", at, math.Sin(a/2), math.Cos(a/2))
	})
	index := func(folder string) string {
		return "# images\n# timestamp filename\n" + lines(1, func(k int, _, _ float64) string { return stamp(k) + " " + folder + stamp(k) + ".png" })
	}
	matrices := lines(1, func(_ int, _, a float64) string {
		return fmt.Sprintf("%e %e 0 1 %[3]e %[1]e 0 2 0 0 1 3", math.Cos(a), -math.Sin(a), math.Sin(a))
	})
	withPoseFiles := func(f files, format string) files {
		for k := range tourFrames {
			sin, cos := math.Sincos(tourAngle(float64(k)))
			f[fmt.Sprintf(format, k)] = fmt.Sprintf("%e %e 0 1\n%[3]e %[1]e 0 2\n0 0 1 3\n0 0 0 1\n", cos, -sin, sin)
		}
		return f
	}
	sensorIndex := "#timestamp [ns],filename\n" + lines(1, func(k int, _, _ float64) string { return nanosOf(k) + "," + nanosOf(k) + ".png" })
	for name, f := range map[string]files{
		"no header, absent cameras, another machine": files{"drive.csv": lines(1, func(k int, _, _ float64) string {
			return fmt.Sprintf(`C:\x\IMG\c%d.png, C:\x\IMG\l%[1]d.png, %v, %v`, k, tourTurn(k), k*k%7)
		})}.withViews(t, counted("IMG/c%d.png")),
		"one column of any name, in a renamed folder": files{"a.txt": "file wheel\n" + lines(1, func(k int, _, _ float64) string {
			return fmt.Sprint("../old/pictures/", k, ".png ", tourTurn(k))
		})}.withViews(t, counted("pictures/%d.png")),
		"wrapping degrees, and an older copy": files{"old/run.csv": "image,command\n0.png,go\n", "run.csv": "Path;X;Y;Yaw\n" + lines(1, func(k int, _, a float64) string {
			return fmt.Sprintf("%d.png;1;2;%f", k, math.Mod(a*180/math.Pi, 360))
		})}.withViews(t, counted("%d.png")),
		"lists and a trajectory": files{
			"rgb.txt": index("rgb/"), "depth.txt": index("depth/"), "groundtruth.txt": trajectory, "README.txt": "A \"tour.\n",
			"both-with-depth.txt": lines(1, func(k int, _, _ float64) string {
				return fmt.Sprintf("%s rgb/%[1]s.png %[1]s depth/%[1]s.png", stamp(k))
			}),
		}.withViews(t, func(k int) string { return "rgb/" + stamp(k) + ".png" }),
		"times in the names": files{"poses.txt": trajectory}.withViews(t, func(k int) string { return "frames/" + stamp(k) + ".png" }),
		"a folder for each sensor": files{
			"robot/cam0/data.csv": sensorIndex, "robot/cam1/data.csv": sensorIndex,
			"robot/imu0/data.csv": "#timestamp [ns],w_x [rad s^-1]\n" + lines(2, func(k int, at, _ float64) string { return fmt.Sprint(nanos(at), ",", k%3) }),
			"robot/state/data.csv": "#timestamp, p_x [m], p_y [m], p_z [m], q_w [], q_x [], q_y [], q_z []\n" + lines(4, func(_ int, at, a float64) string {
				return fmt.Sprintf("%s,1,2,3,%f,0,0,%f", nanos(at), math.Cos(a/2), math.Sin(a/2))
			}),
		}.withViews(t, func(k int) string { return "robot/cam0/data/" + nanosOf(k) + ".png" }),
		"colour, depth and poses in one folder": withPoseFiles(files{"intrinsics.txt": "9 0 12\n0 9 6\n0 0 1\n"}, "frame-%06d.pose.txt").
			withViews(t, counted("frame-%06d.color.png")).withViews(t, counted("frame-%06d.depth.png")),
		"a folder of poses":         withPoseFiles(files{}, "pose/%d.txt").withViews(t, counted("color/%d.png")),
		"two cameras in one folder": files{"poses.txt": matrices}.withViews(t, counted("%d_left.png")).withViews(t, counted("%d_right.png")),
		"matrices and two cameras": files{
			"poses.txt": matrices, "calib.txt": "P0: 1 2 3\nP1: 4 5 6\n",
			"times.txt": lines(1, func(k int, _, _ float64) string { return fmt.Sprintf("%e", float64(k)/10) }),
		}.withViews(t, counted("image_0/%06d.png")).withViews(t, counted("image_1/%06d.png")),
	} {
		t.Run(name, func(t *testing.T) { mustConvert(t, f.write(t, t.TempDir()), nil).checkTurns(t, tourFrames-1) })
	}

	t.Run("poses kept elsewhere", func(t *testing.T) {
		folder := files{"poses/00.txt": matrices, "poses/01.txt": matrices[strings.Index(matrices, "\n"):]}.withViews(t, counted("00/left/%d.png")).write(t, t.TempDir())
		with := func(table string) func(*Settings) {
			return func(s *Settings) { s.Commands = pipeline.Path(filepath.Join(folder, "poses", table)) }
		}
		mustConvert(t, filepath.Join(folder, "00"), with("00.txt")).checkTurns(t, tourFrames-1)
		if _, err := convert(t, filepath.Join(folder, "00"), with("01.txt")); err == nil || !strings.Contains(err.Error(), "59 rows do not match the 60 images") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("lost poses", func(t *testing.T) {
		f := withPoseFiles(files{}, "pose/%d.txt").withViews(t, counted("color/%d.png"))
		f["pose/0.txt"], f["pose/30.txt"] = "", strings.Repeat("-inf -inf -inf -inf\n", 4)
		mustConvert(t, f.write(t, t.TempDir()), nil).checkTurns(t, tourFrames-4)
	})
	t.Run("colour listed with depth", func(t *testing.T) {
		both := lines(1, func(k int, _, _ float64) string { return fmt.Sprintf("%s rgb/%[1]s.png depth/%[1]s.png", stamp(k)) })
		f := files{"rgb.txt": index("rgb/"), "with-depth.txt": both, "poses.txt": trajectory}
		folder := f.withViews(t, func(k int) string { return "rgb/" + stamp(k) + ".png" }).write(t, t.TempDir())
		if c := mustConvert(t, folder, func(s *Settings) { s.Camera = "with-depth.image" }); c.Masked {
			t.Errorf("the colour images were read as %v", c.Sensor)
		}
	})
	t.Run("a driver's controls are never targets", func(t *testing.T) {
		// Here their changes would explain the motion better.
		f := files{"run.csv": "path,steering\n" + lines(1, func(k int, _, a float64) string { return fmt.Sprint(k, ".png,", a) })}
		if c := mustConvert(t, f.withViews(t, counted("%d.png")).write(t, t.TempDir()), nil); c.Reading.Meaning != "rate" {
			t.Errorf("the steering is read as a %s", c.Reading.Meaning)
		}
	})
	t.Run("a constant that starts late costs no pairs", func(t *testing.T) {
		f := files{"log.csv": "image,command_grip,command_turn\n" + lines(1, func(k int, _, _ float64) string {
			return fmt.Sprint(k, ".png,", strings.Repeat("1", min(1, k/10)), ",", tourTurn(k))
		})}
		mustConvert(t, f.withViews(t, counted("%d.png")).write(t, t.TempDir()), nil).checkTurns(t, tourFrames-1)
	})
	t.Run("names without a header", func(t *testing.T) {
		f := files{"a.csv": lines(1, func(k int, _, _ float64) string { return fmt.Sprint(k, ".png,", commandAt(k)) })}.withViews(t, counted("%d.png"))
		if c := mustConvert(t, f.write(t, t.TempDir()), nil); len(c.Steps) != tourFrames || c.Steps[0].Command != commandAt(0) {
			t.Errorf("%d frames, and the first is %v", len(c.Steps), c.Steps[0])
		}
	})
}

func TestThePicturesDecideTheOrder(t *testing.T) {
	// Times that lost their last zeros are in order as text, and counts are not.
	fraction := func(k int) string { return "t" + strings.TrimRight(fmt.Sprintf("%03d", 100+15*k), "0") + ".png" }
	for name, file := range map[string]func(int) string{"times": fraction, "counts": counted("%d.png")} {
		var rows []string
		for k := range tourFrames {
			rows = append(rows, fmt.Sprint(file(k), ",", tourTurn(k), "\n"))
		}
		for form, table := range map[string]string{
			"sorted as text": "image,command\n" + strings.Join(slices.Sorted(slices.Values(rows)), ""),
			"not listed":     "command\n" + lines(1, func(k int, _, _ float64) string { return fmt.Sprint(tourTurn(k)) }),
		} {
			t.Run(name+" "+form, func(t *testing.T) {
				mustConvert(t, files{"log.csv": table}.withViews(t, file).write(t, t.TempDir()), nil).checkTurns(t, tourFrames-1)
			})
		}
	}
}

func TestBagsWithPosesAndOddClocks(t *testing.T) {
	const period = 100 * time.Millisecond
	twist := func(at time.Duration, k int) bagtest.Message { return bagtest.Twist("/cmd_vel", at, 0, tourTurn(k)) }
	pose := func(at time.Duration, k int) bagtest.Message {
		topic := bagtest.Topic{Name: "/slam", Type: "geometry_msgs/Pose2D", Definition: "float64 x\nfloat64 y\nfloat64 theta"}
		return bagtest.Message{Topic: topic, Time: at, Write: func(e *bagtest.Encoder) { e.Float64(1, 2, math.Remainder(tourAngle(float64(k)), 2*math.Pi)) }}
	}
	odometry := func(at time.Duration, k int) bagtest.Message {
		const next = "\n" + "================================================================================" + "\nMSG: geometry_msgs/"
		const definition = "geometry_msgs/Uncertain pose\ngeometry_msgs/Speeds twist" + next + "Uncertain\nPose pose\nfloat64[2] covariance" +
			next + "Pose\nVector3 position\nQuaternion orientation" + next + "Speeds\nTwist twist" + next + "Twist\nVector3 linear\nVector3 angular" +
			next + "Vector3\nfloat64 x\nfloat64 y\nfloat64 z" + next + "Quaternion\nfloat64 x\nfloat64 y\nfloat64 z\nfloat64 w"
		sin, cos := math.Sincos(tourAngle(float64(k)) / 2)
		write := func(e *bagtest.Encoder) { e.Float64(1, 2, 3, 0, 0, sin, cos, 9, 9, 0, 0, 0, 0, 0, 0) }
		return bagtest.Message{Topic: bagtest.Topic{Name: "/odom", Type: "nav_msgs/Odometry", Definition: definition}, Time: at, Write: write}
	}
	steady := func(k int) time.Duration { return time.Second + time.Duration(k)*period }
	for name, c := range map[string]struct {
		at      func(k int) time.Duration
		behind  time.Duration
		command func(time.Duration, int) bagtest.Message
		pairs   int
		note    string
	}{
		"poses":                   {steady, 0, pose, 59, "--meaning pose"},
		"odometry without speeds": {steady, 0, odometry, 59, "--command /odom.pose"},
		"reset":                   {func(k int) time.Duration { return steady(k%30) + time.Duration(k/30)*period/2 }, 0, twist, 58, "in 2 episodes"},
		"time 0":                  {func(k int) time.Duration { return time.Duration(max(0, k-9)) * period }, 0, twist, 49, "10 frames of /camera were recorded at time 0"},
		"stamps behind":           {steady, 6 * period, twist, 53, "--lag=-6"},
	} {
		t.Run(name, func(t *testing.T) {
			var messages []bagtest.Message
			for k := range tourFrames {
				image := bagtest.Image("/camera", c.at(k)-c.behind, tourView(k))
				image.Time = c.at(k)
				messages = append(messages, c.command(c.at(k), k), image)
			}
			log := mustConvert(t, bagtest.Save(t, "run.bag", bagtest.ROS1(messages, bagtest.Options{PerChunk: 25})), nil)
			if log.checkTurns(t, c.pairs); !log.said(c.note) {
				t.Errorf("the notes are %v", log.Notes)
			}
		})
	}
}
