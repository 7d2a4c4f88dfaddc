package frametable

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
)

// joiner puts together the frames and tables of one folder.
type joiner struct {
	recording.Listed
	folder string
	// indexes are the tables that name or hold images, and others the rest.
	indexes, others []*usertable.Table
	// given is the user's own choice among others, which has to fit.
	given   *usertable.Table
	cameras []recording.Source
}

// join reads the frames that some of the tables list, or else those in the
// folder, with the tables that fit them. Commands, if given, is the only one that may.
func join(folder string, paths []string, commands string, size frame.Size) (recording.Recording, error) {
	j := &joiner{folder: folder}
	if err := j.read(paths, commands); err != nil {
		return nil, err
	}
	if len(j.indexes) == 0 && j.given == nil && !slices.ContainsFunc(j.others, namesCommand) {
		if err := j.readPoseFiles(); err != nil {
			return nil, err
		}
	}
	logs := lists.Where(j.indexes, func(t *usertable.Table) bool { return hasValues(fieldsOf(t)) })
	// Tables further down are then copies, or of other runs.
	if top := lists.Where(logs, func(t *usertable.Table) bool { return j.isAtTop(t.Path) }); len(top) > 0 {
		logs = top
	}
	if len(logs) > 1 {
		names := lists.Map(logs, func(t *usertable.Table) string { return j.relative(t.Path) })
		return nil, severalTables(folder, naming.List(names))
	}
	if len(logs) == 1 {
		j.indexes = logs
		j.others = lists.Where(j.others, func(t *usertable.Table) bool {
			return t == j.given || !namesCommand(logs[0]) && t.FindTime() != nil
		})
	}
	if err := j.findCameras(size); err != nil {
		return nil, err
	}
	var tables []recording.Source
	if len(j.indexes) == 1 {
		own := fieldsOf(j.indexes[0])
		own.Count, own.Samples, own.Clock = j.cameras[0].Count, j.cameras[0].Samples, j.cameras[0].Clock
		tables = append(tables, own)
	}
	fitting, err := j.fitOthers()
	if err != nil {
		return nil, err
	}
	j.cameras[max(0, slices.IndexFunc(j.cameras, isIntensity))].Images.Usual = true
	j.Sources = slices.Concat(j.cameras, withUniqueNames(append(tables, fitting...)))
	return &j.Listed, nil
}

func fieldsOf(t *usertable.Table) recording.Source {
	return Fields(t, ImageColumns(t), recording.Candidate)
}

func hasValues(s recording.Source) bool {
	return slices.ContainsFunc(s.Fields, func(f recording.Field) bool {
		return f.Role == recording.Command || f.Role == recording.Candidate
	})
}

func namesCommand(t *usertable.Table) bool { return len(commandColumns(t)) > 0 }

func isIntensity(s recording.Source) bool { return s.Images.Sensor.Kind == "" }

// read sorts the tables. Text that is no table is passed over, but not a damaged CSV or Parquet file at the top.
func (j *joiner) read(paths []string, commands string) error {
	var failures []error
	for _, path := range paths {
		table, err := Read(path)
		switch {
		case err != nil && isSurelyTable(path) && j.isAtTop(path):
			failures = append(failures, err)
		case err != nil:
		case len(ImageColumns(table)) > 0:
			j.indexes = append(j.indexes, table)
		case commands == "" || len(table.Columns) == 1:
			j.others = append(j.others, table)
		}
	}
	if commands != "" {
		var err error
		if j.given, err = Read(commands); err != nil {
			return err
		}
		j.others = append(j.others, j.given)
	}
	switch {
	case len(failures) == 0 || len(j.indexes) > 0 || j.given != nil:
	case len(In(j.folder)) > 1 && len(paths) > 1:
		return notALog{failures[0]}
	default:
		return failures[0]
	}
	for _, err := range failures {
		j.Notef("A table was passed over: %v.", err)
	}
	return nil
}

func isSurelyTable(path string) bool {
	return IsTable(path) || isLogName(path) || usertable.IsParquet(path)
}

func (j *joiner) isAtTop(path string) bool { return filepath.Dir(path) == filepath.Clean(j.folder) }

func (j *joiner) relative(path string) string {
	if within, err := filepath.Rel(j.folder, path); err == nil && filepath.IsLocal(within) {
		return filepath.ToSlash(within)
	}
	return filepath.Base(path)
}

// nameOf is what a table's stream is called among others.
func (j *joiner) nameOf(t *usertable.Table) string {
	return strings.TrimSuffix(j.relative(t.Path), filepath.Ext(t.Path))
}

func (j *joiner) findCameras(size frame.Size) error {
	for _, table := range j.indexes {
		name := ""
		if len(j.indexes) > 1 {
			name = j.nameOf(table)
		}
		cameras, err := camerasOf(&j.Listed, table, name, size)
		if err != nil {
			return err
		}
		j.AddNotes(table.Notes)
		j.cameras = append(j.cameras, cameras...)
	}
	if len(j.indexes) == 0 {
		j.Tried = append(j.Tried, j.folder)
		j.cameras = j.folderCameras()
	}
	if len(j.cameras) == 0 {
		return notALog{fmt.Errorf("%s has no images, and no table with a column named image", j.folder)}
	}
	// Streams of one length share a clock, unless each has times of its own.
	for i, camera := range j.cameras {
		if len(j.indexes) <= 1 || camera.Samples.Times == nil {
			j.cameras[i].Clock = fmt.Sprint(camera.Count, " rows")
		}
	}
	return nil
}

// fitOthers returns a stream for each table that is timed like the frames, or has a row for each.
func (j *joiner) fitOthers() ([]recording.Source, error) {
	var fitting []recording.Source
	var misfits []error
	// A table of nothing but times goes first, as the others may need those.
	slices.SortStableFunc(j.others, func(a, b *usertable.Table) int { return min(2, len(a.Columns)) - min(2, len(b.Columns)) })
	for _, table := range j.others {
		s, err := j.fit(table)
		switch {
		case err != nil && table == j.given:
			return nil, errors.New(err.Error()) // not just some table among frames
		case err != nil:
			misfits = append(misfits, err)
		case len(table.Columns) > 1 || table.FindTime() == nil:
			j.AddNotes(table.Notes)
			fitting = append(fitting, s)
		}
	}
	if len(fitting) == 0 && len(j.indexes) == 0 {
		return nil, cmp.Or(append(misfits, notALog{fmt.Errorf("%s has no table of commands", j.folder)})...)
	}
	return fitting, nil
}

func (j *joiner) fit(table *usertable.Table) (recording.Source, error) {
	rows, err := Rows(table)
	if err != nil {
		return recording.Source{}, err
	}
	s := fieldsOf(table)
	s.Name, s.Count, s.Samples = j.nameOf(table), rows.Count, rows
	// Frames that have no times take those of a table with a row for each.
	for i, camera := range j.cameras {
		own := &j.cameras[i].Samples
		if camera.Count == rows.Count && (own.Times == nil || rows.Times == nil || slices.Equal(own.Times, rows.Times)) {
			j.cameras[i].Clock = cmp.Or(camera.Clock, camera.Name)
			s.Clock = j.cameras[i].Clock
			if own.Times == nil {
				own.Times = rows.Times
			}
			if own.Episodes == nil || len(j.indexes) == 0 && rows.Episodes != nil {
				own.Episodes = rows.Episodes
			}
		}
	}
	if s.Clock != "" || slices.ContainsFunc(j.cameras, func(c recording.Source) bool { return overlap(c.Samples.Times, rows.Times) }) {
		return s, nil
	}
	if rows.Times != nil && j.cameras[0].Samples.Times != nil {
		return s, notALog{fmt.Errorf("the times in %s are not on the clock of the frames", table.Path)}
	}
	return s, notALog{fmt.Errorf("%s has no column named image (it has %s), and its %d rows do not match the %d images beside it",
		table.Path, naming.List(table.Names()), table.Rows(), j.cameras[0].Count)}
}

// withUniqueNames calls a lone table "table", and puts each of several tables' names before its fields.
func withUniqueNames(tables []recording.Source) []recording.Source {
	if valued := lists.Where(tables, hasValues); len(valued) > 0 && len(tables) > 1 {
		tables = valued
	}
	if len(tables) == 1 {
		tables[0].Name = "table"
		return tables
	}
	for i, table := range tables {
		for f, field := range table.Fields {
			if i > 0 || table.Name != "table" {
				table.Fields[f].Path, table.Fields[f].Alias = table.Name+"."+field.Path, field.Path
			}
		}
	}
	return tables
}
