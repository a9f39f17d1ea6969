package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/internal/plainjson"
)

// A recordedInput is a policy input from the record, with the parts taken out that a replay works on.
type recordedInput struct {
	fields map[string]json.RawMessage
	action struct {
		Kind, Key string
		Params    json.RawMessage
	}
	effect struct {
		Recipients []string
		Subjects   map[string]string
		URL        *URL
	}
	facts   store.Facts
	parties map[string]partyInput
}

func readInput(input json.RawMessage) (in recordedInput, err error) {
	if err := json.Unmarshal(input, &in.fields); err != nil {
		return in, err
	}
	err = cmp.Or(json.Unmarshal(in.fields["action"], &in.action), json.Unmarshal(in.fields["effect"], &in.effect),
		json.Unmarshal(in.fields["facts"], &in.facts), json.Unmarshal(in.fields["parties"], &in.parties))
	if err == nil && in.action.Kind == action.HTTPRequest && in.effect.URL == nil {
		err = in.addURL()
	}
	return in, err
}

// addURL completes a request that was recorded in the ledger's first format, which a rule on effect.url would pass.
func (in recordedInput) addURL() error {
	var params action.HTTPRequestParams
	var effect map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(in.action.Params, &params), json.Unmarshal(in.fields["effect"], &effect)); err != nil {
		return err
	}
	if u, err := ParseURL(params.URL); err == nil && effect != nil {
		effect["url"], _ = plainjson.Marshal(u) // strings always have a form
		in.fields["effect"] = objectOf(effect)
	}
	return nil
}

// try names what the tries of one action share: its key, or else the hold that the later ones follow.
func (in recordedInput) try(hold string) string {
	if in.action.Key != "" {
		return "key " + in.action.Key
	}
	return hold
}

// decide does in the fork what the deciding transaction and the outcome did in the ledger.
func (r *replay) decide(ctx context.Context, rec store.DecisionRecord, observed []store.Fact) (Replayed, error) {
	was := rec.Decision
	result := Replayed{Was: was, Now: was, Nth: r.seen, Of: r.expected}
	result.Now.Redacted, result.Now.Outcome = nil, ""
	if rec.Input == nil || was.Because(action.RulePolicy) {
		result.Carried = true
		return result, nil
	}
	in, err := readInput(rec.Input)
	if err != nil {
		return result, err
	}
	actor := store.Actor{Agent: was.Agent, Owner: rec.Owner, Run: was.Run}
	scopes := store.Scopes{Actor: actor, Subjects: in.effect.Subjects}
	r.fork.Overlay(scopes, in.facts)

	now := store.DecisionRecord{Decision: result.Now, Asks: rec.Asks}
	_, result.Moot = r.fork.Key(was.Agent, in.try(was.Approval))
	if !result.Moot {
		r.refund(rec)
		a := r.ask(ctx, in, scopes, &result.Guessed)
		a.writeTo(&now)
		result.Now = now.Decision
		result.Now.Bundle, result.Now.Redacted = r.bundle.Digest(), withRedactions(nil, a.Redact)
	}
	r.charge(now)
	wasAllowed, allowed := was.Verdict == action.Allow, !result.Moot && result.Now.Verdict == action.Allow
	if allowed && !wasAllowed {
		r.fork.Reserve(was.Agent, in.try(was.ID), store.Key{Decision: was.ID})
	}
	if allowed != wasAllowed && rec.Retries == "" {
		for _, party := range in.effect.Recipients {
			r.fork.AdjustTally(rec.Owner, store.TallyParty+party, map[bool]int{true: 1, false: -1}[allowed])
		}
	}
	r.fork.Store(scopes, in.facts, rec.Marks, now.Marks)
	if allowed || result.Moot {
		r.fork.Store(scopes, in.facts, observed, observed)
	} else {
		r.fork.Store(scopes, in.facts, observed, nil)
	}
	return result, nil
}

// refund takes back the charges of the try that a decision follows, if the ledger did.
func (r *replay) refund(rec store.DecisionRecord) {
	if !rec.Recharged {
		r.fork.Refund(rec.Retries)
	}
}

func (r *replay) charge(rec store.DecisionRecord) {
	for _, c := range rec.Charges {
		r.fork.Charge(rec.Decision.ID, c)
	}
}

// ask puts the recorded input to policy, with the fork's facts and usage. As in the engine, doubt is a denial.
func (r *replay) ask(ctx context.Context, in recordedInput, scopes store.Scopes, guessed *bool) (a answer) {
	fields := map[string]any{"facts": in.facts}
	for name, value := range in.fields {
		if !slices.Contains([]string{"action", "effect", "facts", "usage", "parties"}, name) {
			fields[name] = value
		}
	}
	party := func(name string) partyInput {
		recorded, found := in.parties[name]
		*guessed = *guessed || !found
		return recorded
	}
	eval, err := scan(ctx, r.bundle.Begin(), in.fields["action"], in.fields["effect"])
	if err == nil {
		a, err = question{eval, fields, scopes, in.effect.Recipients, party}.ask(ctx, r.fork.Tx)
	}
	if failure, ok := errors.AsType[*refusal](policyFailure(err)); ok {
		return answer{Verdict: action.Deny, Reasons: []action.Reason{action.Reason(*failure)}}
	}
	return a
}
