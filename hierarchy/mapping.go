package hierarchy

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
)

// Mapping exports a CSV with one row for each legacy node, sorted by legacy path:
//
//	Legacy ID,Legacy Path,Target Path
//	4,/Archive/Old logos,/Brand/Logos
//	5,/Archive/Scratch,
//
// The target path is empty for a node that was removed, excluded or rejected.
// Every ID is exact and every path starts with a slash, so scripts can read it.
type Mapping struct {
	Store etl.Store
	Key   string
	// Column heads the target paths. The default is "Target Path".
	Column string
	// Root stands before each target path, such as "/content/dam".
	Root string
}

// Target implements [etl.Exporter].
func (m Mapping) Target() (etl.Store, string) { return m.Store, m.Key }

// Export implements [etl.Exporter].
func (m Mapping) Export(_ context.Context, w io.Writer, rows etl.Rows) error {
	var entries []Entry
	for r, err := range rows.All {
		if err != nil {
			return err
		}
		entries = append(entries, Entry{ID: r.ID, Legacy: r.Texts(LegacyField), Path: r.Path, Removed: r.Outcome != etl.Planned})
	}
	slices.SortFunc(entries, func(a, b Entry) int { return byLegacyPath(&a, &b) })
	return m.write(w, entries)
}

// WriteMapping writes the tree as [Mapping] does with its default settings.
func (t *Tree) WriteMapping(w io.Writer) error { return Mapping{}.write(w, t.Entries()) }

func (m Mapping) write(w io.Writer, entries []Entry) error {
	out := csv.NewWriter(w)
	if err := out.Write([]string{"Legacy ID", "Legacy Path", cmp.Or(m.Column, "Target Path")}); err != nil {
		return err
	}
	for _, e := range entries {
		target := ""
		if !e.Removed && e.Problem == nil {
			target = strings.TrimSuffix(m.Root, "/") + cmp.Or(e.Path.String(), "/")
		}
		if err := out.Write([]string{e.ID, e.Legacy.String(), target}); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
