package ros

import (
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
	notACommand
)

var commandWords = []string{"cmd", "command", "commands", "action", "actions", "executed"}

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
	}
	return notACommand
}

func (t *topic) isVelocity() bool {
	return t.is("geometry_msgs/Twist", "geometry_msgs/TwistStamped", "ackermann_msgs/AckermannDrive", "ackermann_msgs/AckermannDriveStamped")
}

// commandFields returns the indices of the fields that make up a topic's command, and their meaning.
func (t *topic) commandFields() ([]int, recording.Meaning) {
	switch {
	case t.isVelocity():
		return t.below(".linear", ".angular", ".twist", ".speed", ".steering_angle", ".drive.speed", ".drive.steering_angle"), recording.Rate
	case t.is("nav_msgs/Odometry"):
		return t.below(".twist.twist.linear.x", ".twist.twist.angular.z"), recording.Rate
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

// assignRoles marks the topics of the best rank as commands, and joint positions as state.
func assignRoles(topics []*topic) {
	best := notACommand
	for _, t := range topics {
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
