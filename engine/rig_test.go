package engine_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/policies"
)

var (
	must     = enginetest.Must
	operator = ledger.Act{By: "operator"}
)

// A note is the params of a kind that the default bundle has never heard of, and governs all the same.
type note struct {
	Text   string   `json:"text,omitempty"`  // prose
	Quote  string   `json:"quote,omitempty"` // untrusted
	URL    string   `json:"url,omitempty"`
	To     []string `json:"to,omitempty"`
	Thread string   `json:"thread,omitempty"`
	Amount float64  `json:"amount,omitempty"`
}

const noteSchema = `{"type": "object", "additionalProperties": false, "properties": {
	"text": {"type": "string"}, "quote": {"type": "string"}, "url": {"type": "string"},
	"to": {"type": "array"}, "thread": {"type": "string"}, "amount": {"type": "number"}}}`

// A board is the outside world: it keeps each note that reaches it.
type board struct {
	mu    sync.Mutex
	notes []note
	then  func(context.Context, engine.Permit) (engine.Result, error)
}

func (b *board) kinds() []engine.Kind {
	return []engine.Kind{
		{Name: "note.post", Schema: noteSchema, Adapter: b},
		{Name: "note.read", Schema: noteSchema, Adapter: b},
	}
}

func (*board) Describe(_ context.Context, a action.Action) (engine.Effect, error) {
	var n note
	err := json.Unmarshal(a.Params, &n)
	e := engine.Effect{Writes: a.Kind == "note.post", Recipients: n.To, Texts: []engine.Text{
		{Path: "/text", Text: n.Text, Prose: a.Kind == "note.post"},
		{Path: "/quote", Text: n.Quote, Untrusted: true},
		{Path: "/url", Text: n.URL},
	}}
	if n.Thread != "" {
		e.Subjects = map[string]string{"thread": n.Thread}
	}
	if n.URL != "" && err == nil {
		e.Origins = []string{""}
		e.Origins[0], err = engine.Origin(n.URL)
	}
	return e, err
}

func (b *board) Execute(ctx context.Context, p engine.Permit) (engine.Result, error) {
	var n note
	if err := p.Use(p.Kind(), &n); err != nil {
		return engine.Result{}, err
	}
	b.mu.Lock()
	b.notes = append(b.notes, n)
	then := b.then
	b.mu.Unlock()
	if then != nil {
		return then(ctx, p)
	}
	return engine.Result{Value: "posted"}, nil
}

func (b *board) answer(result engine.Result, err error) {
	b.then = func(context.Context, engine.Permit) (engine.Result, error) { return result, err }
}

type rig struct {
	*enginetest.Rig
	*board
	t testing.TB
}

// The agent bot has earned every tier; the agent novice has not.
const agents = `agents:
  bot: {kinds: [note.*], origins: ["https://api.example.com"], must_earn: false}
  other: {kinds: [note.*], must_earn: false}
  novice: {kinds: [note.*]}
`

func newRig(t testing.TB, o enginetest.Options) rig {
	t.Helper()
	b := &board{}
	o.Kinds, o.Settings = b.kinds(), agents+o.Settings
	return rig{enginetest.New(t, o), b, t}
}

func withRule(rego string) map[string]string {
	return map[string]string{"rules/mine.rego": "package writ.rules.mine\n\n" + rego}
}

// ownMain puts other rules in place of all the default bundle's.
func ownMain(rego string) map[string]string {
	files := map[string]string{}
	for _, pattern := range []string{"base/*.rego", "base/*/*.rego"} {
		names, _ := fs.Glob(policies.FS(), pattern)
		for _, name := range names {
			files[name] = "package unused"
		}
	}
	delete(files, "base/settings.rego")
	files["main.rego"] = "package writ\nneeds := {}\n" + rego
	return files
}

func post(text string) action.Action { return keyed(text, "") }

func keyed(text, key string) action.Action { return action.New("note.post", note{Text: text}, key) }

func (r rig) submit(tier engine.Tier, a action.Action) action.Decision {
	return r.Engine.Agent("bot", tier).Submit(r.t.Context(), a)
}

func rules(d action.Decision) []string {
	var names []string
	for _, r := range d.Reasons {
		names = append(names, r.Rule)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r rig) want(d action.Decision, verdict action.Verdict, because ...string) action.Decision {
	r.t.Helper()
	if d.Verdict != verdict || !slices.Equal(rules(d), because) {
		r.t.Fatalf("got %s %+v, want %s %v", d.Verdict, d.Reasons, verdict, because)
	}
	return d
}

func (r rig) wantOutcome(d action.Decision, outcome action.Outcome) action.Decision {
	r.t.Helper()
	if r.want(d, action.Allow); d.Outcome != outcome {
		r.t.Fatalf("outcome is %q (%s), want %q", d.Outcome, d.Error, outcome)
	}
	return d
}

func (r rig) wantEffects(n int) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.notes) != n {
		r.t.Fatalf("the adapter acted %d times, want %d: %+v", len(r.notes), n, r.notes)
	}
}

func (r rig) log() (entries []ledger.Entry) {
	r.t.Helper()
	for entry, err := range r.Ledger.Decisions(r.t.Context(), 0) {
		must(r.t, err)
		entries = append(entries, entry)
	}
	return entries
}

func (r rig) wantNowhere(secret string) {
	r.t.Helper()
	if strings.Contains(strings.ToLower(enginetest.Stored(r.t, r.Path)), strings.ToLower(secret)) {
		r.t.Errorf("the ledger holds %q", secret)
	}
}

// exec changes the ledger behind the engine's back.
func (r rig) exec(statement string) {
	r.t.Helper()
	enginetest.Exec(r.t, r.Path, statement)
}

// refuse makes the database itself refuse a type of record, until repair is called.
func (r rig) refuse(kind string) (repair func()) {
	r.t.Helper()
	if enginetest.IsPostgres(r.Path) {
		r.exec(`ALTER TABLE records ADD CONSTRAINT "no room" CHECK (type != '` + kind + `') NOT VALID`)
		return func() { r.exec(`ALTER TABLE records DROP CONSTRAINT "no room"`) }
	}
	r.exec(`CREATE TRIGGER full BEFORE INSERT ON records WHEN new.type = '` + kind + `'
		BEGIN SELECT raise(FAIL, 'no room'); END`)
	return func() { r.exec(`DROP TRIGGER full`) }
}

func (r rig) wantVerified() {
	r.t.Helper()
	_, err := r.Ledger.Verify(r.t.Context(), "")
	must(r.t, err)
}
