package oauth

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/oneshot"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// client follows no redirect of a form, which would take a code or a token along.
func client(transport roundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(_ *http.Request, via []*http.Request) error {
		if via[0].Method != http.MethodGet || len(via) > 5 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

// renewer reaches one origin.
func (s *Server) renewer(only string) *http.Client {
	return client(func(req *http.Request) (*http.Response, error) {
		resp, _, err := s.fetch(req, func(ctx context.Context, origin, address string) (net.Conn, error) {
			if origin != only {
				return nil, fmt.Errorf("its token is from %q and is not sent to %s", only, origin)
			} else if to, err := netip.ParseAddrPort(address); err == nil && s.config.Dialer.Connect != nil {
				return s.config.Dialer.Connect(ctx, to)
			}
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		})
		return resp, err
	})
}

// fetch makes one request, over TLS or to loopback, and reads the whole answer.
func (s *Server) fetch(
	req *http.Request, dial func(ctx context.Context, origin, address string) (net.Conn, error),
) (*http.Response, []byte, error) {
	if err := checkURL("each URL of a sign-in", req.URL.String()); err != nil {
		return nil, nil, err
	}
	origin, err := engine.Origin(req.URL.String())
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(req.Context(), requestTimeout)
	defer cancel()
	req = req.Clone(ctx)
	oneshot.Address(req, origin)
	conn, err := oneshot.Connect(req, s.config.RootCAs, func(address string) (net.Conn, error) {
		return dial(ctx, origin, address)
	})
	if err != nil {
		return nil, nil, err
	}
	resp, err := conn.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil {
		return nil, nil, err
	}
	answer := *resp
	answer.Body = io.NopCloser(bytes.NewReader(body))
	return &answer, body, nil
}
