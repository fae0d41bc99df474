package dataset

import "iter"

// A Ref says that the record at Seq needs another one loaded first.
type Ref struct {
	Seq, Entity int64
	ID, Name    string
	// To is the other record's place, or 0 if there is none, and Outcome is its
	// outcome. Both are set when refs are read.
	To      int64
	Outcome string
	row     int64
}

func (b *Builder) addRefs(refs []Ref) error {
	var args []any
	for _, r := range refs {
		args = append(args, r.Seq, r.Entity, r.ID, r.Name)
	}
	return b.insert("INTO ref", "(?,?,?,?)", args)
}

// UseIndexOf lets the transformation find records by ID through their extraction.
func (b *Builder) UseIndexOf(extraction *Records) error {
	return b.exec("COMMIT; ATTACH ? AS ext; BEGIN", uri(extraction.path, readOnly))
}

// Refs yields the refs that matter for an entity's order and outcomes: those
// within it, and those to a record that is not planned.
func (b *Builder) Refs(e Entity) iter.Seq2[[]Ref, error] {
	return pages(0, func(r Ref) int64 { return r.row }, func(after int64) ([]Ref, error) {
		return all(b.db, func(r *Ref) []any { return []any{&r.row, &r.Seq, &r.Entity, &r.ID, &r.Name, &r.To, &r.Outcome} }, `
			SELECT f.rowid, f.seq, f.entity, f.id, f.name, coalesce(x.seq, 0), coalesce(d.outcome, '')
			FROM main.ref f
			LEFT JOIN ext.record x ON x.seq = (SELECT min(seq) FROM ext.record WHERE entity = f.entity AND id = f.id)
			LEFT JOIN main.dropped d ON d.seq = x.seq
			WHERE f.rowid > ? AND f.seq BETWEEN ? AND ? AND (f.entity = ? OR x.seq IS NULL OR d.seq IS NOT NULL)
				AND f.seq NOT IN (SELECT seq FROM main.dropped)
			ORDER BY f.rowid LIMIT ?`, after, e.First, e.Last, e.Number, pageRows)
	})
}

// SetLevels records how many generations lie above each record.
func (b *Builder) SetLevels(levels iter.Seq2[int64, int]) error {
	var args []any
	for seq, level := range levels {
		args = append(args, seq, level)
	}
	return b.insert("INTO level", "(?,?)", args)
}
