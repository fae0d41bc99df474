package faultproxy_test

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/faultproxy"
)

// echo starts a proxy before a server that sends back what it gets.
func echo(t *testing.T, roundTrip time.Duration) *faultproxy.Proxy {
	t.Helper()
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	go func() {
		for {
			c, err := server.Accept()
			if err != nil {
				return
			}
			go func() {
				defer c.Close()
				_, _ = io.Copy(c, c)
			}()
		}
	}()
	p, err := faultproxy.Start(server.Addr().String(), roundTrip)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func exchange(t *testing.T, p *faultproxy.Proxy, text string, patience time.Duration) (string, error) {
	t.Helper()
	c, err := net.Dial("tcp", p.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if _, err := io.WriteString(c, text); err != nil {
		t.Fatal(err)
	}
	_ = c.SetDeadline(time.Now().Add(patience))
	reply := make([]byte, len(text))
	n, err := io.ReadFull(c, reply)
	return string(reply[:n]), err
}

func TestFaultStrikesOnce(t *testing.T) {
	for name, tt := range map[string]struct {
		fault    faultproxy.Fault
		reply    string
		patience time.Duration
	}{
		"reset":      {faultproxy.Fault{Action: faultproxy.Reset, After: 4}, "0123", time.Minute},
		"stall":      {faultproxy.Fault{Action: faultproxy.Stall, After: 2}, "01", time.Second},
		"lost reply": {faultproxy.Fault{Action: faultproxy.LoseReply, Direction: faultproxy.ToServer, Match: "345"}, "", time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			const text = "0123456789"
			p := echo(t, 0)
			p.Inject(tt.fault)
			reply, err := exchange(t, p, text, tt.patience)
			if stalled := errors.Is(err, os.ErrDeadlineExceeded); reply != tt.reply || stalled != (tt.fault.Action == faultproxy.Stall) {
				t.Errorf("got %q, %v; want %q", reply, err, tt.reply)
			}
			if got := p.Passed(faultproxy.ToServer); got != int64(len(text)) {
				t.Errorf("the server got %d bytes, want all", got)
			}
			if reply, err := exchange(t, p, text, time.Minute); reply != text || p.Armed() != 0 {
				t.Errorf("second connection: got %q, %v", reply, err)
			}
		})
	}
}

func TestNewConnectionTakesTwoRoundTrips(t *testing.T) {
	const roundTrip = 30 * time.Millisecond
	p, start := echo(t, roundTrip), time.Now()
	if _, err := exchange(t, p, "x", time.Minute); err != nil || time.Since(start) < 2*roundTrip {
		t.Errorf("took %v, error %v", time.Since(start), err)
	}
}

func TestServerMustBeAnAddressWithAPort(t *testing.T) {
	if _, err := faultproxy.Start("127.0.0.1", 0); err == nil {
		t.Error("an address without a port was accepted")
	}
}
