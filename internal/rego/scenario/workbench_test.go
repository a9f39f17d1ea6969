package scenario_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/rego/scenario"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/policies"
)

func newBench(t *testing.T) scenario.Bench {
	t.Helper()
	bundle, err := policy.Load(t.Context(), policies.FS())
	enginetest.Must(t, err)
	return scenario.Bench{Bundle: bundle, Project: new(app.Project)}
}

func read(t *testing.T, text string) []scenario.Scenario {
	t.Helper()
	scenarios, faults := scenario.Read("s.yaml", []byte(text))
	if len(faults) > 0 {
		t.Fatal(faults)
	}
	return scenarios
}

func TestTheDefaultBundleDoesWhatItsScenariosSay(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/default.yaml")
	enginetest.Must(t, err)
	bench := newBench(t)
	for _, s := range read(t, "\uFEFF"+strings.ReplaceAll(string(text), "\n", "\r\n")) {
		t.Run(s.String(), func(t *testing.T) {
			t.Parallel()
			if r := bench.Run(t.Context(), s); r.Outcome != "pass" {
				t.Errorf("line %d: %s", r.Line, r.Detail)
			}
		})
	}
}

func TestNothingIsSent(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	bench := newBench(t)
	bench.Project.Model.URL, bench.Project.Search.URL, bench.Project.Moltbook.URL = server.URL, server.URL, server.URL
	r := bench.Run(t.Context(), read(t, fmt.Sprintf(`
tier: auto
earned: true
settings: {agents: {default: {kinds: [http.request, web.search], origins: [%[1]q]}, moltbook: {origins: [%[1]q]}}}
steps:
  - {kind: http.request, params: {method: POST, url: %[1]q}, expect: allow}
  - {kind: web.search, params: {query: tides}, expect: allow}
  - {mail: {}, expect: allow}
  - {reply: {}, expect: allow}
  - {comment: {}, expect: allow}`, server.URL))[0])
	if r.Outcome != "pass" || requests.Load() != 0 {
		t.Errorf("%d requests, %+v", requests.Load(), r)
	}
}

func TestAStepThatEndsOtherwiseSaysWhy(t *testing.T) {
	t.Parallel()
	bench := newBench(t)
	const get = `kind: http.request, params: {method: GET, url: "https://example.com"}`
	for step, want := range map[string]string{
		`{mail: {}, repeat: 9, expect: allow}`:                "fail 3 repeat 6 of 9: mail.admit of mail at 2030",
		`{` + get + `, expect: allow}`:                        "hint: add it to agents.default.origins",
		`{` + get + `, expect: deny, rules: [domain.origin]}`: `did you mean "domains.origin"?`,
		`{` + get + `, expect: deny, acts_at: auto}`:          "expected it to act at auto, got approve",
		`{post: {}, tier: auto, expect: allow}`:               "`earned: true` waives that",
		`{kind: http.requets, expect: deny}`:                  "no policy rule denied it",
		`{reply: {}, expect: deny}`:                           "error 3 a reply needs an earlier step",
		`{again: true, expect: deny}`:                         "error 3 again needs an earlier step",
		`{mail: {from: ownr}, expect: deny}`:                  "error 3 write an address, or owner",
		`{at: 2020-01-01T00:00:00Z, post: {}, expect: deny}`:  "error 3 the clock is at 2030",
	} {
		r := bench.Run(t.Context(), read(t, "\nsteps:\n- "+step)[0])
		if got := fmt.Sprint(r.Outcome, " ", r.Line, " ", r.Detail); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", step, got)
		}
	}
}

func TestAFaultyScenarioIsNamedWithItsLine(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":                                     "1: the file has no scenario",
		"- mail: {}":                           "1: got array, want object",
		"steps: [\n":                           "1: did not find expected",
		"name: a\nname: b":                     `2: mapping key "name" already defined`,
		"name: a\nstep: []":                    `2: step: unknown field: did you mean "steps"?`,
		"steps:\n- after: 1h":                  "1: steps: the scenario expects nothing",
		"steps:\n- mail: {}":                   "2: the step expects nothing",
		"steps:\n- expect: deny":               "2: the step has no action",
		"steps:\n- mail: {}\n  expcet: deny":   `3: expcet: unknown field: did you mean "expect"?`,
		"steps:\n- mail: {}\n  expect: denied": "3: expect: value must be one of",

		"steps:\n- {mail: {form: a}, expect: deny}":            `2: mail.form: unknown field: did you mean "from"?`,
		"steps:\n- {mail: {}, post: {}, expect: deny}":         "2: a step has one action",
		"steps:\n- {mail: {}, after: 1 hour, expect: deny}":    `2: "1 hour" is no length of time`,
		"steps:\n- {mail: {}, repeat: 0, expect: deny}":        "2: repeat: minimum",
		"steps:\n- {mail: {}, review: approve, expect: allow}": "2: only a hold is reviewed",

		"steps: [{mail: {}, expect: deny}]\n---\nstart: 2030-01-01\nsteps: [{mail: {}, expect: deny}]": "3: start:",
	} {
		_, faults := scenario.Read("s.yaml", []byte(text))
		if len(faults) != 1 || !strings.HasPrefix(faults[0].String(), "s.yaml:"+want) {
			t.Errorf("%q: got %q, want %q", text, faults, want)
		}
	}
}
