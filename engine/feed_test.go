package engine_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestTheFeedNamesWhoEditedSettledAndLiftedButNoText(t *testing.T) {
	t.Parallel()
	r, ctx := newRig(t, enginetest.Options{Files: withRule(`
marks contains {"scope": "agent", "name": "brake:b", "value": "private cause"} if {
	input.action.params.text == "private last"
}`)}), t.Context()
	held := r.held(post("private draft"))
	_, _, err := r.Engine.Edit(ctx, engine.Edit{
		Hold: held.ID, Texts: map[string]string{"/text": "private edit"}, Act: ledger.Act{By: "ana"},
	})
	must(t, err)
	r.Engine.Agent("bot", engine.Auto).Delegate("helper").Submit(ctx, post("private help"))
	r.answer(engine.Result{}, errors.New("private error"))
	lost := r.wantOutcome(r.submit(engine.Auto, post("private last")), action.Unknown)
	must(t, r.Ledger.RecordFinding(ctx, lost.ID, action.Happened, ledger.Act{By: "bo"}))
	must(t, r.Ledger.LiftFor(ctx, "bot", "b", ledger.Act{By: "cy"}))

	page, err := r.Ledger.Events(ctx, ledger.Cursor{}, ledger.Feed{All: true, Agent: "bot"})
	must(t, err)
	var got []string
	for _, e := range page.Events {
		got = append(got, strings.Join(strings.Fields(strings.Join(
			[]string{e.Type, e.Agent, e.Owner, string(e.Outcome), string(e.Finding), e.Name, e.By}, " ")), " "))
	}
	if want := []string{
		"decision bot", "edit bot ana", "decision bot-helper bot", "decision bot", "outcome bot unknown",
		"finding bot happened bo", "lift bot b cy",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if text, err := json.Marshal(page); err != nil || strings.Contains(string(text), "private") {
		t.Errorf("got %s, %v", text, err)
	}
}
