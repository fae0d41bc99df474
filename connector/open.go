package connector

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/waybill/waybill/etl"
)

// An Opener turns a URL into a store, as s3store.Open does. For a scheme that
// is not its own, it returns [errors.ErrUnsupported].
type Opener func(location string) (etl.Store, error)

var (
	// urlStart takes two letters or more for a scheme, since one is a drive.
	urlStart = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+)://`)
	// almostURL matches what is more likely a mistyped URL than a folder.
	almostURL = regexp.MustCompile(`(?i)^(\s*[a-z][a-z0-9+.-]+:[/\\]|(s3|azblob|sftp|https?):|[^/\\]+@[^/\\]+:)`)
)

// Open returns the store at a location: a [Dir] for a path or a file:// URL,
// and for another URL the store of the first opener that knows its scheme.
// The caller names the openers, so that a program links no SDK that it does
// not use.
func Open(location string, openers ...Opener) (etl.Store, error) {
	// Errors show no more of a URL than its scheme, as the rest may be secret.
	match := urlStart.FindStringSubmatch(location)
	switch {
	case strings.TrimSpace(location) == "":
		return nil, errors.New("the location is empty; name a folder or a URL")
	case match == nil && almostURL.MatchString(location):
		return nil, errors.New(`the location is not quite a URL; start it like "s3://" or "sftp://", or with "./" if it is a folder`)
	case location == "~" || strings.HasPrefix(location, "~/"): // no shell expands it in --to=~/files
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("the location starts with ~: %w", err)
		}
		return Dir(home + location[1:]), nil
	case match == nil:
		return Dir(location), nil
	}
	scheme := strings.ToLower(match[1])
	location = scheme + location[len(scheme):]
	for _, open := range openers {
		if store, err := open(location); !errors.Is(err, errors.ErrUnsupported) {
			return store, err
		}
	}
	opener := "an Opener for them"
	switch scheme {
	case "file":
		return openFileURL(location)
	case "s3", "sftp", "http":
		opener = scheme + "store.Open"
	case "https":
		opener = "httpstore.Open"
	case "azblob":
		opener = "azurestore.Open"
	}
	return nil, fmt.Errorf("%w: this program cannot open %s:// locations; it must pass %s", errors.ErrUnsupported, scheme, opener)
}

func openFileURL(location string) (etl.Store, error) {
	u, err := url.Parse(location)
	if err != nil || u.Host != "" && u.Host != "localhost" || u.Path == "" || strings.ContainsAny(location, "?#") {
		return nil, errors.New("a file URL has the form file:///path/to/folder; a plain path works too")
	}
	if filepath.VolumeName(u.Path[1:]) != "" { // as in file:///C:/export
		u.Path = u.Path[1:]
	}
	return Dir(filepath.FromSlash(u.Path)), nil
}
