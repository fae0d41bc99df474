package sqldb

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"strings"

	"github.com/waybill/waybill/etl"
)

// What the drivers' errors offer, so that no driver need be imported.
type (
	postgresError interface {
		error
		SQLState() string
	}
	sqliteError interface {
		error
		Code() int
	}
	unsentError interface {
		error
		SafeToRetry() bool
	}
)

// SQLite's primary result codes.
const (
	sqliteBusy       = 5
	sqliteLocked     = 6
	sqliteTooBig     = 18
	sqliteConstraint = 19
	sqliteMismatch   = 20
	sqliteInterrupt  = 9
)

// classify marks a driver's error for the engine. One that it leaves unmarked
// is the fault of a record.
func classify(err error) error {
	if e, ok := errors.AsType[postgresError](err); ok {
		state := e.SQLState()
		is := func(prefixes ...string) bool {
			for _, prefix := range prefixes {
				if strings.HasPrefix(state, prefix) {
					return true
				}
			}
			return false
		}
		switch {
		case is("53300", "55P03"): // too many connections; a lock is taken
			return etl.Throttled(err, 0)
		case is("08", "40", "57"): // connection; deadlock; shutdown or timeout
			return etl.Transient(err)
		case is("25006", "28", "3D", "3F", "42", "53", "58"): // read-only; login; names and rights; resources
			return etl.Fatal(err)
		}
		return err
	}
	if e, ok := errors.AsType[sqliteError](err); ok {
		switch e.Code() & 0xFF {
		case sqliteBusy, sqliteLocked:
			return etl.Throttled(err, 0)
		case sqliteTooBig, sqliteConstraint, sqliteMismatch, sqliteInterrupt:
			return err
		}
		return etl.Fatal(err)
	}
	unsent, ok := errors.AsType[unsentError](err)
	if ok && unsent.SafeToRetry() || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) || errors.Is(err, io.EOF) {
		return etl.Transient(err)
	}
	return err
}

// classifyGeneral is classify for a step in which no record can be at fault.
func classifyGeneral(err error) error {
	if err = classify(err); etl.IsTransient(err) {
		return err
	}
	return etl.Fatal(err)
}
