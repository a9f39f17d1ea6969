package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

var errUpgrade = errors.New("policy cannot read what follows an upgrade, such as to WebSocket: use plain HTTP requests")

func paramsFor(method, url string) action.HTTPRequestParams {
	return action.HTTPRequestParams{Method: method, URL: url}
}

// readRequest returns a request as policy is to see it, but for its body. With an error, it is only for the record.
func readRequest(r *http.Request, keyring *egress.Keyring) (action.HTTPRequestParams, error) {
	origin, err := originOf(r)
	path, query, hasQuery := strings.Cut(r.URL.RequestURI(), "?")
	params := paramsFor(r.Method, origin+path)
	if upgrade := r.Header.Get("Upgrade"); err == nil && upgrade != "" && upgrade != "h2c" { // which a server may ignore
		err = errUpgrade
	}
	if err != nil {
		return params, err
	}
	header := endToEnd(r.Header)
	header.Del("Content-Length")
	header.Del("Expect")
	// An origin that takes Writ's credential takes any other account's too, and that would be a way out.
	if own := keyring.Headers(origin); len(own) > 0 {
		maps.DeleteFunc(header, func(name string, _ []string) bool {
			return isKey(name) || slices.Contains(own, name)
		})
		query = withoutKeys(query)
		hasQuery = query != ""
	}
	if hasQuery {
		params.URL += "?" + query
	}
	params.Headers = map[string]string{}
	for name, values := range header {
		params.Headers[name] = strings.Join(values, map[bool]string{true: "; ", false: ", "}[name == "Cookie"])
	}
	return params, nil
}

var (
	authenticates = lazyregexp.New(`(?i)(^|[^a-z])(auth|oauth|authorization|authentication|cookie2?|token|key|` +
		`apikey|accesstoken|secret|password|otp|jwt|credentials?|signature|sig)([^a-z]|$)`)
	// These only page through a list, or make a retry safe.
	harmlessToken = lazyregexp.New(`(?i)^(next|page|continuation|sync|idempotency)[-_]?(page[-_]?)?(token|key)$`)
	parameter     = lazyregexp.New(`[&;][^&;]*`) // with the separator before it; some servers split at either
)

func isKey(name string) bool {
	return authenticates.MatchString(name) && !harmlessToken.MatchString(name)
}

// withoutKeys leaves the rest of a query as it is written, since to most servers a semicolon is part of a value.
func withoutKeys(query string) string {
	var kept strings.Builder
	ended := false // an & has been dropped, so what follows is no part of the value before it
	for _, part := range parameter.FindAllString("&"+query, -1) {
		if isKeyParameter(part[1:]) {
			ended = ended || part[0] == '&'
			continue
		} else if ended {
			part, ended = "&"+part[1:], false
		}
		kept.WriteString(part)
	}
	return strings.TrimPrefix(kept.String(), "&")
}

func isKeyParameter(pair string) bool {
	written, _, _ := strings.Cut(pair, "=")
	name, err := url.QueryUnescape(written)
	return err != nil || name == "client_id" || isKey(name)
}

// originOf returns where a request goes. In a tunnel, each name that the client gives for that must be the same.
func originOf(r *http.Request) (string, error) {
	scheme, authority := r.URL.Scheme, r.URL.Host
	if t := tunnelOf(r.Context()); t != nil {
		scheme, authority = map[bool]string{true: "https", false: "http"}[r.TLS != nil], t.authority
	} else if authority == "" {
		return "http://" + r.Host, errors.New("this is a proxy: give it the whole URL, as HTTP_PROXY has a client do")
	}
	origin, err := engine.Origin(scheme + "://" + authority)
	if err != nil {
		return scheme + "://" + authority, err
	} else if r.URL.Opaque != "" || !strings.HasPrefix(r.URL.RequestURI(), "/") {
		return origin, errors.New("the request has no path")
	}
	names := []string{cmp.Or(r.Host, authority)} // HTTP/1.0 needs no Host
	if _, port, _ := net.SplitHostPort(authority); r.TLS != nil && r.TLS.ServerName != "" {
		names = append(names, net.JoinHostPort(r.TLS.ServerName, port))
	}
	for _, name := range names {
		if other, _ := engine.Origin(scheme + "://" + name); other != origin {
			return origin, fmt.Errorf("the connection is to %s, but its Host header or TLS name is %.100q: make them the same",
				origin, name)
		}
	}
	return origin, nil
}

var hopByHop = []string{
	"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer",
	"Transfer-Encoding", "Upgrade", "Alt-Svc",
}

// endToEnd returns the headers that are not for one connection alone.
func endToEnd(header http.Header) http.Header {
	kept := header.Clone()
	for _, name := range slices.Concat(hopByHop, strings.Split(strings.Join(header.Values("Connection"), ","), ",")) {
		kept.Del(strings.TrimSpace(name))
	}
	return kept
}
