package cloudstore

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/httpx"
)

// Archived is the [etl.Object.Problem] of an object in cold storage.
const Archived = "it is archived and needs a restore before it can be read"

// Unreachable classifies the error of a request that got no whole reply.
func Unreachable(err error) error {
	dns, isDNS := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if isDNS && dns.IsNotFound || untrusted || notTLS || errors.Is(err, http.ErrSchemeMismatch) {
		return etl.Fatal(fmt.Errorf("%w; check the endpoint", httpx.Scrub(err)))
	}
	return etl.Transient(httpx.Scrub(err))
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
