package cloudstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/redact"
)

// Archived is the [etl.Object.Problem] of an object in cold storage.
const Archived = "it is archived and needs a restore before it can be read"

// Unreachable classifies the error of a request that got no whole reply.
func Unreachable(err error) error {
	dns, isDNS := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if isDNS && dns.IsNotFound || untrusted || notTLS || errors.Is(err, http.ErrSchemeMismatch) {
		return etl.Fatal(fmt.Errorf("%w; check the endpoint", redact.Error(err)))
	}
	return etl.Transient(redact.Error(err))
}

// Writes tells a store that may not be written from a key that may not.
type Writes struct{ allowed atomic.Bool }

// Note takes the result of a write. Until one has succeeded, a denial is fatal.
func (w *Writes) Note(err error) error {
	if err == nil {
		w.allowed.Store(true)
	} else if errors.Is(err, fs.ErrPermission) && !w.allowed.Load() {
		return etl.Fatal(err)
	}
	return err
}

// Failure says where the error of an SDK arose, in the words and with the class
// that explain gives it. A fatal one names no key, so that it is one message.
func Failure(ctx context.Context, store etl.Store, action, key string, err error, explain func(error) error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err = explain(err); etl.IsFatal(err) {
		return fmt.Errorf("%s: %w", store.Location(), err)
	}
	return fmt.Errorf("%s %q in %s: %w", action, key, store.Location(), err)
}

// ErrPartsLost means that the service no longer has the parts of an upload. That
// is also how a finished upload looks if the reply to its commit was lost.
var ErrPartsLost = errors.New("the unfinished upload is gone")

// Restartable has the engine repeat a whole write that ended in [ErrPartsLost],
// which no retry of one request can cure.
func Restartable(err error) error {
	if errors.Is(err, ErrPartsLost) {
		return etl.Transient(err)
	}
	return err
}
