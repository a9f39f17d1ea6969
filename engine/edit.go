package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/plainjson"
)

// An Edit is a person's own version of a held action.
type Edit struct {
	Hold  string
	Texts map[string]string // the new strings, by their JSON pointers into params
	Rules []string          // the hold rules that the person was shown, besides those of the hold
	ledger.Act
}

// Edit approves a person's version of a pending hold in place of the agent's. Like an approval it causes nothing: when
// the agent next proposes the held action, that version is decided afresh, and carried out if it is allowed.
//
// It returns what policy says of the version now, which is not recorded. If policy would deny it for good, redact it,
// or hold it under a rule that was not shown, it is not accepted and the hold stays pending. A version that needs
// certain approvers is accepted as a hold of its own, which nobody has approved yet, and Edit returns that hold.
func (e *Engine) Edit(ctx context.Context, edit Edit) (d action.Decision, accepted bool, err error) {
	p, err := e.trial(ctx, edit)
	if err != nil {
		return d, false, err
	}
	d = p.propose(ctx).Decision
	fine := d.Verdict == action.Allow && !d.Repeat || d.Verdict == action.Deny && !d.RetryAt.IsZero()
	lacksQuorum := d.Verdict == action.Hold && len(d.Approvers()) > 0 &&
		!slices.ContainsFunc(d.Reasons, func(r action.Reason) bool { return !slices.Contains(p.edit.trial.Rules, r.Rule) })
	if !fine && !lacksQuorum || len(d.Redacted) > 0 {
		return d, false, nil
	}
	r := store.EditRecord{By: edit.By, Via: edit.Via, Action: p.action, Rules: p.edit.trial.Rules}
	r.Note = e.maskNote(ctx, edit.Note)
	if r.Effect, err = plainjson.Marshal(p.effect); err != nil {
		return d, false, err
	}
	rules, _ := plainjson.Marshal(r.Rules) // strings always have a form
	err = e.db.Write(ctx, func(t *store.Tx) error {
		h, err := t.Unanswered(edit.Hold)
		if err == nil && h.Digest == p.binding.Digest {
			err = errors.New("the edit changes nothing: approve the hold instead")
		}
		if err == nil {
			t.Exec(`UPDATE holds SET state = ?, review = ?, reviewed = ?, edit = ?, rules = ? WHERE id = ?`, store.HoldApproved,
				store.ReviewEdited, t.Append(store.TypeEdit, h.ID, r), p.binding.Sum(), string(rules), h.ID)
		}
		return err
	})
	if err == nil && lacksQuorum { // after a crash here, the agent's next proposal makes that hold
		d = p.resume(ctx, &proposal{resumed: edit.Hold, edit: edited{queues: true}})
	}
	return d, err == nil, err
}

// onlyQueues reports whether a decision is to be dropped, since no agent has asked for it and it is no hold.
func (p *proposal) onlyQueues(r store.DecisionRecord) bool {
	return p.edit.queues && r.Decision.Verdict != action.Hold
}

// trial makes a dry proposal of the edited action, by the hold's agent, in its run and at its tier.
func (e *Engine) trial(ctx context.Context, edit Edit) (*proposal, error) {
	var h store.Hold
	var held struct {
		Action action.Action
		Agent  agentInput
	}
	if err := e.db.Read(ctx, func(t *store.Tx) (err error) {
		if h, err = t.Unanswered(edit.Hold); err != nil {
			return err
		}
		r, _ := t.Decision(h.ID)
		return json.Unmarshal(r.Input, &held)
	}); err != nil {
		return nil, err
	}
	params, err := decode(held.Action.Params)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(edit.Texts)) {
		if !rewriteAt(params, path, func(string) string { return edit.Texts[path] }) {
			return nil, fmt.Errorf("the held action has no text at %q", path)
		}
	}
	h.State, h.Rules = store.HoldApproved, sortedSet(append(h.Rules, edit.Rules...))
	return &proposal{
		Agent: &Agent{e, h.Actor, held.Agent.Tier, held.Agent.Sandboxed}, dry: true, edit: edited{trial: &h},
		raw: marshal(action.New(held.Action.Kind, params, held.Action.Key)),
	}, nil
}

// edited is what a proposal knows of a person's edit.
type edited struct {
	trial   *store.Hold    // the proposal only tries an edit, as if under this approval
	queues  bool           // the proposal only makes the hold that an edit needs
	holds   []string       // those whose edits have taken the place of what was proposed, one after another
	pending *action.Action // the edit, until it has done so
}

// followEdit puts the approval of an edit in place of the hold that bears on the proposal. Or else it finds that this
// hold was edited, so that the proposal must become that edit first.
func (p *proposal) followEdit(t *store.Tx, hold *store.Hold, holds *[]store.Hold) error {
	if p.edit.trial != nil {
		if hold.State != store.HoldRejected {
			*hold = *p.edit.trial
			hold.Edit = p.binding.Sum()
		}
		return nil
	}
	if hold.State == store.HoldApproved && hold.Edit != "" && !p.writtenByPerson(*hold) &&
		!slices.Contains(p.edit.holds, hold.ID) {
		var r store.EditRecord
		if !t.Payload(store.TypeEdit, hold.ID, &r) {
			return fmt.Errorf("hold %s has lost its edit", hold.ID)
		}
		p.edit.holds, p.edit.pending = append(p.edit.holds, hold.ID), &r.Action
		return nil
	}
	heldAnew := hold.State == store.HoldRejected || hold.Open() && p.writtenByPerson(*hold)
	for _, id := range p.edit.holds {
		h, _ := t.Hold(id)
		if h = p.rebind(t, h); h.State != store.HoldApproved { // since the first look
			return denial(action.RuleHoldEnded, fmt.Sprintf("hold %s is %s", h.ID, h.State), "propose the action anew")
		}
		// Under another bundle or configuration, this may no longer be what the person wrote and saw.
		if *holds = append(*holds, h); p.writtenByPerson(h) && !heldAnew {
			*hold = h
		}
	}
	return nil
}

// writtenByPerson reports whether the hold shows that a person wrote these very bytes, with this effect.
func (p *proposal) writtenByPerson(h store.Hold) bool { return h.Edit == p.binding.Sum() }

func (p *proposal) takeEdit(ctx context.Context) error {
	params, err := decode(p.edit.pending.Params)
	p.edit.pending, p.redacted = nil, nil
	if err != nil {
		return invalid(err)
	}
	return p.setAction(ctx, p.action.Kind, p.action.Key, params)
}
