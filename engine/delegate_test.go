package engine_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

func TestWhatIsLeftToAHostIsChargedAndMarkedAndNeverCarriedOut(t *testing.T) {
	o := postsPerHour(3)
	o.Files = withRule(`
marks contains {"scope": "run", "name": "seen:it", "value": true} if input.action.params.text == "mark"
deny contains {"rule": "mine.marked", "message": "marked"} if input.facts.run["seen:it"]`)
	r := newRig(t, o)
	authorize := func(tier engine.Tier, run, text string, asks bool) action.Decision {
		return r.Engine.Agent("bot", tier).InRun(run).Authorize(t.Context(), post(text), asks)
	}
	r.wantOutcome(authorize(engine.Auto, "a", "one", false), action.Delegated)

	asked := r.want(authorize(engine.Approve, "a", "mark", true), action.Hold, "autonomy.approve")
	if asked.Queued() || len(r.summary().Waiting) != 0 || r.Ledger.Approve(t.Context(), asked.ID, operator) == nil {
		t.Errorf("the host's question is in the queue: %+v", asked)
	}
	r.want(authorize(engine.Auto, "a", "two", true), action.Deny, "mine.marked")

	queued := r.want(authorize(engine.Approve, "b", "mark", false), action.Hold, "autonomy.approve")
	must(t, r.Ledger.Approve(t.Context(), queued.ID, operator))
	r.wantOutcome(authorize(engine.Approve, "b", "mark", false), action.Delegated)

	cleared, err := r.Ledger.ClearRunMarks(t.Context(), "bot", "a", "seen:", operator)
	if must(t, err); len(cleared) != 1 {
		t.Errorf("cleared %+v", cleared)
	}
	r.want(authorize(engine.Auto, "a", "three", true), action.Deny, "limits.posts")
	r.want(authorize(engine.Auto, "b", "three", true), action.Deny, "limits.posts", "mine.marked")

	r.Advance(time.Hour)
	if _, err = r.Ledger.Verify(t.Context(), ""); err != nil || len(r.summary().Unknown) > 0 {
		t.Errorf("later: %v, %+v", err, r.summary().Unknown)
	}
	r.wantEffects(0)
	r.wantReplay(o, "allow", "hold autonomy.approve", "deny mine.marked", "hold autonomy.approve", "allow",
		"deny limits.posts", "deny limits.posts mine.marked")
}

func TestAHostsReportSettlesOneCallAndGrantsNothing(t *testing.T) {
	o := postsPerHour(3)
	r := newRig(t, o)
	bot := r.Engine.Agent("bot", engine.Approve)
	authorize := func(text string, asks bool) action.Decision {
		return bot.InRun("a").Authorize(t.Context(), post(text), asks)
	}
	reports := func(agent, run, text, want string) {
		t.Helper()
		if id, err := r.Ledger.ReportRan(t.Context(), agent, run, post(text)); err != nil || id != want {
			t.Fatalf("the report of %q settled %q, want %q: %v", text, id, want, err)
		}
	}
	first, second, queued := authorize("one", true), authorize("one", true), authorize("two", false)
	before, err := bot.Status(t.Context())
	must(t, err)
	reports("other", "a", "one", "")
	reports("bot", "b", "one", "")
	reports("bot", "a", "two", "")
	reports("bot", "a", "one", second.ID)
	reports("bot", "a", "one", first.ID)
	reports("bot", "a", "one", "")

	after, err := bot.Status(t.Context())
	if must(t, err); !reflect.DeepEqual(before, after) {
		t.Errorf("the agent stood at %+v, and now at %+v", before, after)
	}
	if waiting := r.summary().Waiting; len(waiting) != 1 || r.Ledger.Approve(t.Context(), first.ID, operator) == nil {
		t.Errorf("beside %s, these wait: %+v", queued.ID, waiting)
	}
	r.want(authorize("one", true), action.Hold, "autonomy.approve")
	r.want(authorize("one", true), action.Deny, "limits.posts")
	_, err = r.Ledger.Verify(t.Context(), "")
	must(t, err)
	const held = "hold autonomy.approve"
	r.wantReplay(o, held, held, held, held, "deny limits.posts")
}

func TestARunsFolderStandsUntilItIsLongUnused(t *testing.T) {
	r := newRig(t, postsPerHour(1))
	wants := func(agent, run, offer, want string) {
		t.Helper()
		if got, err := r.Ledger.FixFolder(t.Context(), agent, run, offer); err != nil || got != want {
			t.Fatalf("%s in %s, offered %q: got %q, %v", agent, run, offer, got, err)
		}
	}
	wants("bot", "a", "", "")
	wants("bot", "a", "/first", "/first")
	wants("bot", "a", "/", "/first")
	wants("bot", "b", "/second", "/second")
	wants("other", "a", "/third", "/third")
	for range 2 {
		r.Advance(60 * 24 * time.Hour)
		wants("bot", "a", "/", "/first")
	}
	wants("bot", "b", "", "")
}
