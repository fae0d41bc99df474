package dataset

import (
	"fmt"
	"iter"
)

// A KeySet is a set of a target's keys, too large for memory: a listing, or
// the keys that records hold. It is a temporary table of the ledger's connection.
type KeySet struct {
	ledger *Ledger
	table  string
	args   []any
	// Len counts the additions.
	Len int64
}

// A Key is a member of a [KeySet].
type Key struct {
	Folded, Key string
	Size        int64
	Note        string
}

func (k *Key) columns() []any { return []any{&k.Folded, &k.Key, &k.Size, &k.Note} }

// NewKeySet returns an empty set, in place of any earlier one of that name.
func (l *Ledger) NewKeySet(name string) (*KeySet, error) {
	return &KeySet{ledger: l, table: "temp." + name}, l.exec(fmt.Sprintf(`DROP TABLE IF EXISTS temp.%[1]s;
		CREATE TEMP TABLE %[1]s (folded TEXT PRIMARY KEY, key TEXT, size INTEGER, note TEXT) WITHOUT ROWID`, name))
}

// Add adds a key.
func (s *KeySet) Add(k Key) error {
	s.Len++
	if s.args = append(s.args, k.Folded, k.Key, k.Size, k.Note); len(s.args) < 4*8*pageRows {
		return nil
	}
	return s.flush()
}

func (s *KeySet) flush() error {
	args := s.args
	s.args = s.args[:0]
	return s.ledger.insertAtomically("OR REPLACE INTO "+s.table, "(?,?,?,?)", args)
}

// Find returns the members among some folded keys.
func (s *KeySet) Find(folded []string) (map[string]Key, error) {
	if s.Len == 0 {
		return nil, nil
	}
	if err := s.flush(); err != nil {
		return nil, err
	}
	list, err := all(s.ledger.db, (*Key).columns,
		"SELECT s.* FROM json_each(?) j CROSS JOIN "+s.table+" s ON s.folded = j.value", jsonList(folded))
	found := make(map[string]Key, len(list))
	for _, k := range list {
		found[k.Folded] = k
	}
	return found, err
}

// Without yields the members that other lacks, a page at a time.
func (s *KeySet) Without(other *KeySet) iter.Seq2[[]Key, error] {
	return pages("", func(k Key) string { return k.Folded }, func(after string) ([]Key, error) {
		for _, set := range []*KeySet{s, other} {
			if err := set.flush(); err != nil {
				return nil, err
			}
		}
		return all(s.ledger.db, (*Key).columns, "SELECT * FROM "+s.table+
			" WHERE folded > ? AND folded NOT IN (SELECT folded FROM "+other.table+") ORDER BY folded LIMIT ?", after, pageRows)
	})
}
