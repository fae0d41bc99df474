package sftpstore

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/pkg/sftp"

	"github.com/waybill/waybill/etl"
)

// errLost is the error of every call that was in flight on a broken connection.
var errLost = etl.Transient(errors.New("the connection was lost"))

// A verdict is an error of this package among those of pkg/sftp.
type verdict struct{ error }

func (v verdict) Unwrap() error { return v.error }

// isBroken reports whether err, from pkg/sftp, is anything but the server's
// answer. The connection is then of no more use.
func isBroken(err error) bool {
	_, ours := errors.AsType[verdict](err)
	_, answered := errors.AsType[*sftp.StatusError](err)
	return err != nil && !ours && !answered &&
		!errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ENOTDIR)
}

func hasCode(err, code error) bool {
	status, ok := errors.AsType[*sftp.StatusError](err)
	return ok && errors.Is(status.FxCode(), code)
}

// withoutPath takes off the path that pkg/sftp adds, which may be a temporary name.
func withoutPath(err error) error {
	if p, ok := err.(*fs.PathError); ok { //nolint:errorlint // only the outermost layer is meant
		return p.Err
	}
	return err
}

// classify turns an error of pkg/sftp into one for the engine.
func (s *session) classify(err error) error {
	switch {
	case !isBroken(err):
		return withoutPath(err)
	case s.tcp == nil:
		return etl.Fatal(errors.New("the connection of the program's own SFTP client was lost"))
	}
	s.drop()
	return errLost
}
