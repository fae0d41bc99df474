package connectortest_test

// The sink and the exporter of docs/connectors.md.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/rest"
	"github.com/waybill/waybill/etl"
)

// Catalogue writes each record's title to a service that keeps it under our ID.
type Catalogue struct{ URL string }

func (c Catalogue) Location() string { return strings.TrimRight(c.URL, "/") }

// Repeatable is true because a PUT of the same title changes nothing.
func (c Catalogue) Repeatable() bool { return true }

func (c Catalogue) Write(ctx context.Context, item *etl.Item) (etl.Receipt, error) {
	previous := cmp.Or(item.Previous, &etl.Receipt{}) // to this service, no version means "create only"
	version, err := c.call(ctx, http.MethodPut, item.ID, previous.Version, item.Get("title"))
	return etl.Receipt{ID: item.ID, Version: version}, err
}

// call makes a request on condition of the entry's version, and returns the new one.
func (c Catalogue) call(ctx context.Context, method, id, version, body string) (string, error) {
	reply, err := rest.Call{
		Method: method, URL: c.Location() + "/entry?id=" + url.QueryEscape(id),
		Header: http.Header{"If-Match": {version}}, Body: strings.NewReader(body),
	}.Do(ctx)
	return reply.Header.Get("ETag"), err
}

func (c Catalogue) Verify(ctx context.Context, item *etl.Item) error {
	_, err := c.call(ctx, http.MethodHead, item.Previous.ID, item.Previous.Version, "")
	return err
}

func (c Catalogue) Undo(ctx context.Context, receipt etl.Receipt) error {
	if _, err := c.call(ctx, http.MethodDelete, receipt.ID, receipt.Version, ""); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func TestCatalogue(t *testing.T) {
	service := startCatalogue(t)
	connectortest.Sink(t, Catalogue{URL: service.URL}, connectortest.Target{Count: service.count})
}

// redirects writes a line of JSON for each loaded record.
func redirects(_ context.Context, w io.Writer, rows etl.Rows) error {
	for row, err := range rows.Loaded {
		if err != nil {
			return err
		}
		if err := json.NewEncoder(w).Encode(map[string]string{"from": row.ID, "to": row.Path.String()}); err != nil {
			return err
		}
	}
	return nil
}

func TestRedirects(t *testing.T) {
	connectortest.Exporter(t, etl.ExporterFunc{Store: connector.Dir("out"), Key: "redirects.jsonl", Func: redirects})
}
