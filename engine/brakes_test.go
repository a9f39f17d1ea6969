package engine_test

import (
	"slices"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// observe has the adapter report facts about an agent.
func (r rig) observe(a *engine.Agent, facts map[string]any) {
	r.t.Helper()
	var result engine.Result
	for name, value := range facts {
		result.Facts = append(result.Facts, engine.Fact{Scope: engine.ScopeAgent, Name: name, Value: value})
	}
	r.answer(result, nil)
	r.wantOutcome(a.Submit(r.t.Context(), action.New("note.read", note{}, "")), action.Done)
	r.answer(engine.Result{}, nil)
}

func TestStatusShowsAnAgentsOwnBrakesAndNotes(t *testing.T) {
	r := newRig(t, enginetest.Options{Files: withRule(`notes contains input.facts.agent.mood`)})
	bot := r.Engine.Agent("bot", engine.Auto)
	r.observe(bot, map[string]any{"brake:key": engine.Brake{Cause: "refused"}, "mood": "calm"})
	r.want(bot.Submit(t.Context(), post("a")), action.Deny, "brakes.key")
	r.wantEffects(1)

	s, err := bot.Status(t.Context())
	must(t, err)
	brakes := []engine.Brake{{Name: "key", Cause: "refused"}}
	if !slices.Equal(s.Brakes, brakes) || !slices.Equal(s.Notes, []string{"calm"}) {
		t.Errorf("bot has %+v and %q", s.Brakes, s.Notes)
	}
	s, err = r.Engine.Agent("other", engine.Auto).Status(t.Context())
	if must(t, err); s.Brakes == nil || s.Notes == nil || len(s.Brakes)+len(s.Notes) > 0 {
		t.Errorf("other has %#v and %#v, want empty lists", s.Brakes, s.Notes)
	}
}

func TestLiftTakesOffOneBrakeAndIsRecorded(t *testing.T) {
	r := newRig(t, enginetest.Options{Files: withRule(`marks contains {"scope": "run", "name": "brake:key", "value": 1}`)})
	bot, other := r.Engine.Agent("bot", engine.Auto), r.Engine.Agent("other", engine.Auto)
	r.observe(bot, map[string]any{"brake:key": 1, "brake:keys": 1, "key": 1})
	r.observe(other, map[string]any{"brake:key": 1})

	for _, step := range []struct {
		brake string
		want  []string
	}{{"%", nil}, {"key", []string{"bot", "other"}}, {"key", nil}} {
		agents, err := r.Ledger.Lift(t.Context(), step.brake, operator)
		if must(t, err); !slices.Equal(agents, step.want) {
			t.Errorf("lifted %q from %q, want %q", step.brake, agents, step.want)
		}
	}
	got := r.seen(bot, "facts", note{})
	if got != `{"run":{"brake:key":1},"agent":{"brake:keys":1,"key":1},"subjects":{}}` {
		t.Errorf("policy sees %s", got)
	}
	r.want(bot.Submit(t.Context(), post("a")), action.Deny, "brakes.keys")
	r.wantOutcome(other.Submit(t.Context(), post("a")), action.Done)

	refs := enginetest.Query(t, r.Path, `SELECT ref FROM records WHERE type = 'lift' ORDER BY seq`)
	if !slices.Equal(refs, []string{"bot/key", "other/key"}) {
		t.Errorf("the chain has the lifts %q", refs)
	}
	r.wantVerified()
}
