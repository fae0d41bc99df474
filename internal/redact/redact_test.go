package redact_test

import (
	"errors"
	"net"
	"net/url"
	"testing"

	"github.com/waybill/waybill/etl"
	"github.com/waybill/waybill/internal/redact"
)

func TestErrorRemovesSecretsAndKeepsTheClass(t *testing.T) {
	loopback := net.IPv4(127, 0, 0, 1)
	err := redact.Error(&url.Error{Op: "Get", URL: "https://me:p@ss@dam.example/a.jpg?sig=abc", Err: &net.OpError{
		Op: "read", Net: "tcp", Err: errors.New("was reset"),
		Source: &net.TCPAddr{IP: loopback, Port: 50123}, Addr: &net.TCPAddr{IP: loopback, Port: 443},
	}})
	const want = `Get "https://dam.example/a.jpg": read tcp 127.0.0.1:443: was reset`
	if err.Error() != want || !etl.IsTransient(err) {
		t.Errorf("got %q (transient: %v), want the transient %q", err, etl.IsTransient(err), want)
	}
}

func TestTextKeepsWhatAMessageNeeds(t *testing.T) {
	for text, want := range map[string]string{
		"s3://b/p?endpoint=http://host:9000: no bucket":   "s3://b/p?endpoint=http://host:9000: no bucket",
		"s3://b/p?endpoint=http://me:pw@host: no bucket":  "s3://b/p?endpoint=http://host: no bucket",
		"s3://b/p?endpoint=http://host&key=k: no bucket":  "s3://b/p: no bucket",
		"https://host/a?endpoint=https://x/secret: reset": "https://host/a: reset",
	} {
		if got := redact.Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}
