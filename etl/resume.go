package etl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/waybill/waybill/internal/dataset"
)

// resumed reads a paged source and saves each page. It starts with the pages
// that an unfinished extraction left, if the source still begins as they do.
func (w *Work) resumed(entity string, src PagedSource) SourceFunc {
	return func(ctx context.Context, emit func(*Record) error) (err error) {
		saved, err := w.folder.SavedPages()
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, saved.Close()) }()
		last, err := replay(ctx, saved, entity, src, emit)
		if err != nil || last.Number > 0 && last.Next == "" {
			return err
		}
		read := 0
		err = readPages(ctx, src, last.Next, func(records []*Record, next string) error {
			read++
			page := make([][]byte, len(records))
			for i, r := range records {
				page[i] = encodeAlone(r)
			}
			if err := saved.Save(entity, dataset.Page{Next: next, Records: string(toJSON(page))}); err != nil {
				return err
			}
			return emitAll(records, emit)
		})
		if err != nil && read == 0 && last.Number > 0 {
			return fmt.Errorf("%w; if the saved cursor has expired, delete %s to start over", err, saved.Path())
		}
		return err
	}
}

// replay emits the saved records, and returns the last page, which is zero if there is none.
func replay(ctx context.Context, saved *dataset.SavedPages, entity string, src PagedSource, emit func(*Record) error) (last dataset.Page, _ error) {
	for page, err := range flatten(saved.Of(entity)) {
		var stored [][]byte
		if err == nil {
			err = json.Unmarshal([]byte(page.Records), &stored)
		}
		records := make([]*Record, len(stored))
		for i := 0; i < len(stored) && err == nil; i++ {
			records[i], err = decoder(nil).record(string(stored[i]))
		}
		if err != nil {
			return last, err
		}
		if last.Number == 0 {
			first, _, err := readPage(ctx, src, "")
			if err != nil {
				return last, err
			}
			if !slices.EqualFunc(first, records, sameRecord) {
				return last, saved.Forget(entity)
			}
			Warn(ctx, "the extraction went on from pages saved since %s", page.Saved)
		}
		if err := emitAll(records, emit); err != nil {
			return last, err
		}
		last = page
	}
	return last, nil
}
