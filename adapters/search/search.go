// Package search is the adapter for web.search, against a SearXNG server. Policy sees the query as it was proposed and
// as it would be sent, no word of it acts as one of SearXNG's commands, and the hits are few and short.
//
// It trusts the server with the query, which the server passes on to search engines, and trusts no hit. Who may search,
// and how often, is policy's business. Start with [Kinds].
package search

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/internal/endpoint"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/typed"
)

const (
	maxAnswer = 4 << 20             // bytes
	foundLife = 30 * 24 * time.Hour // as long as closed work can be reopened

	paramsSchema = `{
		"description": "Searches the web, as a read. The result has up to 5 results, each a url, title and content.",
		"type": "object", "additionalProperties": false, "required": ["query"],
		"properties": {
			"query": {
				"description": "Up to 300 characters. Words that begin with !, ?, : or < are commands, and dropped.",
				"type": "string", "maxLength": 300
			},
			"thread": {"description": "The mail thread that the search is for.", "type": "string"}
		}
	}`
)

// Config names the one server that is searched. No action can choose another.
type Config struct {
	URL string // it may have a path prefix, and may end in /search
}

// Kinds checks the configuration, without asking the server, and returns the kind web.search, carried out by client.
func Kinds(config Config, client *egress.Client) ([]engine.Kind, error) {
	origin, err := endpoint.Origin(config.URL, "http://127.0.0.1:8888")
	if err != nil {
		return nil, fmt.Errorf("search.url: %w", err)
	}
	root := strings.TrimRight(config.URL, "/")
	if strings.Count(root, "/") > len("//") { // there is a path, so this is not a host named search
		root = strings.TrimSuffix(root, "/search")
	}
	a := adapter{client: client, origin: origin, endpoint: root + "/search"}
	return []engine.Kind{typed.Kind(action.WebSearch, paramsSchema, a.describe, a.execute)}, nil
}

type adapter struct {
	client           *egress.Client
	origin, endpoint string
}

func (a adapter) describe(params action.WebSearchParams) (engine.Effect, error) {
	texts, err := a.queryTexts(params.Query)
	if err != nil {
		return engine.Effect{}, err
	}
	effect := engine.Effect{Origins: []string{a.origin}, Texts: texts}
	if params.Thread != "" {
		effect.Subjects = map[string]string{"thread": "thread:" + params.Thread}
	}
	return effect, nil
}

func (a adapter) execute(ctx context.Context, p engine.Permit, params action.WebSearchParams) (engine.Result, error) {
	resp, err := a.client.Do(ctx, p, egress.Request{
		Method:  http.MethodGet,
		URL:     a.endpoint + "?" + url.Values{"q": {plainWords(params.Query)}, "format": {"json"}}.Encode(),
		Header:  http.Header{"Accept": {"application/json"}},
		MaxBody: maxAnswer,
	})
	if errors.Is(err, engine.ErrRefused) { // by the guard, which says what to change
		return engine.Result{}, err
	}
	if err != nil {
		return engine.Result{}, fmt.Errorf("%w: check that SearXNG is running at search.url", err)
	}
	if err := a.checkStatus(resp.Status); err != nil {
		return engine.Result{}, err
	}
	result, err := readResult(resp.Body)
	if err != nil {
		return engine.Result{}, fmt.Errorf("%w: %s: %w", engine.ErrNotDone, a.origin, err)
	}
	return engine.Result{Value: result, Facts: found(params, result)}, nil
}

// found tells policy which pages a search for a thread has found, so that it knows a citation from any other link.
func found(params action.WebSearchParams, result action.WebSearchResult) []engine.Fact {
	if params.Thread == "" || len(result.Results) == 0 {
		return nil
	}
	urls := make([]string, len(result.Results))
	for i, hit := range result.Results {
		urls[i] = hit.URL
	}
	name := fmt.Sprintf("found:%.8x", sha256.Sum256([]byte(strings.Join(urls, " "))))
	return []engine.Fact{{Scope: engine.ScopeRun, Name: name, Value: urls, TTL: foundLife}}
}

func (a adapter) checkStatus(status int) error {
	class, advice := engine.ErrNotDone, "check search.url and the server's log"
	switch {
	case status == http.StatusOK:
		return nil
	case status == http.StatusForbidden:
		class, advice = engine.ErrRefused, "add json to search.formats in SearXNG's settings.yml"
	case status == http.StatusTooManyRequests:
		advice = "try later, or let this machine pass SearXNG's limiter"
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		class, advice = engine.ErrRefused, "a redirect is not followed, so put the final address in search.url"
	}
	return fmt.Errorf("%w: %s answered with status %d: %s", class, a.origin, status, advice)
}
