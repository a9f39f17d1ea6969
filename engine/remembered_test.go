package engine_test

import (
	"errors"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func (r rig) coveredBy(d action.Decision) ledger.Remembered {
	r.t.Helper()
	e, err := r.Ledger.Decision(r.t.Context(), d.ID)
	if must(r.t, err); len(e.CoveredBy) != 1 {
		r.t.Fatalf("got %+v", e)
	}
	return e.CoveredBy[0]
}

func (r rig) wantRemembered(n int) {
	r.t.Helper()
	if all, err := r.Ledger.Remembered(r.t.Context()); err != nil || len(all) != n {
		r.t.Fatalf("in force: %+v, %v", all, err)
	}
}

func TestARememberedApprovalIsListedRevocableAndOnTheRecord(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	held := r.want(r.submit(engine.Approve, post("one")), action.Hold, "autonomy.approve")
	for _, span := range []time.Duration{0, -time.Hour, 25 * time.Hour} {
		if _, err := r.Ledger.ApproveFor(t.Context(), held.ID, span, operator); err == nil {
			t.Errorf("it is remembered for %v", span)
		}
	}
	_, err := r.Ledger.ApproveFor(t.Context(), held.ID, time.Hour, ledger.Act{By: "ana"})
	must(t, err)
	r.wantRemembered(1)
	like := r.wantOutcome(r.submit(engine.Approve, post("two")), action.Done)
	if by := r.coveredBy(like); by.By != "ana" || by.ID != held.ID || by.Revoked != nil {
		t.Errorf("it is covered by %+v", by)
	}

	must(t, r.Ledger.Forget(t.Context(), held.ID, ledger.Act{By: "ben", Note: "enough"}))
	r.wantRemembered(0)
	if end := r.coveredBy(like).Revoked; end == nil || end.By != "ben" || end.Note != "enough" || end.At.IsZero() {
		t.Errorf("it is revoked by %+v", end)
	}
	if err := r.Ledger.Forget(t.Context(), held.ID, operator); !errors.Is(err, ledger.ErrNotFound) {
		t.Errorf("a second revocation: %v", err)
	}
	r.want(r.submit(engine.Approve, post("one")), action.Hold, "autonomy.approve")
	r.wantEffects(1)
	r.wantVerified()
	r.wantReplay(enginetest.Options{}, "hold autonomy.approve", "allow", "hold autonomy.approve")
}

func TestEachTimeThatAHostsQuestionIsRememberedHasItsOwnRecord(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	call := func(text string) action.Decision {
		return r.Engine.Agent("bot", engine.Approve).InRun("a").Authorize(t.Context(), post(text), true)
	}
	asked := r.want(call("one"), action.Hold, "autonomy.approve")
	if a, err := r.Ledger.Approval(t.Context(), asked.ID); err != nil || a.State != ledger.Asked || a.Run != "a" {
		t.Fatalf("got %+v, %v", a, err)
	}
	remember := func(by string) error {
		_, err := r.Ledger.ApproveFor(t.Context(), asked.ID, time.Hour, ledger.Act{By: by})
		return err
	}
	must(t, remember("ana"))
	if err := remember("ben"); !errors.Is(err, ledger.ErrSettled) {
		t.Errorf("a second answer: %v", err)
	}
	first := call("two")
	r.Advance(2 * time.Hour)
	r.wantRemembered(0)
	must(t, remember("ben"))
	second := call("three")
	must(t, r.Ledger.Forget(t.Context(), asked.ID, operator))
	a, b := r.coveredBy(first), r.coveredBy(second)
	if a.By != "ana" || a.Revoked != nil || b.By != "ben" || b.Revoked == nil {
		t.Errorf("they are covered by %+v and %+v", a, b)
	}
	r.wantVerified()
	r.wantReplay(enginetest.Options{}, "hold autonomy.approve", "allow", "allow")
}

func TestTakingAnApprovalBackEndsWhatItCovered(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	held := r.submit(engine.Approve, post("one"))
	_, err := r.Ledger.ApproveFor(t.Context(), held.ID, time.Hour, operator)
	must(t, err)
	must(t, r.Ledger.TakeBack(t.Context(), held.ID, operator))
	r.want(r.submit(engine.Approve, post("two")), action.Hold, "autonomy.approve")
	r.wantEffects(0)
}

func TestClosedWorkIsFoundByItsOwnDataAndNotByOthersText(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	state := r.Engine.State("bot")
	for id, data := range map[string]map[string]string{
		"a": {"for": "owner"}, "b": {"for": "owner"}, "open": {"for": "owner"},
		"c": {"for": "guest", "text": `"for":"owner"`},
	} {
		_, err := state.AddWork(t.Context(), id)
		must(t, err)
		w, err := state.Work(t.Context(), id)
		if must(t, err); id != "open" {
			w.State = ledger.WorkClosed
		}
		must(t, state.SaveWork(t.Context(), &w, data))
	}
	work, count, err := state.ClosedWork(t.Context(), r.Now().Add(-time.Hour), "for", "owner", 1)
	if err != nil || len(work) != 1 || count != 2 {
		t.Errorf("got %+v of %d, %v", work, count, err)
	}
}
