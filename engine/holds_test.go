package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func (r rig) held(a action.Action) action.Decision {
	r.t.Helper()
	return r.want(r.submit(engine.Approve, a), action.Hold, "autonomy.approve")
}

func (r rig) approved(a action.Action) action.Decision {
	r.t.Helper()
	d := r.held(a)
	must(r.t, r.Ledger.Approve(r.t.Context(), d.ID, operator))
	return d
}

func (r rig) wantState(hold, state string) {
	r.t.Helper()
	a, err := r.Ledger.Approval(r.t.Context(), hold)
	if must(r.t, err); a.State != state {
		r.t.Fatalf("the hold is %s, want %s", a.State, state)
	}
}

func TestApprovalCoversOnlyItsBytesAgentRunAndKey(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	hold := r.approved(post("hello"))
	r.held(post("hello "))
	r.held(keyed("hello", "k"))
	r.want(r.Engine.Agent("other", engine.Approve).Submit(t.Context(), post("hello")), action.Hold, "autonomy.approve")
	elsewhere := r.Engine.Agent("bot", engine.Approve).InRun("x")
	r.want(elsewhere.Submit(t.Context(), post("hello")), action.Hold, "autonomy.approve")
	r.want(r.Engine.Agent("other", engine.Auto).Resume(t.Context(), hold.ID), action.Deny, action.RuleHoldEnded)
	r.wantEffects(0)

	if d := r.wantOutcome(r.submit(engine.Approve, post("hello")), action.Done); d.Approval != hold.ID {
		t.Errorf("approval is %q, want %q", d.Approval, hold.ID)
	}
	if again := r.held(post("hello")); again.ID == hold.ID {
		t.Error("a spent hold was shared")
	}
	r.wantEffects(1)
}

func TestOneApprovalYieldsOneEffectAmongRacingResumes(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	hold := r.approved(post("hello"))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { r.Engine.Agent("bot", engine.Auto).Resume(t.Context(), hold.ID) })
	}
	wg.Wait()
	r.wantEffects(1)
	r.wantState(hold.ID, "spent")
}

func TestApprovalCannotOverrideANewDenyOrCoverANewHoldRule(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	hold := r.approved(post("hello"))
	rule := ` contains {"rule": "mine.new", "message": "new"} if input.effect.writes`

	denying := newRig(t, enginetest.Options{Ledger: r.Path, Files: withRule("deny" + rule)})
	denying.want(denying.submit(engine.Approve, post("hello")), action.Deny, "mine.new")
	denying.wantEffects(0)
	r.wantState(hold.ID, "approved") // only an allow spends it

	holding := newRig(t, enginetest.Options{Ledger: r.Path, Files: withRule("hold" + rule)})
	holding.want(holding.submit(engine.Approve, post("hello")), action.Hold, "autonomy.approve", "mine.new")
	holding.wantEffects(0)
	r.wantState(hold.ID, "withdrawn")
}

func TestApprovalExpires(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	approved, pending := r.approved(post("a")), r.held(post("b"))
	if lasts := approved.ExpiresAt.Sub(approved.At); lasts != 24*time.Hour {
		t.Errorf("a hold lasts %s", lasts)
	}
	r.Advance(24 * time.Hour)
	r.want(r.Engine.Agent("bot", engine.Auto).Resume(t.Context(), approved.ID), action.Deny, action.RuleHoldEnded)
	r.held(post("a"))
	err := r.Ledger.Approve(t.Context(), pending.ID, operator)
	if err == nil || !strings.Contains(err.Error(), "expired") {
		t.Errorf("approving an expired hold: %v", err)
	}
	r.wantEffects(0)
}

func TestApprovalOutlivesALimitAndAStop(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: `limits: {one: {kinds: [note.post], per: agent, max: 1, window: 1h}}`})
	hold := r.approved(post("a"))
	r.wantOutcome(r.submit(engine.Auto, post("b")), action.Done)
	bot := r.Engine.Agent("bot", engine.Approve)
	r.want(bot.Resume(t.Context(), hold.ID), action.Deny, "limits.one")
	r.Advance(time.Hour)
	must(t, r.Ledger.Stop(t.Context(), operator))
	r.want(bot.Resume(t.Context(), hold.ID), action.Deny, action.RuleStopped)
	r.wantEffects(1)
	must(t, r.Ledger.Resume(t.Context(), operator))
	r.wantOutcome(bot.Resume(t.Context(), hold.ID), action.Done)
}

func TestIdenticalProposalsShareAHoldAndTheQueueIsCapped(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: `holds: {max_pending: 2}`})
	first := r.held(post("a"))
	r.held(post("b"))
	spaced := action.Action{Kind: "note.post", Params: []byte(`{ "text" : "\u0061" }`)}
	if again := r.held(spaced); again.ID != first.ID || !again.Repeat || len(r.log()) != 2 {
		t.Errorf("the same bytes got hold %s, want %s and no new record", again.ID, first.ID)
	}
	if d := r.want(r.submit(engine.Approve, post("c")), action.Deny, "autonomy.queue_full"); !d.Deferred() {
		t.Error("a full queue closed the work")
	}
	r.wantEffects(0)
}

func TestRejectionDeniesThoseBytesUntilItExpires(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	must(t, r.Ledger.Reject(t.Context(), r.held(post("a")).ID, operator))
	r.want(r.submit(engine.Auto, keyed("a", "fresh key")), action.Deny, "autonomy.rejected")
	r.want(r.Engine.Agent("bot", engine.Auto).InRun("x").Submit(t.Context(), post("a")), action.Deny, "autonomy.rejected")
	r.wantEffects(0)
	r.Advance(24 * time.Hour)
	r.held(post("a"))
}

func TestAnAllowAtAHigherTierWithdrawsThePendingHold(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	hold := r.held(post("a"))
	r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
	r.wantState(hold.ID, "withdrawn")
}

func TestResumeSendsWhatWasShown(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	hold := r.approved(post("Use password: hunter2, then log in."))
	shown, err := r.Ledger.Approval(t.Context(), hold.ID)
	must(t, err)
	r.wantOutcome(r.Engine.Agent("bot", engine.Approve).Resume(t.Context(), hold.ID), action.Done)
	const want = "Use [REDACTED], then log in."
	if r.notes[0].Text != want || string(shown.Action.Params) != `{"text":"`+want+`"}` {
		t.Errorf("shown %s, sent %q", shown.Action.Params, r.notes[0].Text)
	}
	r.wantNowhere("hunter2")
}

func TestAFailedKeyedWriteKeepsItsApprovalAndAnUnknownOneDoesNot(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	hold := r.approved(keyed("a", "k"))
	r.answer(engine.Result{}, engine.ErrNotDone)
	r.wantOutcome(r.submit(engine.Approve, keyed("a", "k")), action.Failed)
	r.answer(engine.Result{}, errors.New("connection reset"))
	r.wantOutcome(r.submit(engine.Approve, keyed("a", "k")), action.Unknown)
	r.wantOutcome(r.Engine.Agent("bot", engine.Approve).Resume(t.Context(), hold.ID), action.Unknown)
	r.wantEffects(2)
	r.wantState(hold.ID, "spent")
}

func TestTiersAreEarned(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: `autonomy: {earn: {guarded: {approvals: 4}, auto: {actions: 2}}}`})
	novice := r.Engine.Agent("novice", engine.Auto)
	wantTier := func(tier engine.Tier, missing ...string) {
		t.Helper()
		s, err := novice.Status(t.Context())
		if must(t, err); s.Tier != tier || !slices.Equal(s.Missing, missing) {
			t.Fatalf("acts at %s and lacks %q, want %s and %q", s.Tier, s.Missing, tier, missing)
		}
	}
	wantTier(engine.Approve, "12h00m more from the first approval", "4 more approved writes")
	var holds []string
	for i := range 6 {
		holds = append(holds, r.want(novice.Submit(t.Context(), post(fmt.Sprint(i))), action.Hold, "autonomy.approve").ID)
	}
	for _, id := range holds[:4] {
		must(t, r.Ledger.Approve(t.Context(), id, operator))
	}
	r.Advance(11 * time.Hour)
	wantTier(engine.Approve, "1h00m more from the first approval")
	r.Advance(time.Hour)

	for range 2 {
		r.wantOutcome(novice.Submit(t.Context(), action.New("note.read", note{}, "")), action.Done)
	}
	wantTier(engine.Guarded, "2 more writes at guarded", "24h00m more from the first write at guarded")
	for range 2 {
		r.wantOutcome(novice.Submit(t.Context(), post("hi")), action.Done)
	}
	for _, id := range holds[4:] {
		must(t, r.Ledger.TakeBack(t.Context(), id, operator))
	}
	r.Advance(24 * time.Hour)
	wantTier(engine.Approve, "80% of recent reviews approved (now 4 of 6)")
	for i := range 4 {
		must(t, r.Ledger.Approve(t.Context(), novice.Submit(t.Context(), post(fmt.Sprint("more", i))).ID, operator))
	}
	wantTier(engine.Auto)
}
