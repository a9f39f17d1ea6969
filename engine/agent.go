package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/internal/plainjson"
)

// A Tier is how much autonomy an agent asks for. Policy decides what it gets.
type Tier string

// The tiers, from least autonomy to most.
const (
	Approve Tier = "approve"
	Guarded Tier = "guarded"
	Auto    Tier = "auto"
)

// An Agent proposes actions under one name, in one run. Its methods return no errors: a failure is a denial whose
// rule begins with "engine.". It is safe for concurrent use.
type Agent struct {
	engine *Engine
	actor  store.Actor
	tier   Tier

	sandboxed bool
}

// Agent returns the named agent in its standing run. A tier that is not known counts as [Approve].
func (e *Engine) Agent(name string, tier Tier) *Agent {
	if tier != Guarded && tier != Auto {
		tier = Approve
	}
	return &Agent{engine: e, actor: store.Actor{Agent: name, Owner: name, Run: action.StandingRun}, tier: tier}
}

// InRun returns the agent in one of its own runs, such as one incoming mail. Facts of the run's scope are shared by
// the actions in it, and by no other agent's run of the same name.
func (a *Agent) InRun(name string) *Agent {
	b := *a
	b.actor.Run = name
	return &b
}

// InSandbox is [Agent.InRun] for a program whose only way out is this engine. Policy is told so.
func (a *Agent) InSandbox(run string) *Agent {
	b := a.InRun(run)
	b.sandboxed = true
	return b
}

// Delegate returns a helper inside this agent's run: it reads the run's facts and subjects, and has its own grants,
// limits, keys and record. Its name is this agent's, a hyphen and the role, so no agent can pose as an unrelated one.
func (a *Agent) Delegate(role string) *Agent {
	b := *a
	b.actor.Agent += "-" + role
	return &b
}

// Submit decides an action, records the decision, and carries the action out if it is allowed.
func (a *Agent) Submit(ctx context.Context, act action.Action) action.Decision {
	return a.SubmitJSON(ctx, marshal(act))
}

// Resubmit is [Agent.Submit] for a caller that has waited for the answer to its hold. A rejection then denies the
// action, also where the settings would have another proposal of the same bytes held again.
func (a *Agent) Resubmit(ctx context.Context, act action.Action) action.Decision {
	return (&proposal{Agent: a, raw: marshal(act), waited: true}).propose(ctx).Decision
}

// SubmitJSON is [Agent.Submit] for bytes that may or may not be an action.
func (a *Agent) SubmitJSON(ctx context.Context, data []byte) action.Decision {
	return (&proposal{Agent: a, raw: data}).propose(ctx).Decision
}

// Decide returns the decision that [Agent.Submit] would make now, with no effect, charge or record.
func (a *Agent) Decide(ctx context.Context, act action.Action) action.Decision {
	d, _ := a.DecideJSON(ctx, marshal(act))
	return d
}

// DecideJSON is [Agent.Decide] for bytes that may or may not be an action. It also returns the policy input, or nil
// if the engine answered without asking policy.
func (a *Agent) DecideJSON(ctx context.Context, data []byte) (d action.Decision, input json.RawMessage) {
	r := (&proposal{Agent: a, raw: data, dry: true}).propose(ctx)
	return r.Decision, r.Input
}

// Authorize decides and records an action that a host will carry out itself, so an allow has the outcome delegated and
// no permit. If the host asks a person about a hold, that is not queued: it has that outcome too, and is charged and
// marked as an allow would be. The host must not go on if the decision has an Action, since that is not the host's.
func (a *Agent) Authorize(ctx context.Context, act action.Action, hostAsks bool) action.Decision {
	return (&proposal{Agent: a, raw: marshal(act), delegated: true, asks: hostAsks}).propose(ctx).Decision
}

// Resume submits the stored action of one of this agent's holds again, byte for byte and in its original run. While
// the hold is pending it returns that hold. Once it is approved, the action is decided anew and may be carried out.
// If a person edited it, that goes for their version, as it does after [Agent.Submit] of the same bytes.
func (a *Agent) Resume(ctx context.Context, holdID string) action.Decision {
	return a.resume(ctx, &proposal{resumed: holdID, waited: true})
}

func (a *Agent) resume(ctx context.Context, p *proposal) action.Decision {
	p.Agent = a
	err := a.engine.db.Read(ctx, func(t *store.Tx) error {
		h, found := t.Hold(p.resumed)
		r, _ := t.Decision(p.resumed)
		if !found || h.Agent != a.actor.Agent || r.Action == nil {
			return denial(action.RuleHoldEnded, "this agent has no such hold", "")
		}
		p.Agent, p.raw = &Agent{a.engine, h.Actor, a.tier, a.sandboxed}, marshal(*r.Action)
		return nil
	})
	if err != nil {
		return p.refuse(ctx, err).Decision
	}
	return p.propose(ctx).Decision
}

// propose is the whole path. Only execute can cause an effect, and only after decide has committed an allow.
func (p *proposal) propose(ctx context.Context) store.DecisionRecord {
	defer p.endEvaluation()
	if err := p.read(ctx); err != nil {
		return p.refuse(ctx, err)
	}
	for round := 0; round < maxRedactions+len(p.edit.holds); round++ {
		if err := p.describe(ctx); err != nil {
			return p.refuse(ctx, err)
		}
		r, err := p.decide(ctx)
		if err == nil && p.needsRewrite() {
			if err = p.rewrite(ctx); err == nil {
				continue
			}
		}
		if err != nil {
			return p.refuse(ctx, err)
		}
		if d := &r.Decision; d.Verdict == action.Allow && !d.Repeat && !p.dry && !p.delegated && !p.edit.queues {
			p.endEvaluation()
			p.execute(ctx, d)
		}
		return r
	}
	return p.refuse(ctx, policyFailure(errors.New("policy keeps finding text to redact in what it has redacted")))
}

// needsRewrite reports whether policy or a person's edit changes the action, which is then decided again.
func (p *proposal) needsRewrite() bool { return len(p.answer.Redact) > 0 || p.edit.pending != nil }

func (p *proposal) rewrite(ctx context.Context) error {
	if p.edit.pending != nil {
		return p.takeEdit(ctx)
	}
	return p.redact(ctx)
}

func marshal(a action.Action) []byte {
	if a.Params == nil {
		a.Params = json.RawMessage("{}")
	}
	data, err := plainjson.Marshal(a)
	if err != nil { // the params are not JSON, and the parser will say where
		return fmt.Appendf(nil, `{"params":%s}`, a.Params)
	}
	return data
}
