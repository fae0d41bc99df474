// Package redact makes the texts of errors fit for logs and datasets.
package redact

import (
	"regexp"
	"strings"
)

var (
	urlUser  = regexp.MustCompile(`(?i)\b([a-z][a-z0-9+.-]*://)[^\s/?"]*@`)
	urlQuery = regexp.MustCompile(`(?i)\b[a-z][a-z0-9+.-]*://[^\s?"]*\?[^\s"]*`)
	// s3Location has a query that only says which server is meant.
	s3Location   = regexp.MustCompile(`^s3://[^?]*\?endpoint=https?://[^?&#]*$`)
	localAddress = regexp.MustCompile(`\S+:\d+->`)
)

// Text returns text without the user, password and query of any URL in it.
func Text(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return urlQuery.ReplaceAllStringFunc(urlUser.ReplaceAllString(text, "$1"), withoutQuery)
}

// withoutQuery keeps a final colon, which is the message's and not the URL's.
func withoutQuery(url string) string {
	if s3Location.MatchString(url) {
		return url
	}
	bare, query, _ := strings.Cut(url, "?")
	if strings.HasSuffix(query, ":") {
		return bare + ":"
	}
	return bare
}

// Error returns an error that wraps err, and whose text has passed [Text].
// The text also lacks the local port, which differs with each connection.
func Error(err error) error {
	if err == nil {
		return nil
	}
	text := localAddress.ReplaceAllString(Text(err.Error()), "")
	if text == err.Error() {
		return err
	}
	return &redacted{text, err}
}

type redacted struct {
	text  string
	cause error
}

func (e *redacted) Error() string { return e.text }
func (e *redacted) Unwrap() error { return e.cause }
