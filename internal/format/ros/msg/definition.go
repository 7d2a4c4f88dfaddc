// Package msg decodes ROS 1 and ROS 2 (CDR) messages from the text of their
// definitions, so that any field of any type can be read by its path.
package msg

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// MaxDepth is how deeply message types may nest.
const MaxDepth = 64

// Wire is a way to serialise messages, by the name that bags give it.
type Wire string

// The serialisations of ROS 1 and ROS 2.
const (
	ROS1 Wire = "ros1"
	CDR  Wire = "cdr"
)

type kind uint8

const (
	kindMessage kind = iota
	kindString
	kindWideString
	kindInt8
	kindUint8
	kindInt16
	kindUint16
	kindInt32
	kindUint32
	kindInt64
	kindUint64
	kindFloat32
	kindFloat64
)

// width is the size in bytes of each kind of number, and 0 for other kinds.
var width = [...]int{kindInt8: 1, kindUint8: 1, kindInt16: 2, kindUint16: 2, kindInt32: 4, kindUint32: 4,
	kindInt64: 8, kindUint64: 8, kindFloat32: 4, kindFloat64: 8}

var primitives = map[string]kind{
	"string": kindString, "wstring": kindWideString, "bool": kindUint8, "byte": kindUint8, "char": kindUint8,
	"int8": kindInt8, "uint8": kindUint8, "int16": kindInt16, "uint16": kindUint16, "int32": kindInt32, "uint32": kindUint32,
	"int64": kindInt64, "uint64": kindUint64, "float32": kindFloat32, "float64": kindFloat64,
}

// Lengths of fields that are not arrays of a fixed size.
const (
	single   = -1
	variable = -2
)

type field struct {
	name    string
	kind    kind
	length  int
	message *structure // if kind is kindMessage
}

type structure struct {
	name   string
	fields []field
	depth  int // of the deepest nesting in it
}

// Schema decodes the messages of one type. It is safe for concurrent use.
type Schema struct {
	wire Wire
	root field
}

// Canonical returns a type's name as ROS 1 writes it: sensor_msgs/Image for sensor_msgs/msg/Image.
func Canonical(typeName string) string {
	if typeName == "roslib/Header" { // its package until 2011
		return "std_msgs/Header"
	}
	return strings.Replace(typeName, "/msg/", "/", 1)
}

// Parse reads a definition as bags store it: the type's .msg text, followed by
// that of each type that it uses. Common ROS 2 types need no definition.
func Parse(typeName, definition string, wire Wire) (*Schema, error) {
	if wire != ROS1 && wire != CDR {
		return nil, fmt.Errorf("messages are serialised as %q; only ros1 and cdr are decoded", wire)
	}
	typeName = Canonical(typeName)
	r := resolver{wire: wire, texts: sections(typeName, definition), done: map[string]*structure{}}
	if definition == "" && wire == CDR {
		delete(r.texts, typeName)
	}
	root, err := r.resolve(typeName, 1)
	if err != nil {
		return nil, err
	}
	return &Schema{wire, field{kind: kindMessage, length: single, message: root}}, nil
}

// sections splits a definition into the lines of each type, without comments.
func sections(first, definition string) map[string][]string {
	texts, name := map[string][]string{first: nil}, first
	for line := range strings.Lines(definition) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if next, ok := strings.CutPrefix(line, "MSG:"); ok {
			name = Canonical(strings.TrimSpace(next))
			texts[name] = nil
		} else if strings.Trim(line, "=") != "" {
			texts[name] = append(texts[name], line)
		}
	}
	return texts
}

type resolver struct {
	wire  Wire
	texts map[string][]string
	done  map[string]*structure
}

func (r *resolver) resolve(name string, depth int) (*structure, error) {
	s := r.done[name]
	if depth > MaxDepth || (s != nil && depth+s.depth > MaxDepth) {
		return nil, fmt.Errorf("%s contains itself, or lies more than %d types deep", name, MaxDepth)
	}
	if s != nil {
		return s, nil
	}
	lines, ok := r.texts[name]
	if !ok && (r.wire == CDR || !strings.Contains(name, "/")) {
		lines, ok = builtin()[name]
	}
	if !ok {
		return nil, fmt.Errorf("the bag has no .msg definition of %s, and it is not built in", name)
	}
	s = &structure{name: name}
	for _, line := range lines {
		// Groups: type, array bound, array length, name, the sign of a constant.
		parts := fieldSyntax().FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf("the definition of %s has a line that is no field: %.60q", name, line)
		}
		if parts[5] == "=" {
			continue
		}
		f := field{name: parts[4], length: single}
		if parts[3] != "" {
			length, err := strconv.ParseInt(parts[3], 10, 32)
			if err != nil {
				return nil, fmt.Errorf("%s.%s is too long an array", name, f.name)
			}
			f.length = int(length)
		} else if parts[2] != "" {
			f.length = variable
		}
		f.kind, ok = primitives[parts[1]]
		if !ok {
			var err error
			if f.message, err = r.resolve(qualify(parts[1], name), depth+1); err != nil {
				return nil, err
			}
			s.depth = max(s.depth, f.message.depth+1)
		} else if parts[1] == "byte" && r.wire == ROS1 {
			f.kind = kindInt8
		}
		s.fields = append(s.fields, f)
	}
	r.done[name] = s
	return s, nil
}

// fieldSyntax matches "type name", with any bounds, default value or constant value.
var fieldSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([\w/]+)(?:<=\d+)?(\[(?:<=\d+|(\d*))\])?\s+(\w+)\s*(=?)`)
})

// qualify returns the full name of a type that is mentioned in the definition of parent.
func qualify(name, parent string) string {
	switch {
	case name == "Header":
		return "std_msgs/Header"
	case name == "time" || name == "duration" || strings.Contains(name, "/"):
		return Canonical(name)
	}
	pkg, _, _ := strings.Cut(parent, "/")
	return pkg + "/" + name
}
