package httpx

import (
	"regexp"
	"strings"
)

var (
	urlUser      = regexp.MustCompile(`(?i)\b([a-z][a-z0-9+.-]*://)[^\s/?"]*@`)
	urlQuery     = regexp.MustCompile(`(?i)\b([a-z][a-z0-9+.-]*://[^\s?"]*)\?[^\s"]*`)
	localAddress = regexp.MustCompile(`\S+:\d+->`)
)

// Redact returns text without the user, password and query of any URL in it,
// and without the given secrets.
func Redact(text string, secrets ...string) string {
	text = urlQuery.ReplaceAllString(urlUser.ReplaceAllString(text, "$1"), "$1")
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return text
}

// Scrub returns an error that wraps err and is fit for a dataset: its text has
// passed [Redact], and lacks the local port that differs with each connection.
func Scrub(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	text := localAddress.ReplaceAllString(Redact(err.Error(), secrets...), "")
	if text == err.Error() {
		return err
	}
	return &reworded{text, []error{err}}
}
