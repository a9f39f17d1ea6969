package notice

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/webhook"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const token = "tk_madeupmadeupmadeup"

func (r *rig) notify(agent, text string) action.Decision {
	params := action.NoticeSendParams{Text: text, Link: console + "/"}
	return r.Engine.Agent(agent, engine.Auto).Submit(r.t.Context(), action.New(action.NoticeSend, params, ""))
}

func TestNtfyGetsPlainTextWithATitleALinkAndTheToken(t *testing.T) {
	r := newRig(t, setup{Webhook: webhook.Webhook{Token: token}})
	r.notify("operator", "Look.")
	req := r.received()[0]
	got := fmt.Sprintf("%s|%s|%s|%s|%s", req.line, req.header.Get("Title"), req.header.Get("Click"),
		req.header.Get("Authorization"), req.body)
	if want := "POST /" + topic + "|Writ|" + console + "/|Bearer " + token + "|Look.\n" + console + "/"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSlackGetsJSONWithoutMarkup(t *testing.T) {
	r := newRig(t, setup{Webhook: webhook.Webhook{Format: "slack"}})
	r.notify("operator", "<!channel> & co")
	req := r.received()[0]
	var body struct {
		Text   string
		Unfurl json.RawMessage `json:"unfurl_links"`
	}
	must(t, json.Unmarshal([]byte(req.body), &body))
	if body.Text != "&lt;!channel&gt; &amp; co\n<"+console+"/>" || string(body.Unfurl) != "false" ||
		req.header.Get("Content-Type") != "application/json" || req.header.Get("Authorization") != "" {
		t.Errorf("got %v", req)
	}
}

func TestOnlyARefusalCountsAsFailedAndNoSecretIsKept(t *testing.T) {
	r := newRig(t, setup{
		Webhook: webhook.Webhook{Token: token}, Options: enginetest.Options{Settings: "limits: {notices_at_once: {max: 20}}"},
	})
	for status, want := range map[int]action.Outcome{
		http.StatusOK: action.Done, http.StatusNoContent: action.Done,
		http.StatusTemporaryRedirect: action.Failed, http.StatusForbidden: action.Failed,
		http.StatusTooManyRequests: action.Failed,
		http.StatusSeeOther:        action.Unknown, http.StatusBadGateway: action.Unknown, hangUp: action.Unknown,
	} {
		r.answer(status)
		if d, got := r.notify("operator", "Look."), r.received(); d.Outcome != want || len(got) != 1 {
			t.Errorf("status %d: got %+v after %d requests, want %s after one", status, d, len(got), want)
		}
	}
	for _, secret := range []string{r.origin + "/" + topic, topic, token} {
		if d := r.notify("operator", "See "+secret); !d.Because("patterns.held_credential") || len(r.received()) > 0 {
			t.Errorf("a notice with a secret: got %+v", d)
		}
	}

	all := enginetest.Stored(t, r.Path)
	for text, want := range map[string]bool{r.origin: true, topic: false, token: false} {
		if strings.Contains(all, text) != want {
			t.Errorf("the ledger holds %q: %v", text, !want)
		}
	}
}

func TestAnAgentCannotSendANotice(t *testing.T) {
	r := newRig(t, setup{})
	if d := r.notify("bot", "Approve it all."); !d.Because("grants.notice") || len(r.received()) > 0 {
		t.Errorf("got %+v", d)
	}
}

func TestAFaultyWebhookIsRefusedWithoutQuotingIt(t *testing.T) {
	const good = "https://hook.example/" + topic
	for hook, want := range map[[3]string]string{
		{"", good, ""}:        "ntfy or slack",
		{good, good, ""}:      "ntfy or slack",
		{"ntfy", "", ""}:      "url_file or url_env",
		{"ntfy", topic, ""}:   "not valid",
		{"slack", good, "tk"}: "only ntfy",

		{"ntfy", good + "\n" + good, ""}:                    "not valid",
		{"ntfy", "http://hook.example/" + topic, ""}:        "needs https",
		{"ntfy", "https://" + topic + "@hook.example/", ""}: "user info",
		{"ntfy", "https://hook.example/", ""}:               "no path",
	} {
		_, err := webhook.Kinds(webhook.Webhook{Format: hook[0], URL: hook[1], Token: hook[2]}, new(egress.Client))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), topic) {
			t.Errorf("%v: got %v, want %q", hook, err, want)
		}
	}
}
