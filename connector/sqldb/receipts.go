package sqldb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/waybill/waybill/etl"
)

// Verify implements [etl.Verifier]. It compares every column of the record's
// rows with the receipt, those that the sink does not feed included.
func (s Sink) Verify(ctx context.Context, item *etl.Item) error {
	if item.Previous == nil {
		return errors.New("the item has no receipt to verify")
	}
	l, err := s.layout(ctx, false)
	if err != nil {
		return err
	}
	found, err := (&session{layout: l, querier: s.DB}).unchanged(ctx, []etl.Receipt{*item.Previous})
	if err == nil && len(found) == 0 {
		return fmt.Errorf("%s: the row is gone: %w", s.Table, fs.ErrNotExist)
	}
	return err
}

// Undo implements [etl.Undoer]. It also leaves a record to whose rows a foreign
// key points from any other row.
func (s Sink) Undo(ctx context.Context, receipt etl.Receipt) error {
	return s.UndoBatch(ctx, []etl.Receipt{receipt})
}

// UndoBatch implements [etl.BatchUndoer], in one transaction.
func (s Sink) UndoBatch(ctx context.Context, receipts []etl.Receipt) error {
	s.DB.forget() // a foreign key may have been added since the load
	l, err := s.layout(ctx, false)
	if err != nil {
		return err
	}
	return l.transact(ctx, false, func(s *session) error {
		ids, err := s.unchanged(ctx, receipts)
		for i := len(s.tables) - 1; i >= 0 && err == nil; i-- {
			err = s.remove(ctx, &s.tables[i], ids...)
		}
		return err
	})
}

// unchanged returns the IDs of the receipts whose rows are there, and fails if
// one of those has changed.
func (s *session) unchanged(ctx context.Context, receipts []etl.Receipt) (present []cell, err error) {
	ids := make([]cell, len(receipts))
	for i, receipt := range receipts {
		ids[i] = s.idCell(receipt.ID)
	}
	found, err := s.readIDs(ctx, ids...)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		stored := found[id.text]
		if stored == nil {
			continue
		}
		if _, same := s.compare(stored, receipts[i]); !same {
			return nil, fmt.Errorf("%s: the record's rows have %w since they were loaded", s.tables[0].Table, etl.ErrChanged)
		}
		present = append(present, id)
	}
	return present, nil
}
