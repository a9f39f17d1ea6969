package engine_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestOneApprovalAndOneKeyBuyNoMoreTriesThanTheLimit(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: `limits: {five: {kinds: [note.*], per: agent, max: 5, window: 1h}}`})
	a := keyed("pay", "k")
	must(t, r.Ledger.Approve(t.Context(), r.held(a).ID, operator))
	r.answer(engine.Result{}, engine.ErrNotSent)
	for range 10 {
		r.wantOutcome(r.submit(engine.Approve, a), action.Failed)
	}
	r.answer(engine.Result{}, engine.ErrNotDone)
	for range 5 {
		r.wantOutcome(r.submit(engine.Approve, a), action.Failed)
	}
	r.want(r.submit(engine.Approve, a), action.Deny, "limits.five")
	r.wantEffects(15)

	r.Advance(time.Hour)
	r.answer(engine.Result{}, nil)
	r.wantOutcome(r.submit(engine.Approve, a), action.Done)
	r.wantVerified()
}

func TestAWriteThatMayHaveBeenMadeIsNotMadeAgainWithoutAPerson(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	unknown := func(a action.Action) string {
		r.answer(engine.Result{}, errors.New("no answer came"))
		defer r.answer(engine.Result{}, nil)
		return r.wantOutcome(r.submit(engine.Auto, a), action.Unknown).ID
	}
	happened, lost := unknown(post("a")), unknown(post("b"))
	unknown(keyed("c", "1"))
	r.Advance(30 * 24 * time.Hour)
	for _, again := range []action.Action{post("a"), post("b"), post("c"), keyed("a", "2")} {
		r.want(r.submit(engine.Auto, again), action.Hold, "brakes.repeat")
	}
	must(t, r.Ledger.RecordFinding(t.Context(), happened, action.Happened, operator))
	must(t, r.Ledger.RecordFinding(t.Context(), lost, action.NotHappened, operator))
	r.Advance(23 * time.Hour)
	hold := r.want(r.submit(engine.Auto, post("a")), action.Hold, "brakes.repeat")
	r.wantEffects(3)

	r.wantOutcome(r.submit(engine.Auto, post("b")), action.Done)
	r.wantOutcome(r.submit(engine.Auto, keyed("c", "3")), action.Done) // two keys are two writes
	must(t, r.Ledger.Approve(t.Context(), hold.ID, operator))
	r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
	r.want(r.submit(engine.Auto, post("a")), action.Hold, "brakes.repeat")
	r.Advance(time.Hour)
	r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
}

func TestLargeDenialsCannotFillTheLedger(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	large := action.New("note.post", note{URL: "https://elsewhere.example/" + strings.Repeat("x", 500_000)}, "")
	kept := func(agent string, a action.Action) bool {
		d := r.Engine.Agent(agent, engine.Auto).Submit(t.Context(), a)
		e, err := r.Ledger.Decision(t.Context(), d.ID)
		if must(t, err); e.Verdict != action.Deny || len(e.Reasons) == 0 {
			t.Fatalf("got %+v", e.Decision)
		}
		return e.Input != nil
	}
	for i := range 6 {
		if kept("bot", large) != (i < 2) {
			t.Errorf("denial %d: only the first two fit the budget", i)
		}
	}
	if !kept("bot", post("")) || !kept("other", large) {
		t.Error("a small denial, or another agent's, was not kept whole")
	}
	must(t, r.Ledger.Stop(t.Context(), operator))
	for range 10 {
		kept("bot", large)
	}
	size := 0
	for _, body := range enginetest.Query(t, r.Path, `SELECT body FROM payloads`) {
		size += len(body)
	}
	if size > 6<<20 {
		t.Errorf("the record has %d bytes", size)
	}
	r.wantEffects(0)
	r.wantVerified()
}
