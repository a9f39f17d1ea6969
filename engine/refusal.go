package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// A refusal is an error that becomes the one reason of a denial. Any other error on the path is the ledger's.
type refusal action.Reason

func (r *refusal) Error() string { return r.Message }

func denial(rule, message, hint string) error {
	return &refusal{Rule: rule, Message: message, Hint: hint}
}

func invalid(err error) error {
	return denial(action.RuleInvalid, err.Error(), "docs/actions.md has the form of an action and the params of each kind")
}

func policyFailure(err error) error {
	if err == nil {
		return nil
	}
	return denial(action.RulePolicy, "policy gave no usable answer: "+err.Error(), "fix the bundle, and run `opa test`")
}

// newDecision starts a decision, which denies until something says otherwise.
func (p *proposal) newDecision(now time.Time) action.Decision {
	return action.Decision{
		ID: strings.ToLower(rand.Text()[:16]), Kind: cut(p.action.Kind, 100),
		Verdict: action.Deny, Reasons: []action.Reason{},
		Bundle: p.engine.bundle.Digest(), At: now, Agent: p.actor.Agent, Run: p.actor.Run, Redacted: p.redacted,
	}
}

// refuse denies in the engine's own name, and records that if the ledger can be written.
func (p *proposal) refuse(ctx context.Context, err error) store.DecisionRecord {
	reason := action.Reason{
		Rule: action.RuleLedger, Message: "the ledger failed: " + err.Error(),
		Hint: "check the ledger's disk and permissions, and run `writ log verify`",
	}
	if known, ok := errors.AsType[*refusal](err); ok {
		reason = action.Reason(*known)
	}
	if ctx.Err() != nil {
		reason = action.Reason{Rule: action.RuleAborted, Message: "the proposer stopped waiting before the decision"}
	}
	ctx = context.WithoutCancel(ctx)
	reason.Message = p.engine.maskMessage(ctx, reason.Message)

	r := store.DecisionRecord{Decision: p.newDecision(time.Now().UTC()), Owner: p.actor.Owner}
	r.Decision.Reasons = []action.Reason{reason}
	if p.action.Params == nil {
		r.Unscanned = &store.Unscanned{Digest: store.Digest(p.raw), Size: len(p.raw)}
	} else {
		r.Action = &p.action
	}
	if reason.Rule == action.RulePolicy && p.eval != nil {
		r.Input = objectOf(p.eval.Input()) // as far as it got; the action is there in any case
	}
	if p.dry || reason.Rule == action.RuleLedger {
		return r
	}
	if err := p.engine.db.WriteAs(ctx, p.plan(), func(t *store.Tx) error {
		r.Decision.At = t.Now
		p.recordBundle(t)
		p.record(t, r)
		return nil
	}); err != nil {
		r.Decision.Reasons = append(r.Decision.Reasons, action.Reason{
			Rule: action.RuleLedger, Message: "this denial was not recorded: " + err.Error(),
		})
	}
	return r
}

func cut(s string, most int) string {
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "…"
}
