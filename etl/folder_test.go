package etl_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/waybill/waybill/etl"
)

var datasets = []string{"extraction-0001.db", "transformation.db", "load.db"}

func execSQL(t *testing.T, path, statement string) error {
	t.Helper()
	must(t, os.Chmod(path, 0o600))
	db, err := sql.Open("sqlite", path)
	must(t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	return err
}

func TestOneProcessAtATime(t *testing.T) {
	s := newSite(t, abc)
	s.look(func(*etl.Work) {
		err := s.try(run)
		fails(t, err, "in use by another process")
		equal(t, "is ErrLocked", errors.Is(err, etl.ErrLocked), true)
	})
	s.do(run)
}

func TestAWorkFolderBelongsToOneMigration(t *testing.T) {
	s := newSite(t, abc)
	s.do(extract)
	_, err := etl.Open(s.work, &etl.Migration{Name: "other", Entities: s.migration().Entities}, quick)
	fails(t, err, `belongs to the migration "site"`)
}

func TestTheWorkFolderIsSealedAndOwnerOnly(t *testing.T) {
	s := newSite(t, abc)
	s.work = filepath.Join(filepath.Dir(s.work), "odd #1 100%")
	s.do(run)
	held := filesIn(t, s.work)
	for _, name := range datasets {
		equal(t, "the seal", held[name+".sha256"], sha256Of(held[name])+"  "+name+"\n")
	}
	for name := range held {
		info, err := os.Stat(filepath.Join(s.work, name))
		must(t, err)
		if info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
	}
	s.expect("complete", counts{Loaded: 3})
	equal(t, "the folder after a status", filesIn(t, s.work), held)
}

func TestACopyOfTheWorkFolderGoesOn(t *testing.T) {
	s := newSite(t, abc)
	s.do(run)
	copied := filepath.Join(t.TempDir(), "copy")
	must(t, os.CopyFS(copied, os.DirFS(s.work)))
	s.work = copied
	s.expect("complete", counts{Loaded: 3})
	s.do(run)
	equal(t, "writes", s.target.puts.Load(), 3)
}

func TestADamagedDatasetGivesAClearErrorAndLosesNothing(t *testing.T) {
	for damage, test := range map[string]struct {
		do   func(t *testing.T, path, text string)
		want string
	}{
		"edited": {func(t *testing.T, path, _ string) { must(t, execSQL(t, path, "INSERT INTO meta VALUES ('x', 'y')")) }, "was edited or is damaged"},
		"newer":  {func(t *testing.T, path, _ string) { must(t, execSQL(t, path, "PRAGMA user_version = 2")) }, "a newer Waybill"},
		"cut":    {func(t *testing.T, path, text string) { tamper(t, path, text[:len(text)/2]) }, "damaged"},
		"other":  {func(t *testing.T, path, _ string) { tamper(t, path, strings.Repeat("x", 9000)) }, "damaged"},
		"one byte, same time": {func(t *testing.T, path, text string) {
			tamper(t, path, strings.Replace(text, "b/c", "b/d", 1))
		}, "was edited or is damaged"},
	} {
		for _, name := range datasets {
			t.Run(damage+"/"+name, func(t *testing.T) {
				s := newSite(t, abc)
				s.do(run)
				path, whole := filepath.Join(s.work, name), filesIn(t, s.work)[name]
				test.do(t, path, whole)
				damaged := filesIn(t, s.work)[name]
				fails(t, s.try(verify), name, test.want)
				equal(t, "the file is left as it is", filesIn(t, s.work)[name] == damaged, true)
				s.holds(abc)

				tamper(t, path, whole)
				s.do(run)
				s.expect("complete", counts{Loaded: 3})
				equal(t, "writes", s.target.puts.Load(), 3)
			})
		}
	}
}

func TestTransformRebuildsADamagedTransformation(t *testing.T) {
	s := newSite(t, abc)
	s.do(run)
	tamper(t, filepath.Join(s.work, "transformation.db"), "junk")
	fails(t, s.try(load), "transform again")
	s.do(transform)
	s.expect("complete", counts{Loaded: 3})
}

func TestTheLoadDatasetIsAppendOnly(t *testing.T) {
	s := newSite(t, abc)
	s.do(run)
	for _, statement := range []string{"DELETE FROM event", "UPDATE job SET command = 'x'"} {
		fails(t, execSQL(t, filepath.Join(s.work, "load.db"), statement), "append-only")
	}
	must(t, os.Remove(filepath.Join(s.work, "load.db")))
	fails(t, s.try(run), "load.db is gone")
}
