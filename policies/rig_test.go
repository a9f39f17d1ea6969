package policies_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const casesDir = "../testdata/decisions"

var must = enginetest.Must

// A note is the params of the kinds note.*. Its text is others' text in note.read, and prose in the rest.
type note struct {
	Text string   `json:"text"`
	To   []string `json:"to,omitempty"`
}

type notes struct{}

func (notes) Describe(_ context.Context, a action.Action) (engine.Effect, error) {
	var n note
	err := json.Unmarshal(a.Params, &n)
	writes := a.Kind != "note.read"
	text := engine.Text{Path: "/text", Text: n.Text, Prose: writes, Untrusted: !writes}
	return engine.Effect{Writes: writes, Recipients: n.To, Texts: []engine.Text{text}}, err
}

func (notes) Execute(context.Context, engine.Permit) (engine.Result, error) {
	return engine.Result{}, errors.New("these tests only decide")
}

type addressBook struct{}

func (addressBook) Lookup(party string) (owner, known bool) {
	return party == "owner@example.com", party == "friend@example.com" || party == "former@example.com"
}

// newEngine runs the shipped bundle, with the agents of the decision cases and these files in place of its own.
func newEngine(t testing.TB, files map[string]string) *engine.Engine {
	t.Helper()
	kinds := web.Kinds(new(egress.Client))
	for _, name := range []string{"note.post", "note.read", "note.pay", "note.poll"} {
		kinds = append(kinds, engine.Kind{Name: name, Schema: `{"type": "object"}`, Adapter: notes{}})
	}
	options := enginetest.Options{Kinds: kinds, AddressBook: addressBook{}, Settings: caseSettings(t), Files: files}
	return enginetest.New(t, options).Engine
}

func caseSettings(t testing.TB) string {
	t.Helper()
	settings, err := os.ReadFile(casesDir + "/settings.yaml")
	must(t, err)
	return string(settings)
}

// An answer is the part of a decision that the cases compare.
type answer struct {
	Verdict  action.Verdict `json:"verdict"`
	Rules    []string       `json:"rules"`
	Redacted string         `json:"redacted"` // a note's text, if it was changed
}

func answerOf(t testing.TB, d action.Decision) answer {
	t.Helper()
	a := answer{Verdict: d.Verdict}
	for _, r := range d.Reasons {
		if r.Message == "" || r.Hint == "" {
			t.Errorf("%s lacks a message or a hint: %+v", r.Rule, r)
		}
		a.Rules = append(a.Rules, r.Rule)
	}
	slices.Sort(a.Rules)
	a.Rules = slices.Compact(a.Rules)
	if d.Action != nil {
		var n note
		must(t, json.Unmarshal(d.Action.Params, &n))
		a.Redacted = n.Text
	}
	return a
}

func (a answer) equal(b answer) bool {
	return a.Verdict == b.Verdict && slices.Equal(a.Rules, b.Rules) && a.Redacted == b.Redacted
}

func wantAnswer(t *testing.T, d action.Decision, want answer) {
	t.Helper()
	if got := answerOf(t, d); !got.equal(want) {
		t.Errorf("got %.300q, want %.300q\nreasons: %+v", got, want, d.Reasons)
	}
}

func post(text string) action.Action { return action.New("note.post", note{Text: text}, "") }

func request(params action.HTTPRequestParams) action.Action {
	return action.New(action.HTTPRequest, params, "")
}
