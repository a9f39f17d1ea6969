package speed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/text"
)

// No request is sent to it: see [dry].
const origin = "https://api.example.com"

// settings lets the agent default write to an origin, under a limit that is read and charged, and never reached.
func settings(origin string) string {
	return fmt.Sprintf(`
agents: {default: {origins: [%q], must_earn: false}}
limits:
  notes: {kinds: [http.request], per: agent, max: 1000000000, window: 24h}
`, origin)
}

// The prose holds no finding. As real prose does, it holds words that begin like one: secretary, risk-free, Asia, new.
const paragraph = "The review is on Tuesday at ten, and Ana will bring the figures for the last quarter. " +
	"Her secretary has booked the room on the third floor, since the new one is closed for maintenance. " +
	"Sales in Asia rose by 12 per cent, which you can see in the second table; the rest of the report is unchanged. " +
	"No plan is risk-free, so please do not ignore the notes at the end, and write to me if anything is unclear.\n"

func prose(size int) string { return strings.Repeat(paragraph, size/len(paragraph)+1)[:size] }

func note(origin, body string) []byte {
	params := action.HTTPRequestParams{Method: "POST", URL: origin + "/notes", Body: body}
	data, _ := json.Marshal(action.New(action.HTTPRequest, params, "")) // these types always have a form
	return data
}

var usual = note(origin, prose(1000))

// dry describes a request as the real adapter does, and sends nothing.
type dry struct {
	engine.Adapter
	recipients []string
}

func (d dry) Describe(ctx context.Context, a action.Action) (engine.Effect, error) {
	effect, err := d.Adapter.Describe(ctx, a)
	effect.Recipients = d.recipients
	return effect, err
}

type permitTime struct{}

func (dry) Execute(ctx context.Context, _ engine.Permit) (engine.Result, error) {
	*ctx.Value(permitTime{}).(*time.Time) = time.Now()
	return engine.Result{Value: action.HTTPRequestResult{Status: 204}}, nil
}

type rig struct {
	*enginetest.Rig
	b     *testing.B
	agent *engine.Agent
}

func newRig(b *testing.B, o enginetest.Options, recipients ...string) rig {
	o.Settings, o.Kinds = settings(origin)+o.Settings, web.Kinds(new(egress.Client))
	o.Kinds[0].Adapter = dry{o.Kinds[0].Adapter, recipients}
	r := enginetest.New(b, o)
	return rig{r, b, r.Engine.Agent("default", engine.Guarded)}
}

// deciding is a whole decision, from the action's bytes to the verdict, with no commit.
func (r rig) deciding(proposal []byte) side {
	return timed(func() {
		if d, _ := r.agent.DecideJSON(r.b.Context(), proposal); d.Verdict != action.Allow {
			r.b.Fatalf("got %+v", d)
		}
	})
}

type input map[string]json.RawMessage

// inputs returns the input of the queries mask, needs and decision, as the engine has each for the usual action.
func (r rig) inputs() (masked, early, whole input) {
	_, recorded := r.agent.DecideJSON(r.b.Context(), usual)
	must(r.b, json.Unmarshal(recorded, &whole))
	early = maps.Clone(whole)
	delete(early, "usage")
	delete(early, "parties")
	folded := text.NewBatch("http.request", "", "body", prose(1000), "method", "POST", "url", origin+"/notes").Folded
	effect, err := json.Marshal(map[string][]engine.Text{"texts": {{Folded: folded}}})
	must(r.b, err)
	return input{"effect": effect}, early, whole
}

// evaluating is policy's part of a decision: the queries, from the JSON of their inputs to their answers.
func (r rig) evaluating() side {
	bundle, err := policy.Load(r.b.Context(), enginetest.Bundle(r.b, settings(origin), nil))
	must(r.b, err)
	masked, _, whole := r.inputs()
	ask := func(e *policy.Evaluation, q policy.Query, from input, fields ...string) (answer map[string]any) {
		for _, name := range fields {
			must(r.b, e.Set(name, from[name]))
		}
		must(r.b, e.Ask(r.b.Context(), q, &answer))
		return answer
	}
	return timed(func() {
		ask(bundle.Begin(), policy.Mask, masked, "effect")
		e := bundle.Begin()
		must(r.b, errors.Join(e.Set("action", whole["action"]), e.Set("effect", whole["effect"]), e.Scan(r.b.Context())))
		ask(e, policy.Needs, whole, "now", "agent", "approval", "facts")
		if answer := ask(e, policy.Decision, whole, "usage", "parties"); answer["verdict"] != "allow" {
			r.b.Fatalf("got %v", answer)
		}
	})
}

// submit carries the usual action out, and says how long its permit took to come.
func (r rig) submit() time.Duration {
	var permitted time.Time
	ctx, start := context.WithValue(r.b.Context(), permitTime{}, &permitted), time.Now()
	if d := r.agent.SubmitJSON(ctx, usual); d.Outcome != action.Done {
		r.b.Errorf("got %+v", d)
	}
	return permitted.Sub(start)
}
