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

// A recalled is a recorded policy input, with the parts taken out that a replay works on.
type recalled struct {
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

func recall(input json.RawMessage) (in recalled, err error) {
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
func (in recalled) addURL() error {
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
func (in recalled) try(hold string) string {
	if in.action.Key != "" {
		return "key " + in.action.Key
	}
	return hold
}

// decide does in the fork what the deciding transaction and the outcome did in the ledger.
func (r *replay) decide(ctx context.Context, rec store.DecisionRecord, observed []store.Fact) (Replayed, error) {
	was := rec.Decision
	again := Replayed{Was: was, Now: was, Nth: r.seen, Of: r.promised}
	now := &again.Now
	if now.Redacted, now.Outcome = nil, ""; rec.Input == nil || was.Because(action.RulePolicy) {
		again.Carried = true
		return again, nil
	}
	in, err := recall(rec.Input)
	if err != nil {
		return again, err
	}
	actor := store.Actor{Agent: was.Agent, Owner: rec.Owner, Run: was.Run}
	scopes := store.Scopes{Actor: actor, Subjects: in.effect.Subjects}
	r.fork.Amend(scopes, in.facts)

	var a answer
	var counters []store.Counter
	if _, again.Moot = r.fork.Key(was.Agent, in.try(was.Approval)); !again.Moot {
		r.refund(rec)
		a, counters = r.ask(ctx, in, scopes, &again)
	}
	wasAllowed, allowed := was.Verdict == action.Allow, a.Verdict == action.Allow
	if allowed || a.Verdict == action.Hold && rec.Asks {
		for _, c := range counters {
			r.fork.Charge(was.ID, c)
		}
	} else {
		a.Marks = nil
	}
	if allowed && !wasAllowed {
		r.fork.Reserve(was.Agent, in.try(was.ID), store.Key{Decision: was.ID})
	}
	if allowed != wasAllowed && rec.Retries == "" {
		for _, party := range in.effect.Recipients {
			r.fork.Shift(rec.Owner, store.TallyParty+party, map[bool]int{true: 1, false: -1}[allowed])
		}
	}
	if r.fork.Store(scopes, in.facts, rec.Marks, a.Marks); allowed || again.Moot {
		r.fork.Store(scopes, in.facts, observed, observed)
	} else {
		r.fork.Store(scopes, in.facts, observed, nil)
	}
	return again, nil
}

// refund takes back the charges of the try that a decision follows, if the ledger did.
func (r *replay) refund(rec store.DecisionRecord) {
	if !rec.Recharged {
		r.fork.Refund(rec.Retries)
	}
}

// ask puts policy's answer in again.Now. As in the engine, doubt is a denial.
func (r *replay) ask(ctx context.Context, in recalled, s store.Scopes, again *Replayed) (answer, []store.Counter) {
	eval := r.bundle.Begin()
	scanning, cancel := context.WithTimeout(ctx, scanDeadline)
	defer cancel()
	err := errors.Join(eval.Set("action", in.fields["action"]), eval.Set("effect", in.fields["effect"]),
		eval.Scan(scanning), eval.Set("now", in.fields["now"]), eval.Set("agent", in.fields["agent"]),
		eval.Set("approval", in.fields["approval"]), eval.Set("facts", in.facts))
	if earlier, found := in.fields["unknown_write"]; found && err == nil {
		err = eval.Set("unknown_write", earlier)
	}
	var a answer
	var counters []store.Counter
	if err == nil {
		deciding, cancel := context.WithTimeout(ctx, lockedDeadline)
		defer cancel()
		a, counters, err = consult(deciding, eval, r.fork.Tx, s, in.effect.Recipients, func(name string) partyInput {
			party, described := in.parties[name]
			again.Guessed = again.Guessed || !described
			party.Dealings = max(0, party.Dealings+r.fork.Tally(s.Owner, store.TallyParty+name).Count)
			return party
		})
	}
	if failure, ok := errors.AsType[*refusal](policyFailure(err)); ok {
		a = answer{Verdict: action.Deny, Reasons: []action.Reason{action.Reason(*failure)}}
	}
	now := &again.Now
	now.Verdict, now.Reasons, now.RetryAt = a.Verdict, append([]action.Reason{}, a.Reasons...), a.RetryAt
	now.Bundle, now.Tier = r.bundle.Digest(), string(a.Tier)
	for _, e := range a.Redact {
		if redaction := (action.Redaction{Rule: e.Rule, Path: e.Path}); !slices.Contains(now.Redacted, redaction) {
			now.Redacted = append(now.Redacted, redaction)
		}
	}
	return a, counters
}
