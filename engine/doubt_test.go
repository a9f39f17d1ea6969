package engine_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestWhatIsNoActionIsDeniedWithItsCause(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	params := func(s string) string { return `{"kind":"note.post","params":` + s + `}` }
	cases := map[string]string{
		`hello`:                           "not valid JSON",
		`[]`:                              "not a JSON object",
		`null`:                            "no kind",
		`{"kind":7}`:                      "kind must be a string",
		`{"Kind":"note.post"}`:            `unknown field "Kind"`,
		`{"kind":"a","kind":"note.post"}`: `duplicate key "kind"`,
		`{"kind":"note.post","agent":"operator"}`:                       `unknown field "agent"`,
		`{"kind":"note.post"} {}`:                                       "more follows",
		`{"kind":"note.post","key":"` + strings.Repeat("k", 257) + `"}`: "longer than 256",
		params(`null`):                                            "params must be a JSON object",
		params(`{"text":"a","t\u0065xt":"b"}`):                    `duplicate key "text"`,
		params(`{"text":"a","approved":true}`):                    `"params.approved": unknown field`,
		params(`{"TEXT":"a"}`):                                    `"params.TEXT": unknown field`,
		params(`{"text":5}`):                                      `"params.text": got number, want string`,
		params(`{"amount":1e99999999}`):                           "exponent",
		params(`{"url":"http://0x7f.1/"}`):                        "host",
		params("{\"text\":\"\xff\"}"):                             "not UTF-8",
		params(strings.Repeat("[", 64) + strings.Repeat("]", 64)): "deeper than 64",
		params(`{"text":"` + strings.Repeat("a", 1<<20) + `"}`):   "larger than 1 MiB",
	}
	bot := r.Engine.Agent("bot", engine.Auto)
	for line, cause := range cases {
		d := r.want(bot.SubmitJSON(t.Context(), []byte(line)), action.Deny, action.RuleInvalid)
		if !strings.Contains(d.Reasons[0].Message, cause) || d.Deferred() {
			t.Errorf("%.60s: got %q, want a closing denial with %q", line, d.Reasons[0].Message, cause)
		}
	}
	r.want(bot.Submit(t.Context(), action.New("note.burn", note{}, "")), action.Deny, action.RuleKind)
	r.want(bot.Submit(t.Context(), action.Action{Kind: "note.post", Params: []byte(`{`)}), action.Deny, action.RuleInvalid)
	r.wantEffects(0)
	if got := len(r.log()); got != len(cases)+2 {
		t.Errorf("%d of %d denials are on record", got, len(cases)+2)
	}
}

func TestAFailingOrOddPolicyDenies(t *testing.T) {
	only := func(decision string) map[string]string {
		return ownMain(`mask := {"redact": []}` + "\ndecision := " + decision)
	}
	for name, files := range map[string]map[string]string{
		"built-in error": withRule(`deny contains {"rule": "a.b", "message": "c"} if to_number(input.action.kind)`),
		"conflict":       withRule("x := 1 if input.effect.writes\nx := 2 if input.effect.writes\nhold contains x"),
		"timeout": withRule(`deny contains {"rule": "a.b", "message": "c"} if {
			some a in numbers.range(1, 9999); some b in numbers.range(1, 9999); some c in numbers.range(1, 9999)
			a + b + c == 0 }`),
		"string as a reason":    withRule(`deny contains lower("no") if input.effect.writes`),
		"reason without a rule": withRule(`hold contains object.union({}, {"message": "no"})`),
		"misspelt reason":       withRule(`deny contains object.union({"rule": "a.b"}, {"msg": "no"})`),
		"negative charge":       withRule(`counters contains {"key": "k", "window": 60, "amount": -1}`),
		"counter twice":         withRule(`counters contains {"key": "k", "window": w, "amount": 1} if some w in [1, 2]`),
		"mark out of scope":     withRule(`marks contains {"scope": "thread", "name": "n", "value": 1}`),
		"redaction of nothing":  withRule(`redact contains {"rule": "a.b", "path": "/x", "pattern": "a", "with": ""}`),
		"endless redaction":     withRule(`redact contains {"rule": "a.b", "path": "/text", "pattern": "i", "with": "i"}`),
		"undefined":             only(`{"verdict": "allow"} if input.action.kind == "other"`),
		"not an object":         only(`"allow"`),
		"no verdict":            only(`{}`),
		"other verdict":         only(`{"verdict": "ALLOW"}`),
		"unknown field":         only(`{"verdict": "allow", "unless": "x"}`),
		"hold without a reason": only(`{"verdict": "hold"}`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, enginetest.Options{Files: files})
			if !r.want(r.submit(engine.Auto, post("hi")), action.Deny, action.RulePolicy).Deferred() {
				t.Error("a failure of the engine closed the work")
			}
			r.wantEffects(0)
		})
	}
}

func TestAuditFailureStopsTheActionAndLeavesNothingCharged(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: `limits: {one: {kinds: [note.post], per: agent, max: 1, window: 1h}}`})
	r.approved(keyed("a", "k"))
	repair := r.refuse("decision")
	d := r.want(r.submit(engine.Approve, keyed("a", "k")), action.Deny, action.RuleLedger)
	if !strings.Contains(d.Reasons[0].Message, "no room") {
		t.Errorf("the reason is %q", d.Reasons[0].Message)
	}
	r.wantEffects(0)

	// The quota, the approval and the key are all as they were.
	repair()
	if d := r.wantOutcome(r.submit(engine.Approve, keyed("a", "k")), action.Done); d.Repeat {
		t.Error("the key was reserved")
	}
	_, err := r.Ledger.Verify(t.Context(), "")
	must(t, err)
}

func TestAnOutcomeThatCannotBeRecordedIsUnknown(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	repair := r.refuse("outcome")
	r.wantOutcome(r.submit(engine.Auto, keyed("a", "k")), action.Unknown)
	repair()
	r.Advance(time.Minute)
	r.wantOutcome(r.submit(engine.Auto, keyed("a", "k")), action.Unknown)
	r.wantEffects(1)
}

func TestAProposerThatStoppedWaitingGetsNoEffect(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.want(r.Engine.Agent("bot", engine.Auto).Submit(ctx, post("a")), action.Deny, action.RuleAborted)
	r.wantEffects(0)
}

func TestStopDeniesEverythingInEveryEngineAndEndsAWaitingRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, enginetest.Options{})
	other := newRig(t, enginetest.Options{Ledger: r.Path})
	r.then = func(ctx context.Context, _ engine.Permit) (engine.Result, error) {
		must(t, other.Ledger.Stop(ctx, operator))
		<-ctx.Done()
		return engine.Result{}, ctx.Err()
	}
	read := action.New("note.read", note{}, "")
	r.wantOutcome(r.submit(engine.Auto, read), action.Failed)
	r.want(r.submit(engine.Auto, read), action.Deny, action.RuleStopped)
	r.want(other.submit(engine.Auto, post("a")), action.Deny, action.RuleStopped)
	r.wantEffects(1)
	other.wantEffects(0)
	must(t, r.Ledger.Resume(t.Context(), operator))
	other.wantOutcome(other.submit(engine.Auto, post("a")), action.Done)
}

func TestTimeNeverRunsBackward(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: `limits: {two: {kinds: [note.post], per: agent, max: 2, window: 1h}}`})
	r.Advance(365 * 24 * time.Hour)
	first := r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
	r.Advance(-4 * time.Minute)
	if second := r.wantOutcome(r.submit(engine.Auto, post("b")), action.Done); second.At.Before(first.At) {
		t.Errorf("the second decision is dated %s, before the first at %s", second.At, first.At)
	}
	r.Advance(-364 * 24 * time.Hour)
	r.want(r.submit(engine.Auto, action.New("note.read", note{}, "")), action.Deny, action.RuleClock)
	r.wantEffects(2)

	// A reset frees no quota, and does not lock it up for a year either.
	_, err := r.Ledger.ResetClock(t.Context(), operator)
	must(t, err)
	r.want(r.submit(engine.Auto, post("c")), action.Deny, "limits.two")
	r.Advance(time.Hour)
	r.wantOutcome(r.submit(engine.Auto, post("c")), action.Done)
	_, err = r.Ledger.Verify(t.Context(), "")
	must(t, err)
}

func TestAClockResetRevivesNoApproval(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	lapsed := r.approved(post("a"))
	r.Advance(48 * time.Hour)
	waiting := r.held(post("b"))
	r.Advance(-48 * time.Hour)
	_, err := r.Ledger.ResetClock(t.Context(), operator)
	must(t, err)
	r.wantState(lapsed.ID, "expired")
	r.wantState(waiting.ID, "pending")
	r.Advance(24 * time.Hour)
	r.wantState(waiting.ID, "expired")
}
