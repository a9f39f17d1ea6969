package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/engine/policy"
)

// The types in this file are the fields of the policy input that come from the ledger, and policy's answers.
// policies/schemas/input/schema.json describes the same input.

type agentInput struct {
	Name   string            `json:"name"`
	Tier   Tier              `json:"tier"`
	Record store.TrackRecord `json:"record"`
}

type partyInput struct {
	Owner    bool `json:"owner"`
	Known    bool `json:"known"`
	Dealings int  `json:"dealings"`
}

type approvalInput struct {
	State       string    `json:"state"` // none, pending, approved or rejected
	ID          string    `json:"id"`
	Rules       []string  `json:"rules"`
	Edited      bool      `json:"edited"`  // a person wrote these very bytes
	Waiting     int       `json:"waiting"` // the agent's pending holds
	FirstExpiry time.Time `json:"first_expiry,omitzero"`
}

type needs struct {
	Counters []store.Counter `json:"counters"`
	Parties  []string        `json:"parties"`
}

type answer struct {
	Verdict action.Verdict  `json:"verdict"`
	Reasons []action.Reason `json:"reasons"`
	RetryAt time.Time       `json:"retry_at"`
	Redact  []edit          `json:"redact"`
	Marks   []store.Fact    `json:"marks"`
	Tier    Tier            `json:"tier"`     // the tier that the agent acts at
	Counts  bool            `json:"counts"`   // the action counts toward the next tier
	HoldFor float64         `json:"hold_for"` // seconds; 0 means a day
	Private []string        `json:"private"`  // the origins that may be loopback or private addresses
}

const maxSeconds = 100 * 365 * 24 * 60 * 60 // keeps a time.Duration from overflowing

func (a *Agent) input(t *store.Tx) agentInput {
	return agentInput{a.actor.Agent, a.tier, t.TrackRecord(a.actor.Agent, string(Approve), string(Guarded), string(Auto))}
}

func (p *proposal) scopes() store.Scopes {
	return store.Scopes{Actor: p.actor, Subjects: p.effect.Subjects}
}

// ask completes the input from the ledger, consults policy, and returns the counters to charge.
func (p *proposal) ask(ctx context.Context, t *store.Tx, hold store.Hold) ([]store.Counter, error) {
	ctx, cancel := context.WithTimeout(ctx, lockedDeadline)
	defer cancel()
	approval := approvalInput{State: "none", Rules: []string{}}
	if hold.ID != "" {
		approval = approvalInput{State: hold.State, ID: hold.ID, Rules: hold.Rules, Edited: p.personal(hold)}
	}
	approval.Waiting, approval.FirstExpiry = t.Pending(p.actor.Agent)
	if err := errors.Join(p.eval.Set("now", t.Now), p.eval.Set("agent", p.input(t)),
		p.eval.Set("approval", approval), p.eval.Set("facts", t.Facts(p.scopes()))); err != nil {
		return nil, err
	}

	if earlier, found := t.UnknownWrite(p.binding); found {
		if err := p.eval.Set("unknown_write", earlier); err != nil {
			return nil, err
		}
	}

	var counters []store.Counter
	var err error
	p.answer, counters, err = consult(ctx, p.eval, t, p.scopes(), p.effect.Recipients, func(name string) partyInput {
		party := partyInput{Dealings: t.Tally(p.actor.Owner, store.TallyParty+name).Count}
		if p.engine.book != nil {
			party.Owner, party.Known = p.engine.book.Lookup(name)
		}
		return party
	})
	return counters, err
}

// consult puts both queries to policy, and between them adds the usage and the parties that the first asks for.
func consult(
	ctx context.Context, eval *policy.Evaluation, t *store.Tx, scopes store.Scopes, recipients []string,
	party func(name string) partyInput,
) (a answer, counters []store.Counter, err error) {
	var n needs
	if err := eval.Ask(ctx, policy.Needs, &n); err != nil {
		return answer{}, nil, err
	}
	usage := map[string]store.Usage{}
	for _, c := range n.Counters {
		if _, twice := usage[c.Key]; twice || !sound(c) {
			return answer{}, nil, fmt.Errorf(
				"counter %q needs a key of its own, a window in seconds, and an amount from 0 to 1e12", c.Key)
		}
		usage[c.Key] = t.Usage(c)
	}
	parties := map[string]partyInput{}
	for _, name := range slices.Concat(recipients, n.Parties) {
		parties[name] = party(name)
	}
	if err := errors.Join(eval.Set("usage", usage), eval.Set("parties", parties)); err != nil {
		return answer{}, nil, err
	}
	if err := eval.Ask(ctx, policy.Decision, &a); err != nil {
		return answer{}, nil, err
	}
	if err := a.check(scopes); err != nil {
		return answer{}, nil, fmt.Errorf("%s: %w", policy.Decision, err)
	}
	return a, n.Counters, nil
}

func sound(c store.Counter) bool {
	inRange := func(v float64) bool { return v >= 0 && v <= store.MaxAmount }
	return c.Key != "" && c.Window > 0 && c.Window <= maxSeconds && inRange(c.Amount) && (c.Max == nil || inRange(*c.Max))
}

func (a answer) check(scopes store.Scopes) error {
	switch {
	case a.Verdict != action.Allow && a.Verdict != action.Hold && a.Verdict != action.Deny:
		return fmt.Errorf("the verdict %q is not allow, hold or deny", a.Verdict)
	case a.Verdict != action.Allow && len(a.Reasons) == 0:
		return fmt.Errorf("a %s needs a reason", a.Verdict)
	case a.Verdict != action.Deny && !a.RetryAt.IsZero():
		return errors.New("only a denial can have retry_at")
	case a.HoldFor < 0 || a.HoldFor > maxSeconds:
		return errors.New("hold_for is not a number of seconds")
	}
	for _, r := range a.Reasons {
		if r.Rule == "" || r.Message == "" {
			return errors.New("each reason needs a rule and a message")
		}
	}
	for _, m := range a.Marks {
		if m.Name == "" || m.TTL < 0 || m.TTL > maxSeconds || !scopes.Has(m.Scope) {
			return fmt.Errorf("mark %q needs a name, and a scope that this action has", m.Name)
		}
	}
	return nil
}
