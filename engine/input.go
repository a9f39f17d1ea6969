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
// policies/base/schemas/input/schema.json describes the same input.

type agentInput struct {
	Name   string            `json:"name"`
	Tier   Tier              `json:"tier"`
	Record store.TrackRecord `json:"record"`

	Sandboxed bool `json:"sandboxed,omitempty"`
	Hooked    bool `json:"hooked,omitempty"` // a host carries the action out, as it was proposed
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
	By          []string  `json:"by"`
	RejectedIn  string    `json:"rejected_in,omitempty"`
	Retried     bool      `json:"retried,omitempty"`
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
	Redact  []replacement   `json:"redact"`
	Marks   []store.Fact    `json:"marks"`
	Tier    Tier            `json:"tier"`     // the tier that the agent acts at
	Counts  bool            `json:"counts"`   // the action counts toward the next tier
	HoldFor float64         `json:"hold_for"` // seconds; 0 means a day
	Private []string        `json:"private"`  // the origins that may be loopback or private addresses

	Warnings []action.Reason `json:"warnings"`
	Mask     []string        `json:"mask"` // in the result

	Remembered []string `json:"remembered"`  // the holds whose remembered approvals cover this action
	SkipPrompt bool     `json:"skip_prompt"` // a host need not ask its own question
	OnlyReads  bool     `json:"only_reads"`  // it changes nothing, though its adapter could not tell, as with a prompt
	Writes     bool     `json:"writes"`      // it changes something, though its adapter could not tell, as with some GETs

	counters []store.Counter // from the query before
}

const maxSeconds = 100 * 365 * 24 * 60 * 60 // keeps a time.Duration from overflowing

func (a *Agent) input(t *store.Tx) agentInput {
	record := t.TrackRecord(a.actor.Agent, string(Approve), string(Guarded), string(Auto))
	return agentInput{Name: a.actor.Agent, Tier: a.tier, Record: record, Sandboxed: a.sandboxed}
}

func (p *proposal) scopes() store.Scopes {
	return store.Scopes{Actor: p.actor, Subjects: p.effect.Subjects}
}

// approval describes the hold that bears on the proposal, among all on its bytes.
func (p *proposal) approval(t *store.Tx, hold store.Hold, all []store.Hold) approvalInput {
	a := approvalInput{State: "none", Rules: []string{}, By: []string{}}
	a.Waiting, a.FirstExpiry = t.Pending(p.actor.Agent)
	if hold.ID == "" {
		return a
	}
	a.State, a.ID, a.Rules, a.Edited = hold.State, hold.ID, hold.Rules, p.writtenByPerson(hold)
	if hold.Review != store.ReviewEdited && p.edit.trial == nil { // nobody has approved the bytes of an edit
		for _, person := range t.Approvers(hold.ID) {
			a.By = append(a.By, person.By)
		}
	}
	if hold.State == store.HoldRejected {
		a.Retried = p.waited || len(p.edit.holds) > 0 || hold.Key != "" && hold.Binding == p.binding
	} else if i := slices.IndexFunc(all, func(h store.Hold) bool { return h.State == store.HoldRejected }); i >= 0 {
		a.RejectedIn = all[i].ID
	}
	return a
}

// ask completes the input from the ledger, and consults policy.
func (p *proposal) ask(ctx context.Context, t *store.Tx, approval approvalInput) (answer, error) {
	agent := p.input(t)
	agent.Hooked = p.delegated
	fields := map[string]any{"now": t.Now, "agent": agent, "approval": approval, "facts": t.Facts(p.scopes())}
	if earlier, found := t.UnknownWrite(p.binding); found {
		fields["unknown_write"] = earlier
	}
	return question{p.eval, fields, p.scopes(), p.effect.Recipients, p.party}.ask(ctx, t)
}

func (p *proposal) party(name string) (party partyInput) {
	if p.engine.book != nil {
		party.Owner, party.Known = p.engine.book.Lookup(name)
	}
	return party
}

// scan gives an evaluation an action and its effect, and has policy read their texts. It needs no ledger.
func scan(ctx context.Context, eval *policy.Evaluation, action, effect any) (*policy.Evaluation, error) {
	ctx, cancel := context.WithTimeout(ctx, scanDeadline)
	defer cancel()
	if err := errors.Join(eval.Set("action", action), eval.Set("effect", effect)); err != nil {
		return eval, err
	}
	return eval, eval.Scan(ctx)
}

// A question is one action as it is put to policy, by the deciding transaction or by a replay.
type question struct {
	eval       *policy.Evaluation // from scan
	fields     map[string]any     // the rest of the input, but for usage and parties
	scopes     store.Scopes
	recipients []string
	party      func(name string) partyInput // the dealings in the transaction's tallies are added to it
}

// ask puts both queries to policy, and between them adds the usage and the parties that the first asks for.
func (q question) ask(ctx context.Context, t *store.Tx) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, lockedDeadline)
	defer cancel()
	set := q.eval.Set
	if t.Rehearsal() {
		set = q.eval.Guess
		defer q.eval.Keep("action", "effect") // a refusal records the input, and a guess may be another run's
	}
	q.eval.Keep("action", "effect")
	for name, value := range q.fields {
		if err := set(name, value); err != nil {
			return answer{}, err
		}
	}
	var n needs
	if err := q.eval.Ask(ctx, policy.Needs, &n); err != nil {
		return answer{}, err
	}
	usage := map[string]store.Usage{}
	for _, c := range n.Counters {
		if _, twice := usage[c.Key]; twice || !validCounter(c) {
			return answer{}, fmt.Errorf(
				"counter %q needs a key of its own, a window in seconds, and an amount from 0 to 1e12", c.Key)
		}
		usage[c.Key] = t.Usage(c)
	}
	parties := map[string]partyInput{}
	for _, name := range slices.Concat(q.recipients, n.Parties) {
		party := q.party(name)
		party.Dealings = max(0, party.Dealings+t.Tally(q.scopes.Owner, store.TallyParty+name).Count)
		parties[name] = party
	}
	if err := errors.Join(set("usage", usage), q.eval.Set("parties", parties)); err != nil {
		return answer{}, err
	}
	if t.Rehearsal() {
		return answer{}, q.eval.Ask(ctx, policy.Decision, nil)
	}
	a := answer{counters: n.Counters}
	if err := q.eval.Ask(ctx, policy.Decision, &a); err != nil {
		return answer{}, err
	}
	if err := a.check(q.scopes); err != nil {
		return answer{}, fmt.Errorf("%s: %w", policy.Decision, err)
	}
	return a, nil
}

// writeTo puts the verdict in a decision's record, with the charges and marks that follow from it.
func (a answer) writeTo(r *store.DecisionRecord) {
	d := &r.Decision
	d.Verdict, d.RetryAt, d.Tier = a.Verdict, a.RetryAt, string(a.Tier)
	d.Reasons = append([]action.Reason{}, a.Reasons...)
	d.Warnings = append([]action.Reason(nil), a.Warnings...)
	r.Asks = r.Asks && len(d.Approvers()) == 0 // a host's own question is no quorum
	d.Remembered, d.SkipPrompt = append([]string(nil), a.Remembered...), a.SkipPrompt && a.Verdict == action.Allow
	// The engine never learns the answer to a host's own question. Charge and mark as if approved, but grant nothing.
	if a.Verdict == action.Allow || a.Verdict == action.Hold && r.Asks {
		r.Charges, r.Marks = a.counters, a.Marks
	}
}

// writes reports whether a lost answer leaves it unknown what has happened.
func (p *proposal) writes() bool { return p.effect.Writes && !p.answer.OnlyReads || p.answer.Writes }

func validCounter(c store.Counter) bool {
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
	for _, r := range slices.Concat(a.Reasons, a.Warnings) {
		if r.Rule == "" || r.Message == "" {
			return errors.New("each reason needs a rule and a message")
		} else if r.Approvers != (action.Approvers{}) && r.Approvers.Count < 1 {
			return fmt.Errorf("the approvers of %s need a count of at least 1", r.Rule)
		}
	}
	for _, m := range a.Marks {
		if m.Name == "" || m.TTL < 0 || m.TTL > maxSeconds || !scopes.Has(m.Scope) {
			return fmt.Errorf("mark %q needs a name, and a scope that this action has", m.Name)
		}
	}
	return nil
}
