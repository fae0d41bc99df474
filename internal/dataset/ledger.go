package dataset

import (
	"crypto/rand"
	_ "embed" // the schema
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

//go:embed schema/load.sql
var loadSchema string

// A Ledger is the load dataset. It is sealed while nothing writes to it.
type Ledger struct {
	*db
	folder  *Folder
	plan    *Records // the transformation that is joined
	sifted  atomic.Pointer[sifting]
	writing bool
	commit  sync.Mutex // one transaction at a time
}

// Ledger opens the load dataset, and starts one for the named migration if
// the folder has none.
func (f *Folder) Ledger(migration string) (*Ledger, error) {
	path := f.path(ledgerName)
	if !exists(path) {
		if exists(path + sealSuffix) {
			return nil, fmt.Errorf("%s is gone, though its seal is there; %s", path, remedy(path))
		}
		if err := f.createLedger(migration); err != nil {
			return nil, err
		}
	}
	d, err := connect(path, "_pragma=busy_timeout(5000)&_pragma=cache_size(-32768)")
	if err != nil {
		return nil, err
	}
	l := &Ledger{db: d, folder: f}
	if err = d.checkFormat(); err == nil {
		err = l.check(false)
	}
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	return l, nil
}

func (f *Folder) createLedger(migration string) error {
	temp := f.TempPath("ledger")
	if err := createFile(temp); err != nil {
		return err
	}
	d, err := connect(temp, "_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)")
	if err != nil {
		return err
	}
	schema := "PRAGMA page_size = 8192; BEGIN;" + loadSchema
	for _, table := range []string{"meta", "job", "job_end", "lane", "event", "waiver", "verification", "finding"} {
		for _, change := range []string{"update", "delete"} {
			schema += fmt.Sprintf("CREATE TRIGGER %[1]s_no_%[2]s BEFORE %[2]s ON %[1]s "+
				"BEGIN SELECT RAISE(ABORT, 'the load dataset is append-only'); END;", table, change)
		}
	}
	err = d.exec(schema+"INSERT INTO meta VALUES ('migration', ?), ('folder', ?); COMMIT", migration, rand.Text())
	if err := errors.Join(err, d.stampFormat(), d.close(), syncFile(temp)); err != nil {
		return err
	}
	return os.Rename(temp, f.path(ledgerName))
}

// check holds the file against its seal. A killed process leaves none, and
// then SQLite's own check of the structure has to do.
func (l *Ledger) check(thorough bool) error {
	if exists(l.path + sealSuffix) {
		return checkSeal(l.path, thorough)
	}
	if !thorough {
		return nil
	}
	verdict, err := value[string](l.db, "PRAGMA main.quick_check(1)")
	if err == nil && verdict != "ok" {
		return fmt.Errorf("%s is damaged (%s); %s", l.path, verdict, remedy(l.path))
	}
	return err
}

// unseal readies the ledger for writing, with each commit durable.
func (l *Ledger) unseal() error {
	if l.writing {
		return nil
	}
	if err := l.check(true); err != nil {
		return err
	}
	if err := os.RemoveAll(l.path + sealSuffix); err != nil {
		return err
	}
	syncDir(l.folder.dir)
	l.writing = true
	return l.exec("PRAGMA main.journal_mode = WAL; PRAGMA main.synchronous = FULL; PRAGMA wal_autocheckpoint = 4000")
}

// Seal makes the ledger one plain file again, and returns its seal.
func (l *Ledger) Seal() (Seal, error) {
	if !l.writing && exists(l.path+sealSuffix) {
		sum, err := readSeal(l.path)
		return Seal{ledgerName, sum}, err
	}
	if err := l.unseal(); err != nil {
		return Seal{}, err
	}
	if err := l.exec("PRAGMA main.journal_mode = DELETE"); err != nil {
		return Seal{}, err
	}
	// Closing a file drops every lock that the process has on it, but now there are none.
	sum, err := hashFile(l.path)
	if err == nil {
		err = l.folder.writeSeal(ledgerName, l.path, sum)
	}
	l.writing = false
	return Seal{ledgerName, sum}, err
}

// Close seals the ledger if it was written to, and ends the connection.
func (l *Ledger) Close() (err error) {
	if l.writing {
		_, err = l.Seal()
	}
	return errors.Join(err, l.close())
}

// atomically runs write in one durable transaction.
func (l *Ledger) atomically(write func() error) error {
	l.commit.Lock()
	defer l.commit.Unlock()
	if err := l.exec("BEGIN"); err != nil {
		return err
	}
	err := write()
	if err == nil {
		err = l.exec("COMMIT")
	}
	if err != nil {
		_ = l.exec("ROLLBACK") // after some errors SQLite has rolled back by itself
	}
	return err
}

func (l *Ledger) insertAtomically(into, tuple string, args []any) error {
	if len(args) == 0 {
		return nil
	}
	return l.atomically(func() error { return l.insert(into, tuple, args) })
}

// now spells the time so that it sorts as text and SQLite's functions read it.
func now() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }
