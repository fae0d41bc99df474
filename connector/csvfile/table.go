package csvfile

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/gocarina/gocsv"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/tabular"
)

// A Row is one row of a [Table], and where it stands in its file.
type Row[T any] struct {
	Value  T
	Origin etl.Origin
}

// Table reads a whole file of a fixed shape, such as a mapping, with the care
// of a [Source]. T is a struct of strings with tags such as `csv:"from"`. Each
// column must be in the file, unless its tag ends in ",omitempty". Other
// columns are ignored, and the first bad row is an error.
//
// Fields of other types are refused: converted loosely, "010" would become 8.
func Table[T any](ctx context.Context, store etl.Store, key string) ([]Row[T], error) {
	names, required, err := columnsOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	var rows []Row[T]
	cells := grid{names}
	for r, err := range (Source{Store: store, Key: key, Columns: required, Totals: tabular.WarnTotals}).Records(ctx) {
		if r == nil {
			return nil, err
		}
		var texts []string
		if err == nil {
			texts, err = pick(r, names)
		}
		if err != nil {
			// Not wrapped: the mark that rejects one record does not fit a whole table.
			return nil, fmt.Errorf("%s: %s", r.Origin, err.Error())
		}
		rows, cells = append(rows, Row[T]{Origin: r.Origin}), append(cells, texts)
	}
	var values []T
	if err := gocsv.UnmarshalDecoder(cells, &values); err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	for i := range rows {
		rows[i].Value = values[i]
	}
	return rows, nil
}

// A grid is a [gocsv.Decoder] of rows that are split already.
type grid [][]string

func (g grid) GetCSVRows() ([][]string, error) { return g, nil }

// pick returns the one value that r has under each name.
func pick(r *etl.Record, names []string) ([]string, error) {
	fields := slices.Collect(r.Fields())
	have := make([]string, len(fields))
	for i, f := range fields {
		have[i] = f.Name
	}
	texts := make([]string, len(names))
	for i, name := range names {
		if j := tabular.Find(have, name); j >= 0 {
			if fields[j].Len() > 1 {
				return nil, fmt.Errorf("%s: several columns of this name hold a value; keep one", name)
			}
			texts[i] = fields[j].Join("")
		}
	}
	return texts, nil
}

// columnsOf returns the column names of a struct type, and those that are required.
func columnsOf(t reflect.Type) (names, required []string, err error) {
	if t.Kind() != reflect.Struct {
		return nil, nil, fmt.Errorf("a table's rows are structs, and %s is not one", t)
	}
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("csv"), ",")
		if !f.IsExported() || name == "-" {
			continue
		}
		if f.Type.Kind() != reflect.String {
			return nil, nil, fmt.Errorf("the field %s of %s must be a string; parse it after reading", f.Name, t)
		}
		name = cmp.Or(name, f.Name)
		if names = append(names, name); !strings.Contains(options, "omitempty") {
			required = append(required, name)
		}
	}
	return names, required, nil
}
