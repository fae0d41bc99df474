package cloudstore

import (
	"errors"
	"net/url"
	"strings"
)

// Folder returns a store's prefix as the start of its keys: empty, or ending in
// one slash.
func Folder(prefix string) string {
	if prefix = strings.Trim(prefix, "/"); prefix == "" {
		return ""
	}
	return prefix + "/"
}

// Endpoint parses the address of a service, and returns its canonical form,
// which has no user, query, default port or final slash.
func Endpoint(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The address is not quoted, as it may hold a secret.
		return nil, errors.New("the endpoint is not a URL such as https://host:port")
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return &url.URL{
		Scheme: u.Scheme,
		Host:   strings.TrimSuffix(strings.ToLower(u.Host), defaultPort),
		Path:   strings.TrimRight(u.Path, "/"),
	}, nil
}

// CheckSegments refuses a key that a server would take for another if it reads
// keys as paths.
func CheckSegments(key string) error {
	for segment := range strings.SplitSeq(key, "/") {
		if segment == "" || segment == "." || segment == ".." {
			return errors.New(`the key has a segment that is empty, "." or ".."`)
		}
	}
	return nil
}
