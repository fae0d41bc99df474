package etl

import (
	"context"
	"fmt"
)

// readPages passes each page from cursor on to use, with the cursor of the next.
func readPages(ctx context.Context, src PagedSource, cursor string, use func(records []*Record, next string) error) error {
	for {
		records, next, err := readPage(ctx, src, cursor)
		if err != nil {
			return err
		}
		if next == cursor && next != "" {
			return fmt.Errorf("the page at cursor %q names itself as the next; the last page must return an empty cursor", cursor)
		}
		if err := use(records, next); err != nil || next == "" {
			return err
		}
		cursor = next
	}
}

func readPage(ctx context.Context, src PagedSource, cursor string) (records []*Record, next string, err error) {
	err = Retry(ctx, func(ctx context.Context) (err error) {
		records, next, err = src.Page(ctx, cursor)
		return err
	})
	return records, next, err
}

func emitAll(records []*Record, emit func(*Record) error) error {
	for _, r := range records {
		if err := emit(r); err != nil {
			return err
		}
	}
	return nil
}
