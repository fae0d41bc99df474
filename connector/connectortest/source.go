package connectortest

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill/waybill/etl"
)

// Source tests a source, which it reads many times. Give it a small sample of
// at least two records, and of two pages if it is an [etl.PagedSource]. Rows that
// it rejects or excludes are welcome.
func Source(t testing.TB, source etl.Source) {
	t.Helper()
	s := &sourceSuite{source: source}
	hold(t, source, []promise{
		{"records", s.checkRecords, "Yield each record with a nil error. For one bad row, yield a record with its Origin and an error marked by etl.Reject."},
		{"unique IDs", s.checkIDs, "Use the legacy system's own key as the ID. Receipts are kept under it."},
		{"same again", s.checkStable, "Start afresh on each call of Records, and sort what comes from a map or a query. Put no clock time or counter in a record."},
		{"ownership", s.checkOwnership, "A yielded record belongs to the caller. Make a new one each time, or yield a Clone."},
		{"early stop", s.checkEarlyStop, "Return as soon as yield returns false, and close files, responses and rows with defer."},
		{"cancellation", s.checkCancellation, "Check the context, and yield its error. A sequence that just ends is sealed as the whole source."},
		{"contents", s.checkContents, "Give each content its store's Location, and the key, size and version that the store reports, or etl.UnknownSize " +
			"and no version. Declare the store with etl.WithStores or a Stores method."},
		{"pages", s.checkPages, "A page must follow from its cursor alone, since an extraction resumes in a new process. The last returns an empty cursor."},
	}, nil)
}

type sourceSuite struct {
	source etl.Source
	first  []snapshot // the first reading
}

// A snapshot is a deep copy of a record and its error that can be compared.
type snapshot struct {
	ID       string
	Path     etl.Path
	Contents []etl.Content
	Refs     []etl.Ref
	Origin   etl.Origin
	Fields   []string
	Error    string
}

func snap(r *etl.Record, err error) snapshot {
	r = r.Clone()
	s := snapshot{ID: r.ID, Path: r.Path, Contents: r.Contents, Refs: r.Refs, Origin: r.Origin}
	for field := range r.Fields() {
		text := field.Name + ":"
		for _, v := range field.Values() {
			text += fmt.Sprintf(" %s %q", v.Kind(), v)
		}
		s.Fields = append(s.Fields, text)
	}
	if err != nil {
		s.Error = err.Error()
	}
	return s
}

// read reads the source to its end, and hands each record to then, if not nil.
func (s *sourceSuite) read(ctx context.Context, then func(*etl.Record)) (all []snapshot, _ error) {
	for r, err := range s.source.Records(ctx) {
		if _, ok := etl.OutcomeOf(err); !ok {
			return all, fmt.Errorf("the source ends after %d records with: %w", len(all), err)
		}
		if r == nil {
			return all, fmt.Errorf("record %d is nil", len(all)+1)
		}
		all = append(all, snap(r, err))
		if then != nil {
			then(r)
		}
	}
	return all, nil
}

func (s *sourceSuite) checkRecords(ctx context.Context) (err error) {
	if s.first, err = s.read(ctx, nil); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.first, func(r snapshot) bool { return r.Error == "" }) {
		return errors.New("the source yields no good record, which leaves nothing to test")
	}
	for _, r := range s.first {
		if r.Error != "" && r.ID == "" && r.Origin == (etl.Origin{}) {
			return fmt.Errorf("the row with the error %q has neither an ID nor an Origin, so nobody can find it", r.Error)
		}
	}
	return nil
}

func (s *sourceSuite) checkIDs(context.Context) error {
	seen := make(map[string]int)
	for i, r := range s.first {
		switch {
		case r.Error != "":
			continue
		case r.ID == "":
			return fmt.Errorf("record %d has no ID", i+1)
		case seen[r.ID] > 0:
			return fmt.Errorf("records %d and %d have the ID %q", seen[r.ID], i+1, r.ID)
		}
		seen[r.ID] = i + 1
	}
	return nil
}

func (s *sourceSuite) sameAsFirst(what string, got []snapshot) error {
	if diff := cmp.Diff(s.first, got); diff != "" {
		return fmt.Errorf("%s (-first reading +now):\n%s", what, diff)
	}
	return nil
}

func (s *sourceSuite) checkStable(ctx context.Context) error {
	for range 3 {
		again, err := s.read(ctx, nil)
		if err == nil {
			err = s.sameAsFirst("another reading differs", again)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sourceSuite) checkOwnership(ctx context.Context) error {
	var kept []*etl.Record
	yielded, err := s.read(ctx, func(r *etl.Record) { kept = append(kept, r) })
	if err != nil {
		return err
	}
	for i, r := range kept {
		now := snap(r, nil)
		now.Error = yielded[i].Error
		if diff := cmp.Diff(yielded[i], now); diff != "" {
			return fmt.Errorf("record %d changed after it was yielded (-then +now):\n%s", i+1, diff)
		}
	}
	const mark = "set by the caller"
	for _, r := range kept {
		r.SetText(mark, "")
	}
	shared := false
	_, err = s.read(ctx, func(r *etl.Record) { shared = shared || r.Has(mark) })
	for _, r := range kept {
		r.Delete(mark)
	}
	if shared {
		return errors.New("a change to a yielded record shows in the next reading")
	}
	return err
}

func (s *sourceSuite) checkEarlyStop(ctx context.Context) error {
	return checkLeaks(ctx, func(ctx context.Context) error {
		for _, err := range s.source.Records(ctx) {
			if _, ok := etl.OutcomeOf(err); !ok {
				return fmt.Errorf("after an early stop, the next reading fails: %w", err)
			}
			break
		}
		return nil
	})
}

func (s *sourceSuite) checkCancellation(ctx context.Context) error {
	if all, err := s.read(cancelled(ctx), nil); err == nil {
		return fmt.Errorf("with a cancelled context, the source yields %d records and no error", len(all))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	all, err := s.read(ctx, func(*etl.Record) { cancel() })
	if err == nil && len(all) < len(s.first) {
		return fmt.Errorf("cancelled after one record, the source ends after %d of %d without an error", len(all), len(s.first))
	}
	return nil
}

func (s *sourceSuite) checkContents(ctx context.Context) error {
	stores := make(map[string]etl.Store)
	if user, ok := s.source.(etl.StoreUser); ok {
		for _, store := range user.Stores() {
			stores[store.Location()] = store
		}
	}
	for _, r := range s.first {
		for _, c := range r.Contents {
			if r.Error != "" {
				continue
			}
			store, ok := stores[c.Store]
			if !ok {
				return fmt.Errorf("record %q has a content in %q, which the source does not declare", r.ID, c.Store)
			}
			if err := checkContent(ctx, store, c); err != nil {
				return fmt.Errorf("record %q: content %q: %w", r.ID, c.Key, err)
			}
		}
	}
	return nil
}

func checkContent(ctx context.Context, store etl.Store, c etl.Content) error {
	data, object, err := read(ctx, store, c.Key, 0)
	switch {
	case err != nil:
		return err
	case c.Size != etl.UnknownSize && c.Size != int64(len(data)):
		return fmt.Errorf("its size is %d, but the store gives %d bytes", c.Size, len(data))
	case c.Version != "" && c.Version != object.Version:
		return fmt.Errorf("its version is %q, but the store says %q", c.Version, object.Version)
	case c.SHA256 != "" && !strings.EqualFold(c.SHA256, fmt.Sprintf("%x", sha256.Sum256(data))):
		return errors.New("its SHA256 is not the hash of its bytes in hex")
	case c.MD5 != "" && !strings.EqualFold(c.MD5, fmt.Sprintf("%x", md5.Sum(data))):
		return errors.New("its MD5 is not the hash of its bytes in hex")
	}
	return nil
}

func (s *sourceSuite) checkPages(ctx context.Context) error {
	paged, ok := s.source.(etl.PagedSource)
	if !ok {
		return nil
	}
	var cursors []string
	for cursor := ""; cursor != "" || cursors == nil; {
		if slices.Contains(cursors, cursor) {
			return fmt.Errorf("the cursor %q comes round again", cursor)
		}
		cursors = append(cursors, cursor)
		var err error
		if _, cursor, err = readPage(ctx, paged, cursor); err != nil {
			return err
		}
	}
	var all []snapshot
	for _, cursor := range slices.Backward(cursors) {
		page, _, err := readPage(ctx, paged, cursor)
		if err != nil {
			return err
		}
		all = append(page, all...)
	}
	return s.sameAsFirst("the pages, read from the last to the first, differ from Records", all)
}

func readPage(ctx context.Context, source etl.PagedSource, cursor string) (page []snapshot, next string, err error) {
	var records []*etl.Record
	err = etl.Retry(ctx, func(ctx context.Context) error {
		records, next, err = source.Page(ctx, cursor)
		return err
	})
	if err != nil {
		return nil, "", fmt.Errorf("Page(%q): %w", cursor, err)
	}
	for _, r := range records {
		page = append(page, snap(r, nil))
	}
	return page, next, nil
}
