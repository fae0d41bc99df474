package connector_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/filekey"
)

func put(t testing.TB, dir connector.Dir, key, data, replace string) (etl.Object, error) {
	object, _, err := dir.Put(t.Context(), key, strings.NewReader(data), etl.PutOptions{Size: int64(len(data)), Replace: replace})
	return object, err
}

func get(t testing.TB, store etl.Store, key string) (string, error) {
	body, _, err := store.Open(t.Context(), key, 0)
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

// listing returns each key, with its problem after it if it has one.
func listing(t testing.TB, store etl.Store, prefix string) (keys []string, err error) {
	for object, err := range store.List(t.Context(), prefix) {
		if err != nil {
			return keys, err
		}
		keys = append(keys, strings.TrimSuffix(object.Key+": "+object.Problem, ": "))
	}
	return keys, nil
}

func TestDirLocationIgnoresSpellingAndExistence(t *testing.T) {
	base := folder(t, map[string]string{"other/file": ""})
	t.Chdir(base)
	want := filepath.Join(base, "new", "target")
	for _, spelling := range []string{want, want + "/", "new/target", "./new//target/.", "other/../new/target", "new/absent/../target"} {
		if got := connector.Dir(spelling).Location(); got != want {
			t.Errorf("%q is at %q, want %q", spelling, got, want)
		}
	}
	check(t, os.MkdirAll(want, 0o777))
	t.Chdir(want)
	for _, spelling := range []string{"", ".", "../target"} {
		if got := connector.Dir(spelling).Location(); got != want {
			t.Errorf("%q is at %q, want %q", spelling, got, want)
		}
	}
}

func TestDirRefusesKeysThatAreNoPlainPath(t *testing.T) {
	base := folder(t, map[string]string{"root/a/b": "inside", "out": "outside"})
	dir, before := connector.Dir(filepath.Join(base, "root")), tree(t, base)
	for _, key := range []string{"", "/a/b", "a//b", "a/b/", "./a/b", "a/../a/b", "../out", "a/../../out", "a\x00", "a/" + strings.Repeat("é", 128), filekey.Temp("a")} {
		if dir.Traits().CheckKey(key) == nil {
			t.Errorf("CheckKey accepts %q", key)
		}
		if _, err := put(t, dir, key, "new", ""); err == nil {
			t.Errorf("Put accepts %q", key)
		}
		if data, err := get(t, dir, key); err == nil {
			t.Errorf("Open(%q) reads %q", key, data)
		}
		_ = dir.Delete(t.Context(), key) // the tree shows whether it did harm
	}
	if diff := cmp.Diff(before, tree(t, base)); diff != "" {
		t.Errorf("the folder changed:\n%s", diff)
	}
}

func TestDirReportsAFileAndAFolderOfOneNameAsAConflict(t *testing.T) {
	dir := connector.Dir(folder(t, map[string]string{"file": "kept", "folder/file": "kept"}))
	for _, key := range []string{"folder", "file/below", "file/far/below"} {
		if _, err := dir.Stat(t.Context(), key); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Stat(%q) = %v, want fs.ErrNotExist", key, err)
		}
		if _, err := put(t, dir, key, "new", ""); !errors.Is(err, etl.ErrConflict) {
			t.Errorf("Put(%q) = %v, want etl.ErrConflict", key, err)
		}
		check(t, dir.Delete(t.Context(), key))
	}
	if diff := cmp.Diff([]string{"file", "folder", "folder/file"}, tree(t, string(dir))); diff != "" {
		t.Error(diff)
	}
}

func TestDirReaderNoticesAChange(t *testing.T) {
	for name, data := range map[string]string{"same size": "654321", "longer": "123456789", "shorter": "1"} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(folder(t, map[string]string{"file": "123456"}), "file")
			check(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
			store, key := connector.File(path)
			body, _, err := store.Open(t.Context(), key, 3)
			check(t, err)
			defer body.Close()
			check(t, os.WriteFile(path, []byte(data), 0o666))
			if _, err := io.ReadAll(body); !errors.Is(err, etl.ErrChanged) {
				t.Errorf("got %v, want etl.ErrChanged", err)
			}
		})
	}
}

func TestDirGivesEachQuickReplacementANewVersion(t *testing.T) {
	dir, version, seen := connector.Dir(t.TempDir()), "", map[string]bool{}
	for i := range 50 {
		object, err := put(t, dir, "file", fmt.Sprint(i%10), version)
		check(t, err)
		if version = object.Version; seen[version] {
			t.Fatalf("write %d repeats the version %s", i, version)
		}
		seen[version] = true
	}
}

func TestDirDeleteRemovesOnlyFoldersThatItEmpties(t *testing.T) {
	dir := folder(t, map[string]string{"a/b/c/file": "", "a/other": ""})
	check(t, os.Mkdir(filepath.Join(dir, "empty"), 0o777))
	for _, key := range []string{"a/b/c/file", "empty/absent", "empty"} {
		check(t, connector.Dir(dir).Delete(t.Context(), key))
	}
	if diff := cmp.Diff([]string{"a", "a/other", "empty"}, tree(t, dir)); diff != "" {
		t.Error(diff)
	}
}

func TestDirPutSurvivesDeletesInItsFolder(t *testing.T) {
	dir := connector.Dir(t.TempDir())
	var group errgroup.Group
	for worker := range 4 {
		group.Go(func() error {
			key := fmt.Sprint("a/b/c/", worker)
			for range 300 {
				if _, err := put(t, dir, key, "x", ""); err != nil {
					return err
				}
				if err := dir.Delete(t.Context(), key); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(t, group.Wait())
}

func TestDirSweepsTheTemporaryFilesOfItsKeysOnly(t *testing.T) {
	long := "deep/" + strings.Repeat("n", 255)
	foreign := filekey.Temp("other")
	dir := connector.Dir(folder(t, map[string]string{"deep/" + filekey.Temp(long): "", filekey.Temp("top"): "", foreign: "", "top": ""}))
	keys, err := listing(t, dir, "")
	check(t, err)
	if !slices.Equal(keys, []string{"top"}) {
		t.Errorf("the listing is %q", keys)
	}
	check(t, dir.Sweep(t.Context(), []string{long, "top", "absent/key", "top/below"}))
	if diff := cmp.Diff([]string{foreign, "top"}, tree(t, string(dir))); diff != "" {
		t.Error(diff)
	}
}

func TestDirThatIsNotMadeHoldsNothing(t *testing.T) {
	dir := connector.Dir(filepath.Join(t.TempDir(), "absent"))
	_, statErr := dir.Stat(t.Context(), "key")
	_, listErr := listing(t, dir, "")
	for _, err := range []error{statErr, listErr} {
		if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "the folder does not exist") {
			t.Errorf("got %v, want fs.ErrNotExist about the folder", err)
		}
	}
	check(t, errors.Join(dir.Delete(t.Context(), "key"), dir.Sweep(t.Context(), []string{"key"}), dir.Sync(t.Context())))
	if _, err := os.Stat(string(dir)); err == nil {
		t.Error("the folder was made without a write")
	}
}

func TestDirThatIsAFileIsFatal(t *testing.T) {
	dir := connector.Dir(filepath.Join(folder(t, map[string]string{"file": ""}), "file"))
	if _, err := put(t, dir, "key", "", ""); !etl.IsFatal(err) {
		t.Errorf("got %v, want a fatal error", err)
	}
}

func TestDirBehavesLikeAMap(t *testing.T) {
	keys := rapid.StringMatching(`[ab](/[ab]){0,2}`)
	rapid.Check(t, func(rt *rapid.T) {
		dir, model := connector.Dir(t.TempDir()), []string{}
		for range 12 {
			key := keys.Draw(rt, "key")
			if rapid.Bool().Draw(rt, "delete") {
				check(t, dir.Delete(t.Context(), key))
				model = slices.DeleteFunc(model, func(k string) bool { return k == key })
				continue
			}
			taken := slices.ContainsFunc(model, func(k string) bool { return strings.HasPrefix(k, key) || strings.HasPrefix(key, k) })
			if _, err := put(t, dir, key, key, ""); (err != nil) != taken {
				rt.Fatalf("Put(%q) beside %q = %v", key, model, err)
			}
			if !taken {
				model = append(model, key)
			}
		}
		slices.Sort(model)
		if got, err := listing(t, dir, ""); err != nil || !slices.Equal(got, model) {
			rt.Fatalf("the listing is %q, %v; want %q", got, err, model)
		}
	})
}

func BenchmarkDirPut(b *testing.B) {
	dir, data := connector.Dir(b.TempDir()), strings.Repeat("x", 4096)
	for i := 0; b.Loop(); i++ {
		_, err := put(b, dir, fmt.Sprintf("assets/%d/%d.jpg", i/1000, i), data, "")
		check(b, err)
	}
}

func BenchmarkDirLocation(b *testing.B) {
	for b.Loop() {
		connector.Dir("export").Location()
	}
}
