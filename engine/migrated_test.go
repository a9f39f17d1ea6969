package engine_test

import (
	"context"
	"errors"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// later is the board as a later release describes it.
type later struct {
	*board
	change func(*engine.Effect)
}

func (l later) Describe(ctx context.Context, a action.Action) (engine.Effect, error) {
	e, err := l.board.Describe(ctx, a)
	l.change(&e)
	return e, err
}

func TestHoldsAndUnknownWritesOfTheFirstFormatStillCount(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	pending, edited := r.held(post("pending")), r.held(post("draft"))
	for _, text := range []string{"approved", "moved"} {
		must(t, r.Ledger.Approve(t.Context(), r.held(post(text)).ID, operator))
	}
	_, accepted, err := r.Engine.Edit(t.Context(), engine.Edit{Hold: edited.ID, Texts: map[string]string{"/text": "mine"}})
	if must(t, err); !accepted {
		t.Fatal("the edit was not accepted")
	}
	r.answer(engine.Result{}, errors.New("no answer came"))
	r.wantOutcome(r.submit(engine.Auto, post("unknown")), action.Unknown)
	r.answer(engine.Result{}, nil)
	must(t, r.Ledger.Close())
	r.exec(`DROP INDEX allowed_unknown; ALTER TABLE allowed DROP COLUMN content; ALTER TABLE allowed DROP COLUMN keyed;
		ALTER TABLE allowed DROP COLUMN unsent; ALTER TABLE runners DROP COLUMN tier;
		ALTER TABLE runners DROP COLUMN command; ALTER TABLE tokens DROP COLUMN runs;
		UPDATE head SET version = 1`)

	r.Rig = enginetest.New(t, enginetest.Options{Ledger: r.Path, Settings: agents, Kinds: []engine.Kind{{
		Name: "note.post", Schema: noteSchema, Adapter: later{r.board, func(e *engine.Effect) {
			if e.Texts[0].Text == "moved" {
				e.Texts[0].Text = "not what was shown"
			}
			e.Texts = append(e.Texts, engine.Text{Path: "/amount", Text: "0"})
		}},
	}}})
	r.want(r.submit(engine.Auto, post("unknown")), action.Hold, "brakes.repeat")
	r.want(r.submit(engine.Approve, post("moved")), action.Hold, "autonomy.approve")
	if d := r.submit(engine.Approve, post("pending")); d.ID != pending.ID {
		t.Errorf("got %+v", d)
	}
	r.wantEffects(1)
	must(t, r.Ledger.Approve(t.Context(), pending.ID, operator))
	for _, text := range []string{"pending", "approved", "draft"} {
		r.wantOutcome(r.submit(engine.Approve, post(text)), action.Done)
		r.want(r.submit(engine.Approve, post(text)), action.Hold, "autonomy.approve")
	}
	if r.wantEffects(4); r.notes[3].Text != "mine" {
		t.Errorf("sent were %+v", r.notes)
	}
	r.wantVerified()
}

func TestATokenOfTheSecondFormatStillCountsAndNamesNoRuns(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	issue := func(runs bool) string {
		token := ledger.Token{Kind: ledger.TokenAgent, Name: "a", Runs: runs}
		_, secret, err := r.Ledger.Issue(t.Context(), token, 0, operator)
		must(t, err)
		return secret
	}
	old := issue(false)
	must(t, r.Ledger.Close())
	r.exec(`ALTER TABLE tokens DROP COLUMN runs; UPDATE head SET version = 2`)

	r.Rig = enginetest.New(t, enginetest.Options{Ledger: r.Path})
	for secret, runs := range map[string]bool{old: false, issue(true): true} {
		if got, err := r.Ledger.Token(t.Context(), ledger.TokenAgent, secret); err != nil || got.Runs != runs {
			t.Errorf("got %+v, %v, want Runs to be %t", got, err, runs)
		}
	}
	r.wantVerified()
}
