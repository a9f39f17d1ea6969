// Package oneshot gives an HTTP request a connection of its own. Resending, proxies, redirects and cookies all live in
// the layers of net/http above such a connection, so none of them can happen. The caller's dialer decides where it may
// lead. Call [Address], then [Connect].
package oneshot

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/writ-engine/writ/engine"
)

const maxHeaders = 64 << 10 // bytes of an answer's

// Address builds the request around its normalised origin, so that the name that policy saw is also the one in the
// Host header and the one that the certificate must carry.
func Address(req *http.Request, origin string) {
	_, req.Host, _ = strings.Cut(origin, "://")
	req.URL.Host, req.Close = req.Host, true
	req.Header.Set("User-Agent", "writ")
}

// Connect dials and makes an HTTP/1.1 connection, with TLS for https. It sends nothing of the request, so each error
// wraps [engine.ErrNotDone] or [engine.ErrRefused].
//
// The socket is closed when the request's context ends, which it must. That also bounds what net/http leaves
// unbounded, such as the stream after a status 101.
func Connect(
	req *http.Request, roots *x509.CertPool, dial func(address string) (net.Conn, error),
) (*http.ClientConn, error) {
	ctx, u := req.Context(), req.URL
	transport := &http.Transport{
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
			conn, err := dial(address)
			if err == nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		},
		TLSClientConfig: &tls.Config{
			RootCAs: roots, MinVersion: tls.VersionTLS12, ClientSessionCache: sessionsOf{roots, u.Port()},
		},
		MaxResponseHeaderBytes: maxHeaders,
		Protocols:              new(http.Protocols),
	}
	transport.Protocols.SetHTTP1(true)
	conn, err := transport.NewClientConn(ctx, u.Scheme, net.JoinHostPort(u.Hostname(), u.Port()))
	if err != nil && !errors.Is(err, engine.ErrRefused) && !errors.Is(err, engine.ErrNotDone) {
		err = fmt.Errorf("%w: connecting to %s://%s: %w", engine.ErrNotSent, u.Scheme, u.Host, err)
	}
	return conn, err
}

// A resumed session spares a new connection the server's signature and the check of its certificate. Go sends no early
// data, so nothing of a request can be replayed.
var sessions = tls.NewLRUClientSessionCache(256)

// sessionsOf keeps those apart that were checked against other roots, or are of another server of the same name.
type sessionsOf struct {
	roots *x509.CertPool
	port  string
}

func (s sessionsOf) key(name string) string { return fmt.Sprintf("%p %s %s", s.roots, s.port, name) }

func (s sessionsOf) Get(name string) (*tls.ClientSessionState, bool) {
	return sessions.Get(s.key(name))
}

func (s sessionsOf) Put(name string, state *tls.ClientSessionState) { sessions.Put(s.key(name), state) }
