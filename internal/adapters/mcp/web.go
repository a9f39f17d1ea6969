package mcp

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-engine/writ/engine"
)

const versionHeader = "Mcp-Protocol-Version"

// web makes the HTTP exchanges of one session, each on a connection of its own. It follows no redirect, uses no proxy
// and sends nothing twice. A call's connection is made by the guarded dialer, under the call's permit.
type web struct {
	Config
	version atomic.Pointer[string] // the SDK cannot tell its transport through the tap
}

func (w *web) connect(ctx context.Context) (sdk.Connection, error) {
	client := &http.Client{
		Transport:     w,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	// Its retries are of a GET that takes up a broken stream of answers, never of a request.
	t := &sdk.StreamableClientTransport{Endpoint: w.URL, HTTPClient: client, DisableStandaloneSSE: true, MaxRetries: 1}
	return t.Connect(ctx)
}

func (w *web) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), max(w.Timeout, w.StartTimeout))
	req = req.Clone(ctx)
	_, req.Host, _ = strings.Cut(w.Origin, "://") // the name that policy saw
	req.URL.Host, req.Close = req.Host, true
	req.Header.Set("User-Agent", "writ")
	maps.Copy(req.Header, w.Header)
	if version := w.version.Load(); version != nil && req.Header.Get(versionHeader) == "" {
		req.Header.Set(versionHeader, *version)
	}
	resp, err := w.exchange(req)
	if err != nil {
		cancel()
		return nil, err
	}
	resp.Body = body{io.LimitReader(resp.Body, maxMessage), cancel}
	return resp, nil
}

// exchange leaves the connection open until the request's context ends.
func (w *web) exchange(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	permit, isCall := ctx.Value(permitKey{}).(engine.Permit)
	transport := &http.Transport{
		DialContext: func(_ context.Context, _, address string) (conn net.Conn, err error) {
			if isCall {
				conn, err = w.Dialer.Dial(ctx, permit, w.Origin)
			} else {
				conn, err = w.dialToList(ctx, address)
			}
			if err == nil {
				context.AfterFunc(ctx, func() { _ = conn.Close() })
			}
			return conn, err
		},
		TLSClientConfig:        &tls.Config{RootCAs: w.RootCAs, MinVersion: tls.VersionTLS12},
		MaxResponseHeaderBytes: 64 << 10,
		Protocols:              new(http.Protocols),
	}
	transport.Protocols.SetHTTP1(true)
	port := req.URL.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[req.URL.Scheme]
	}
	single, err := transport.NewClientConn(ctx, req.URL.Scheme, net.JoinHostPort(req.URL.Hostname(), port))
	if errors.Is(err, engine.ErrRefused) || errors.Is(err, engine.ErrNotDone) {
		return nil, notActedOn{err}
	} else if err != nil {
		return nil, notActedOn{fmt.Errorf("%w: connecting to %s: %w", engine.ErrNotSent, w.Origin, err)}
	}
	resp, err := single.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	switch status := resp.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		err = notActedOn{fmt.Errorf("%w: %s answered %d: check the server's headers in writ.yaml",
			engine.ErrRefused, w.Origin, status)}
	case isCall && turnedAway(req, status):
		err = notActedOn{fmt.Errorf("%w: %s turned the call away with the status %d", engine.ErrNotDone, w.Origin, status)}
	case status/100 == 4 && isCall: // the SDK would end the session over it
		var answer struct{ Error struct{ Message string } }
		_ = json.NewDecoder(io.LimitReader(resp.Body, maxMessage)).Decode(&answer) // the status is told in any case
		err = fmt.Errorf("%s answered with the status %d %q", w.Origin, status, answer.Error.Message)
	case status == http.StatusNotFound && req.Header.Get("Mcp-Session-Id") == "" && req.Header.Get(versionHeader) == "":
		err = notActedOn{fmt.Errorf("%w: %s answered 404: check the path of the server's url", engine.ErrNotDone, w.Origin)}
	case status/100 == 3:
		err = fmt.Errorf("%s answered with a redirect, which is not followed: write the final URL in writ.yaml", w.Origin)
	default:
		return resp, nil
	}
	_ = resp.Body.Close() // nothing more is wanted of it
	return nil, err
}

// turnedAway reports whether a status shows that a call did not get to its tool. Statuses 400 and 404 do not in
// general, since a server may choose them by the error that the tool returned.
func turnedAway(req *http.Request, status int) bool {
	switch status {
	case http.StatusTooManyRequests, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
		http.StatusProxyAuthRequired, http.StatusLengthRequired, http.StatusRequestEntityTooLarge,
		http.StatusRequestURITooLong, http.StatusUnsupportedMediaType, http.StatusRequestHeaderFieldsTooLarge:
		return true
	}
	return status == http.StatusNotFound && req.Header.Get("Mcp-Session-Id") != "" // the session has ended
}

// dialToList connects for all but calls. That is no action, and reaches only the URL that the operator wrote.
func (w *web) dialToList(ctx context.Context, address string) (net.Conn, error) {
	if to, err := netip.ParseAddrPort(address); err == nil && w.Dialer.Connect != nil {
		return w.Dialer.Connect(ctx, to)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

type body struct {
	io.Reader
	cancel context.CancelFunc
}

func (b body) Close() error {
	b.cancel()
	return nil
}
