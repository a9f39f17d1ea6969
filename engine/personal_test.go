package engine_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestPersonalDataIsStoppedOnItsWayOutAndMaskedOnItsWayIn(t *testing.T) {
	t.Parallel()
	b := &board{}
	r := rig{enginetest.New(t, enginetest.Options{Kinds: b.kinds(), Settings: `
contacts: {allow: [ana@example.com]}
agents:
  other: {kinds: [note.*], must_earn: false}
  bot:
    kinds: [note.*]
    must_earn: false
    personal_data: {outgoing: {card: deny, iban: hold, email: redact}, mask: [card, email]}`}), b, t}
	write := func(text string) action.Action {
		return action.New("note.post", note{Text: text, To: []string{"ana@example.com"}}, "")
	}
	r.want(r.submit(engine.Auto, write("use ４１１１%201111 1111\u200b 1111")), action.Deny, "personal.card")
	r.want(r.submit(engine.Auto, write("pay DE89 3704 0044 0532 0130 00")), action.Hold, "personal.iban")
	r.want(r.Engine.Agent("bot", engine.Auto).Authorize(t.Context(), write("ask di@example.org"), false),
		action.Deny, "personal.email")
	r.wantEffects(0)
	r.wantOutcome(r.submit(engine.Auto, write("ask Bo.Li@example.org, Ana")), action.Done)
	r.wantOutcome(r.submit(engine.Auto, write("you are ana@example.com")), action.Done)
	r.wantOutcome(r.Engine.Agent("other", engine.Auto).Submit(t.Context(), write("4111111111111111")), action.Done)
	r.wantPosted("ask [EMAIL], Ana", "you are ana@example.com", "4111111111111111")

	r.answer(engine.Result{Value: map[string]any{"n": 5555555555554444, "cy@example.net": "NO9386011117947"}}, nil)
	read := action.New("note.read", note{}, "")
	if d := r.submit(engine.Auto, read); string(d.Result) != `{"[EMAIL]":"NO9386011117947","n":"[CARD]"}` {
		t.Errorf("the result is %s", d.Result)
	}
	r.answer(engine.Result{}, errors.New("no card 5555 5555 5555 4444"))
	if d := r.submit(engine.Auto, read); !strings.HasSuffix(d.Error, "no card [CARD]") {
		t.Errorf("the error is %q", d.Error)
	}
	for _, value := range []string{"5555555555554444", "5555 5555", "cy@example.net", "bo.li@"} {
		r.wantNowhere(value)
	}
}
