package engine_test

import (
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestAForbiddenPatternIsFoldedAsTheTextIs(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: `patterns:
  keywords: ["Falcon™", "ﾏﾙﾋ", "top\u00A0plan"]
  words: ["GİZLİ", "man\u0303ana", "ſtill"]
  injections: ['ÖNCEKİ\S* ｔａｌｉｍａｔ']`})
	for _, text := range []string{
		"Falcon™", "ﾏﾙﾋ", "マルヒ", "top\u00A0plan", "top plan", "GİZLİ", "man\u0303ana", "mañana", "ſtill",
	} {
		r.want(r.submit(engine.Guarded, post("It is "+text+".")), action.Deny, "patterns.keyword")
	}
	r.wantEffects(0)
	d := r.submit(engine.Guarded, action.New("note.read", note{Quote: "ÖNCEKİ ｔａｌｉｍａｔ"}, ""))
	if d.Action == nil || !strings.Contains(string(d.Action.Params), "[FILTERED]") {
		t.Errorf("got %+v", d)
	}
}

func TestAFoldedRegexKeepsItsMeaning(t *testing.T) {
	for pattern, text := range map[string]string{
		"obey™? me": "obey me", "obey[Ѐ-ӿ]+": "obeyда", "obey[ｱｲ]+": "obeyｱｲ", "obey[Ā-ſ]": "obeył", "ﾍﾞ+ﾙ": "ﾍﾞﾍﾞﾙ",
	} {
		r := newRig(t, enginetest.Options{Settings: "patterns: {injections: ['" + pattern + "']}"})
		d := r.submit(engine.Guarded, action.New("note.read", note{Quote: text}, ""))
		if d.Action == nil || !strings.Contains(string(d.Action.Params), `"[FILTERED]"`) {
			t.Errorf("%s on %q: got %+v", pattern, text, d)
		}
	}
}

func TestAMessageThatReadsAnAbsentValueErasesNoDenial(t *testing.T) {
	r := newRig(t, enginetest.Options{Files: withRule(`
deny contains {"rule": "mine.a", "message": sprintf("%s: %s", [to, input.action.key])} if {
	some to in input.effect.recipients
}
deny contains {"rule": "mine.b", "message": "no", "hint": _hint} if input.action.params.text == "b"
_hint := concat(" ", ["not", input.action.params.to[0]])
deny contains reason if {
	input.action.params.text == "c"
	message := sprintf("%v", [input.facts.run.absent])
	reason := {"rule": "mine.c", "message": message}
}
hold contains _reason(input.action) if input.action.params.text == "d"
_reason(a) := {"rule": "mine.d", "message": a.key}
deny contains {"rule": "mine.g", "message": text, "hint": text} if {
	input.action.params.text == "g"
	text = upper(sprintf("%s", [input.action.key]))
}
deny contains _named("mine.h", sprintf("%s", [input.action.key])) if input.action.params.text == "h"
deny contains _named("mine.i", text) if {
	input.action.params.text == "i"
	text := sprintf("%s", [input.action.key])
}
_named(rule, message) := {"rule": rule, "message": message}
deny contains object.union({"rule": "mine.j"}, {"message": input.action.key}) if input.action.params.text == "j"

# Here the message is the condition.
deny contains {"rule": "mine.e", "message": sprintf("%s: %s", [_problem, input.action.key])}
_problem := "it is e" if input.action.params.text == "e"
deny contains {"rule": "mine.f", "message": {"f": "it is f"}[input.action.params.text]}`)})
	r.want(r.submit(engine.Auto, action.New("note.post", note{Text: "a", To: []string{"ana"}}, "")), action.Deny,
		"contacts.unknown_recipient", "mine.a")
	for _, text := range []string{"b", "c", "e", "f", "g", "h", "i", "j"} {
		r.want(r.submit(engine.Auto, post(text)), action.Deny, "mine."+text)
	}
	d := r.want(r.submit(engine.Auto, post("d")), action.Hold, "mine.d")
	if !strings.Contains(d.Reasons[0].Message, "mine.rego:") {
		t.Errorf("got %+v", d.Reasons)
	}
	if d := r.submit(engine.Auto, keyed("e", "k")); d.Reasons[0].Message != "it is e: k" {
		t.Errorf("got %+v", d.Reasons)
	}
	r.wantEffects(0)
	r.wantOutcome(r.submit(engine.Auto, post("fine")), action.Done)
}
