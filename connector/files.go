package connector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/waybill/waybill/etl"
)

// Files is an [etl.Source] with a record for each file in a store.
//
// A record's ID is the file's key without the prefix, its path is that ID split
// at "/", and its one content is the file. Its fields are "key", "size" and
// "modified", and those that the options add.
//
// An empty object that stands for a folder is excluded. One that holds data is
// rejected, and so is a file that cannot be read. To find no file at all is an
// error, since a misspelled bucket prefix looks just so.
type Files struct {
	// Store holds the files.
	Store etl.Store
	// Prefix is the folder to list, with all below it, such as "binaries/".
	// The last slash may be left out. Empty means the whole store.
	Prefix string
	// Keys stands in for the listing of a store that has none, such as a web
	// server. Each of its IDs names a file below Prefix, and those that exist
	// become records. The IDs are held in memory. A store that can list ignores it.
	Keys etl.Source
	// Metadata asks the store about each file. It adds the field "media_type",
	// and for each entry of the object's metadata one such as "metadata.owner".
	Metadata bool
	// Sniff reads the start of each file to tell its media type, which goes to
	// the content and to the field "media_type".
	Sniff bool
	// Hash reads each file whole. Its SHA-256 goes to the field "sha256" and to
	// the content, so that load checks it.
	Hash bool
}

// Stores implements [etl.StoreUser].
func (f Files) Stores() []etl.Store {
	if f.Store == nil {
		return nil
	}
	return []etl.Store{f.Store}
}

// Records implements [etl.Source].
func (f Files) Records(ctx context.Context) iter.Seq2[*etl.Record, error] {
	if f.Metadata || f.Sniff || f.Hash {
		return inOrder(ctx, f.Store, f.listed, f.inspect)
	}
	return f.listed(ctx)
}

func (f Files) listed(ctx context.Context) iter.Seq2[*etl.Record, error] {
	return func(yield func(*etl.Record, error) bool) {
		if f.Store == nil {
			yield(nil, errors.New("connector.Files has no Store"))
			return
		}
		prefix, location, found := f.Prefix, f.Store.Location(), false
		if prefix != "" && !strings.HasSuffix(prefix, "/") {
			prefix += "/"
		}
		for object, err := range f.objects(ctx, prefix) {
			if err != nil {
				yield(nil, err)
				return
			}
			if object.Key == prefix && object.Size == 0 {
				continue // the marker of the listed folder, which is not in it
			}
			found = true
			if !yield(fileRecord(location, prefix, object)) {
				return
			}
		}
		switch {
		case found:
		case prefix == "":
			yield(nil, fmt.Errorf("%s holds no files; check the location", location))
		default:
			yield(nil, fmt.Errorf("the folder %q in %s does not exist or holds no files; check its spelling and letter case", prefix, location))
		}
	}
}

// objects yields the store's listing or, if it has none, the files that Keys names.
func (f Files) objects(ctx context.Context, prefix string) iter.Seq2[etl.Object, error] {
	return func(yield func(etl.Object, error) bool) {
		for object, err := range f.Store.List(ctx, prefix) {
			if errors.Is(err, errors.ErrUnsupported) && f.Keys != nil {
				f.probed(ctx, prefix)(yield)
				return
			}
			if errors.Is(err, errors.ErrUnsupported) {
				err = fmt.Errorf("%s cannot list its files, so a mapping or an export must name them (in Go, as Files.Keys): %w", f.Store.Location(), err)
			}
			if !yield(object, err) {
				return
			}
		}
	}
}

var fileFields = []string{"key", "size", "modified"}

func fileRecord(location, prefix string, object etl.Object) (*etl.Record, error) {
	id := cmp.Or(strings.TrimPrefix(object.Key, prefix), object.Key)
	r := etl.Row(id, fileFields, []string{object.Key, "", ""})
	r.Path, r.Origin.File = strings.Split(id, "/"), object.Key
	if object.Size >= 0 {
		r.Set("size", etl.Integer(object.Size))
	} else {
		r.Set("size")
	}
	if !object.Modified.IsZero() {
		r.Set("modified", etl.Instant(object.Modified.UTC()))
	} else {
		r.Set("modified")
	}
	switch marker := object.Folder || strings.HasSuffix(object.Key, "/"); {
	case marker && object.Size > 0:
		return r, etl.Reject(errors.New("the object stands for a folder, yet holds data; give it a file's name in the source"))
	case marker:
		return r, etl.Exclude("an empty object that stands for a folder")
	case object.Problem != "":
		return r, etl.Reject(errors.New(object.Problem))
	}
	r.Contents = []etl.Content{{Store: location, Key: object.Key, Size: object.Size, Version: object.Version, MediaType: object.MediaType}}
	return r, nil
}
