package report

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// inventoryName is the file that tells our files from those that people
	// have added or edited.
	inventoryName = ".written.json"
	draftPrefix   = ".draft-"
)

// A folder is where a report goes. Its files are drafted under other names,
// so that none is ever seen half written.
type folder struct {
	dir string
	// earlier and written are the files of the last report and of this one.
	earlier, written map[string]stamp
	sheets           []*sheet
}

// A stamp describes a file as we wrote it. Only a file that people are asked
// to edit has a hash, since the others can be large and can be written again.
type stamp struct {
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256,omitempty"`
}

// A draft is a file that has yet to get its name.
type draft struct {
	*os.File
	name string
}

func openFolder(dir string) (*folder, error) {
	f := &folder{dir: dir, written: map[string]stamp{}}
	if data, err := os.ReadFile(f.path(inventoryName)); err != nil || json.Unmarshal(data, &f.earlier) != nil {
		f.earlier = nil // then no file is known to be ours, which is the safe side
	}
	return f, os.MkdirAll(dir, 0o700)
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) draft(name string) (*draft, error) {
	file, err := os.CreateTemp(f.dir, draftPrefix)
	return &draft{file, name}, err
}

// publish gives a closed draft its name.
func (f *folder) publish(d *draft) error {
	info, err := os.Stat(d.Name())
	if err != nil {
		return err
	}
	f.written[d.name] = stamp{Size: info.Size()}
	if err := os.Rename(d.Name(), f.path(d.name)); err != nil {
		return fmt.Errorf("cannot replace %s; close it if it is open in another program: %w", f.path(d.name), errors.Unwrap(err))
	}
	return nil
}

func (f *folder) put(name string, data []byte) error {
	d, err := f.draft(name)
	if err != nil {
		return err
	}
	_, err = d.Write(data)
	if err = errors.Join(err, d.Close()); err != nil {
		return err
	}
	return f.publish(d)
}

// offer publishes a file for people to edit. An edited file of its name is
// kept: it serves instead if it began the same, and otherwise d takes another name.
func (f *folder) offer(d *draft) error {
	fresh, err := stampOf(d.Name())
	if err != nil {
		return err
	}
	for stem, n := strings.TrimSuffix(d.name, ".csv"), 2; ; n++ {
		found, err := stampOf(f.path(d.name))
		switch absent := errors.Is(err, fs.ErrNotExist); {
		case err != nil && !absent:
			return err
		case absent || found == f.earlier[d.name] && found != fresh:
			if err := f.publish(d); err != nil {
				return err
			}
		case found != fresh && f.earlier[d.name] != fresh:
			d.name = fmt.Sprintf("%s-%d.csv", stem, n)
			continue
		}
		f.written[d.name] = fresh
		return nil
	}
}

func stampOf(path string) (stamp, error) {
	file, err := os.Open(path)
	if err != nil {
		return stamp{}, err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	return stamp{size, hex.EncodeToString(hash.Sum(nil))}, err
}

// finish removes what is left of the last report, and notes what this one is.
func (f *folder) finish() error {
	for name, was := range f.earlier {
		if _, current := f.written[name]; current || !filepath.IsLocal(name) {
			continue
		}
		if f.isUntouched(name, was) && os.Remove(f.path(name)) != nil {
			f.written[name] = was // it may be open elsewhere, so try again next time
		}
	}
	inventory, err := json.Marshal(f.written)
	if err != nil {
		return err
	}
	return f.put(inventoryName, inventory)
}

func (f *folder) isUntouched(name string, was stamp) bool {
	if was.SHA256 != "" {
		found, err := stampOf(f.path(name))
		return err == nil && found == was
	}
	info, err := os.Stat(f.path(name))
	return err == nil && info.Size() == was.Size
}

// discard removes the drafts, those of a killed process too.
func (f *folder) discard() {
	for _, s := range f.sheets {
		_ = s.close() // what it holds is not wanted
	}
	drafts, _ := fs.Glob(os.DirFS(f.dir), draftPrefix+"*")
	for _, name := range drafts {
		_ = os.Remove(f.path(name)) // the next report tries again
	}
}
