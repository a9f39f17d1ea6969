package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/oneshot"
)

const versionHeader = "Mcp-Protocol-Version"

// web makes the HTTP exchanges of one session, each on a connection of its own. It follows no redirect, uses no proxy
// and sends no action twice. A call's connection is made by the guarded dialer, under the call's permit.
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
	oneshot.Address(req, w.Origin)
	maps.Copy(req.Header, w.Header)
	if version := w.version.Load(); version != nil && req.Header.Get(versionHeader) == "" {
		req.Header.Set(versionHeader, *version)
	}
	resp, err := w.signedIn(req)
	if err != nil {
		cancel()
		return nil, err
	}
	resp.Body = body{io.LimitReader(resp.Body, maxMessage), cancel}
	return resp, nil
}

// signedIn adds the access token, if there is one. If the server rejects it, it is renewed, and all but an action's
// request is sent again.
func (w *web) signedIn(req *http.Request) (*http.Response, error) {
	if w.SignIn == nil {
		return w.exchange(req)
	}
	_, isAction := req.Context().Value(permitKey{}).(engine.Permit)
	token, err := w.SignIn.Token(req.Context(), "")
	for renewed := false; err == nil; renewed = true {
		if token != "" {
			req.Header.Set("Authorization", "Bearer "+token)
		}
		resp, refusal := w.exchange(req)
		if !errors.As(refusal, new(unauthorized)) || token == "" || renewed {
			return resp, refusal
		}
		rejected := token
		if token, err = w.SignIn.Token(req.Context(), rejected); err == nil && token == rejected {
			return nil, refusal
		} else if err == nil && isAction {
			err = fmt.Errorf("%s rejected its token, which is now renewed: make the call again", w.Origin)
			return nil, notActedOn{fmt.Errorf("%w: %w", engine.ErrNotDone, err)}
		} else if err == nil && req.GetBody != nil {
			req = req.Clone(req.Context())
			req.Body, err = req.GetBody()
		}
	}
	return nil, notActedOn{fmt.Errorf("%w: %w", engine.ErrNotSent, err)}
}

// unauthorized is the error for a status 401.
type unauthorized struct{ notActedOn }

func (u unauthorized) Unwrap() error { return u.notActedOn }

// turnedDown says what a person can do about a status 401 or 403.
func (w *web) turnedDown(resp *http.Response) error {
	advice := "check the server's headers in writ.yaml"
	if w.SignIn != nil {
		advice = fmt.Sprintf("run `writ login %s`, or %s", w.SignIn.Name(), advice)
		challenges, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate")) // it only adds advice
		for _, c := range challenges {
			if c.Params["error"] == "insufficient_scope" {
				advice = fmt.Sprintf("it needs the scope %.100q: list all that you need in the server's oauth.scopes, and "+
					"run `writ login %s`", c.Params["scope"], w.SignIn.Name())
			}
		}
	}
	return fmt.Errorf("%w: %s answered %d: %s", engine.ErrRefused, w.Origin, resp.StatusCode, advice)
}

// exchange leaves the connection open until the request's context ends.
func (w *web) exchange(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	permit, isCall := ctx.Value(permitKey{}).(engine.Permit)
	single, err := oneshot.Connect(req, w.RootCAs, func(address string) (net.Conn, error) {
		if isCall {
			return w.Dialer.Dial(ctx, permit, w.Origin)
		}
		return w.dialToList(ctx, address)
	})
	if err != nil {
		return nil, notActedOn{err}
	}
	resp, err := single.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	switch status := resp.StatusCode; {
	case status == http.StatusUnauthorized:
		err = unauthorized{notActedOn{w.turnedDown(resp)}}
	case status == http.StatusForbidden:
		err = notActedOn{w.turnedDown(resp)}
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
