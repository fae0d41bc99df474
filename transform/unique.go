package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// Unique gives the records of an entity distinct paths, for a target of files.
// Names clash whatever their letter case and Unicode form. The lowest ID (9
// before 10) keeps the name, and the others get their ID added before the
// extension. A file that is named like a folder always gives way to it, and a
// folder that is spelled in several ways gets the spelling of the lowest ID.
// The result does not depend on the order of the records.
//
//	Unique{}    ID 9 /a/logo.png, ID 10 /a/Logo.png  →  /a/logo.png, /a/Logo-10.png
//
// Put it after every rule that sets a path or drops a record. It holds each
// record's ID and last name in memory while it is prepared.
type Unique struct {
	// Clean, if set, makes a file name fit for the target. It is applied to each
	// record's last name, and again when an ID is added. If it cuts long names,
	// room is made for the ID.
	Clean func(name string) string
}

// A spot is a name in a folder, as a target that folds names sees it.
type spot struct {
	folder int32
	key    string
}

// A holder is the lowest ID that wants a spot, with its spelling of the name.
type holder struct{ id, name string }

type folder struct {
	number int32 // the root is 0
	holder
}

type loser struct {
	folder int32
	holder
}

// A layout is the tree that an entity's paths make.
type layout struct {
	folders map[spot]folder
	files   map[spot]holder
	losers  []loser
}

// Prepare implements [etl.Preparer].
func (u Unique) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if u.Clean == nil {
		u.Clean = func(name string) string { return name }
	}
	l := layout{folders: map[spot]folder{}, files: map[spot]holder{}}
	for res, err := range scope.Records(ctx, scope.Entity()) {
		if err != nil {
			return nil, err
		}
		if last := len(res.Path) - 1; res.Outcome == etl.Planned && last >= 0 {
			l.add(strings.Clone(res.ID), res.Path[:last], strings.Clone(u.Clean(res.Path[last])))
		}
	}
	renamed, err := l.settle(u.Clean)
	if err != nil {
		return nil, fmt.Errorf("Unique: %w", err)
	}
	folders := l.folders
	return safeguard{step(func(r *etl.Record) error {
		last := len(r.Path) - 1
		if last < 0 {
			return errors.New("the record has no path; an earlier rule must give it one")
		}
		r.Path = slices.Clone(r.Path) // an earlier rule may have shared it between records
		var in folder
		for i, name := range r.Path[:last] {
			in = folders[spot{in.number, names.Fold(name)}]
			r.Path[i] = cmp.Or(in.name, name)
		}
		name, ok := renamed[r.ID]
		if !ok {
			name = u.Clean(r.Path[last])
		}
		r.Path[last] = name
		return nil
	})}, nil
}

func (l *layout) add(id string, folders []string, name string) {
	var in int32
	for _, name := range folders {
		at := spot{in, names.Fold(name)}
		f, ok := l.folders[at]
		if !ok {
			f.number = int32(len(l.folders) + 1)
		}
		if !ok || names.Compare(id, f.id) < 0 {
			f.holder, at.key = holder{id, strings.Clone(name)}, strings.Clone(at.key)
			l.folders[at] = f
		}
		in = f.number
	}
	at, file := spot{in, names.Fold(name)}, holder{id, name}
	if other, ok := l.files[at]; ok {
		if names.Compare(other.id, id) < 0 {
			file, other = other, file
		}
		l.losers = append(l.losers, loser{in, other})
	}
	l.files[at] = file
}

// settle returns a new name for each ID that cannot keep its own.
func (l *layout) settle(clean func(string) string) (map[string]string, error) {
	for at := range l.folders {
		if file, ok := l.files[at]; ok {
			l.losers = append(l.losers, loser{at.folder, file})
		}
	}
	slices.SortFunc(l.losers, func(a, b loser) int { return names.Compare(a.id, b.id) })
	renamed := make(map[string]string, len(l.losers))
	for _, file := range l.losers {
		stem, ext := names.SplitExt(file.name)
		name, err := names.Suffix(stem, ext, file.id, clean, func(key string) bool {
			at := spot{file.folder, key}
			_, isFile := l.files[at]
			_, isFolder := l.folders[at]
			if !isFile {
				l.files[at] = holder{}
			}
			return !isFile && !isFolder
		})
		if err != nil {
			return nil, err
		}
		renamed[file.id] = name
	}
	return renamed, nil
}
