package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestOneAgentIsStoppedWithItsDelegatesUntilItIsResumedByName(t *testing.T) {
	t.Parallel()
	r, ctx := newRig(t, enginetest.Options{}), t.Context()
	bot := r.Engine.Agent("bot", engine.Auto)
	held := r.want(r.submit(engine.Approve, post("held")), action.Hold, "autonomy.approve")
	must(t, r.Ledger.Approve(ctx, held.ID, operator))
	must(t, r.Ledger.StopAgent(ctx, "bot", operator))
	stops, err := r.Ledger.AgentStops(ctx)
	must(t, err)
	must(t, r.Ledger.Stop(ctx, operator))
	must(t, r.Ledger.Resume(ctx, operator))
	for _, d := range []action.Decision{
		bot.Submit(ctx, post("a")), bot.Delegate("helper").Submit(ctx, post("b")), bot.Resume(ctx, held.ID),
		bot.Authorize(ctx, post("c"), true),
	} {
		if !r.want(d, action.Deny, action.RuleStopped).Deferred() {
			t.Errorf("the work would be closed: %+v", d)
		}
	}
	if d := r.Engine.Agent("bot-two", engine.Auto).Decide(ctx, post("d")); d.Because(action.RuleStopped) {
		t.Errorf("another agent is stopped: %+v", d)
	}
	r.wantVerified()

	must(t, r.Ledger.StopAgent(ctx, "bot", operator))
	if err := r.Ledger.ResumeAgent(ctx, "bot", stops[0].ID, operator); !errors.Is(err, ledger.ErrSettled) {
		t.Errorf("a stop that nobody was shown was lifted: %v", err)
	}
	r.want(bot.Submit(ctx, post("a")), action.Deny, action.RuleStopped)
	r.wantEffects(0)

	stops, err = r.Ledger.AgentStops(ctx)
	must(t, err)
	must(t, r.Ledger.ResumeAgent(ctx, "bot", stops[0].ID, operator))
	r.wantOutcome(r.Engine.Agent("bot", engine.Approve).Resume(ctx, held.ID), action.Done)
	r.wantEffects(1)
	r.wantVerified()
}

func TestAStopOfOneAgentEndsItsWaitingRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, enginetest.Options{})
	r.then = func(ctx context.Context, _ engine.Permit) (engine.Result, error) {
		must(t, r.Ledger.StopAgent(ctx, "bot", operator))
		<-ctx.Done()
		return engine.Result{}, context.Cause(ctx)
	}
	d := r.wantOutcome(r.submit(engine.Auto, action.New("note.read", note{}, "")), action.Failed)
	if !d.Deferred() || !strings.Contains(d.Error, `stopped the agent "bot"`) {
		t.Errorf("got %+v", d)
	}
}
