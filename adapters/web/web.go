// Package web is the adapter for http.request. Policy sees the origin and every string that the request would send,
// and only a plain GET or HEAD counts as a read. A permitted request is sent once. Any answer is its result,
// except one that turns a write away and asks for it again later.
//
// It trusts servers to change nothing on a GET or HEAD, and leaves addresses, credentials and bounds to package
// egress. Start with [Kinds].
package web

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/typed"
)

//go:embed request.schema.json
var schema string

// Kinds returns the kind http.request, carried out by client.
func Kinds(client *egress.Client) []engine.Kind {
	return []engine.Kind{typed.Kind(action.HTTPRequest, schema, describe, adapter{client}.execute)}
}

type adapter struct{ client *egress.Client }

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// describe reports user info and foreign schemes as part of the origin, so that a rule denies them by name.
func describe(params action.HTTPRequestParams) (engine.Effect, error) {
	// CONNECT opens a tunnel past the origin; TRACE and its alias TRACK echo the credential.
	if slices.Contains([]string{http.MethodConnect, http.MethodTrace, "TRACK"}, params.Method) {
		return engine.Effect{}, fmt.Errorf("the method %s is never sent: use another", params.Method)
	} else if params.BodyDigest != "" || params.BodySize != 0 {
		return engine.Effect{}, errors.New("only a sandbox's proxy has a body by its digest and size: give the body itself")
	}
	target, err := engine.ParseURL(params.URL)
	if err != nil {
		return engine.Effect{}, err
	}
	headers, err := headerTexts(params.Headers)
	if err != nil {
		return engine.Effect{}, err
	}
	texts := append([]engine.Text{{Path: "/url", Text: params.URL}}, headers...)
	if params.Body != "" {
		texts = append(texts, engine.Text{Path: "/body", Text: params.Body})
	}
	writes := !reads(params, target)
	return engine.Effect{Writes: writes, Origins: []string{target.Origin}, URL: target, Texts: texts}, nil
}

// headerTexts checks the headers and gives each with its name, since a name can carry data too.
func headerTexts(headers map[string]string) ([]engine.Text, error) {
	var texts []engine.Text
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if err := egress.CheckHeader(name, headers[name]); err != nil {
			return nil, err
		}
		if seen[strings.ToLower(name)] {
			return nil, fmt.Errorf("the header %.80q is repeated in another letter case: give it once", name)
		}
		seen[strings.ToLower(name)] = true
		texts = append(texts, engine.Text{
			Path: "/headers/" + pointerEscaper.Replace(name),
			Text: name + ": " + headers[name],
		})
	}
	return texts, nil
}

// reads reports whether the request is a GET or HEAD that has neither a body nor the query parameter _method, which
// some frameworks take for the real method. The headers that do the same never get this far.
func reads(p action.HTTPRequestParams, u *engine.URL) bool {
	return (p.Method == http.MethodGet || p.Method == http.MethodHead) && p.Body == "" && u.Query["_method"] == nil
}

// text decodes a body from the charset that its Content-Type names.
func text(resp egress.Response) string {
	_, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if encoding, _ := charset.Lookup(params["charset"]); encoding != nil {
		resp.Body, _ = encoding.NewDecoder().Bytes(resp.Body) // it replaces what it cannot decode
	}
	return string(resp.Body)
}

// TurnedAway reports whether a server says with a status that it has not acted on a request, and that it may be sent
// again (RFC 9110, 8470 and 6585). After any other error status it may have acted: a proxy also answers 503 when its
// upstream hangs up.
func TurnedAway(status int) bool {
	return slices.Contains([]int{
		http.StatusRequestTimeout, http.StatusMisdirectedRequest, http.StatusTooEarly, http.StatusTooManyRequests,
	}, status)
}

func tryAgain(resp egress.Response) error {
	err := fmt.Errorf("%w: the server answered %d %s", engine.ErrNotDone, resp.Status, http.StatusText(resp.Status))
	if wait := resp.Header.Get("Retry-After"); wait != "" {
		return fmt.Errorf("%w, with Retry-After %.40q", err, wait)
	}
	return err
}

// execute sends the permitted request.
func (a adapter) execute(ctx context.Context, p engine.Permit, params action.HTTPRequestParams) (engine.Result, error) {
	req := egress.Request{Method: params.Method, URL: params.URL, Header: http.Header{}, Body: []byte(params.Body)}
	for name, value := range params.Headers {
		req.Header.Set(name, value)
	}
	resp, err := a.client.Do(ctx, p, req)
	if err != nil {
		return engine.Result{}, err
	}
	if p.Effect().Writes && TurnedAway(resp.Status) {
		return engine.Result{}, tryAgain(resp)
	}
	headers := map[string]string{}
	for name, values := range resp.Header {
		headers[name] = strings.Join(values, ", ")
	}
	return engine.Result{Value: action.HTTPRequestResult{
		Status: resp.Status, Headers: headers, Body: text(resp), Truncated: resp.Truncated,
	}}, nil
}
