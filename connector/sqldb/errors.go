package sqldb

import (
	"database/sql/driver"
	"errors"
	"io"
	"slices"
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
)

// SQLite's primary result codes.
const (
	sqliteBusy       = 5
	sqliteLocked     = 6
	sqliteInterrupt  = 9
	sqliteTooBig     = 18
	sqliteConstraint = 19
	sqliteMismatch   = 20
)

// classify marks a driver's error for the engine. One that it leaves unmarked
// is the fault of a record.
func classify(err error) error {
	if e, ok := errors.AsType[postgresError](err); ok {
		state := e.SQLState()
		is := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(state, prefix) })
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
	// The database did not answer. Drivers have many words for that.
	return etl.Transient(err)
}

// classifyLogin is classify for the first contact, at which an error that comes
// from neither the network nor the server is one of settings, such as for TLS.
func classifyLogin(err error) error {
	_, postgres := errors.AsType[postgresError](err)
	_, sqlite := errors.AsType[sqliteError](err)
	if postgres || sqlite || etl.IsTransient(err) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.EOF) {
		return classifyGeneral(err)
	}
	return etl.Fatal(err)
}

// classifyGeneral is classify for a step in which no record can be at fault.
func classifyGeneral(err error) error {
	if err = classify(err); etl.IsTransient(err) {
		return err
	}
	return etl.Fatal(err)
}
