// Package report writes what an owner reviews and signs: one HTML page that
// needs no network, and CSV files for a spreadsheet. They go to the folder
// "report" in the work folder, and only its owner can read them.
//
// The CSV files are for people. They are UTF-8 with a byte-order mark, and "|"
// stands between a field's values. A value that a spreadsheet would run as a
// formula or damage, such as =A1 or 007, has an apostrophe before it, as has
// one that starts with an apostrophe. A value too long for a cell is cut, and
// ends in a note that says so. Rows that a sheet cannot hold go on in a second file.
package report

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/etl/internal/human"
)

// Files are the paths of a report's files.
type Files struct {
	Page string
	// Waivers is the sheet for an owner to complete, for [ReadWaivers].
	// It is empty if no record needs a waiver.
	Waivers string
	// Tables are the other CSV files.
	Tables []string
}

// Write writes the whole report: all that [WritePage] does, each entity as
// extracted and as transformed, and every exclusion, change and receipt.
// It reads every record, and fails if a dataset does not match its seal.
func Write(ctx context.Context, w *etl.Work) (Files, error) { return write(ctx, w, true) }

// WritePage writes the page, the lists of rejections, failures and findings,
// and the waiver sheet. It is quick, as it draws trees and the causes of
// exclusions from the first records of a large entity, and says so.
//
// It removes the other tables of an earlier [Write], which may be out of date.
// A waiver sheet that someone has edited is never replaced or removed.
func WritePage(ctx context.Context, w *etl.Work) (Files, error) { return write(ctx, w, false) }

// A writer is one writing of a report.
type writer struct {
	work   *etl.Work
	folder *folder
	page   page

	rejections, failures *table[problemRow]
	waivers              *table[waiverRow]
	// These are nil unless the report is whole.
	exclusions *table[exclusionRow]
	receipts   *table[receiptRow]
	changes    *sheet
}

func write(ctx context.Context, w *etl.Work, whole bool) (Files, error) {
	r := &writer{work: w, page: page{Whole: whole}}
	files, err := r.write(ctx)
	if err != nil {
		return Files{}, fmt.Errorf("write the report: %w", err)
	}
	return files, nil
}

func (r *writer) write(ctx context.Context) (_ Files, err error) {
	if err := r.describeMigration(ctx); err != nil {
		return Files{}, err
	}
	if r.folder, err = openFolder(filepath.Join(r.work.Dir(), "report")); err != nil {
		return Files{}, err
	}
	defer r.folder.discard()
	r.startTables()
	for _, e := range r.page.Entities {
		if err := r.describeEntity(ctx, e); err != nil {
			return Files{}, fmt.Errorf("%s: %w", e.Name, err)
		}
	}
	if err := r.listFindings(ctx); err != nil {
		return Files{}, err
	}
	return r.publish()
}

// publish gives the files their names, the page last.
func (r *writer) publish() (files Files, err error) {
	if err := r.finishTables(); err != nil {
		return files, err
	}
	for _, s := range r.folder.sheets {
		for _, part := range s.parts {
			if s == r.waivers.sheet {
				err = r.folder.offer(part.draft)
			} else {
				err = r.folder.publish(part.draft)
			}
			if err != nil {
				return files, err
			}
			r.page.Tables = append(r.page.Tables, link{part.name, s.about, part.rows, part.cut})
			if s == r.waivers.sheet && files.Waivers == "" {
				files.Waivers, r.page.WaiverSheet = r.folder.path(part.name), part.name
			} else {
				files.Tables = append(files.Tables, r.folder.path(part.name))
			}
		}
	}
	html, err := r.page.render()
	if err == nil {
		err = r.folder.put(pageName, html)
	}
	if err != nil {
		return files, err
	}
	files.Page = r.folder.path(pageName)
	return files, r.folder.finish()
}

// place spells a location for a reader of the report.
func (r *writer) place(location, key string) string {
	return human.Place(location, key, filepath.Join(r.work.Dir(), "out"))
}
