package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/internal/plainjson"
)

// execute carries out an allow that is already committed, and adds the outcome to d. A crash anywhere in here leaves
// the action started; once its lease lapses, a write is unknown and a read is failed.
func (p *proposal) execute(ctx context.Context, d *action.Decision) {
	result, err := p.perform(ctx, d.ID)
	ctx = context.WithoutCancel(ctx) // what happened must be recorded, whoever has stopped waiting

	o := store.OutcomeRecord{Outcome: action.Done}
	if err != nil {
		o = store.OutcomeRecord{
			Outcome: action.Failed, Permanent: errors.Is(err, ErrRefused), Unsent: errors.Is(err, ErrNotSent),
		}
		if p.writes() && !o.Permanent && !errors.Is(err, ErrNotDone) {
			o.Outcome = action.Unknown
		}
		o.Error = p.engine.maskMessage(ctx, fmt.Sprint(withoutPersonal(err.Error(), p.answer.Mask)))
	}
	returned, err := p.maskResult(ctx, result, &o)
	if err != nil && o.Outcome == action.Done {
		o.Error = p.engine.maskMessage(ctx, "its result could not be kept: "+err.Error())
		if !p.writes() {
			o.Outcome = action.Failed
		}
	}

	plan := store.For() // a decision that overlaps most outcomes is as good as one that came before
	if len(o.Facts) > 0 || d.Approval != "" {
		plan = p.plan()
	}
	if err := p.engine.db.WriteAs(ctx, plan.Blind(), func(t *store.Tx) error {
		p.recordOutcome(t, d, o)
		return nil
	}); err != nil {
		// Say what the ledger will say once the lease has lapsed.
		cause := fmt.Sprintf("the outcome %s was not recorded: %v", o.Outcome, err)
		returned, o = nil, store.OutcomeRecord{Outcome: action.Failed, Error: cause}
		if p.writes() {
			o.Outcome = action.Unknown
		}
	}
	d.Outcome, d.Result, d.Error, d.Permanent = o.Outcome, returned, o.Error, o.Permanent
}

// perform hands the adapter its permit, and keeps the lease alive for as long as the adapter works.
func (p *proposal) perform(ctx context.Context, id string) (Result, error) {
	if p.engine.db.StopFileExists() { // the stop came while this process held the lock, or was paused
		return Result{}, fmt.Errorf("%w: %w", ErrNotSent, errStopped)
	}
	g := &permitState{action: p.action, effect: p.effect, writes: p.writes()}
	if p.effect.Verbatim {
		g.action.Params = p.unmasked
	}
	for _, origin := range p.answer.Private {
		if slices.Contains(p.effect.Origins, origin) {
			g.private = append(g.private, origin)
		}
	}
	defer g.state.Store(permitEnded)

	work, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop := cancel
	if p.writes() { // to cut it short would leave its outcome unknown
		stop = func(error) {}
	}
	defer p.engine.lease.cover(id, p.actor, stop)()
	return recovering(work, p.engine.kinds[p.action.Kind].adapter.Execute, Permit{g})
}

// A larger result stands in the record by its digest and size, unless a key may call for it again.
const maxKeptResult = 1 << 20

// maskResult puts the result and facts in o as they are stored, with all credentials masked. It returns the result as
// the proposer gets it, without only Writ's own.
func (p *proposal) maskResult(ctx context.Context, result Result, o *store.OutcomeRecord) (json.RawMessage, error) {
	data, err := plainjson.Marshal(result.Value)
	if err != nil {
		return nil, err
	}
	values, kept := []any{nil}, len(data) <= maxKeptResult || p.action.Key != ""
	if kept {
		values[0] = json.RawMessage(data)
	}
	for _, f := range result.Facts {
		if !p.scopes().Has(f.Scope) {
			return nil, fmt.Errorf("the adapter set a fact in the scope %q, which its effect did not name", f.Scope)
		}
		values = append(values, f.Name, f.Value)
	}
	m, err := p.engine.mask(ctx, values)
	if err != nil || !kept {
		o.Unscanned = &store.Unscanned{Digest: store.Digest(data), Size: len(data)}
	}
	if err != nil {
		return nil, err
	}
	stored, _ := m.value.([]any)
	for i, f := range result.Facts {
		fact := store.Fact{Scope: f.Scope, TTL: f.TTL.Seconds(), Once: f.Once}
		fact.Name, _ = stored[1+2*i].(string)
		if fact.Value, err = plainjson.Marshal(stored[2+2*i]); err != nil {
			return nil, err
		}
		o.Facts = append(o.Facts, fact)
	}
	if result.Value == nil || o.Outcome != action.Done {
		return nil, nil
	} else if !kept {
		return p.maskUnkept(data)
	}
	if o.Result, err = plainjson.Marshal(withoutPersonal(stored[0], p.answer.Mask)); err != nil {
		return nil, err
	}
	withoutSecrets, _ := m.withoutSecrets.([]any)
	return plainjson.Marshal(withoutPersonal(withoutSecrets[0], p.answer.Mask))
}

// maskUnkept masks what the proposer must not see. Policy need not read it, since it is not stored.
func (p *proposal) maskUnkept(data json.RawMessage) (json.RawMessage, error) {
	if len(p.answer.Mask) == 0 && utf8.Valid(data) { // most have nothing to mask, and need not be written anew
		texts := plainjson.Texts(data)
		if masked, _ := p.engine.maskSecrets(texts); slices.Equal(masked, texts) {
			return data, nil
		}
	}
	tree, err := decode(data)
	if err != nil {
		return nil, err
	}
	masked, _ := p.engine.maskSecrets(stringsOf(tree))
	tree, _ = withStrings(tree, masked, func(int) bool { return false })
	return plainjson.Marshal(withoutPersonal(tree, p.answer.Mask))
}

func (p *proposal) recordOutcome(t *store.Tx, d *action.Decision, o store.OutcomeRecord) {
	t.RecordOutcome(d.ID, o)
	for _, f := range o.Facts {
		t.SetFact(p.scopes(), f)
	}
	if o.Outcome == action.Done && p.answer.Counts {
		t.Count(p.actor.Agent, store.TallyActions+d.Tier)
	}
	// Nothing came of the approval, and the key ties the next try to the same bytes.
	if o.Outcome == action.Failed && d.Approval != "" && p.action.Key != "" {
		t.SetHold(d.Approval, store.HoldApproved)
	}
}
