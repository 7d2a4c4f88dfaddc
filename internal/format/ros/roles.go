package ros

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// rank says how good a guess a topic is for the robot's command. Lower is better.
type rank int

const (
	namedCommand rank = iota // its name says so, as /cmd_vel's does
	velocity                 // a Twist or Ackermann message of any other name
	odometry
	joints
	joystick
	pose
	notACommand
)

var commandWords = []string{"cmd", "command", "commands", "action", "actions", "executed"}

// goalWords mark the poses at which a robot is not.
var goalWords = []string{"goal", "target", "initialpose", "setpoint"}

// posePart matches a part of a position or an orientation, in a message of any type.
var posePart = regexp.MustCompile(`\.((position|translation)\.[xyz]|(orientation|rotation)\.[xyzw])$`)

func (t *topic) rank() rank {
	words := strings.FieldsFunc(strings.ToLower(t.name), func(r rune) bool { return !unicode.IsLetter(r) })
	switch {
	case t.holdsImages() || slices.Contains(words, "status") || slices.Contains(words, "feedback"):
		return notACommand
	case slices.ContainsFunc(words, func(word string) bool { return slices.Contains(commandWords, word) }):
		return namedCommand
	case t.isVelocity():
		return velocity
	case t.is("nav_msgs/Odometry"):
		return odometry
	case t.is("sensor_msgs/JointState"):
		return joints
	case t.is("sensor_msgs/Joy"):
		return joystick
	case t.isPose() && !slices.ContainsFunc(words, func(word string) bool { return slices.Contains(goalWords, word) }):
		return pose
	}
	return notACommand
}

func (t *topic) isVelocity() bool {
	return t.is("geometry_msgs/Twist", "geometry_msgs/TwistStamped", "ackermann_msgs/AckermannDrive", "ackermann_msgs/AckermannDriveStamped")
}

func (t *topic) isPose() bool {
	return t.is("geometry_msgs/Pose", "geometry_msgs/PoseStamped", "geometry_msgs/PoseWithCovarianceStamped",
		"geometry_msgs/TransformStamped", "geometry_msgs/Pose2D")
}

// poseFields returns the indices of the fields that are parts of poses.
func (t *topic) poseFields() []int {
	return lists.Where(stats.Indices(len(t.fields)), func(i int) bool {
		return t.is("geometry_msgs/Pose2D") || posePart.MatchString(t.fields[i].Path) && !t.is("sensor_msgs/JointState")
	})
}

// isZero reports whether a kept field never has another value.
func (t *topic) isZero(field int) bool {
	if t.kept == nil || t.kept.columns[t.fields[field].Path] == nil {
		return false
	}
	return !slices.ContainsFunc(t.kept.columns[t.fields[field].Path].Numbers, func(v float64) bool { return v != 0 })
}

// commandFields returns the indices of the fields that make up a topic's command, and their meaning.
func (t *topic) commandFields() ([]int, recording.Meaning) {
	switch {
	case t.isVelocity():
		return t.below(".linear", ".angular", ".twist", ".speed", ".steering_angle", ".drive.speed", ".drive.steering_angle"), recording.Rate
	case t.is("nav_msgs/Odometry"):
		// Odometry from a camera or a laser often leaves the velocities out.
		if rates := t.below(".twist.twist.linear.x", ".twist.twist.angular.z"); len(lists.Where(rates, t.isZero)) < len(rates) {
			return rates, recording.Rate
		}
		return t.poseFields(), recording.Pose
	case t.isPose():
		return t.poseFields(), recording.Pose
	case t.is("sensor_msgs/Joy"):
		return t.below(".axes"), recording.Rate
	case t.is("sensor_msgs/JointState", "trajectory_msgs/JointTrajectory"):
		if positions := t.below(".position", ".points[0].positions"); len(positions) > 0 {
			return positions, recording.Target
		}
		return t.below(".velocity", ".points[0].velocities"), recording.Rate
	}
	// Of any other type, the numbers outside its bookkeeping, or else its only text.
	bookkeeping := t.below(".header", ".layout")
	rest := lists.Where(stats.Indices(len(t.fields)), func(i int) bool { return !slices.Contains(bookkeeping, i) })
	numbers := lists.Where(rest, func(i int) bool { return !t.fields[i].Text })
	if len(numbers) == 0 && len(rest) == 1 {
		return rest, recording.Unknown
	}
	return numbers, recording.Unknown
}

// below returns the indices of the fields at or under any of the paths.
func (t *topic) below(paths ...string) (indices []int) {
	for i, field := range t.fields {
		for _, path := range paths {
			if rest, ok := strings.CutPrefix(field.Path, path); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				indices = append(indices, i)
			}
		}
	}
	return indices
}

// assignRoles marks the topics of the best rank as commands, joint positions as state, and all poses as poses.
func assignRoles(topics []*topic) {
	best := notACommand
	for _, t := range topics {
		for _, i := range t.poseFields() {
			t.fields[i].Meaning = recording.Pose
		}
		if fields, _ := t.commandFields(); len(fields) > 0 {
			best = min(best, t.rank())
		}
	}
	for _, t := range topics {
		rank, role := t.rank(), recording.Other
		switch {
		case rank == notACommand:
			continue
		case rank == best && rank <= velocity:
			role = recording.Command
		case rank == best:
			role = recording.Fallback
		case rank == joints:
			role = recording.State
		}
		fields, meaning := t.commandFields()
		for _, i := range fields {
			t.fields[i].Role, t.fields[i].Meaning = role, meaning
		}
	}
}
