package etl

import (
	"context"
	"fmt"
)

// readPages emits the records of every page from cursor on. After each page
// but the last, it calls reached with the cursor of the next.
func readPages(ctx context.Context, src PagedSource, cursor string, emit func(*Record) error, reached func(string) error) error {
	for {
		var records []*Record
		var next string
		err := Retry(ctx, func(ctx context.Context) (err error) {
			records, next, err = src.Page(ctx, cursor)
			return err
		})
		if err != nil {
			return err
		}
		for _, r := range records {
			if err := emit(r); err != nil {
				return err
			}
		}
		switch next {
		case "":
			return nil
		case cursor:
			return fmt.Errorf("the page at cursor %q names itself as the next; the last page must return an empty cursor", cursor)
		}
		if err := reached(next); err != nil {
			return err
		}
		cursor = next
	}
}
