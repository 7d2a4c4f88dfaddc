package msg

import "strconv"

// Leaves walks over the numbers and texts in messages.
type Leaves struct {
	// MaxArray is the longest array that is entered.
	MaxArray int
	// Named makes an array that runs parallel to a list of joint names go by
	// those ("position.elbow"), and transforms by their child frame. Publishers
	// may order both differently from one message to the next.
	Named bool
	// Visit receives each leaf with its path, such as ".angular.z" or ".axes[1]".
	// The path is valid only during the call.
	Visit func(path []byte, leaf Value)

	path []byte
}

// Walk visits the leaves of a message in order.
func (l *Leaves) Walk(message Value) {
	if l.path == nil {
		l.path = make([]byte, 0, 128)
	}
	l.walk(message, l.path, Value{})
}

func (l *Leaves) walk(v Value, path []byte, names Value) {
	switch {
	case !v.Exists() || v.Len() > l.MaxArray:
	case v.array:
		for i := range v.Len() {
			item := v.Index(i)
			name := item.Field("child_frame_id")
			if item.IsNumber() && names.Len() == v.Len() {
				name = names.Index(i)
			}
			if l.Named && name.IsText() && len(name.raw) > 0 {
				l.walk(item, append(append(path, '.'), name.raw...), names)
			} else {
				l.walk(item, append(strconv.AppendInt(append(path, '['), int64(i), 10), ']'), names)
			}
		}
	case v.field.kind == kindMessage:
		for _, key := range [...]string{"name", "joint_names"} {
			if list := v.Field(key); list.Index(0).IsText() {
				names = list
			}
		}
		for _, item := range v.items {
			if item.Exists() {
				l.walk(item, append(append(path, '.'), item.field.name...), names)
			}
		}
	default:
		l.Visit(path, v)
	}
}
