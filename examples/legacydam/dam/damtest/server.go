// Package damtest plays the invented asset system, for the tests and for the
// sample run. Like a real one, it pages, throttles, and lets tokens expire.
//
//	POST /token             the secret as bearer, for {"token": ...}
//	GET  /assets?after=ID   {"assets": [...], "next": ID}
//	GET  /file?id=ID        the bytes, with ranges and an ETag
package damtest

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Secret is the secret that a [Server] accepts.
const Secret = "sample-secret"

const (
	pageSize      = 5
	tokenLife     = 25 // requests
	throttleEvery = 7  // requests
)

// An Asset is a record of the system, with its file.
type Asset struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	Album    string `json:"album"`
	Filename string `json:"filename"`
	Created  string `json:"created"`
	SHA256   string `json:"sha256"` // set by the server, unless it is given
	Data     string `json:"-"`
}

// A Server serves its assets, in order.
type Server struct {
	Assets []Asset

	mu       sync.Mutex
	requests int
	tokens   map[string]int // the requests that each has left
	refusals map[int]int
}

// Refusals returns how many requests got this status, 401 or 429.
func (s *Server) Refusals(status int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refusals[status]
}

// RoundTrip makes the server an [http.RoundTripper], which needs no network.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, r)
	resp := recorder.Result()
	resp.Request = r
	return resp, nil
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token, refusal := s.admit(r)
	switch {
	case refusal != 0:
		w.WriteHeader(refusal)
	case r.URL.Path == "/token":
		_ = json.NewEncoder(w).Encode(map[string]string{"token": token}) // the client sees a cut reply
	case r.URL.Path == "/assets":
		s.servePage(w, r.FormValue("after"))
	case r.URL.Path == "/file" && s.find(r.FormValue("id")) >= 0:
		asset := s.Assets[s.find(r.FormValue("id"))]
		w.Header().Set("ETag", fmt.Sprintf(`"%.16s"`, hash(asset.Data)))
		http.ServeContent(w, r, asset.Filename, time.Time{}, strings.NewReader(asset.Data))
	default:
		http.NotFound(w, r)
	}
}

// admit returns the request's token, which is new for a sign-in, or the status
// with which to refuse it.
func (s *Server) admit(r *http.Request) (token string, refusal int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tokens == nil {
		s.tokens, s.refusals = map[string]int{}, map[int]int{}
	}
	token = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch s.requests++; {
	case s.requests%throttleEvery == 0:
		refusal = http.StatusTooManyRequests
	case r.URL.Path == "/token" && token == Secret:
		token = rand.Text()
		s.tokens[token] = tokenLife
	case r.URL.Path != "/token" && s.tokens[token] > 0:
		s.tokens[token]--
	default:
		refusal = http.StatusUnauthorized
	}
	s.refusals[refusal]++
	return token, refusal
}

func (s *Server) servePage(w http.ResponseWriter, after string) {
	rest := s.Assets[s.find(after)+1:]
	page := struct {
		Assets []Asset `json:"assets"`
		Next   string  `json:"next,omitempty"`
	}{Assets: slices.Clone(rest[:min(len(rest), pageSize)])}
	for i, asset := range page.Assets {
		page.Assets[i].SHA256 = cmp.Or(asset.SHA256, hash(asset.Data))
	}
	if len(rest) > pageSize {
		page.Next = rest[pageSize-1].ID
	}
	_ = json.NewEncoder(w).Encode(page) // the client sees a cut reply
}

func (s *Server) find(id string) int {
	return slices.IndexFunc(s.Assets, func(a Asset) bool { return a.ID == id })
}

func hash(data string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(data))) }
