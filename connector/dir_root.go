package connector

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/filekey"
)

// openRoots holds the folders that calls are using at this moment. Calls that
// overlap share one, which spares each of them finding the folder again.
var openRoots = struct {
	sync.Mutex
	users map[*os.Root]int
	at    map[string]*os.Root // by name
}{users: map[*os.Root]int{}, at: map[string]*os.Root{}}

// rootFor opens the folder in order to look for key.
func (d Dir) rootFor(ctx context.Context, key string) (*os.Root, error) {
	if err := filekey.CheckPath(key); err != nil {
		return nil, fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	return d.root(ctx)
}

// root opens the folder, which the caller must release. Trouble with it, but
// for its absence, is fatal.
func (d Dir) root(ctx context.Context) (*os.Root, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// With the separator, the system refuses a pipe instead of waiting on it.
	name := d.Location() + string(filepath.Separator)
	if root := share(name, nil); root != nil {
		return root, nil
	}
	root, err := os.OpenRoot(name)
	switch {
	case err == nil:
		return share(name, root), nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, errNoFolder{}
	}
	return nil, etl.Fatal(fmt.Errorf("the folder cannot be opened: %w", cause(err)))
}

// share counts one more user of opened or, if that is nil, of the open root of a name.
func share(name string, opened *os.Root) *os.Root {
	openRoots.Lock()
	defer openRoots.Unlock()
	if opened != nil {
		openRoots.at[name] = opened
	}
	root := openRoots.at[name]
	if root != nil {
		openRoots.users[root]++
	}
	return root
}

func release(root *os.Root) {
	openRoots.Lock()
	defer openRoots.Unlock()
	if openRoots.users[root]--; openRoots.users[root] > 0 {
		return
	}
	delete(openRoots.users, root)
	if openRoots.at[root.Name()] == root {
		delete(openRoots.at, root.Name())
	}
	root.Close()
}

type errNoFolder struct{}

func (errNoFolder) Error() string { return "the folder does not exist" }
func (errNoFolder) Unwrap() error { return fs.ErrNotExist }
