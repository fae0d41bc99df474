package sidecar

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/waybill/waybill/etl"
)

// Source is an [etl.Source] with a record for each document of each punnet in
// a store, as [Unmarshal] gives them. A sidecar is a file that ends in ".xml"
// and has the root element punnet. A document without any ID is named after it.
//
// A content is the object that its URL names, seen from the sidecar. If there
// is none, it is the object beside the sidecar with the URL's last name or, for
// a punnet's sole content, with the sidecar's own. Load checks the hashes that
// the sidecar records.
//
// A broken sidecar, a document whose content is missing or of another size, and
// a file that no sidecar names are each a rejected record. Unknown elements
// earn a warning. To find no file at all is an error.
type Source struct {
	// Store holds the sidecars and their contents.
	Store etl.Store
	// Prefix is the folder to read, with all below it, such as "export/".
	// The last slash may be left out. Empty means the whole store.
	Prefix string
	// MetadataOnly gives the records no contents, and asks nothing of the files
	// that do not end in ".xml".
	MetadataOnly bool
}

// Stores implements [etl.StoreUser].
func (s Source) Stores() []etl.Store {
	if s.Store == nil {
		return nil
	}
	return []etl.Store{s.Store}
}

// Records implements [etl.Source].
func (s Source) Records(ctx context.Context) iter.Seq2[*etl.Record, error] {
	return func(yield func(*etl.Record, error) bool) {
		scan := &scan{Source: s, yield: yield, unread: map[string]bool{}}
		if err := scan.run(ctx); err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

var errStopped = errors.New("the caller wants no more records")

// A scan is one reading of a Source.
type scan struct {
	Source
	location string
	listing  *listing
	yield    func(*etl.Record, error) bool
	unread   map[string]bool // what has had its warning
}

func (s *scan) run(ctx context.Context) (err error) {
	if s.Store == nil {
		return errors.New("sidecar.Source has no Store")
	}
	if s.Prefix != "" && !strings.HasSuffix(s.Prefix, "/") {
		s.Prefix += "/"
	}
	s.location = s.Store.Location()
	if s.listing, err = newListing(ctx); err != nil {
		return err
	}
	defer s.listing.close()
	if err := s.list(ctx); err != nil {
		return err
	}
	for _, when := range []round{firstRound, secondRound, lastRound} {
		if err := s.round(ctx, when); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) list(ctx context.Context) error {
	empty := true
	for object, err := range s.Store.List(ctx, s.Prefix) {
		if err != nil {
			return fmt.Errorf("list the sidecars in %s: %w", s.location, err)
		}
		if marker := object.Folder || strings.HasSuffix(object.Key, "/"); marker && object.Size <= 0 {
			continue
		}
		if err := s.listing.add(object); err != nil {
			return err
		}
		empty = false
	}
	if empty {
		return fmt.Errorf("%s holds no files under %q; check the location and the prefix", s.location, s.Prefix)
	}
	return s.listing.finish()
}

func (s *scan) round(ctx context.Context, when round) error {
	for after := ""; ; {
		entries, err := s.listing.unused(when, after, pageLength)
		if err != nil || len(entries) == 0 {
			return err
		}
		if when == lastRound {
			for _, e := range entries {
				if err := s.leftOver(ctx, e); err != nil {
					return err
				}
				after = e.Key
			}
			continue
		}
		files, err := fetch(ctx, s.Store, entries)
		if err != nil {
			return err
		}
		for _, f := range files {
			if err := s.sidecar(ctx, f); err != nil {
				return err
			}
			after = f.Key
		}
	}
}

// sidecar yields the documents of a file, if that is a punnet.
func (s *scan) sidecar(ctx context.Context, f fetched) error {
	if f.err != nil {
		return s.reject(ctx, f.Key, fmt.Errorf("the file cannot be read: %w", f.err))
	}
	p, err := parse(ctx, f.Key, f.data, f.Size)
	if errors.Is(err, ErrNotPunnet) {
		return s.listing.noSidecar(f.Key, err)
	} else if err != nil {
		return s.reject(ctx, f.Key, err)
	}
	for _, what := range p.unread {
		if !s.unread[what] && len(s.unread) < maxUnread*maxUnread {
			s.unread[what] = true
			etl.Warn(ctx, "%s is not understood; it occurs first in %s", what, f.Key)
		}
	}
	p.identify(strings.TrimPrefix(stemOf(f.Key), s.Prefix))
	contents := 0
	for _, doc := range p.documents {
		contents += len(doc.contents)
	}
	for _, doc := range p.documents {
		name := doc.fileName()
		problem := s.attach(f.Key, doc, contents == 1)
		if _, ok := etl.OutcomeOf(problem); !ok {
			return problem
		}
		if s.MetadataOnly {
			doc.contents, problem = nil, nil
		}
		r := doc.record(name)
		r.Origin.File = f.Key
		if err := s.emit(ctx, r, problem); err != nil {
			return err
		}
	}
	return nil
}

// leftOver reports a file that is neither a sidecar nor named by one.
func (s *scan) leftOver(ctx context.Context, e entry) error {
	switch {
	case e.note != "":
		return s.reject(ctx, e.Key, fmt.Errorf("no sidecar names this file, and it is %s", e.note))
	case s.MetadataOnly:
		return ctx.Err()
	}
	return s.reject(ctx, e.Key, errors.New("no sidecar names this file; add or mend its sidecar"))
}

func (s *scan) reject(ctx context.Context, key string, why error) error {
	r := &etl.Record{ID: strings.TrimPrefix(key, s.Prefix), Origin: etl.Origin{File: key}}
	if at, ok := errors.AsType[*lineError](why); ok {
		r.Origin.Line, why = at.line, errors.New(at.reason)
	}
	return s.emit(ctx, r, etl.Reject(why))
}

func (s *scan) emit(ctx context.Context, r *etl.Record, problem error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !s.yield(r, problem) {
		return errStopped
	}
	return nil
}
