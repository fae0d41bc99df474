package httpstore_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/waybill/waybill/connector"
	"github.com/waybill/waybill/connector/csvfile"
	"github.com/waybill/waybill/connector/httpstore"
	"github.com/waybill/waybill/etl"
)

func export(text, id string) etl.Source {
	return csvfile.Source{Store: connector.FS("export", fstest.MapFS{"a.csv": {Data: []byte(text)}}), Key: "a.csv", ID: id}
}

func TestLinksLeaveNoSecretInARecord(t *testing.T) {
	const link = "https://dam.example/a?sig=SECRET"
	for name, tt := range map[string]struct{ rows, id, field, wantErr string }{
		"query":                {"1," + link, "id", "url", ""},
		"field in other case":  {"1, " + link, "id", "URL", ""},
		"password":             {"1,https://me:SECRET@dam.example/a", "id", "url", ""},
		"amid text":            {"1,see " + link, "id", "url", ""},
		"row with more values": {"1,stray," + link, "id", "url", "a.csv"},
		"URL as the ID":        {"1," + link, "url", "url", "take the ID from another field"},
		"misspelled field":     {"1,", "id", "uri", `no record has the field "uri"`},
	} {
		t.Run(name, func(t *testing.T) {
			var seen strings.Builder
			store := httpstore.New(httpstore.Config{Base: "https://dam.example"})
			for r, err := range store.Links(export("id,url\n"+tt.rows+"\n2,\n", tt.id), tt.field).Records(t.Context()) {
				fmt.Fprintln(&seen, err)
				if r != nil {
					fmt.Fprintln(&seen, r.ID, r.Origin)
					for f := range r.Fields() {
						fmt.Fprintln(&seen, r.Get(f.Name))
					}
				}
			}
			if got := seen.String(); strings.Contains(got, "SECRET") || !strings.Contains(got, tt.wantErr) {
				t.Errorf("got\n%s", got)
			}
		})
	}
}

func TestAnotherProcessOpensALinkWhileTheExportHasIt(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.RawQuery) })
	program := func(query string) (*httpstore.Store, etl.Source) {
		store := httpstore.New(httpstore.Config{Base: url})
		return store, store.Links(export("id,url\n1,"+url+"/get?"+query+"\n", "id"), "url")
	}
	var key string
	_, source := program("id=1&sig=a")
	for r, err := range source.Records(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		key = r.Get("url")
	}
	same, _ := program("id=1&sig=a")
	if got, err := read(t, same, key); got != "id=1&sig=a" {
		t.Errorf("got %q, %v", got, err)
	}
	edited, _ := program("id=2&sig=b")
	if got, err := read(t, edited, key); !errors.Is(err, etl.ErrChanged) {
		t.Errorf("after the export changed: got %q, %v", got, err)
	}
}

func TestASignedURLWithoutLinksStopsTheRun(t *testing.T) {
	url := serve(t, func(http.ResponseWriter, *http.Request) {})
	store := httpstore.New(httpstore.Config{Base: url})
	for key, refused := range map[string]bool{
		url + "/a?sv=1&sig=SECRET":                    true,
		url + "/a?X-Amz-Signature=SECRET":             true,
		url + "/a?accessToken=SECRET":                 true,
		strings.Replace(url, "//", "//me:SECRET@", 1): true,
		url + "/a@2x.png?id=7&design=sig":             false,
		"a?sig=1":                                     false,
	} {
		_, err := read(t, store, key)
		text := fmt.Sprint(err)
		if (err != nil) != refused || refused && (!etl.IsFatal(err) || !strings.Contains(text, "Links") || strings.Contains(text, "SECRET")) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestLinksHideTheKeyOfAContent(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.RawQuery) })
	store := httpstore.New(httpstore.Config{Base: url})
	asset := &etl.Record{ID: "1", Contents: []etl.Content{{Store: store.Location(), Key: url + "/a?sig=SECRET"}}}
	source := etl.PageFunc(func(context.Context, string) ([]*etl.Record, string, error) { return []*etl.Record{asset}, "", nil })
	var key string
	for r, err := range store.Links(source).Records(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		key = r.Contents[0].Key
	}
	if got, err := read(t, store, key); got != "sig=SECRET" || strings.Contains(key, "SECRET") {
		t.Errorf("the key %q gave %q, %v", key, got, err)
	}
}
