// Package httpstore reads files from a web server, by their keys below a base
// URL or by the full URLs that an export gives. It cannot list or write.
package httpstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/httpx"
)

// Config says where a [Store] is and how to ask it.
type Config struct {
	// Base is the URL below which keys lie. Its query, such as a token, is sent
	// with each such key, and is no part of the store's location.
	Base string
	// Header goes with each request to Base's scheme, host and port, and to no
	// other, not even after a redirect. It is the place for credentials.
	Header http.Header
	// Hosts are the hosts, besides Base's, that a full URL may name, as patterns
	// such as "*.cdn.example". An export thus cannot have the program fetch from
	// anywhere else. A server can still redirect to any host.
	Hosts []string
	// Client, if set, makes all requests, to whichever host.
	Client *http.Client
}

// A Store is a web server as an [etl.Store].
//
// A key that starts with "http://" or "https://" is a full URL, and is sent as
// it is; one that is signed must come through [Store.Links]. Any other is a path below
// the base, which the store escapes. A file's version is its strong ETag, or
// else its Last-Modified.
type Store struct {
	base     *url.URL
	invalid  error // why there is no base
	location string
	hosts    []string
	client   http.Client
	links    links
}

// New returns a store. If config is faulty, each of its calls says so.
func New(config Config) *Store {
	s := &Store{hosts: slices.Clone(config.Hosts)}
	if s.base, s.invalid = parseBase(config.Base); s.invalid != nil {
		return s
	}
	s.location = origin(s.base) + strings.TrimRight(s.base.EscapedPath(), "/")
	if config.Client != nil {
		s.client = *config.Client
	} else {
		s.client.Transport = httpx.NewTransport()
	}
	s.client.Transport = &guard{cmp.Or(s.client.Transport, http.DefaultTransport), origin(s.base), config.Header.Clone()}
	if s.client.CheckRedirect == nil {
		s.client.CheckRedirect = checkRedirect
	}
	return s
}

// Open returns the store at a location such as "https://host/base". Since its
// query is the server's, settings follow a "#": authorization_env=NAME names an
// environment variable that holds the Authorization header, and each host=PATTERN
// adds to [Config.Hosts]. For another scheme, Open returns [errors.ErrUnsupported].
func Open(location string) (etl.Store, error) {
	if !isURL(location) {
		return nil, errors.ErrUnsupported
	}
	base, fragment, _ := strings.Cut(location, "#")
	settings, err := url.ParseQuery(fragment)
	cfg := Config{Base: base, Hosts: settings["host"]}
	if settings.Has("authorization_env") {
		value := strings.TrimSpace(os.Getenv(settings.Get("authorization_env")))
		if value == "" {
			return nil, errors.New("HTTP location: the environment variable that authorization_env names is not set")
		}
		cfg.Header = http.Header{"Authorization": {value}}
	}
	settings.Del("host")
	settings.Del("authorization_env")
	if err != nil || len(settings) > 0 {
		return nil, errors.New("HTTP location: only authorization_env=NAME and host=PATTERN may follow the #")
	}
	s := New(cfg)
	if s.invalid != nil {
		return nil, s.invalid
	}
	return s, nil
}

func parseBase(base string) (*url.URL, error) {
	u, err := url.Parse(base)
	switch {
	case err != nil || !isURL(base) || u.Hostname() == "" || u.Fragment != "":
		return nil, errors.New("HTTP location: not of the form https://host/base")
	case u.User != nil:
		return nil, errors.New("HTTP location: it holds a user or password; " +
			"put the Authorization header in an environment variable, and add #authorization_env=NAME")
	}
	return u, nil
}

func isURL(text string) bool {
	scheme, _, ok := strings.Cut(text, "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// origin returns the scheme, host and port of u in one spelling.
func origin(u *url.URL) string {
	standard := defaultPorts[u.Scheme]
	address := net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), standard))
	return u.Scheme + "://" + strings.TrimSuffix(address, ":"+standard)
}

// Location implements [etl.Store].
func (s *Store) Location() string { return s.location }

// List implements [etl.Store]. It yields only [errors.ErrUnsupported].
func (s *Store) List(context.Context, string) iter.Seq2[etl.Object, error] {
	return func(yield func(etl.Object, error) bool) {
		yield(etl.Object{}, fmt.Errorf("HTTP has no listings: %w", errors.ErrUnsupported))
	}
}

// Close closes the connections that are idle.
func (s *Store) Close() error {
	if s.invalid == nil {
		s.client.CloseIdleConnections()
	}
	return nil
}

// url returns where key is found.
func (s *Store) url(ctx context.Context, key string) (*url.URL, error) {
	if s.invalid != nil {
		return nil, etl.Fatal(s.invalid)
	}
	if isURL(key) && signed.MatchString(key) {
		return nil, errExposed
	}
	key, err := s.links.expand(ctx, key)
	if err != nil {
		return nil, err
	}
	if isURL(key) {
		return s.fullURL(key)
	}
	u := *s.base
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/")+"/"+key, strings.TrimRight(u.EscapedPath(), "/")
	for name := range strings.SplitSeq(key, "/") {
		// Some servers take a backslash for a slash, and a plus for a space.
		if key == "" || name == "." || slices.Contains(strings.Split(name, `\`), "..") {
			return nil, fmt.Errorf("%w: the key is no path below the base", fs.ErrNotExist)
		}
		u.RawPath += "/" + strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
	}
	return &u, nil
}

func (s *Store) fullURL(key string) (*url.URL, error) {
	u, err := url.Parse(key)
	if err != nil || u.Hostname() == "" {
		return nil, errors.New("it is not a valid URL")
	}
	host := strings.ToLower(u.Hostname())
	allowed := func(pattern string) bool {
		ok, _ := path.Match(strings.ToLower(pattern), host)
		return ok
	}
	if origin(u) != origin(s.base) && !slices.ContainsFunc(s.hosts, allowed) {
		return nil, fmt.Errorf("it is not at %s; if %s is meant, add it to the store's Hosts", origin(s.base), host)
	}
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20") // as a browser would
	return u, nil
}
