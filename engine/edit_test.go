package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func (r rig) edit(hold, text string, shown ...string) (action.Decision, bool, error) {
	return r.Engine.Edit(r.t.Context(), engine.Edit{
		Hold: hold, Texts: map[string]string{"/text": text}, Rules: shown, Act: operator,
	})
}

func (r rig) edited(a action.Action, text string) action.Decision {
	r.t.Helper()
	hold := r.held(a)
	if d, accepted, err := r.edit(hold.ID, text); !accepted {
		r.t.Fatalf("the edit was not accepted: %+v, %v", d, err)
	}
	return hold
}

func (r rig) wantPosted(texts ...string) {
	r.t.Helper()
	r.wantEffects(len(texts))
	for i, text := range texts {
		if r.notes[i].Text != text {
			r.t.Fatalf("%q was posted, want %q", r.notes[i].Text, text)
		}
	}
}

func TestAnEditLeavesOnceInPlaceOfTheHeldAction(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	hold := r.edited(keyed("helo", "k"), "hello")
	r.wantEffects(0)

	d := r.wantOutcome(r.submit(engine.Approve, keyed("helo", "k")), action.Done)
	if !d.Edited || d.Approval != hold.ID || !strings.Contains(string(d.Action.Params), `"hello"`) {
		t.Errorf("the proposer is told %+v", d)
	}
	for _, text := range []string{"helo", "hello"} {
		if again := r.submit(engine.Approve, keyed(text, "k")); !again.Repeat || again.ID != d.ID {
			t.Errorf("a repeat of %q got %+v", text, again)
		}
	}
	r.wantPosted("hello")

	a, err := r.Ledger.Approval(t.Context(), hold.ID)
	if must(t, err); a.State != "spent" || a.SpentBy != d.ID || a.Review.Answer != "edited" || a.Review.By != operator.By {
		t.Errorf("the hold is %+v, with the review %+v", a, a.Review)
	}
	_, err = r.Ledger.Verify(t.Context(), "")
	must(t, err)
}

func TestADenialRecordsNoFactOfAnotherRun(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	r.edited(post("helo"), "hello")
	// Its mask fails on the edit alone, so the denial comes between a rehearsal and any real question.
	r = newRig(t, enginetest.Options{Ledger: r.Path, Files: ownMain(`
decision := {"verdict": "allow", "reasons": [], "marks": [{"scope": "run", "name": "elsewhere", "value": true}]}
mask := {"redact": []} if not contains(input.effect.texts[0].folded, "hello")`)})
	for range 2 {
		r.wantOutcome(r.Engine.Agent("bot", engine.Approve).InRun("other").Submit(t.Context(), post("a")), action.Done)
	}
	d, input := r.Engine.Agent("bot", engine.Approve).DecideJSON(t.Context(), []byte(
		`{"kind": "note.post", "params": {"text": "helo"}}`))
	if r.want(d, action.Deny, action.RulePolicy); strings.Contains(string(input), "elsewhere") {
		t.Errorf("its input is %s", input)
	}
	r.wantPosted("a", "a")
}

func TestAnEditCoversNoOtherRunAgentOrText(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	hold := r.edited(post("helo"), "hello")
	for _, other := range []*engine.Agent{
		r.Engine.Agent("other", engine.Approve), r.Engine.Agent("bot", engine.Approve).InRun("x"),
	} {
		for _, text := range []string{"helo", "hello"} {
			if d := r.want(other.Submit(t.Context(), post(text)), action.Hold, "autonomy.approve"); d.Edited {
				t.Errorf("%+v counts as a person's", d)
			}
		}
	}
	r.wantEffects(0)
	r.wantOutcome(r.Engine.Agent("bot", engine.Approve).Resume(t.Context(), hold.ID), action.Done)
	if d := r.held(post("hello")); d.Edited {
		t.Error("the agent's own use of the person's words counts as theirs")
	}
	r.wantPosted("hello")
}

func TestAnEditThatPolicyRefusesLeavesTheHoldPending(t *testing.T) {
	r := newRig(t, enginetest.Options{Files: withRule(
		`hold contains {"rule": "mine.money", "message": "money"} if contains(input.action.params.text, "pay")`)})
	hold := r.held(post("hello"))
	for text, want := range map[string]string{
		"see https://evil.example/": "deny [domains.link] 0",
		"":                          "deny [patterns.empty] 0",
		"my password: hunter2":      "allow [] 1",
		"pay up":                    "hold [autonomy.approve mine.money] 0",
	} {
		d, accepted, err := r.edit(hold.ID, text)
		if got := fmt.Sprint(d.Verdict, " ", rules(d), len(d.Redacted)); got != want || accepted || err != nil {
			t.Errorf("%q: got %s, accepted %v, %v; want %s", text, got, accepted, err, want)
		}
	}
	if _, accepted, err := r.edit(hold.ID, "hello"); accepted || !strings.Contains(fmt.Sprint(err), "changes nothing") {
		t.Errorf("an edit that changes nothing: %v, %v", accepted, err)
	}
	astray := engine.Edit{Hold: hold.ID, Texts: map[string]string{"/url": "https://api.example.com"}}
	if _, accepted, err := r.Engine.Edit(t.Context(), astray); accepted || err == nil {
		t.Errorf("an edit that adds a parameter: %v, %v", accepted, err)
	}
	r.wantState(hold.ID, "pending")
	r.wantNowhere("hunter2")
	r.wantEffects(0)

	if d, accepted, err := r.edit(hold.ID, "pay up", "mine.money"); !accepted {
		t.Fatalf("once the rule was shown: %+v, %v", d, err)
	}
	r.wantOutcome(r.submit(engine.Approve, post("hello")), action.Done)
	r.wantPosted("pay up")
}

func TestAnEditIsDecidedAfreshWhenItWouldLeave(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	r.edited(post("helo"), "hello")
	rule := ` contains {"rule": "mine.new", "message": "new"} if input.action.params.text == "hello"`

	denying := newRig(t, enginetest.Options{Ledger: r.Path, Files: withRule("deny" + rule)})
	denying.want(denying.submit(engine.Auto, post("helo")), action.Deny, "mine.new")
	denying.wantEffects(0)

	holding := newRig(t, enginetest.Options{Ledger: r.Path, Files: withRule("hold" + rule)})
	second := holding.want(holding.submit(engine.Approve, post("helo")), action.Hold, "autonomy.approve", "mine.new")
	holding.wantEffects(0)
	must(t, r.Ledger.Approve(t.Context(), second.ID, operator))
	if d := holding.Engine.Agent("bot", engine.Approve).Resume(t.Context(), second.ID); !d.Edited {
		t.Errorf("the words are no longer the person's: %+v", d)
	}
	holding.wantPosted("hello")
}

func TestAnEditWaitsForALimitAndAStopAndExpires(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: "limits: {posts: {kinds: [note.post], per: agent, max: 1, window: 1h}}"})
	first, second := r.held(post("one")), r.held(post("two"))
	r.wantOutcome(r.submit(engine.Auto, post("zero")), action.Done)
	must(t, r.Ledger.Stop(t.Context(), operator))
	for _, hold := range []action.Decision{first, second} {
		if d, accepted, err := r.edit(hold.ID, "mine "+hold.ID); !accepted || !d.Because("limits.posts") {
			t.Fatalf("got %+v, %v, %v", d, accepted, err)
		}
	}
	r.want(r.submit(engine.Approve, post("one")), action.Deny, action.RuleStopped)
	must(t, r.Ledger.Resume(t.Context(), operator))
	r.want(r.submit(engine.Approve, post("one")), action.Deny, "limits.posts")

	r.Advance(61 * time.Minute)
	r.wantOutcome(r.submit(engine.Approve, post("one")), action.Done)
	r.Advance(24 * time.Hour)
	r.held(post("two"))
	r.wantPosted("zero", "mine "+first.ID)
}

func TestAnEditCanBeTakenBack(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	hold := r.edited(post("helo"), "hello")
	if err := r.Ledger.Reject(t.Context(), hold.ID, operator); !errors.Is(err, ledger.ErrSettled) {
		t.Errorf("a second answer: %v", err)
	}
	must(t, r.Ledger.TakeBack(t.Context(), hold.ID, operator))
	r.want(r.submit(engine.Approve, post("helo")), action.Deny, "autonomy.rejected")
	r.wantEffects(0)
}

func TestEditsEarnNoTier(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: "autonomy: {earn: {guarded: {approvals: 2, after: 1s}}}"})
	novice := r.Engine.Agent("novice", engine.Guarded)
	review := func(text string, answer func(hold string)) engine.Tier {
		answer(r.want(novice.Submit(t.Context(), post(text)), action.Hold, "autonomy.approve").ID)
		r.wantOutcome(novice.Submit(t.Context(), post(text)), action.Done)
		r.Advance(time.Minute)
		s, err := novice.Status(t.Context())
		must(t, err)
		return s.Earned
	}
	for i := range 5 { // two approvals would do, but they are two of five reviews
		earned := review(fmt.Sprint("note ", i), func(hold string) {
			if i >= 3 {
				must(t, r.Ledger.Approve(t.Context(), hold, operator))
			} else if _, accepted, err := r.edit(hold, fmt.Sprint("mine ", i)); !accepted {
				t.Fatal(err)
			}
		})
		if earned != engine.Approve {
			t.Fatalf("after review %d it has earned %s", i, earned)
		}
	}
	_, input := novice.DecideJSON(t.Context(), []byte(`{"kind":"note.post","params":{"text":"hi"}}`))
	for _, want := range []string{`"approvals":{"count":2`, `"approve":{"count":2`} {
		if !strings.Contains(string(input), want) {
			t.Errorf("the input lacks %s: %s", want, input)
		}
	}
}

func TestOfManyAnswersAtOnceOneStandsAndTheRestAreTold(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	for round := range 6 {
		hold := r.held(post(fmt.Sprint("note ", round)))
		var wg sync.WaitGroup
		var stood atomic.Int64
		for i := range 4 {
			wg.Go(func() {
				var err error
				if (i+round)%2 == 0 {
					err = r.Ledger.Approve(t.Context(), hold.ID, operator)
				} else {
					_, _, err = r.edit(hold.ID, fmt.Sprint("mine ", round, i))
				}
				if err == nil {
					stood.Add(1)
				} else if !errors.Is(err, ledger.ErrSettled) || !strings.Contains(err.Error(), "by operator") {
					t.Errorf("a later answer is told: %v", err)
				}
				r.Engine.Agent("bot", engine.Approve).Resume(t.Context(), hold.ID)
			})
		}
		if wg.Wait(); stood.Load() != 1 {
			t.Fatalf("%d answers stood", stood.Load())
		}
		r.wantEffects(round + 1)
	}
}
