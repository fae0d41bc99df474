package faultproxy

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// inFlight is how many reads one direction of a link can hold back.
const inFlight = 256

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// A link is one connection through the proxy.
type link struct {
	client, server *net.TCPConn
	opened         time.Time // when the client's first byte could have left
	loseReply      atomic.Bool
}

// A segment is one read on its way.
type segment struct {
	buffer *[64 << 10]byte
	size   int
	due    time.Time
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", p.server)
	if err != nil {
		return
	}
	defer server.Close()
	l := &link{client: client.(*net.TCPConn), server: server.(*net.TCPConn), opened: time.Now().Add(2 * p.oneWay)}
	p.mu.Lock()
	if p.links == nil {
		p.mu.Unlock()
		return
	}
	p.links[l] = struct{}{}
	p.mu.Unlock()

	var both sync.WaitGroup
	both.Go(func() { p.forward(l, ToServer, l.client, l.server) })
	p.forward(l, ToClient, l.server, l.client)
	both.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

// forward delays each read by itself, so that latency does not cap throughput.
func (p *Proxy) forward(l *link, d Direction, from, to *net.TCPConn) {
	segments := make(chan segment, inFlight)
	var broken bool
	go func() {
		defer close(segments)
		broken = !p.receive(l, d, from, segments)
	}()
	for s := range segments {
		time.Sleep(time.Until(s.due))
		p.passed[d].Add(int64(s.size))
		if _, err := to.Write(s.buffer[:s.size]); err != nil {
			l.reset()
		}
		buffers.Put(s.buffer)
	}
	if broken {
		l.reset()
	} else {
		_ = to.CloseWrite() // the other direction notices a broken peer
	}
}

// receive reads until the connection ends, and reports whether it ended well.
func (p *Proxy) receive(l *link, d Direction, from net.Conn, segments chan<- segment) bool {
	counts := make(map[*Fault]int64)
	for {
		buffer := buffers.Get().(*[64 << 10]byte)
		n, err := from.Read(buffer[:])
		if err != nil {
			return errors.Is(err, io.EOF)
		}
		if d == ToClient && l.loseReply.Load() {
			return false
		}
		s := segment{buffer, n, time.Now().Add(p.oneWay)}
		if earliest := l.opened.Add(p.oneWay); s.due.Before(earliest) {
			s.due = earliest
		}
		fault, before := p.strike(d, counts, buffer[:n])
		if fault == nil || fault.Action == LoseReply {
			if fault != nil {
				l.loseReply.Store(true)
			}
			segments <- s
			continue
		}
		s.size = before
		segments <- s
		if fault.Action == Stall {
			_, _ = io.Copy(io.Discard, from) // until either side gives up
		}
		return false
	}
}

func (l *link) reset() {
	for _, c := range []*net.TCPConn{l.client, l.server} {
		_ = c.SetLinger(0)
		_ = c.Close()
	}
}
