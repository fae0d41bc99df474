package report

import (
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

// The columns of a dump that are no fields have brackets, so that they clash with none.
const (
	idColumn = "(id)"
	// otherColumn takes the fields that only excluded or rejected records have.
	otherColumn = "(other fields)"
)

// A dump is a sheet of one entity's records, with a column for each field.
type dump struct {
	sheet   *sheet
	fields  []string
	columns map[string]int
	row     []string
}

func newDump(s *sheet, fields []etl.FieldUse) *dump {
	d := &dump{sheet: s, columns: map[string]int{}}
	for i, f := range fields {
		d.fields, d.columns[f.Name] = append(d.fields, f.Name), i
	}
	d.row = slices.Concat([]string{idColumn, "(outcome)"}, d.fields,
		[]string{otherColumn, etl.PathField, etl.ContentsField, etl.RefsField, "(file)", "(line)", "(rule)", "(cause)"})
	_ = s.Write(d.row) // the sheet keeps its error
	return d
}

// add writes a record with the word for its outcome.
func (d *dump) add(r *etl.Result, outcome etl.Outcome) error {
	d.row = append(d.row[:0], r.ID, string(outcome))
	cells := d.row[2:][:len(d.fields)]
	clear(cells)
	var others, contents, refs []string
	next := 0 // records mostly have their fields in the order of the columns
	for f := range r.Fields() {
		i, known := next, next < len(d.fields) && d.fields[next] == f.Name
		if !known {
			i, known = d.columns[f.Name]
		}
		if known {
			cells[i], next = f.Join("|"), i+1
		} else {
			others = append(others, f.Name+": "+f.Join("|"))
		}
	}
	for _, c := range r.Contents {
		contents = append(contents, c.Key)
	}
	for _, ref := range r.Refs {
		refs = append(refs, ref.Name+": "+ref.Entity+" "+ref.ID)
	}
	path := ""
	if len(r.Path) > 0 {
		path = r.Path.String()
	}
	return d.sheet.Write(append(d.row[:2+len(cells)], strings.Join(others, "; "), path, strings.Join(contents, "|"), strings.Join(refs, "|"),
		r.Origin.File, lineOf(r.Origin), r.Rule, r.Reason))
}

// addAll writes the records of an extraction, in which none is planned yet.
func (d *dump) addAll(extracted results) error {
	for r, err := range extracted {
		if err == nil && r.Outcome == etl.Planned {
			err = d.add(r, "extracted")
		} else if err == nil {
			err = d.add(r, r.Outcome)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listChanges writes a record's changes. There can be many millions, which is
// too many to write by reflection.
func listChanges(s *sheet, entity, id string, changes []etl.Change) error {
	for _, c := range changes {
		kind := "changed"
		if c.Old == nil {
			kind = "added"
		} else if c.New == nil {
			kind = "removed"
		}
		if err := s.Write([]string{entity, id, c.Rule, c.Field, kind, joined(c.Field, c.Old), joined(c.Field, c.New)}); err != nil {
			return err
		}
	}
	return nil
}

func joined(field string, values []etl.Value) string {
	switch {
	case field == etl.PathField && len(values) > 0:
		return human.Path(values).String()
	case len(values) == 1:
		return values[0].String()
	}
	return strings.Join(human.Path(values), "|")
}
