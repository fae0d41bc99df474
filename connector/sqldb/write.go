package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/waybill/waybill/etl"
)

// A change is what a batch does for one item.
type change struct {
	*etl.Item
	want    rowSet
	stored  rowSet // the rows that are to be the record's; nil if there are none yet
	update  bool
	adopted bool
	id      cell
}

// errEntangled makes the engine split a batch, so that each record is judged alone.
var errEntangled = errors.New("the natural keys of the batch cannot be told apart")

// WriteBatch implements [etl.BatchSink], with a few statements for all the items.
func (s Sink) WriteBatch(ctx context.Context, items []*etl.Item) ([]etl.Receipt, error) {
	l, err := s.layout(ctx, true)
	if err != nil {
		return nil, err
	}
	changes := make([]*change, len(items))
	for i, item := range items {
		if changes[i], err = l.newChange(item); err != nil {
			return nil, err
		}
	}
	var receipts []etl.Receipt
	inDoubt := slices.ContainsFunc(items, func(item *etl.Item) bool { return item.InDoubt })
	err = l.transact(ctx, inDoubt, func(s *session) error {
		if err := s.decide(ctx, changes); err != nil {
			return err
		}
		if err := s.apply(ctx, changes); err != nil {
			return err
		}
		receipts, err = s.confirm(ctx, changes)
		return err
	})
	if err != nil {
		return nil, err
	}
	return receipts, nil
}

func (l *layout) newChange(item *etl.Item) (*change, error) {
	resolve := func(name string) string { return item.Ref(name).ID }
	want, err := l.rowsOf(item.Record, resolve)
	if err != nil {
		return nil, err
	}
	// Transform told keys apart by their text, so the column must not join any two.
	main := &l.tables[0]
	for _, at := range l.key {
		name, c := main.Columns[slices.Index(main.fed, at)], want.main()[at]
		if !c.valid || c.text == "" {
			return nil, fmt.Errorf("%s: is empty, and the natural key needs it", main.field(name))
		}
		if v := main.values(name, item.Record, resolve)[0]; v.Kind() == etl.KindText && v.String() != c.text && main.Refs[name] == "" {
			return nil, fmt.Errorf("%s: the column would take the key %q for %q; convert the field with a rule", main.field(name), v, c.text)
		}
	}
	return &change{Item: item, want: want}, nil
}

// decide finds the rows that each record has already, and whether we may change them.
func (s *session) decide(ctx context.Context, changes []*change) error {
	keys, holders := make([]row, len(changes)), make(map[string][]rowSet, len(changes))
	var ids []cell
	for i, c := range changes {
		keys[i], holders[s.keyOf(c.want)] = c.want.main().pick(s.key), nil
		if c.Previous != nil {
			ids = append(ids, s.idCell(c.Previous.ID))
		}
	}
	if len(holders) < len(changes) {
		return errEntangled
	}
	found, err := s.read(ctx, s.key, keys)
	if err != nil {
		return err
	}
	for _, set := range found {
		key := s.keyOf(set)
		if _, ok := holders[key]; !ok && len(changes) > 1 {
			return errEntangled
		} else if !ok {
			return fmt.Errorf("%w: %s has a row with %s, which the database takes for the same key as %s",
				etl.ErrConflict, s.tables[0].Table, s.describeKey(set), s.describeKey(changes[0].want))
		}
		holders[key] = append(holders[key], set)
	}
	previous, err := s.readIDs(ctx, ids...)
	if err != nil {
		return err
	}
	for _, c := range changes {
		var own rowSet
		if c.Previous != nil {
			own = previous[s.idCell(c.Previous.ID).text]
		}
		if err := s.decideOne(ctx, c, own, holders[s.keyOf(c.want)]); err != nil {
			return err
		}
	}
	return nil
}

// decideOne is given the rows under the ID of the previous receipt, if any, and
// all that hold the record's natural key.
func (s *session) decideOne(ctx context.Context, c *change, own rowSet, holders []rowSet) error {
	table, untouched := s.tables[0].Table, false
	if own != nil {
		var sameKey bool
		sameKey, untouched = s.compare(own, *c.Previous)
		switch moves := s.keyOf(own) != s.keyOf(c.want); {
		case moves && c.Previous.Adopted:
			own = nil // it was never ours, so it keeps its key
		case moves && !sameKey && !untouched:
			// Either someone changed its key, or it is gone and its ID was used again.
			if own = nil; !c.Overwrite {
				return fmt.Errorf("%w: its row in %s has %w its key since it was loaded; overwrite to load a new row", etl.ErrConflict, table, etl.ErrChanged)
			}
		case moves && len(holders) > 0:
			return fmt.Errorf("%w: its key is now %s, which another row of %s has", etl.ErrConflict, s.describeKey(c.want), table)
		}
	}
	switch {
	case own != nil:
		c.stored, c.adopted = own, c.Previous.Adopted
	case len(holders) == 0:
		return nil
	case len(holders) == 1:
		c.stored, c.adopted = holders[0], true
	default:
		return fmt.Errorf("%w: %s has %d rows with %s", etl.ErrConflict, table, len(holders), s.describeKey(c.want))
	}
	if err := s.respell(ctx, c.want); err != nil {
		return err
	}
	difference := s.difference(c.want, c.stored, false)
	c.id, c.update = s.id(c.stored), difference != ""
	switch {
	case own == nil && !c.update && c.InDoubt && c.KeyWasFree:
		c.adopted = false // an earlier attempt made it
	case c.Overwrite:
	case c.update && c.adopted:
		return fmt.Errorf("%w: the row with %s is not ours, and %s; overwrite to replace it", etl.ErrConflict, s.describeKey(c.want), difference)
	case c.update && !untouched:
		return fmt.Errorf("%w: its rows have %w since they were loaded, and %s; overwrite to replace them", etl.ErrConflict, etl.ErrChanged, difference)
	case own != nil && !untouched && !c.InDoubt:
		// The new receipt covers someone's change, which a rollback must not delete.
		c.adopted = true
	}
	return nil
}

// apply writes the rows, and gives each change its ID.
func (s *session) apply(ctx context.Context, changes []*change) error {
	main := &s.tables[0]
	inserts, fresh := make([][]row, len(s.tables)), map[string]*change{}
	addChildren := func(c *change, i int) {
		for _, child := range c.want[i] {
			child[s.tables[i].link] = c.id
			inserts[i] = append(inserts[i], child)
		}
	}
	for _, c := range changes {
		if c.stored == nil {
			inserts[0], fresh[s.keyOf(c.want)] = append(inserts[0], c.want.main()), c
		}
		if !c.update {
			continue
		}
		old := c.id
		if slices.Contains(main.fed, main.link) {
			c.id = s.id(c.want)
		}
		for i := len(s.tables) - 1; i > 0; i-- {
			if t := &s.tables[i]; !old.equal(c.id) || t.difference(c.want[i], c.stored[i], false) != "" {
				if err := s.remove(ctx, t, old); err != nil {
					return err
				}
				addChildren(c, i)
			}
		}
		if err := s.update(ctx, c.stored, c.want); err != nil {
			return err
		}
	}
	made, err := s.insert(ctx, main, main.fed, inserts[0], append([]int{main.link}, s.key...))
	if err != nil {
		return err
	}
	for _, cells := range made {
		set := rowSet{{cells}}
		c := fresh[s.keyOf(set)]
		if c == nil {
			return fmt.Errorf("%s would store the key as %s; spell it so with a rule", main.Table, s.describeKey(set))
		}
		c.id = s.id(set)
		for i := 1; i < len(s.tables); i++ {
			addChildren(c, i)
		}
	}
	for i := 1; i < len(s.tables); i++ {
		t := &s.tables[i]
		if _, err := s.insert(ctx, t, append([]int{t.link}, t.fed...), inserts[i], nil); err != nil {
			return err
		}
	}
	return nil
}

// confirm reads every record back, as defaults and triggers have left it.
func (s *session) confirm(ctx context.Context, changes []*change) ([]etl.Receipt, error) {
	ids := make([]cell, len(changes))
	for i, c := range changes {
		ids[i] = c.id
	}
	s.lock = "" // the rows are new, or locked already
	found, err := s.readIDs(ctx, ids...)
	if err != nil {
		return nil, err
	}
	receipts := make([]etl.Receipt, len(changes))
	for i, c := range changes {
		stored := found[c.id.text]
		if stored == nil || !c.id.valid {
			return nil, fmt.Errorf("%s did not keep the row, or gave it no ID; check the sink's ID and the table's triggers", s.tables[0].Table)
		}
		if difference := s.difference(c.want, stored, true); difference != "" {
			return nil, fmt.Errorf("the database changes the record: %s; convert the value with a rule, or give the column a type that holds it", difference)
		}
		receipts[i] = etl.Receipt{ID: s.id(stored).bound, Version: s.version(stored), Adopted: c.adopted}
	}
	return receipts, nil
}
