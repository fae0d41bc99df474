// Package faultproxy is a TCP proxy on loopback that adds latency and breaks
// connections, for tests and benchmarks.
package faultproxy

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
)

// An Action is what a [Fault] does to a connection.
type Action int

const (
	// Reset passes the bytes before the fault, then resets both sides.
	Reset Action = iota
	// Stall passes the bytes before the fault and no more in that direction,
	// but keeps the connection open.
	Stall
	// LoseReply passes all that the client sends. When the server next speaks,
	// both sides are reset instead.
	LoseReply
)

// A Direction is one of the two ways through the proxy.
type Direction int

// The directions.
const (
	ToClient Direction = iota
	ToServer
)

// A Fault strikes the first connection that meets its conditions, once.
type Fault struct {
	Action Action
	// Direction says whose bytes Match and After look at.
	Direction Direction
	// Match, if set, starts the count at the first read that holds this text,
	// such as "PUT /bucket/key". Otherwise it starts when the fault is injected.
	Match string
	// After is how many bytes one connection passes before the fault strikes.
	After int64
}

// A Proxy forwards connections to one server.
type Proxy struct {
	listener net.Listener
	server   string
	oneWay   time.Duration
	running  sync.WaitGroup
	passed   [2]atomic.Int64
	accepted atomic.Int64

	armed  atomic.Int32 // len(faults), to spare the lock
	mu     sync.Mutex
	faults []*Fault
	links  map[*link]struct{} // nil once closed
}

// Start listens on a free port of 127.0.0.1, and forwards to server, which must
// be a loopback address with a port. Every exchange takes roundTrip longer, and
// so does a new connection, as with TCP's handshake. Bandwidth is not limited.
func Start(server string, roundTrip time.Duration) (*Proxy, error) {
	if addr, err := netip.ParseAddrPort(server); err != nil || !addr.Addr().IsLoopback() {
		return nil, fmt.Errorf("faultproxy: %q is not a loopback address with a port", server)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, server: server, oneWay: roundTrip / 2, links: make(map[*link]struct{})}
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.accepted.Add(1)
			p.running.Go(func() { p.serve(client) })
		}
	})
	return p, nil
}

// Addr returns the proxy's host and port.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Inject arms a fault.
func (p *Proxy) Inject(f Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = append(p.faults, &f)
	p.armed.Add(1)
}

// Armed returns how many faults have yet to strike.
func (p *Proxy) Armed() int { return int(p.armed.Load()) }

// Passed returns how many bytes have gone in one direction.
func (p *Proxy) Passed(d Direction) int64 { return p.passed[d].Load() }

// Connections returns how many connections have been accepted.
func (p *Proxy) Connections() int { return int(p.accepted.Load()) }

// Close ends every connection, and waits for the proxy's goroutines.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.mu.Lock()
	for l := range p.links {
		l.reset()
	}
	p.links = nil
	p.mu.Unlock()
	p.running.Wait()
}

// strike counts data towards the armed faults. If one is due, it is disarmed
// and returned, with how much of data comes before it.
func (p *Proxy) strike(d Direction, counts map[*Fault]int64, data []byte) (*Fault, int) {
	if p.armed.Load() == 0 {
		return nil, 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, f := range p.faults {
		before, counting := counts[f]
		if f.Direction != d || !counting && !bytes.Contains(data, []byte(f.Match)) {
			continue
		}
		if counts[f] += int64(len(data)); counts[f] > f.After {
			p.faults = append(p.faults[:i], p.faults[i+1:]...)
			p.armed.Add(-1)
			return f, int(f.After - before)
		}
	}
	return nil, 0
}
