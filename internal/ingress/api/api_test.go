package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

const decide, submit = "POST /v1/decide", "POST /v1/submit"

func TestEveryVerdictIsA200(t *testing.T) {
	r := newRig(t, false)
	token := r.token(ledger.TokenAgent, "bot", engine.Guarded)
	if d := r.decision(token, decide, r.note("hi", "k")); d.Verdict != action.Allow || d.Outcome != "" {
		t.Errorf("decide: %+v", d)
	}
	r.did(0)
	first := r.decision(token, submit, "\ufeff"+r.note("hi", "k")+"\r\n")
	if again := r.decision(token, submit, r.note("hi", "k")); first.Outcome != action.Done || again.ID != first.ID {
		t.Errorf("got %+v, and then %+v", first, again)
	}
	for body, rule := range map[string]string{
		r.note("my password: x", ""): "patterns.keyword", r.note(token, ""): "patterns.credential",
		r.note("other", "k"): action.RuleKey, `{"kind":"rm","params":{}}`: action.RuleKind,
		"": action.RuleInvalid, r.note("one", "") + r.note("two", ""): action.RuleInvalid,
	} {
		if d := r.decision(token, submit, body); d.Verdict != action.Deny || !d.Because(rule) {
			t.Errorf("%s: got %+v, want %s", body, d, rule)
		}
	}
	r.did(7, "hi")
}

func TestNothingInARequestChangesTheAgentOrTheTier(t *testing.T) {
	r := newRig(t, false)
	token := r.token(ledger.TokenAgent, "bot", engine.Approve)
	d := r.decision(token, submit+"?agent=other&tier=auto", r.note("hi", ""), "X-Agent", "other", "X-Tier", "auto")
	if d.Verdict != action.Hold || d.Agent != "bot" || d.Tier != "approve" {
		t.Errorf("got %+v", d)
	}
	for _, claim := range []string{`"agent":"other"`, `"tier":"auto"`, `"approval":"` + d.ID + `"`, `"run":"x"`} {
		if d := r.decision(token, submit, "{"+claim+","+r.note("hi", "")[1:]); !d.Because(action.RuleInvalid) {
			t.Errorf("%s: got %+v", claim, d)
		}
	}
	r.did(5)
}

func TestARefusedRequestIsNeverDecided(t *testing.T) {
	r := newRig(t, false)
	token, revoked := r.token(ledger.TokenAgent, "bot", engine.Auto), r.token(ledger.TokenAgent, "bot", engine.Auto)
	gone, err := r.Ledger.Token(t.Context(), ledger.TokenAgent, revoked)
	must(t, err)
	must(t, r.Ledger.Revoke(t.Context(), gone.ID, operator))
	note := func() io.Reader { return strings.NewReader(r.note("hi", "")) }
	for _, route := range []string{decide, submit, "GET /v1/decisions", "GET /v1/decisions/x"} {
		for _, bad := range []string{
			"", token + "x", revoked, gone.ID, r.token(ledger.TokenSession, "bot", ""), r.token(ledger.TokenLink, "bot", ""),
			r.token(ledger.TokenAgent, "operator", engine.Auto),
		} {
			r.call(http.StatusUnauthorized, bad, route, note())
		}
		r.call(http.StatusUnauthorized, "", route, note(), "Authorization", "Basic "+token)
		r.call(http.StatusForbidden, token, route, note(), "Origin", "https://evil.example")
		r.call(http.StatusForbidden, token, route, note(), "Host", "evil.example")
	}
	huge := r.note(strings.Repeat("a", action.MaxSize), "")
	r.call(http.StatusRequestEntityTooLarge, token, submit, strings.NewReader(huge))
	r.call(http.StatusRequestEntityTooLarge, token, submit, io.MultiReader(strings.NewReader(huge))) // of no known length
	r.did(0)
}

func TestAnAgentSeesWhatBecameOfItsOwnActionsOnly(t *testing.T) {
	r := newRig(t, false)
	token, other := r.token(ledger.TokenAgent, "bot", engine.Approve), r.token(ledger.TokenAgent, "other", engine.Auto)
	edited, rejected := r.decision(token, submit, r.note("helo", "")), r.decision(token, submit, r.note("rude", ""))
	fateOf := func(d fate) *holdFate { return r.decision(token, "GET /v1/decisions/"+d.ID, "").Hold }
	if f := fateOf(edited); f.State != "pending" {
		t.Errorf("before its review: %+v", f)
	}
	e, err := r.Engine(t.Context())
	must(t, err)
	mine := engine.Edit{Hold: edited.ID, Texts: map[string]string{"/body": "hello"}, Act: operator}
	_, _, err = e.Edit(t.Context(), mine)
	must(t, err)
	must(t, r.Ledger.Reject(t.Context(), rejected.ID, ledger.Act{By: "ana", Note: "too blunt"}))
	r.decision(token, submit, r.note("helo", ""))
	if f := fateOf(edited); f.Review != "edited" || f.SpentBy.Outcome != action.Done || !f.SpentBy.Edited {
		t.Errorf("after its edit: %+v", f)
	}
	if f := fateOf(rejected); f.State != "rejected" || f.Note != "too blunt" {
		t.Errorf("after its rejection: %+v", f)
	}

	inRun := e.Agent("bot", engine.Approve).InRun("a mail").SubmitJSON(t.Context(), []byte(r.note("private", "")))
	r.call(http.StatusNotFound, token, "GET /v1/decisions/"+inRun.ID, nil)
	r.call(http.StatusNotFound, other, "GET /v1/decisions/"+edited.ID, nil)
	r.call(http.StatusNotFound, token, "GET /v1/decisions/absent", nil)
	for secret, want := range map[string]int{token: 3, other: 0} {
		if list := string(r.call(http.StatusOK, secret, "GET /v1/decisions", nil)); strings.Count(list, `"verdict"`) != want {
			t.Errorf("want %d decisions in %s", want, list)
		}
	}
	r.did(4, "hello")
}

func TestNothingIsDecidedWithoutABundleAndThenTheLastGoodOneStays(t *testing.T) {
	r := newRig(t, false)
	token, rule := r.token(ledger.TokenAgent, "bot", engine.Auto), filepath.Join(r.dir, "policies", "rules", "mine.rego")
	must(t, os.MkdirAll(filepath.Dir(rule), 0o700))
	write := func(rest string) { must(t, os.WriteFile(rule, []byte("package writ.rules.mine\n\ndeny "+rest), 0o600)) }
	write("contains")
	r.call(http.StatusServiceUnavailable, "", "GET /healthz", nil)
	told := r.call(http.StatusServiceUnavailable, token, submit, strings.NewReader(r.note("hi", "")))
	if r.did(0); strings.Contains(string(told), "mine") {
		t.Errorf("the agent is told of the operator's files: %s", told)
	}
	write(`contains {"rule": "mine.no", "message": "no"} if input.action.params.body == "no"`)
	r.decision(token, submit, r.note("hi", ""))
	write("contains")
	r.decision(token, submit, r.note("no", ""))
	r.decision(token, submit, r.note("yes", ""))
	r.call(http.StatusOK, "", "GET /healthz", nil)
	if r.did(3, "hi", "yes"); !strings.Contains(string(r.call(http.StatusOK, "", "GET /metrics", nil)), "_stale 1\n") {
		t.Error("the metrics do not tell of the bundle")
	}
}

func TestAWriteOutlastsItsClient(t *testing.T) {
	r := newRig(t, false)
	token := r.token(ledger.TokenAgent, "bot", engine.Auto)
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan struct{})
	r.arrived = func() { leave(); <-left }
	request, err := http.NewRequestWithContext(ctx, "POST", r.url+"/v1/submit", strings.NewReader(r.note("hi", "k")))
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	if response, err := http.DefaultClient.Do(request); err == nil {
		t.Error("it was answered", response.Body.Close())
	}
	close(left)
	d := r.decision(token, submit, r.note("hi", "k"))
	for d.Outcome == action.Started {
		d = r.decision(token, "GET /v1/decisions/"+d.ID, "")
	}
	if r.did(1, "hi"); d.Outcome != action.Done {
		t.Errorf("got %+v", d)
	}
}

func TestABusyAgentKeepsNoOtherWaiting(t *testing.T) {
	r := newRig(t, false)
	busy, other := r.token(ledger.TokenAgent, "bot", engine.Auto), r.token(ledger.TokenAgent, "other", engine.Approve)
	arrivals, release := make(chan struct{}, maxInFlight+2), make(chan struct{})
	r.arrived = func() { arrivals <- struct{}{}; <-release }
	var calls sync.WaitGroup
	for i := range maxInFlight + 2 {
		calls.Go(func() { r.decision(busy, submit, r.note("hi", fmt.Sprint(i))) })
	}
	for range maxInFlight {
		<-arrivals
	}
	if d := r.decision(other, submit, r.note("hi", "")); d.Verdict != action.Hold || len(arrivals) != 0 {
		t.Errorf("got %+v, and %d more are in flight", d, len(arrivals))
	}
	close(release)
	if calls.Wait(); len(arrivals) != 2 {
		t.Errorf("%d of the 2 that waited arrived", len(arrivals))
	}
}

func TestNoRequestAddsALabelToTheMetrics(t *testing.T) {
	r := newRig(t, true)
	token := r.token(ledger.TokenAgent, "bot", engine.Approve)
	r.decision(token, submit, r.note("marker", "marker"))
	r.decision(token, submit, `{"kind":"marker","params":{}}`)
	r.call(http.StatusNotFound, token, "GET /v1/decisions/marker", nil)
	r.call(http.StatusUnauthorized, "", "GET /metrics", nil)
	metrics := string(r.call(http.StatusOK, token, "GET /metrics", nil))
	for _, want := range []string{
		`writ_decisions_total{agent="bot",verdict="hold"} 1`, `writ_rule_hits_total{rule="engine.unknown_kind"} 1`,
		`writ_api_requests_total{code="404",route="GET /v1/decisions/{id}"} 1`, "writ_holds_pending 1", "writ_stopped 0",
	} {
		if !strings.Contains(metrics, want+"\n") || strings.Contains(metrics, "marker") {
			t.Fatalf("want %s and no marker in:\n%s", want, metrics)
		}
	}
	seen := names{}
	for i := range 2 * maxNames {
		seen.label(fmt.Sprint(i))
	}
	if len(seen) != maxNames || seen.label("new") != other || seen.label("7") != "7" {
		t.Errorf("%d names are kept", len(seen))
	}
}

func TestAHostsPluginIsToldWhatToDo(t *testing.T) {
	r := newRig(t, false)
	token := r.token(ledger.TokenAgent, "openclaw", engine.Guarded)
	for call, want := range map[string]string{
		`"read", "tool_input": {"path": "notes.md"}`:                  "proceed",
		`"web_fetch", "tool_input": {"url": "https://evil.example/"}`: "ask",
		`"write", "tool_input": {"path": "` + r.dir + `/writ.yaml"}`:  "block",
		`"read"`: "block",
	} {
		input := `{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/absent", "tool_name": ` + call + "}"
		if got := r.call(http.StatusOK, token, "POST /v1/hook/openclaw", strings.NewReader(input)); !strings.Contains(
			string(got), `"do":"`+want) {
			t.Errorf("%s: got %s", call, got)
		}
	}
	report := `{"hook_event_name": "PostToolUse", "session_id": "s", "cwd": "/", "tool_name": "a", "tool_input": {}}`
	if got := r.call(http.StatusOK, token, "POST /v1/hook/openclaw", strings.NewReader(report)); !strings.Contains(
		string(got), `"do":"proceed"`) {
		t.Errorf("a report got %s", got)
	}
	r.call(http.StatusNotFound, token, "POST /v1/hook/cursor", nil)
	const fine = `{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/", "tool_name": "a", "tool_input": {}}`
	r.call(http.StatusNotFound, token, "POST /v1/hook/codex", strings.NewReader(fine))
	r.call(http.StatusNotFound, r.token(ledger.TokenAgent, "bot", ""), "POST /v1/hook/openclaw", strings.NewReader(fine))
	r.call(http.StatusUnauthorized, "", "POST /v1/hook/openclaw", nil)
	r.did(3)
}
