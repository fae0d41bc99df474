package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/waybill/waybill/etl"
)

// Lookup finds the record that a key names in another entity, and takes fields
// from it. A field with several keys gives the values for each in turn. An empty
// key names nothing and is no fault. A key that names a rejected record, or
// several that disagree, rejects. The keys and the taken fields are held in memory.
//
//	Lookup{From: "owners", Key: "owner_id", Take: []string{"email"}}
//	owner_id=7  →  owner_id=7 email=press@example.com
//
// To translate words rather than follow keys, see [MapFrom].
type Lookup struct {
	// From is the other entity. A later one is seen as it was extracted.
	From string
	// Key is the field that holds the key. The default is the record's ID.
	Key string
	// On is the other entity's field that the key must equal. The default is its ID.
	On string
	// Take names the fields to copy. Without any, the rule only checks the key.
	Take []string
	// Into, if set, has this record's name for each field of Take.
	Into []string
	// Missing says what to do when a key names nothing, or an excluded record.
	// If it does not reject, a key that nearly matches gets a warning.
	Missing Missing
}

// Missing is what a [Lookup] does about a key that it does not find.
type Missing uint8

// The ways to treat a missing key.
const (
	Reject  Missing = iota // reject the record
	Exclude                // exclude the record, and one with an empty key too
	Ignore                 // take no values for that key
)

// Prepare implements [etl.Preparer].
func (l Lookup) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if l.Missing > Ignore {
		return nil, errors.New("Lookup: Missing is none of Reject, Exclude and Ignore")
	}
	t, err := newTable(ctx, scope, l)
	if err != nil {
		return nil, fmt.Errorf("Lookup: %w", err)
	}
	unlisted := etl.Exclude(fmt.Sprintf("its %s is not in %s", cmp.Or(l.Key, "ID"), l.From))
	return safeguard{etl.TransformerFunc(func(ctx context.Context, r *etl.Record) error {
		rows := make([]*entry, 0, few)
		keys := keysOf(make([]etl.Value, 0, few), r, l.Key)
		if len(keys) == 0 && l.Missing == Exclude {
			return unlisted
		}
		for _, key := range keys {
			found, left, err := t.match(make([]*entry, 0, few), key.String())
			if l.Missing != Reject && len(found) == 0 && left == nil && err == nil && len(t.near(key.String())) > 0 {
				etl.Warn(ctx, "%v", keyFault(l.Key, t.notFound(key.String())))
			}
			switch {
			case err != nil:
				return keyFault(l.Key, err)
			case slices.ContainsFunc(found, func(e *entry) bool { return !t.agree(e, found[0]) }):
				return keyFault(l.Key, fmt.Errorf("%s names %d records of %s, which disagree; keep one, or use Join", quote(key.String()), len(found), l.From))
			case len(found) > 0:
				rows = append(rows, found[0])
			case l.Missing == Ignore:
			case l.Missing == Exclude && left != nil:
				return etl.Exclude(keyFault(l.Key, t.unusable(left)).Error())
			case l.Missing == Exclude:
				return unlisted
			case left != nil:
				return keyFault(l.Key, t.unusable(left))
			default:
				return keyFault(l.Key, t.notFound(key.String()))
			}
		}
		t.fill(r, rows)
		return nil
	})}, nil
}

// Join gathers fields from all the records of another entity that name this
// one, into lists in their order of extraction. If it takes several fields, an
// absent value is an empty text, so the lists line up. Excluded records give
// nothing, and a rejected one rejects this record, whose lists would be short.
// Records that nothing joins get a warning.
//
//	Join{From: "keywords", On: "asset_id", Take: []string{"word"}}
//	ID 7  →  word=[sea sky]
type Join struct {
	// From is the other entity. A later one is seen as it was extracted.
	From string
	// Key is the field that holds the key. The default is the record's ID.
	Key string
	// On is the other entity's field that the key must equal.
	On string
	// Take names the fields to gather.
	Take []string
	// Into, if set, has this record's name for each field of Take.
	Into []string
}

// Prepare implements [etl.Preparer].
func (j Join) Prepare(ctx context.Context, scope etl.Scope) (etl.Transformer, error) {
	if j.On == "" || len(j.Take) == 0 {
		return nil, errors.New("Join: On and Take must be set")
	}
	t, err := newTable(ctx, scope, Lookup{From: j.From, Key: j.Key, On: j.On, Take: j.Take, Into: j.Into})
	if err != nil {
		return nil, fmt.Errorf("Join: %w", err)
	}
	t.aligned = len(j.Take) > 1
	return strayWatch{t.index, scope, j.Key, "records", func(r *etl.Record) error {
		rows := make([]*entry, 0, few)
		for _, key := range keysOf(make([]etl.Value, 0, few), r, j.Key) {
			var err error
			if rows, _, err = t.match(rows, key.String()); err != nil {
				return keyFault(j.Key, err)
			}
		}
		t.fill(r, rows)
		return nil
	}}, nil
}
