// Package webhook is the adapter for notice.send: it posts a notice to ntfy or Slack. Start with [Kinds].
package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/typed"
)

const (
	sendTimeout = 5 * time.Second // a process that is ending waits for it

	// A shorter path is not masked on its own, since it could be an ordinary word.
	secretPath = 16

	paramsSchema = `{
		"description": "Posts a notice to the webhook. It is a write with no result, and only operator may propose it.",
		"type": "object", "additionalProperties": false, "required": ["text", "link"],
		"properties": {
			"text": {"description": "What the notice says.", "type": "string", "maxLength": 2000},
			"link": {
				"description": "The console's page for it.",
				"type": "string", "maxLength": 500, "pattern": "^https?://[^\\s<>|]+$"
			}
		}
	}`
)

// A Webhook is the one place that notices go to. No action can choose another.
type Webhook struct {
	Format string // ntfy or slack
	URL    string // a secret, but for its origin
	Token  string // optional, for ntfy
}

// Kinds checks the webhook, without asking its server, and returns the kind notice.send, carried out by client. No
// error quotes the URL.
func Kinds(hook Webhook, client *egress.Client) ([]engine.Kind, error) {
	origin, err := engine.Origin(hook.URL)
	u, _ := url.Parse(hook.URL) // Origin has the same error
	switch {
	case hook.Format != "ntfy" && hook.Format != "slack":
		return nil, errors.New("notices.format must be ntfy or slack")
	case hook.URL == "":
		return nil, errors.New("notices has no URL: give either url_file or url_env")
	case err != nil || u.Scheme != "https" && u.Scheme != "http":
		return nil, errors.New("the URL for notices is not valid: copy it again, on one line and beginning with https://")
	case u.User != nil:
		return nil, errors.New("the URL for notices has user info: remove it, and give token_file or token_env")
	case u.Scheme == "http" && !nearby(u.Hostname()):
		return nil, errors.New("the URL for notices is a secret, so it needs https, or a loopback or private address")
	case strings.Trim(u.Path, "/") == "":
		return nil, errors.New("the URL for notices has no path: give all of it, with ntfy's topic or Slack's /services/")
	case hook.Token != "" && hook.Format != "ntfy":
		return nil, errors.New("notices has a token, which only ntfy takes: remove it")
	}
	client.Keyring.Hold("notices.url", hook.URL)
	client.Keyring.Hold("notices.token", hook.Token)
	if path := strings.Trim(u.Path, "/"); len(path) >= secretPath {
		client.Keyring.Hold("notices.url", path)
	}
	a := &adapter{hook, origin, client}
	return []engine.Kind{typed.Kind(action.NoticeSend, paramsSchema, a.describe, a.execute)}, nil
}

func nearby(host string) bool {
	addr, _ := netip.ParseAddr(host) // a name is neither
	return host == "localhost" || addr.IsLoopback() || addr.IsPrivate()
}

type adapter struct {
	hook   Webhook
	origin string
	client *egress.Client
}

func (a *adapter) describe(params action.NoticeSendParams) (engine.Effect, error) {
	return engine.Effect{Writes: true, Origins: []string{a.origin}, Texts: []engine.Text{
		{Path: "/text", Text: params.Text, Prose: true}, {Path: "/link", Text: params.Link},
	}}, nil
}

// execute keeps nothing of the answer but its status: ntfy repeats the topic in the body.
func (a *adapter) execute(ctx context.Context, p engine.Permit, params action.NoticeSendParams) (engine.Result, error) {
	r := egress.Request{Method: http.MethodPost, URL: a.hook.URL, Timeout: sendTimeout, MaxBody: 1}
	if a.hook.Format == "ntfy" {
		r.Header, r.Body = forNtfy(params, a.hook.Token)
	} else {
		r.Header, r.Body = forSlack(params)
	}
	resp, err := a.client.Do(ctx, p, r)
	if err != nil {
		return engine.Result{}, err
	}
	return engine.Result{}, a.checkStatus(resp.Status)
}

// forNtfy has the link in the text too, for clients that ignore Click.
func forNtfy(n action.NoticeSendParams, token string) (http.Header, []byte) {
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "Title": {"Writ"}, "Click": {n.Link}}
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return header, []byte(n.Text + "\n" + n.Link)
}

// forSlack escapes what Slack would read as a mention or a link, and asks it not to fetch the console's page.
func forSlack(n action.NoticeSendParams) (http.Header, []byte) {
	plain := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	text := plain(n.Text) + "\n<" + plain(n.Link) + ">"
	body, _ := json.Marshal(map[string]any{"text": text, "unfurl_links": false}) // a text and a boolean cannot fail
	return http.Header{"Content-Type": {"application/json"}}, body
}

func (a *adapter) checkStatus(status int) error {
	class, advice := engine.ErrRefused, "check the format, URL and token under notices in writ.yaml"
	switch {
	case status >= http.StatusOK && status < http.StatusMultipleChoices:
		return nil
	case status < http.StatusOK || status == http.StatusSeeOther || status >= http.StatusInternalServerError:
		return fmt.Errorf("%s answered with status %d, which does not say whether the notice went out", a.origin, status)
	case status < http.StatusBadRequest:
		advice = "a redirect is not followed, so give the final URL"
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests:
		class, advice = engine.ErrNotDone, "it takes no notice for now"
	}
	return fmt.Errorf("%w: %s answered with status %d: %s", class, a.origin, status, advice)
}
