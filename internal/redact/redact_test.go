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
		Op: "read", Net: "tcp", Err: errors.New("token t0ken was reset"),
		Source: &net.TCPAddr{IP: loopback, Port: 50123}, Addr: &net.TCPAddr{IP: loopback, Port: 443},
	}}, "t0ken", "")
	const want = `Get "https://dam.example/a.jpg": read tcp 127.0.0.1:443: token [secret] was reset`
	if err.Error() != want || !etl.IsTransient(err) {
		t.Errorf("got %q (transient: %v), want the transient %q", err, etl.IsTransient(err), want)
	}
}
