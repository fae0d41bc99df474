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
	return (&session{layout: l, querier: s.DB}).check(ctx, *item.Previous)
}

// Undo implements [etl.Undoer]. It also leaves a record to whose rows a foreign
// key points from any other row.
func (s Sink) Undo(ctx context.Context, receipt etl.Receipt) error {
	l, err := s.layout(ctx, false)
	if err != nil {
		return err
	}
	return l.transact(ctx, false, func(s *session) error {
		if err := s.check(ctx, receipt); errors.Is(err, errMissing) {
			return nil
		} else if err != nil {
			return err
		}
		for i := len(s.tables) - 1; i >= 0; i-- {
			if err := s.remove(ctx, &s.tables[i], s.idCell(receipt.ID)); err != nil {
				return err
			}
		}
		return nil
	})
}

var errMissing = fmt.Errorf("the row is gone: %w", fs.ErrNotExist)

func (s *session) check(ctx context.Context, receipt etl.Receipt) error {
	id, table := s.idCell(receipt.ID), s.tables[0].Table
	found, err := s.readIDs(ctx, id)
	if err != nil {
		return err
	}
	stored := found[id.text]
	if stored == nil {
		return fmt.Errorf("%s: %w", table, errMissing)
	}
	if _, unchanged := s.compare(stored, receipt); !unchanged {
		return fmt.Errorf("%s: the record's rows have %w since they were loaded", table, etl.ErrChanged)
	}
	return nil
}
