package dataset

import (
	"errors"
	"iter"
	"os"
)

// SavedPages keeps what paged sources have returned, until an extraction is
// sealed. It is no dataset: deleting it loses only time.
type SavedPages struct{ *db }

// A Page is one answer of a paged source.
type Page struct {
	Number               int64
	Saved, Next, Records string
}

// SavedPages opens the saved pages.
func (f *Folder) SavedPages() (*SavedPages, error) {
	if err := createFile(f.path(pagesName)); err != nil {
		return nil, err
	}
	d, err := connect(f.path(pagesName), "")
	if err != nil {
		return nil, err
	}
	if err := d.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
		CREATE TABLE IF NOT EXISTS page (number INTEGER PRIMARY KEY, entity, saved, next, records)`); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return &SavedPages{d}, nil
}

// ForgetPages removes the saved pages.
func (f *Folder) ForgetPages() error {
	return errors.Join(os.RemoveAll(f.path(pagesName)+"-wal"), os.RemoveAll(f.path(pagesName)))
}

// Path returns the file's path.
func (s *SavedPages) Path() string { return s.path }

// Close ends the connection.
func (s *SavedPages) Close() error { return s.close() }

// Save adds an entity's next page.
func (s *SavedPages) Save(entity string, p Page) error {
	return s.exec("INSERT INTO page (entity, saved, next, records) VALUES (?, ?, ?, ?)", entity, now(), p.Next, p.Records)
}

// Forget removes an entity's pages.
func (s *SavedPages) Forget(entity string) error {
	return s.exec("DELETE FROM page WHERE entity = ?", entity)
}

// Of yields an entity's pages in order, several at a time.
func (s *SavedPages) Of(entity string) iter.Seq2[[]Page, error] {
	return pages(0, func(p Page) int64 { return p.Number }, func(after int64) ([]Page, error) {
		return page(s.db, func(p *Page) []any { return []any{&p.Number, &p.Saved, &p.Next, &p.Records} },
			func(p *Page) int { return len(p.Records) + 1 },
			"SELECT number, saved, next, records FROM page WHERE number > ? AND entity = ? ORDER BY number", after, entity)
	})
}
