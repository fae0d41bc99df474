package sqldb

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/waybill/waybill/etl"
)

// A class is a family of column types whose values compare alike.
type class uint8

const (
	classText   class = iota
	classPadded       // char(n), to which trailing spaces mean nothing
	classNumber
	classBoolean
	classDate
	classTimestamp
	classOther // such as uuid or jsonb, which only the database can respell
)

func postgresClass(typeName string) class {
	switch typeName {
	case "text", "varchar", "citext":
		return classText
	case "bpchar":
		return classPadded
	case "int2", "int4", "int8", "numeric", "float4", "float8":
		return classNumber
	case "bool":
		return classBoolean
	case "date":
		return classDate
	case "timestamp", "timestamptz":
		return classTimestamp
	}
	return classOther
}

// sqliteClass follows SQLite's rules of affinity. A DATE column is numeric, and
// keeps the text that is no number.
func sqliteClass(declared string) class {
	has := func(part string) bool { return strings.Contains(declared, part) }
	if !has("INT") && (has("CHAR") || has("CLOB") || has("TEXT") || has("BLOB") || declared == "" || declared == "ANY") {
		return classText
	}
	return classNumber
}

// A cell is a column's value in one row. The zero cell is NULL.
type cell struct {
	text  string // one spelling for all equal values
	bound string // what is sent; it keeps a decimal's trailing zeros
	valid bool
}

func (c cell) equal(d cell) bool { return c.valid == d.valid && c.text == d.text }

// arg returns the cell as a statement's argument. It is always text, which the
// database converts, so that no decimal passes through a float here.
func (c cell) arg() any {
	if !c.valid {
		return nil
	}
	return c.bound
}

func (c cell) String() string {
	if !c.valid {
		return "NULL"
	}
	return fmt.Sprintf("%.60q", c.bound)
}

// cellOf spells a value for a column. Only a column of text can hold an empty one.
func cellOf(v etl.Value, class class) cell {
	text := v.String()
	c := cell{text, text, true}
	switch {
	case class == classText:
	case class == classPadded:
		c.text = strings.TrimRight(text, " ")
	case text == "":
		return cell{}
	case class == classNumber && v.Kind() == etl.KindBoolean:
		if text == "true" {
			return cell{"1", "1", true}
		}
		return cell{"0", "0", true}
	case class == classNumber:
		c.text = plainNumber(text)
	case class == classBoolean:
		if b, err := strconv.ParseBool(text); err == nil {
			c.text = strconv.FormatBool(b)
		}
	case class == classDate || class == classTimestamp:
		for _, layout := range [...]string{time.DateOnly, time.RFC3339, time.DateTime, "2006-01-02T15:04:05"} {
			if t, err := time.Parse(layout, text); err == nil {
				return timeCell(t, class)
			}
		}
	}
	return c
}

// timeCell is in UTC, since a column without a zone would drop an offset.
func timeCell(t time.Time, class class) cell {
	text := t.UTC().Format(time.RFC3339Nano)
	if class == classDate {
		text = strings.TrimSuffix(text, "T00:00:00Z")
	}
	return cell{text, text, true}
}

// storedCell converts what a driver read from a column.
func storedCell(v any, class class) cell {
	switch v := v.(type) {
	case nil:
		return cell{}
	case time.Time:
		return timeCell(v, class)
	case []byte:
		return cell{string(v), string(v), true}
	case string:
		if v == "" {
			return cell{valid: true}
		}
	}
	return cellOf(valueOf(v, ""), class)
}

var number = regexp.MustCompile(`^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?$`)

// plainNumber spells a number without an exponent or a needless zero, and
// leaves other text as it is.
func plainNumber(text string) string {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(n, 10)
	}
	if number.MatchString(text) {
		if d, err := decimal.NewFromString(text); err == nil {
			return d.String()
		}
	}
	return text
}

// A row holds a cell for each of some columns.
type row []cell

// pick returns the cells at the indexes.
func (r row) pick(indexes []int) row {
	picked := make(row, len(indexes))
	for i, index := range indexes {
		picked[i] = r[index]
	}
	return picked
}

// signature returns a text that only equal rows share.
func (r row) signature() string {
	b := make([]byte, 0, 128)
	for _, c := range r {
		if c.valid {
			b = append(append(strconv.AppendInt(b, int64(len(c.text)), 10), ':'), c.text...)
		}
		b = append(b, ',')
	}
	return string(b)
}
