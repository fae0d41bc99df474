package sqldb

import (
	"context"
	"database/sql"
	"encoding/base64"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/names"
)

// Source is an [etl.Source] with a record for each row of a query, and a field
// for each column. It works with any driver.
//
// Integers, decimals, booleans, dates and timestamps keep their kind. A
// timestamp without a zone is in the one that the driver assumes, usually UTC.
// Binary data becomes base64, and all else is text. A NULL is a field without
// values, which differs from the empty text.
type Source struct {
	// DB is the legacy database.
	DB *sql.DB
	// Query selects the rows. It needs an ORDER BY, as a source must give the
	// same order each time.
	Query string
	// Args are bound to the query's placeholders.
	Args []any
	// ID names the column that identifies a row. A row with none is rejected.
	ID string
}

// Records implements [etl.Source].
func (s Source) Records(ctx context.Context) iter.Seq2[*etl.Record, error] {
	return func(yield func(*etl.Record, error) bool) {
		if err := s.read(ctx, yield); err != nil {
			yield(nil, fmt.Errorf("read from the database: %w", err))
		}
	}
}

func (s Source) read(ctx context.Context, yield func(*etl.Record, error) bool) error {
	if s.DB == nil {
		return errors.New("sqldb.Source has no DB")
	}
	rows, err := s.DB.QueryContext(ctx, s.Query, s.Args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	var fields, types []string
	for _, c := range columns {
		if slices.Contains(fields, c.Name()) {
			return fmt.Errorf("the query has two columns named %q; rename one with AS", c.Name())
		}
		typeName, _, _ := strings.Cut(strings.ToUpper(c.DatabaseTypeName()), "(")
		fields, types = append(fields, c.Name()), append(types, strings.TrimPrefix(strings.TrimSpace(typeName), "UNSIGNED "))
	}
	id := names.Index(fields, s.ID)
	if id < 0 {
		return fmt.Errorf("the source's ID %q is not among the query's columns: %s", s.ID, strings.Join(fields, ", "))
	}
	cells, pointers := scanTargets(len(fields))
	blanks := make([]string, len(fields))
	for line := 1; rows.Next(); line++ {
		if err := errors.Join(ctx.Err(), rows.Scan(pointers...)); err != nil {
			return err
		}
		r := etl.Row("", fields, blanks)
		for i, cell := range cells {
			if cell == nil {
				r.Set(fields[i])
			} else {
				r.Set(fields[i], valueOf(cell, types[i]))
			}
		}
		var problem error
		if r.ID, r.Origin.Line = r.Get(fields[id]), line; r.ID == "" {
			problem = etl.Reject(fmt.Errorf("%s: is empty, so the row has no ID", fields[id]))
		}
		if !yield(r, problem) {
			return nil
		}
	}
	return rows.Err()
}

func scanTargets(n int) (cells, pointers []any) {
	cells, pointers = make([]any, n), make([]any, n)
	for i := range cells {
		pointers[i] = &cells[i]
	}
	return cells, pointers
}

// valueOf converts what a driver gives for a column of the named type.
func valueOf(cell any, typeName string) etl.Value {
	switch v := cell.(type) {
	case bool:
		return etl.Boolean(v)
	case int64:
		return valueOfText(strconv.FormatInt(v, 10), typeName, etl.Integer(v))
	case float32:
		return decimalOrText(strconv.FormatFloat(float64(v), 'f', -1, 32))
	case float64:
		if typeName == "FLOAT4" {
			return valueOf(float32(v), typeName)
		}
		return decimalOrText(strconv.FormatFloat(v, 'f', -1, 64))
	case time.Time:
		if hour, minute, second := v.Clock(); typeName == "DATE" && hour+minute+second+v.Nanosecond() == 0 {
			return etl.Date(v)
		}
		if typeName == "TIMESTAMPTZ" {
			v = v.UTC() // the driver's zone is this machine's, and no part of the data
		}
		return etl.Instant(v)
	case []byte:
		if typeName == "" || typeName == "BYTEA" || typeName == "IMAGE" || strings.HasSuffix(typeName, "BLOB") || strings.HasSuffix(typeName, "BINARY") {
			return etl.Text(base64.StdEncoding.EncodeToString(v))
		}
		return valueOf(string(v), typeName)
	case string:
		return valueOfText(v, typeName, etl.Text(v))
	}
	return valueOf(fmt.Sprint(cell), typeName)
}

// valueOfText gives text the kind of its column, if it is spelled like one.
func valueOfText(text, typeName string, otherwise etl.Value) etl.Value {
	switch typeName {
	case "DECIMAL", "NUMERIC", "NUMBER":
		return decimalOrText(text)
	case "BOOL", "BOOLEAN":
		if text == "0" || text == "1" {
			return etl.Boolean(text == "1")
		}
	case "INT", "INTEGER", "TINYINT", "SMALLINT", "MEDIUMINT", "BIGINT":
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return etl.Integer(n)
		}
	}
	return otherwise
}

func decimalOrText(text string) etl.Value {
	if v, err := etl.Decimal(text); err == nil {
		return v
	}
	return etl.Text(text) // such as NaN
}
