package server

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"slices"
	"sync"
)

const maxConnections = 512

// A crowd is the open connections. When it is full, a newcomer takes the place of the one that has gone longest without
// a sign of progress, since a cap alone would let idle clients hold every place.
type crowd struct {
	most int

	mu      sync.Mutex
	waiting []net.Conn // the longest first; one that is kept is not among them
	leaving bool
}

func (c *crowd) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(conn)
	if state == http.StateClosed || state == http.StateHijacked {
		return
	}
	c.waiting = append(c.waiting, conn)
	if len(c.waiting) > c.most || c.leaving {
		drop(c.waiting[0])
		c.waiting = c.waiting[1:]
	}
}

func (c *crowd) remove(conn net.Conn) {
	c.waiting = slices.DeleteFunc(c.waiting, func(other net.Conn) bool { return other == conn })
}

// dismiss closes every connection that is not kept.
func (c *crowd) dismiss() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.waiting {
		drop(conn)
	}
	c.waiting, c.leaving = nil, true
}

// drop says no goodbye in TLS, which could block.
func drop(conn net.Conn) {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	_ = conn.Close() // it may be closed already
}

type keepKey struct{}

func (c *crowd) attach(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, keepKey{}, func() (release func()) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.remove(conn)
		return func() { c.track(conn, http.StateActive) }
	})
}

// Keep saves a request's connection from being closed for a newcomer or a shutdown, until it is answered or released.
// The caller must bound how many it keeps.
func Keep(r *http.Request) (release func()) {
	if keep, ok := r.Context().Value(keepKey{}).(func() func()); ok {
		return keep()
	}
	return func() {}
}
