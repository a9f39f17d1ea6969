package engine_test

import (
	"slices"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestAWatchedLimitStillCharges(t *testing.T) {
	t.Parallel()
	const limit = "limits: {posts: {kinds: [note.post], per: agent, max: 1, window: 1h}}\n"
	r := newRig(t, enginetest.Options{Settings: limit + "enforcement: {limits.posts: watch}"})
	for i, text := range []string{"a", "b", "c"} {
		if d := r.wantOutcome(r.submit(engine.Auto, post(text)), action.Done); d.Warned("limits.posts") != (i > 0) {
			t.Errorf("post %d has the warnings %+v", i, d.Warnings)
		}
	}
	watched := engine.Relaxed{Rule: "limits.posts", Mode: "watch"}
	status, err := r.Engine.Agent("bot", engine.Auto).Status(t.Context())
	if must(t, err); status.Limits[0].Used != 3 || !slices.Contains(status.Relaxed, watched) {
		t.Errorf("the status is %+v", status)
	}
	warned, err := r.Ledger.Find(t.Context(), ledger.Filter{Rule: ledger.Watched + "limits.posts"}, 10)
	if must(t, err); len(warned) != 2 {
		t.Errorf("%d decisions are listed under the warning", len(warned))
	}
	enforced := newRig(t, enginetest.Options{Settings: limit, Ledger: r.Path})
	enforced.want(enforced.submit(engine.Auto, post("d")), action.Deny, "limits.posts")
	enforced.wantEffects(0)
}

func TestARejectionThatBecameAHoldNeedsANewApproval(t *testing.T) {
	t.Parallel()
	r := newRig(t, enginetest.Options{Settings: "enforcement: {autonomy.rejected: hold}"})
	first := r.held(post("a"))
	must(t, r.Ledger.Reject(t.Context(), first.ID, operator))
	r.want(r.Engine.Agent("bot", engine.Approve).Resume(t.Context(), first.ID), action.Deny, "autonomy.rejected")
	r.want(r.Engine.Agent("bot", engine.Approve).Resubmit(t.Context(), post("a")), action.Deny, "autonomy.rejected")

	second := r.want(r.submit(engine.Auto, post("a")), action.Hold, "autonomy.rejected")
	if again := r.want(r.submit(engine.Auto, post("a")), action.Hold, "autonomy.rejected"); again.ID != second.ID {
		t.Errorf("it was held as %s, and then as %s", second.ID, again.ID)
	}
	r.wantEffects(0)
	must(t, r.Ledger.Approve(t.Context(), second.ID, operator))
	r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
	r.want(r.submit(engine.Auto, post("a")), action.Hold, "autonomy.rejected")
	r.wantEffects(1)
}
