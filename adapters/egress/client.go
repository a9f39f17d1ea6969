// Package egress is an adapter's way to the network. It connects only under a permit that is in use, only to an
// origin that policy saw, and only to an address that it has checked. It sends a request at most once, adds a
// credential at that credential's origin alone, and bounds the time and size of the answer.
//
// It trusts the permit, the system's resolver for public names, and the certificate authorities. What may be sent is
// policy's business. Start with [Client.Do] for HTTP, or [Dialer.Dial] for another protocol.
package egress

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/oneshot"
	"github.com/writ-engine/writ/internal/secret"
)

const (
	defaultTimeout = 30 * time.Second
	defaultMaxBody = 1 << 20
)

// A Client makes HTTP exchanges under permits. It follows no redirect and keeps no cookie. The zero
// Client is ready to use, and it is safe for concurrent use.
type Client struct {
	Keyring *Keyring       // nil holds no credentials
	Dialer  Dialer         // makes every connection
	RootCAs *x509.CertPool // nil trusts the system's authorities
}

// A Request is one HTTP request.
type Request struct {
	Method  string
	URL     string
	Header  http.Header // each must pass [CheckHeader]; Accept-Encoding is the client's to choose
	Body    []byte
	Timeout time.Duration // for the whole exchange; zero means 30 seconds
	MaxBody int           // bytes of the answer, after decompression; zero means 1 MiB
}

// A Response is the server's answer, whatever its status. A secret of the keyring that it repeats is masked.
type Response struct {
	Status    int
	Header    http.Header
	Body      []byte
	Truncated bool // the body was longer than MaxBody, or broke off
}

// Do sends the request once. An error wraps [engine.ErrRefused] or [engine.ErrNotSent] only if no byte of the request
// was sent; after any other the server may have acted. No error holds a secret.
func (c *Client) Do(ctx context.Context, p engine.Permit, r Request) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(r.Timeout, defaultTimeout))
	defer cancel()

	req, origin, err := c.prepare(ctx, r)
	if err != nil {
		return Response{}, fmt.Errorf("%w: %w", engine.ErrRefused, err)
	}
	resp, err := c.send(ctx, p, req, origin)
	if err != nil {
		return Response{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	return c.read(resp, cmp.Or(r.MaxBody, defaultMaxBody)), nil
}

func (c *Client) send(ctx context.Context, p engine.Permit, req *http.Request, origin string) (*http.Response, error) {
	single, err := oneshot.Connect(req, c.RootCAs, func(string) (net.Conn, error) {
		return c.Dialer.Dial(ctx, p, origin)
	})
	if err != nil {
		return nil, err
	}
	resp, err := single.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s: %w", origin, withoutServerText(ctx, err))
	}
	return resp, nil
}

func (c *Client) prepare(ctx context.Context, r Request) (*http.Request, string, error) {
	origin, err := webOrigin(r.URL)
	if err != nil {
		return nil, "", err
	}
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, "", err
	}
	oneshot.Address(req, origin)
	req.URL.RawQuery = strings.ReplaceAll(req.URL.RawQuery, " ", "%20") // net/url would leave it in the request line
	for name, values := range r.Header {
		value := strings.Join(values, ", ")
		if err := CheckHeader(name, value); err != nil {
			return nil, "", err
		}
		req.Header.Set(name, value)
	}
	req.Header.Del("Accept-Encoding") // net/http then asks for gzip and undoes it, so the body can be scanned
	c.Keyring.attach(origin, req.Header)
	return req, origin, nil
}

func (c *Client) read(resp *http.Response, maxBody int) Response {
	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(maxBody)+1))
	truncated := err != nil || len(body) > maxBody
	secrets := secret.NewSet(c.Keyring.Secrets()...).Long() // the engine masks the short ones
	text := secrets.Mask(string(body[:min(len(body), maxBody)]))
	if truncated {
		text = text[:len(text)-cutSecret(text, secrets)]
	}
	maskHeader(resp.Header, secrets)
	return Response{Status: resp.StatusCode, Header: resp.Header, Body: []byte(text), Truncated: truncated}
}

func maskHeader(header http.Header, secrets secret.Set) {
	for _, values := range header {
		for i, value := range values {
			values[i] = secrets.Mask(value)
		}
	}
}

// cutSecret measures the beginning of a secret at the end of a text that was cut. Whoever can pad an echo of the
// request could otherwise place the cut before the secret's last byte, where no mask would match.
func cutSecret(text string, secrets secret.Set) (cut int) {
	for _, s := range secrets {
		for n := cut + 1; n < len(s); n++ {
			if strings.HasSuffix(text, s[:n]) {
				cut = n
			}
		}
	}
	return cut
}

// withoutServerText explains a failed exchange. The errors of net/http quote pieces of a malformed answer, and a
// server that was just handed a secret may have put it there.
func withoutServerText(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if broken, ok := errors.AsType[*net.OpError](err); ok {
		return broken
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the server closed the connection")
	}
	return errors.New("the server hung up, sent something that is not HTTP, or sent more than 64 KiB of headers")
}

// webOrigin returns the origin of an http or https URL without user info.
func webOrigin(rawURL string) (string, error) {
	origin, err := engine.Origin(rawURL)
	switch {
	case err != nil:
		return "", err
	case !strings.HasPrefix(origin, "http://") && !strings.HasPrefix(origin, "https://"):
		return "", errors.New("the URL must begin with https:// or http://")
	case strings.Contains(origin, "@"):
		return "", errors.New("the URL has user info: remove it, and configure a credential instead")
	}
	return origin, nil
}
