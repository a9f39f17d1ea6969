package engine_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// seen returns one field of the policy input that the agent would get for a read on the thread.
func (r rig) seen(a *engine.Agent, field string, n note) string {
	r.t.Helper()
	line, err := json.Marshal(action.New("note.read", n, ""))
	must(r.t, err)
	_, raw := a.DecideJSON(r.t.Context(), line)
	var input map[string]json.RawMessage
	must(r.t, json.Unmarshal(raw, &input))
	return string(input[field])
}

func TestFactsReachOnlyTheirOwnScope(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	bot := r.Engine.Agent("bot", engine.Auto).InRun("one")
	observe := func(facts ...engine.Fact) {
		r.answer(engine.Result{Facts: facts}, nil)
		r.wantOutcome(bot.Submit(t.Context(), action.New("note.read", note{Thread: "t"}, "")), action.Done)
	}
	observe(engine.Fact{Scope: "run", Name: "r", Value: 1, Once: true}, engine.Fact{Scope: "agent", Name: "a", Value: 1},
		engine.Fact{Scope: "thread", Name: "t", Value: 1, TTL: time.Hour})

	want := func(a *engine.Agent, thread, facts string) {
		t.Helper()
		if got := r.seen(a, "facts", note{Thread: thread}); got != facts {
			t.Errorf("policy sees %s, want %s", got, facts)
		}
	}
	want(bot, "t", `{"run":{"r":1},"agent":{"a":1},"subjects":{"thread":{"t":1}}}`)
	want(bot.InRun("two"), "u", `{"run":{},"agent":{"a":1},"subjects":{"thread":{}}}`)
	want(bot.Delegate("other"), "t", `{"run":{"r":1},"agent":{},"subjects":{"thread":{"t":1}}}`)
	want(r.Engine.Agent("other", engine.Auto).InRun("one"), "t", `{"run":{},"agent":{},"subjects":{"thread":{}}}`)

	if d := bot.Delegate("other").Submit(t.Context(), post("a")); d.Agent != "bot-other" || !d.Because("grants.agent") {
		t.Errorf("a delegate acted as %s: %+v", d.Agent, d.Reasons)
	}

	// The first value of r stands, a is removed, and t expires.
	observe(engine.Fact{Scope: "run", Name: "r", Value: 2, Once: true}, engine.Fact{Scope: "agent", Name: "a"})
	r.Advance(time.Hour)
	want(bot, "t", `{"run":{"r":1},"agent":{},"subjects":{"thread":{}}}`)

	r.answer(engine.Result{Facts: []engine.Fact{{Scope: "elsewhere", Name: "x", Value: 1}}}, nil)
	r.wantOutcome(bot.Submit(t.Context(), action.New("note.read", note{}, "")), action.Failed)
}

func TestASubjectCanBelongToOneRun(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	bot, n := r.Engine.Agent("bot", engine.Auto), note{Thread: "./t"}
	r.answer(engine.Result{Facts: []engine.Fact{{Scope: "thread", Name: "t", Value: 1}}}, nil)
	r.wantOutcome(bot.InRun("one").Submit(t.Context(), action.New("note.read", n, "")), action.Done)
	for run, facts := range map[string]string{"one": `{"t":1}`, "two": `{}`} {
		if got := r.seen(bot.InRun(run), "facts", n); got != `{"run":{},"agent":{},"subjects":{"thread":`+facts+`}}` {
			t.Errorf("in run %s policy sees %s", run, got)
		}
	}
}

func TestOnlyAnAllowSetsMarksAndCountsDealings(t *testing.T) {
	r := newRig(t, enginetest.Options{
		Settings: `contacts: {allow: ["@example.com"]}`,
		Files:    withRule(`marks contains {"scope": "run", "name": "said", "value": input.action.params.text}`),
	})
	to := []string{"ana@example.com"}
	say := func(text string) action.Action { return action.New("note.post", note{Text: text, To: to}, "") }
	r.wantOutcome(r.submit(engine.Auto, say("allowed")), action.Done)
	r.held(say("held"))
	r.want(r.submit(engine.Guarded, say("a secret")), action.Deny, "patterns.keyword")

	bot := r.Engine.Agent("bot", engine.Auto)
	if got := r.seen(bot, "facts", note{}); got != `{"run":{"said":"allowed"},"agent":{},"subjects":{}}` {
		t.Errorf("policy sees %s", got)
	}
	got := r.seen(bot, "parties", note{To: to})
	if got != `{"ana@example.com":{"owner":false,"known":false,"dealings":1}}` {
		t.Errorf("policy sees %s", got)
	}
}

func TestAUserCanWriteALimitInRegoAlone(t *testing.T) {
	r := newRig(t, enginetest.Options{Files: withRule(`
		_size := count(input.action.params.text)
		counters contains {"key": "mine.characters", "window": 3600, "amount": _size}
		deny contains {"rule": "mine.characters", "message": "too much"} if not _fits
		_fits if input.usage["mine.characters"].used + _size <= 10`)})
	r.wantOutcome(r.submit(engine.Auto, post("123456")), action.Done)
	r.want(r.submit(engine.Auto, post("12345")), action.Deny, "mine.characters")
	r.wantOutcome(r.submit(engine.Auto, post("1234")), action.Done)
	r.wantEffects(2)
}
