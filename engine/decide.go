package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

const clockTolerance = 5 * time.Minute

var errStopped = errors.New("an operator has stopped all agents")

func stoppedByName(agent string) error {
	return fmt.Errorf("an operator has stopped the agent %q", agent)
}

// decide is the one transaction: it reads the ledger, asks policy, and commits all that follows from the answer.
// It commits nothing on an error, on a dry run, or when the action is to be rewritten first.
//
// A rehearsal comes first, with no lock and a guess for all that the ledger would say. Its answer is dropped. It leaves
// to the transaction only the rules that read what the guess got wrong, and tells the ledger what to lock and fetch.
func (p *proposal) decide(ctx context.Context) (r store.DecisionRecord, err error) {
	db := p.engine.db
	transact := db.WriteAs
	if p.dry {
		transact = db.Try
	}
	plan := db.Rehearse(p.plan(), func(t *store.Tx) { _, _ = p.decideIn(ctx, t) })
	err = transact(ctx, plan, func(t *store.Tx) (err error) {
		if r, err = p.decideIn(ctx, t); err == nil && !p.dry && (p.needsRewrite() || p.onlyQueues(r)) {
			return store.ErrDiscard
		}
		return err
	})
	return r, err
}

// plan locks the agent, and the one whose run it is in.
func (p *proposal) plan() *store.Plan { return store.For(p.actor.Agent, p.actor.Owner) }

func (p *proposal) decideIn(ctx context.Context, t *store.Tx) (store.DecisionRecord, error) {
	p.answer = answer{}
	t.Sweep()
	p.recordBundle(t)
	r := store.DecisionRecord{Decision: p.newDecision(t.Now), Owner: p.actor.Owner, Asks: p.asks}
	if key, reserved := t.Key(p.actor.Agent, p.action.Key); reserved {
		if p.proposed != key.Proposed && p.binding.Digest != key.Digest {
			return r, denial(action.RuleKey, "this key was allowed for other bytes in decision "+key.Decision,
				"give each action a key of its own")
		}
		if earlier, _ := t.Decision(key.Decision); earlier.Decision.Outcome != action.Failed {
			earlier.Decision.Repeat = true
			return earlier, nil
		}
		r.Retries, r.Recharged = key.Decision, !t.Unsent(key.Decision)
		if !r.Recharged {
			r.Refunded = t.Refund(key.Decision)
		}
	}
	holds := t.HoldsOn(p.actor.Agent, p.binding.Digest)
	for i := range holds {
		holds[i] = p.rebind(t, holds[i])
	}
	hold := p.applicableHold(t, holds)
	if err := cmp.Or(p.mayProceed(t), p.followEdit(t, &hold, &holds), t.Err()); err != nil || p.needsRewrite() {
		return r, err
	}
	var err error
	p.answer, err = p.ask(ctx, t, p.approval(t, hold, holds))
	if err != nil || len(p.answer.Redact) > 0 || t.Rehearsal() {
		return r, policyFailure(err)
	}
	p.answer.writeTo(&r)
	d := &r.Decision
	r.Input, d.Edited = objectOf(p.eval.Input()), p.writtenByPerson(hold)

	switch d.Verdict {
	case action.Allow:
		p.closeHolds(t, holds, store.HoldPending, store.HoldApproved)
		if hold.State == store.HoldApproved {
			d.Approval = hold.ID
			t.Spend(hold.ID, d.ID)
		}
		p.commitAllow(t, &r)
	case action.Hold:
		if r.Asks {
			p.start(t, &r)
			break
		}
		rules := ruleNames(d.Reasons)
		if hold.State == store.HoldPending && slices.Equal(hold.Rules, rules) {
			if shared, _ := t.Decision(hold.ID); slices.Equal(shared.Decision.Approvers(), d.Approvers()) {
				shared.Decision.Repeat, shared.Input = true, r.Input
				return shared, nil
			}
		}
		// What was shown before is not what would be approved now. An edit stays, and leads to the new hold.
		holds = slices.DeleteFunc(holds, func(h store.Hold) bool { return d.Edited && slices.Contains(p.edit.holds, h.ID) })
		p.closeHolds(t, holds, store.HoldPending, store.HoldApproved)
		d.ExpiresAt = t.Now.Add(cmp.Or(time.Duration(p.answer.HoldFor*float64(time.Second)), 24*time.Hour))
		added := store.Hold{ID: d.ID, Binding: p.binding, Rules: rules, Counts: p.answer.Counts, Expires: d.ExpiresAt}
		if d.Edited {
			added.Edit = hold.Edit
		}
		t.AddHold(added)
	case action.Deny:
		if d.RetryAt.IsZero() { // nobody should be asked to approve what is closed
			p.closeHolds(t, holds, store.HoldPending)
		}
	}
	p.record(t, r)
	if len(p.redacted) > 0 || d.Edited {
		d.Action = &p.action // the record has it in the input
	}
	return r, nil
}

// mayProceed checks what no policy can overrule.
func (p *proposal) mayProceed(t *store.Tx) error {
	if p.edit.trial != nil { // nothing comes of it
		return nil
	}
	if t.Stopped && t.LastStop().Restored {
		return denial(action.RuleStopped, "all agents are stopped, since the ledger has gone back to an older copy: "+
			store.Forgotten, "check what was done since (docs/upkeep.md), and then run `writ resume`")
	} else if t.Stopped {
		return denial(action.RuleStopped, errStopped.Error(), "run `writ resume`")
	} else if name := t.StoppedAgent(p.actor); name != "" {
		return denial(action.RuleStopped, stoppedByName(name).Error(), "run `writ resume --agent "+name+"`")
	}
	if t.Behind > clockTolerance {
		return denial(action.RuleClock, fmt.Sprintf("the clock is %s behind the last record", t.Behind.Round(time.Second)),
			"set the clock right; if it is right, run `writ resume --clock`")
	}
	if p.resumed == "" {
		return nil
	}
	// A rejection that still stands is policy's to report.
	h, _ := t.Hold(p.resumed)
	if !t.Rehearsal() && !h.Open() && (h.State != store.HoldRejected || !h.Expires.After(t.Now)) {
		return denial(action.RuleHoldEnded, fmt.Sprintf("hold %s is %s", h.ID, h.State), "propose the action anew")
	}
	return nil
}

// applicableHold picks the hold that bears on this proposal: a rejection of its bytes in any run, else an open hold
// with its very binding. If policy has held them again since each rejection, it is that hold.
func (p *proposal) applicableHold(t *store.Tx, holds []store.Hold) (found store.Hold) {
	for _, h := range holds {
		if h.Binding == p.binding && h.State != store.HoldRejected {
			found = h
		}
	}
	for _, h := range holds {
		if h.State == store.HoldRejected && !t.HeldSince(found.ID, h.Reviewed) {
			return h
		}
	}
	return found
}

// closeHolds withdraws the holds in the given states that were made for this same proposal.
func (p *proposal) closeHolds(t *store.Tx, holds []store.Hold, states ...string) {
	for _, h := range holds {
		if h.Actor == p.actor && h.Key == p.action.Key && slices.Contains(states, h.State) {
			t.SetHold(h.ID, store.HoldWithdrawn)
		}
	}
}

// start charges and marks an action that is about to happen.
func (p *proposal) start(t *store.Tx, r *store.DecisionRecord) {
	id := r.Decision.ID
	for _, c := range r.Charges {
		t.Charge(id, c)
	}
	for _, mark := range r.Marks {
		t.SetFact(p.scopes(), mark)
	}
	t.Start(id, p.binding, p.action.Kind, p.writes())
	if p.delegated {
		r.Decision.Outcome = action.Delegated
		t.Delegate(id, p.raw)
	}
}

func (p *proposal) commitAllow(t *store.Tx, r *store.DecisionRecord) {
	if p.dry {
		return
	}
	id := r.Decision.ID
	p.start(t, r)
	if r.Retries == "" {
		for _, party := range p.effect.Recipients {
			t.Count(p.actor.Owner, store.TallyParty+party)
		}
	}
	if p.action.Key != "" {
		t.Reserve(p.actor.Agent, p.action.Key, store.Key{Proposed: p.proposed, Digest: p.binding.Digest, Decision: id})
	}
}

func (p *proposal) recordBundle(t *store.Tx) {
	if !p.dry {
		t.AppendOnce(store.TypeBundle, p.engine.bundle.Digest(), p.engine.files)
	}
}

func (p *proposal) record(t *store.Tx, r store.DecisionRecord) {
	if !p.dry {
		t.Record(withinBudget(t, r, p.action))
	}
}

func ruleNames(reasons []action.Reason) []string {
	names := make([]string, len(reasons))
	for i, r := range reasons {
		names[i] = r.Rule
	}
	return sortedSet(names)
}
