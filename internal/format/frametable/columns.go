package frametable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
)

// The names of the columns that a log's table gives a meaning to.
var (
	imageNames   = []string{"image", "image.bytes", "img", "file", "filename", "path", "image path", "image file"}
	commandNames = []string{"command", "commands", "cmd", "action", "actions"}
	episodeNames = []string{"episode", "episode index", "episode id"}
	// FrameNames are those of a column that numbers the frames.
	FrameNames = []string{"frame", "frame index", "frame number"}
	// Counters and layout are neither commands nor state.
	bookkeeping = slices.Concat(FrameNames, []string{"index", "id", "step", "width", "height", "Unnamed: 0"})
)

// Read reads a table that has a row per frame or per command. Without a header,
// its times and its first images are named for what they are.
func Read(path string) (*usertable.Table, error) {
	known := slices.Concat(imageNames, commandNames, episodeNames, FrameNames, usertable.TimeNames)
	// The last frame needs no command, so its row may end after the image.
	isWhole := func(t *usertable.Table, cells []string) bool {
		return imagefile.IsImage(cells[len(cells)-1]) && t.FindTime() == nil
	}
	options := usertable.Options{Known: known, Ragged: true, IsWhole: isWhole}
	table, err := usertable.Read(path, options)
	if err == nil && slices.ContainsFunc(table.Names(), imagefile.IsImage) {
		options.Headerless = true
		table, err = usertable.Read(path, options)
	}
	switch {
	case err != nil:
		return nil, err
	case table.Rows() == 0:
		return nil, fmt.Errorf("%s is empty: it has no rows", path)
	case table.Headerless:
		nameColumns(table)
	}
	return table, nil
}

// Rows returns a table's times and episodes.
func Rows(table *usertable.Table) (recording.Samples, error) {
	rows := recording.Samples{Count: table.Rows()}
	if column := table.FindTime(); column != nil && slices.ContainsFunc(column.Text(), isFilled) {
		var err error
		if rows.Times, err = column.Times(); err != nil {
			return rows, err
		}
	}
	if column := table.Find(episodeNames...); column != nil {
		episode, current := 0, ""
		for _, name := range column.Text() {
			// 1.0 is episode 1, and an empty cell continues the one above.
			if number, err := strconv.ParseFloat(strings.Replace(name, ",", ".", 1), 64); err == nil && strings.ContainsAny(name, ".,") {
				name = strconv.FormatFloat(number, 'f', -1, 64)
			}
			if name != "" && name != current {
				episode, current = episode+1, name
			}
			rows.Episodes = append(rows.Episodes, episode)
		}
	}
	return rows, nil
}

func isFilled(cell string) bool { return cell != "" }

// Fields makes a stream of a table's columns, except the images. If none is
// named like a command, those with no other purpose get the role rest.
func Fields(table *usertable.Table, images []*usertable.Column, rest recording.Role) recording.Source {
	var columns []*usertable.Column
	var fields []recording.Field
	commands, clock := commandColumns(table), table.FindTime()
	pose := poseColumns(lists.Where(table.Columns, func(c *usertable.Column) bool { return !slices.Contains(commands, c) }))
	for _, c := range table.Columns {
		if c.Binary || slices.Contains(images, c) {
			continue
		}
		field := recording.Field{Path: c.Name, Text: !c.IsNumeric()}
		if slices.Contains(pose, c) {
			field.Meaning = recording.Pose
		}
		switch {
		case slices.Contains(commands, c):
			field.Role, field.Exact = recording.Command, true
			field.Text = field.Text || len(commands) == 1 && mixesNamesAndNumbers(c)
		case c == clock || isNamed(c, episodeNames) || isNamed(c, bookkeeping):
		case !field.Text && len(commands) == 1 && !commands[0].IsNumeric() && isValueName(c.Name):
			field.Role = recording.Value
		case len(commands) == 0 && isDates(c):
		case len(commands) == 0 && field.Meaning == recording.Pose:
			field.Role = recording.Candidate
		case len(commands) == 0 && (rest == recording.Command || couldCommand(c)):
			field.Role = rest
		case !field.Text:
			field.Role = recording.State
		}
		columns, fields = append(columns, c), append(fields, field)
	}
	return recording.Source{
		Stream: recording.Stream{Name: "table", Type: "table", Fields: fields},
		Column: func(i int) (recording.Column, error) {
			if fields[i].Text {
				return recording.Column{Text: columns[i].Text()}, nil
			}
			numbers, err := columns[i].Numbers()
			return recording.Column{Numbers: numbers}, err
		},
	}
}

// isValueName recognises the numbers behind a named command: values[0], command_speed, pan_step.
func isValueName(name string) bool {
	name = strings.ToLower(name)
	return name == "values" || naming.IsPart(name, "values") || strings.HasPrefix(name, "command_") || strings.HasSuffix(name, "_step")
}

func isNamed(c *usertable.Column, names []string) bool {
	key := naming.Key(c.Name)
	return slices.ContainsFunc(names, func(name string) bool { return naming.Key(name) == key })
}

// commandColumns returns the column named like a command, or else those whose
// names start like one: action[0], cmd_x.
func commandColumns(table *usertable.Table) []*usertable.Column {
	if c := table.Find(commandNames...); c != nil {
		return []*usertable.Column{c}
	}
	for _, name := range commandNames {
		parts := lists.Where(table.Columns, func(c *usertable.Column) bool {
			rest, ok := strings.CutPrefix(strings.ToLower(c.Name), name)
			return ok && strings.IndexAny(rest, "_ .[/") == 0
		})
		if len(parts) > 0 {
			return parts
		}
	}
	return nil
}

// mixesNamesAndNumbers recognises an alphabet such as 1, 2, 3, stop, as
// opposed to a column of numbers with a slip in it.
func mixesNamesAndNumbers(c *usertable.Column) bool {
	const alphabet = 20 // more different cells than anyone names by hand
	_, err := c.Numbers()
	return err != nil && len(slices.Compact(slices.Sorted(slices.Values(c.Text())))) <= alphabet
}
