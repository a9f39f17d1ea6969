package speed

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/text"
)

// Writ does not compile a bundle's tests, so opa need not either.
var stockBundle = []string{"--bundle", "policies", "--ignore", "*_test.rego"}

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

func (with *builds) decision(b *testing.B) []row {
	r, address := newRig(b, enginetest.Options{}), freeAddress(b)
	newProject(b, with.ours(b), origin).serve(address, "opa", append([]string{"run", "--server", "--addr", address,
		"--skip-version-check", "--log-level", "error", "--log-level-request", "debug", "--optimize-store-for-read-speed",
	}, stockBundle...)...)
	stock := dial(b, address, "none")

	masked, early, whole := r.inputs()
	query := func(name string, input any, want string) func() error {
		body, err := json.Marshal(map[string]any{"input": input})
		must(b, err)
		return func() error { return stock.post("/v1/data/writ/"+name, body, want) }
	}
	mask, needs, verdict := query("mask", masked, `"redact":[]`), query("needs", early, "limits.notes"),
		query("decision", whole, allowed)

	ms := interleave(b, often(r.deciding(another)), with.worker(b, "decision"),
		often(timed(func() { must(b, errors.Join(mask(), needs(), verdict())) })))
	return []row{
		{"a decision; " + release, ms[0], ms[1], "ms", timesFaster(3)},
		{"  the same; opa run --server", ms[0], ms[2], "ms", atMost(0.5)},
	}
}

// evaluating is a process of opa that decides on a recorded input.
func (p project) evaluating(input []byte) side {
	eval := slices.Concat([]string{"eval", "--stdin-input", "--format", "raw", "data.writ.decision"}, stockBundle)
	return timed(func() { must(p.b, expect(p.run(input, "opa", eval...), allowed)) })
}
