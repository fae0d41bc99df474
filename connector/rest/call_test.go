package rest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/waybill/waybill/connector/rest"
	"github.com/waybill/waybill/etl"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			fmt.Fprint(w, "{}")
			return
		}
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func TestBodiesAndHeadersAreSent(t *testing.T) {
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %q %s", r.Method, r.Header["Content-Type"], body)
	})
	for want, call := range map[string]rest.Call{
		`GET [] `:                           {},
		`POST ["application/json"] {"a":1}`: {Method: "POST", Body: map[string]int{"a": 1}},
		`PUT [] a=1`:                        {Method: "PUT", Body: strings.NewReader("a=1")},
		`PATCH ["text/x"] "a"`:              {Method: "PATCH", Body: "a", Header: http.Header{"content-type": {"text/x"}}},
	} {
		call.URL = echo
		if reply, err := call.Do(t.Context()); err != nil || string(reply.Body) != want {
			t.Errorf("the server got %s, %v; want %s", reply.Body, err, want)
		}
	}
}

func TestNumbersKeepTheirDigits(t *testing.T) {
	var got map[string]any
	_, err := rest.Call{URL: serve(t, answer(200, "\uFEFF"+`{"id": 9007199254740993}`)), Into: &got}.Do(t.Context())
	if err != nil || got["id"] != json.Number("9007199254740993") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestErrorsTellTheEngineWhatToDo(t *testing.T) {
	final := func(err error) bool { return !etl.IsTransient(err) && !etl.IsFatal(err) }
	is := func(target error) func(error) bool { return func(err error) bool { return errors.Is(err, target) } }
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for _, tc := range []struct {
		name, method string
		handler      http.HandlerFunc
		kind         func(error) bool
		text         string
	}{
		{"refused record", "POST", answer(400, "secret"), final, "400"},
		{"wrong credentials", "GET", answer(401, ""), etl.IsFatal, "credentials"},
		{"absent", "GET", answer(404, ""), is(fs.ErrNotExist), "404"},
		{"changed", "PUT", answer(412, ""), is(etl.ErrChanged), "412"},
		{"busy", "POST", answer(429, ""), etl.IsTransient, "429"},
		{"redirected write", "POST", answer(302, "", "Location", "/login"), final, "redirects"},
		{"write that may have happened", "POST", answer(303, "", "Location", "/login"), etl.IsTransient, "303"},
		{"lost reply", "POST", hangUp, etl.IsTransient, "EOF"},
		{"cut reply", "GET", answer(200, "{}", "Content-Length", "9"), etl.IsTransient, "EOF"},
		{"web page", "GET", answer(200, "<html>secret"), final, "not JSON"},
		{"web page after a write", "POST", answer(200, "<html>"), etl.IsTransient, "not JSON"},
		{"empty reply", "GET", answer(200, ""), final, "not JSON"},
		{"two values", "GET", answer(200, "{}\n{}"), final, "not JSON"},
		{"another encoding", "GET", answer(200, "{\"id\": \"\xe9\"}"), final, "UTF-8"},
		{"another shape", "GET", answer(200, `{"id": 1}`), final, "ID"},
		{"endless reply", "GET", answer(200, strings.Repeat(" ", 64<<20+1)), final, "64 MiB"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var into struct{ ID string }
			_, err := rest.Call{Method: tc.method, URL: serve(t, tc.handler) + "/?token=secret", Into: &into}.Do(t.Context())
			if err == nil || !tc.kind(err) || !strings.Contains(err.Error(), tc.text) || strings.Contains(err.Error(), "secret") {
				t.Errorf("got %v; want an error of the right kind, with %q and no secret", err, tc.text)
			}
		})
	}
}

func TestRefusalComesWithItsReply(t *testing.T) {
	reply, err := rest.Call{URL: serve(t, answer(422, "title is too long"))}.Do(t.Context())
	if err == nil || reply.Status != 422 || string(reply.Body) != "title is too long" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestMalformedURLsAreNotQuotedOrRetried(t *testing.T) {
	base := serve(t, answer(200, ""))
	for _, url := range []string{"", "/pages?token=secret", base + "/50%?token=secret"} {
		_, err := rest.Call{URL: url}.Do(t.Context())
		if err == nil || etl.IsTransient(err) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", url, err)
		}
	}
}
