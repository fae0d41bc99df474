package httpstore_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/connector/connectortest"
	"github.com/waybill/waybill/connector/httpstore"
	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/flow"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	m.Run()
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func send(w http.ResponseWriter, r *http.Request, text string) {
	w.Header().Set("ETag", fmt.Sprintf(`"%d"`, len(text)))
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
}

// read reads a key as the engine does, but with short pauses.
func read(t *testing.T, store etl.Store, key string) (string, error) {
	t.Helper()
	r, err := etl.OpenFile(flow.With(t.Context(), flow.New(flow.Settings{Attempts: 3, Backoff: time.Millisecond})), store, key)
	if err != nil {
		return "", err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	return string(data), err
}

func TestConformance(t *testing.T) {
	for _, ranges := range []bool{true, false} {
		t.Run(fmt.Sprint("ranges ", ranges), func(t *testing.T) {
			files := connectortest.AwkwardFiles()
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if !ranges {
					r.Header.Del("Range")
				}
				if text, ok := files[strings.TrimPrefix(r.URL.Path, "/my base/")]; ok && r.URL.RawQuery == "token=t" {
					send(w, r, text)
				} else {
					http.NotFound(w, r)
				}
			})
			connectortest.ReadStore(t, httpstore.New(httpstore.Config{Base: url + "/my%20base/?token=t"}), files)
		})
	}
}

func TestBrokenDownloadResumes(t *testing.T) {
	const text = "0123456789"
	part := func(contentRange, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Range", contentRange)
			w.WriteHeader(http.StatusPartialContent)
			fmt.Fprint(w, body)
		}
	}
	for name, tt := range map[string]struct {
		second  http.HandlerFunc
		wantErr string
	}{
		"range served":    {second: func(w http.ResponseWriter, r *http.Request) { send(w, r, text) }},
		"range ignored":   {second: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }},
		"an earlier part": {second: part("bytes 2-9/10", text[2:])},
		"a later part":    {part("bytes 6-9/10", text[6:]), "another part"},
		"an unnamed part": {part("", text[4:]), "without saying which"},
		"file changed":    {func(w http.ResponseWriter, r *http.Request) { send(w, r, "another file") }, "has changed"},
		"file shrank":     {func(w http.ResponseWriter, r *http.Request) { send(w, r, "a") }, "has changed"},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("ETag", `"10"`)
				if calls.Add(1) > 1 {
					tt.second(w, r)
					return
				}
				w.Header().Set("Content-Length", "10")
				fmt.Fprint(w, text[:4])
			})
			got, err := read(t, httpstore.New(httpstore.Config{Base: url}), "a")
			if tt.wantErr == "" && (err != nil || got != text) || !strings.Contains(fmt.Sprint(err), tt.wantErr) {
				t.Errorf("got %q, %v; want error %q", got, err, tt.wantErr)
			}
		})
	}
}

func TestServerGetsTheKeyAsItIs(t *testing.T) {
	store := httpstore.New(httpstore.Config{Base: serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.Path) }) + "/base"})
	rapid.Check(t, func(rt *rapid.T) {
		key := rapid.StringOfN(rapid.RuneFrom([]rune("a2 +%#?&;:/.\\é\n")), 1, 8, -1).Draw(rt, "key")
		got, err := read(t, store, key)
		if refused := errors.Is(err, fs.ErrNotExist) && strings.Contains(key, "."); !refused && (got != "/base/"+key || strings.Contains(got+"/", "/../")) {
			rt.Fatalf("the server got %q, %v", got, err)
		}
	})
}

func TestOpenStartAsksForNoMore(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { send(w, r, r.Header.Get("Range")+" and the rest") })
	body, object, err := httpstore.New(httpstore.Config{Base: url}).OpenStart(t.Context(), "a", 9)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if got, err := io.ReadAll(body); string(got) != "bytes=0-8" || object.Size != 22 || err != nil {
		t.Errorf("got %q of %d bytes, %v", got, object.Size, err)
	}
}

func TestHeaderStaysWithItsOrigin(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "other:", r.Header.Get("X-Api-Key"), r.Header.Get("Referer"))
	})
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, other, http.StatusFound)
		case "/moved":
			http.Redirect(w, r, "/here", http.StatusFound)
		default:
			fmt.Fprint(w, "base:", r.Header.Get("X-Api-Key"))
		}
	})
	store := httpstore.New(httpstore.Config{Base: base + "?token=t", Header: http.Header{"x-api-key": {"k"}}, Hosts: []string{"127.0.0.*"}})
	for key, want := range map[string]string{"here": "base:k", "moved": "base:k", base + "/full": "base:k", "away": "other:", other + "/full": "other:"} {
		if got, err := read(t, store, key); got != want {
			t.Errorf("%s: got %q, %v; want %q", key, got, err, want)
		}
	}
	if _, err := read(t, httpstore.New(httpstore.Config{Base: base}), other+"/full"); !strings.Contains(fmt.Sprint(err), "Hosts") {
		t.Errorf("a URL elsewhere, without Hosts: got %v", err)
	}
}

func TestRefusalsAreClassifiedAndHoldNoQuery(t *testing.T) {
	answer := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.String(), status) }
	}
	redirect := func(to string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/login" {
				fmt.Fprint(w, "<html>")
				return
			}
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusFound)
		}
	}
	is := func(target error) func(error) bool { return func(err error) bool { return errors.Is(err, target) } }
	final := func(err error) bool { return err != nil && !etl.IsFatal(err) && !etl.IsTransient(err) }
	for name, tt := range map[string]struct {
		handler http.HandlerFunc
		want    func(error) bool
	}{
		"401":              {answer(401), etl.IsFatal},
		"401 elsewhere":    {redirect(serve(t, answer(401))), final},
		"403":              {answer(403), is(fs.ErrPermission)},
		"404":              {answer(404), is(fs.ErrNotExist)},
		"429":              {answer(429), etl.IsTransient},
		"502":              {answer(502), etl.IsTransient},
		"202":              {answer(202), etl.IsTransient},
		"204":              {answer(204), final},
		"hang-up":          {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, etl.IsTransient},
		"login form":       {redirect("/login"), final},
		"redirect loop":    {redirect("/a?sig=SECRET"), final},
		"invalid redirect": {redirect("/%zz?sig=SECRET"), final},
	} {
		t.Run(name, func(t *testing.T) {
			url := serve(t, tt.handler)
			store := httpstore.New(httpstore.Config{Base: url + "?sig=SECRET"})
			for _, key := range []string{"a.jpg", url + "/a b.jpg?x=1 2&id=SECRET"} {
				if _, err := read(t, store, key); !tt.want(err) || strings.Contains(err.Error(), "SECRET") {
					t.Errorf("%s: got %v", key, err)
				}
			}
		})
	}
}

func TestRetryAfterIsKept(t *testing.T) {
	var calls atomic.Int32
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	start := time.Now()
	if _, err := read(t, httpstore.New(httpstore.Config{Base: url}), "a"); err != nil || time.Since(start) < time.Second {
		t.Errorf("got %v after %v", err, time.Since(start))
	}
}

func TestStoredGzipStaysPacked(t *testing.T) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	fmt.Fprint(zip, "hello")
	zip.Close()
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		send(w, r, packed.String())
	})
	for _, client := range []*http.Client{nil, {}} {
		store := httpstore.New(httpstore.Config{Base: url, Client: client})
		object, _ := store.Stat(t.Context(), "a")
		if got, err := read(t, store, "a"); got != packed.String() || object.Encoding != "gzip" {
			t.Errorf("got %q with encoding %q, %v", got, object.Encoding, err)
		}
	}
}

func TestTLS(t *testing.T) {
	plain := serve(t, func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewTLSServer(http.RedirectHandler(plain, http.StatusFound))
	defer server.Close()
	if _, err := read(t, httpstore.New(httpstore.Config{Base: server.URL}), "a"); !etl.IsFatal(err) {
		t.Errorf("an untrusted certificate: got %v", err)
	}
	_, err := read(t, httpstore.New(httpstore.Config{Base: server.URL, Client: server.Client()}), "a")
	if !strings.Contains(fmt.Sprint(err), "plain HTTP") {
		t.Errorf("a redirect to plain HTTP: got %v", err)
	}
}

func TestOpenLocation(t *testing.T) {
	t.Setenv("DAM_TOKEN", "Bearer t")
	for location, want := range map[string]string{
		"HTTPS://DAM.example:443/Base/?sig=SECRET":                 "https://dam.example/Base",
		"http://dam.example:8080/#authorization_env=DAM_TOKEN":     "http://dam.example:8080",
		"https://dam.example#host=*.cdn.example&host=old.example":  "https://dam.example",
		"https://me:SECRET@dam.example":                            "holds a user or password",
		"https://dam.example/%zz?sig=SECRET":                       "not of the form",
		"https://dam.example#authorization_env=SECRET_THAT_IS_NOT": "is not set",
		"https://dam.example#SECRET":                               "may follow the #",
		"s3://bucket":                                              "unsupported",
	} {
		store, err := httpstore.Open(location)
		if err == nil && store.Location() != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET")) {
			t.Errorf("%s: got %v, %v; want %s", location, store, err, want)
		}
	}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Authorization")) })
	store, _ := httpstore.Open(url + "#authorization_env=DAM_TOKEN")
	if got, err := read(t, store, "a"); got != "Bearer t" {
		t.Errorf("the server got %q, %v", got, err)
	}
}
