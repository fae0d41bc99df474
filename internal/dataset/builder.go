package dataset

import (
	_ "embed" // the schemas
	"errors"
	"iter"
	"os"
)

var (
	//go:embed schema/records.sql
	recordsSchema string
	//go:embed schema/extraction.sql
	extractionSchema string
	//go:embed schema/transformation.sql
	transformationSchema string
)

// A Builder writes an extraction or a transformation in a scratch file, and
// reads what it has written. The file gets its name only when it is whole, so
// it needs no journal.
type Builder struct {
	Records
	flusher *flusher
}

// NewExtraction starts an extraction.
func (f *Folder) NewExtraction() (*Builder, error) { return f.newBuilder(extractionSchema, false) }

// NewTransformation starts a transformation.
func (f *Folder) NewTransformation() (*Builder, error) {
	return f.newBuilder(transformationSchema, true)
}

func (f *Folder) newBuilder(schema string, transformed bool) (*Builder, error) {
	path := f.TempPath("dataset")
	if err := createFile(path); err != nil {
		return nil, err
	}
	d, err := connect(path, "")
	if err != nil {
		return nil, err
	}
	b := &Builder{Records: Records{db: d, transformed: transformed}, flusher: &flusher{path: path}}
	err = d.exec(`PRAGMA page_size = 32768; PRAGMA threads = 2; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
		PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -4096; BEGIN;` + schema + recordsSchema)
	if err == nil {
		err = d.stampFormat()
	}
	if err != nil {
		b.Discard()
		return nil, err
	}
	return b, nil
}

// Discard removes the file, unless it was sealed.
func (b *Builder) Discard() {
	// Whatever fails here goes with the scratch folder.
	_ = b.flusher.wait()
	_ = b.close()
	_ = os.Remove(b.path)
}

func (b *Builder) finish() (sum string, err error) {
	if err := errors.Join(b.exec("COMMIT"), b.close(), b.flusher.wait()); err != nil {
		return "", err
	}
	return settle(b.path)
}

// Drop sets the outcome of records that were appended.
func (b *Builder) Drop(rows []Row) error {
	var args []any
	for _, r := range rows {
		args = append(args, r.Seq, r.Outcome, r.Rule, r.Reason)
	}
	return b.insert("OR REPLACE INTO dropped", "(?,?,?,?)", args)
}

// AddEntity records an entity.
func (b *Builder) AddEntity(e Entity) error {
	return b.exec("INSERT INTO entity VALUES (?, ?, ?, ?, ?)", e.Number, e.Name, e.First, e.Last, e.Summary)
}

// SetLayouts records the layouts that the records name by number.
func (b *Builder) SetLayouts(bodies []string) error {
	var args []any
	for i, body := range bodies {
		args = append(args, i, body)
	}
	return b.insert("INTO layout", "(?,?)", args)
}

// SetMeta records a named fact.
func (b *Builder) SetMeta(key, value string) error {
	return b.exec("INSERT INTO meta VALUES (?, ?)", key, value)
}

// IndexIDs indexes an extraction, which is far faster when every record is in.
func (b *Builder) IndexIDs() error { return b.exec("CREATE INDEX record_id ON record (id, entity)") }

// A Duplicate is an ID that several records of an entity have.
type Duplicate struct {
	ID    string
	Count int64
}

// Duplicates yields an entity's repeated IDs, a page at a time.
func (b *Builder) Duplicates(e Entity) iter.Seq2[[]Duplicate, error] {
	return pages("", func(d Duplicate) string { return d.ID }, func(after string) ([]Duplicate, error) {
		return all(b.db, func(d *Duplicate) []any { return []any{&d.ID, &d.Count} },
			"SELECT id, count(*) FROM record WHERE +entity = ? AND id > ? GROUP BY id HAVING count(*) > 1 LIMIT ?", e.Number, after, pageRows)
	})
}

// RejectID rejects every record with an ID, unless it is rejected already.
func (b *Builder) RejectID(e Entity, id, rule, reason string) error {
	return b.exec(`INSERT OR REPLACE INTO dropped SELECT seq, 'rejected', ?, ? FROM record
		WHERE entity = ? AND id = ? AND NOT EXISTS (SELECT 1 FROM dropped d WHERE d.seq = record.seq AND outcome = 'rejected')`,
		rule, reason, e.Number, id)
}
