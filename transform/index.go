package transform

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/waybill/waybill/etl"
)

// An index finds another entity's records by key. It is one sorted slice with a
// packed string for each record, so that a million of them fit in memory. Keys
// that people confuse share a hash, which puts near matches side by side.
type index struct {
	entity  string
	seed    maphash.Seed
	entries []entry
}

type entry struct {
	hash    uint64
	packed  packed // the key, then the rule's data or why the record is not planned
	order   uint32
	outcome uint8
	named   bool // by a record, for [Attach]
}

const (
	planned uint8 = iota
	excluded
	rejected
)

// newIndex reads an entity. It files each record under every value of the field
// on, or under its ID, together with what pack appends for it.
func newIndex(ctx context.Context, scope etl.Scope, entity, on string, pack func([]byte, *etl.Record) []byte) (*index, error) {
	x := &index{entity: entity, seed: maphash.MakeSeed()}
	var buf []byte
	var keys []etl.Value
	for res, err := range scope.Records(ctx, entity) {
		if err != nil {
			return nil, err
		}
		if keys = append(keys[:0], etl.Text(res.ID)); on != "" {
			keys = appendValues(keys[:0], res.Record, on)
		}
		for i, key := range keys {
			if blank(key) || slices.Contains(keys[:i], key) {
				continue
			}
			e := entry{hash: x.hash(key.String()), order: uint32(len(x.entries))}
			buf = appendText(buf[:0], key.String())
			switch res.Outcome {
			case etl.Excluded:
				e.outcome, buf = excluded, appendText(buf, res.Reason)
			case etl.Rejected:
				e.outcome, buf = rejected, appendText(buf, res.Reason)
			default:
				buf = pack(buf, res.Record)
			}
			e.packed = packed(buf)
			x.entries = append(x.entries, e)
		}
	}
	slices.SortFunc(x.entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.order, b.order)) })
	return x, nil
}

func (x *index) hash(key string) uint64 { return maphash.String(x.seed, nearKey(key)) }

// nearKey ignores what editors, spreadsheets, shells and Windows do to a key.
func nearKey(key string) string {
	return strings.TrimLeft(strings.ReplaceAll(word(key), `\`, "/"), "0./")
}

// near returns the entries whose key is, or could be mistaken for, this one.
func (x *index) near(key string) []entry {
	hash := x.hash(key)
	start, _ := slices.BinarySearchFunc(x.entries, hash, func(e entry, h uint64) int { return cmp.Compare(e.hash, h) })
	end := start
	for end < len(x.entries) && x.entries[end].hash == hash {
		end++
	}
	return x.entries[start:end]
}

// find appends the entries with exactly this key, in the order of extraction.
func (x *index) find(dst []*entry, key string) []*entry {
	near := x.near(key)
	for i := range near {
		if near[i].key() == key {
			dst = append(dst, &near[i])
		}
	}
	return dst
}

// spreadsheetNumber is how a spreadsheet saves a long ID that it took for a number.
var spreadsheetNumber = regexp.MustCompile(`^\d([.,]\d+)?E\+\d+$`)

// notFound describes a key that matches nothing, with what may have been meant.
func (x *index) notFound(key string) error {
	hint := ""
	if near := x.near(key); len(near) > 0 {
		meant := near[0].key()
		hint = fmt.Sprintf("; did you mean %s?", quote(meant))
		if norm.NFC.String(meant) == norm.NFC.String(key) {
			hint = fmt.Sprintf("; did you mean %+q, which has another Unicode form than %+q?", meant, key)
		}
	} else if spreadsheetNumber.MatchString(key) {
		hint = "; a spreadsheet seems to have rounded it, so export the column again as text"
	}
	return fmt.Errorf("%s is not in %s%s", quote(key), x.entity, hint)
}

// unusable describes an entry that is not planned.
func (x *index) unusable(e *entry) error {
	outcome := etl.Rejected
	if e.outcome == excluded {
		outcome = etl.Excluded
	}
	data := e.data()
	return fmt.Errorf("%s is %s in %s: %s", quote(e.key()), outcome, x.entity, data.text())
}

func (e *entry) key() string {
	p := e.packed
	return p.text()
}

func (e *entry) data() packed {
	p := e.packed
	p.text()
	return p
}

// A packed string holds numbers and texts, which are read off its front.
type packed string

func appendText(b []byte, s string) []byte { return append(appendNumber(b, int64(len(s))), s...) }

func appendNumber(b []byte, n int64) []byte { return binary.AppendVarint(b, n) }

func (p *packed) number() int64 {
	n, size := binary.Varint([]byte((*p)[:min(len(*p), binary.MaxVarintLen64)]))
	*p = (*p)[size:]
	return n
}

func (p *packed) text() string {
	n := p.number()
	s := (*p)[:n]
	*p = (*p)[n:]
	return string(s)
}

// keysOf appends a record's keys: the filled values of a field or, without one, its ID.
func keysOf(dst []etl.Value, r *etl.Record, field string) []etl.Value {
	if field == "" {
		return append(dst, etl.Text(r.ID))
	}
	return slices.DeleteFunc(read(dst, r, field), blank)
}

// keyFault puts the name of the key's field before an error.
func keyFault(field string, err error) error { return fmt.Errorf("%s: %w", cmp.Or(field, "ID"), err) }
