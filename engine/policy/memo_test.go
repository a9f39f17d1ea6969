package policy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// answering loads a bundle whose decision is the value of the rule value, or "none".
func answering(t *testing.T, rules string) *policy.Bundle {
	t.Helper()
	b, err := policy.Load(t.Context(), fstest.MapFS{
		"main.rego": {Data: []byte("package writ\nneeds := {}\nmask := {}\n" +
			`decision := {"value": data.mine.value} if true else := {"value": "none"}`)},
		"mine.rego": {Data: []byte("package mine\n" + rules)},
		"deep.rego": {Data: []byte("package deep.a\nnow := input.now")},
	})
	enginetest.Must(t, err)
	return b
}

// valueAfter sets fields, given as names and values in turn, and asks.
func valueAfter(t *testing.T, e *policy.Evaluation, fields ...any) (string, error) {
	t.Helper()
	for i := 0; i < len(fields); i += 2 {
		if err := e.Set(fields[i].(string), fields[i+1]); err != nil {
			return "", err
		}
	}
	var answer struct{ Value string }
	err := e.Ask(t.Context(), policy.Decision, &answer)
	return answer.Value, err
}

func wantValue(t *testing.T, want string, e *policy.Evaluation, fields ...any) {
	t.Helper()
	if got, err := valueAfter(t, e, fields...); got != want || err != nil {
		t.Errorf("after %v: got %q, %v, want %q", fields, got, err, want)
	}
}

func TestNoValueOutlivesTheInputThatItCameFrom(t *testing.T) {
	for name, rules := range map[string]string{
		"a field":           `value := input.now`,
		"the whole input":   `value := object.get(input, "now", "none")`,
		"a variable":        `value := all.now if all := input`,
		"any field":         `value := input[field] if startswith(field, "n")`,
		"an import":         "import input.now\nvalue := now",
		"another rule":      "value := _now\n_now := input.now",
		"a function":        "value := f(1)\nf(_) := input.now",
		"an else":           `value := "never" if false else := input.now`,
		"a function's else": "value := f(1)\nf(x) := \"never\" if x == 0 else := input.now",
		"a default":         "default value := \"none\"\nvalue := input.now",
		"a set":             "value := max(_all)\n_all contains input.now",
		"one key":           "value := _all.a\n_all[k] := input.now if some k in [\"a\"]",
		"a nested key":      "value := _all.a.b\n_all[k].c := 1 if some k in [\"a\"]\n_all.a.b := input.now",
		"any package":       `value := data.deep[_].now`,
		"a whole package":   `value := object.get(data.deep, ["a", "now"], "none")`,
		"a negation":        "value := t if { some t in [\"1\", \"2\"]; not _other(t) }\n_other(t) if not input.now == t",
		"an every":          `value := t if { some t in ["1", "2"]; every x in [t] { x == input.now } }`,
		"a template":        `value := $"{input.now}" if _set` + "\n_set if input.now",
		"a with":            "value := v if v := _kind with input.action.kind as input.now\n_kind := input.action.kind",
		"a mock":            "value := v if v := lower(\"\") with lower as f\nf(_) := input.now",
	} {
		t.Run(name, func(t *testing.T) {
			b := answering(t, rules)
			e := b.Begin()
			wantValue(t, "none", e)
			wantValue(t, "1", e, "now", "1")
			wantValue(t, "2", e, "now", "2")
			wantValue(t, "1", b.Begin(), "now", "1")
			wantValue(t, "none", b.Begin())
		})
	}
}

func TestAValueUnderWithIsNotTheRulesOwn(t *testing.T) {
	b := answering(t, `_kind := input.action.kind
value := concat(" ", [before, _kind, after]) if {
	input.now
	before := _kind with input.action.kind as "x"
	_kind
	after := _kind with input.action.kind as "y"
}`)
	for range 2 {
		wantValue(t, "x a y", b.Begin(), "now", "1", "action", map[string]string{"kind": "a"})
	}
}

func TestConcurrentEvaluationsHaveTheirOwnValues(t *testing.T) {
	b := answering(t,
		`value := sprintf("%v %v %v %v", [input.action.kind, input.effect.writes, input.agent.name, input.agent.tier])`)
	var askers sync.WaitGroup
	for range 4 {
		askers.Go(func() {
			for i := range 600 {
				kind, writes, tier, name := fmt.Sprint(i%2), i/2%2 == 0, fmt.Sprint(i/4%2), fmt.Sprint(i/8)
				wantValue(t, fmt.Sprintf("%v %v %v %v", kind, writes, name, tier), b.Begin(),
					"action", map[string]string{"kind": kind}, "effect", map[string]bool{"writes": writes},
					"agent", map[string]string{"name": name, "tier": tier})
			}
		})
	}
	askers.Wait()
}

func TestAFailedRuleFailsEachTime(t *testing.T) {
	for want, rules := range map[string]string{
		"to_number": "value := \"fine\" if not _number\n_number := to_number(\"x\")",
		"conflict":  `value := v if some v in ["a", "b"]`,
	} {
		b := answering(t, rules)
		e := b.Begin()
		for _, e := range []*policy.Evaluation{e, e, b.Begin()} {
			if got, err := valueAfter(t, e); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %q, %v, want an error with %q", got, err, want)
			}
		}
	}
}

func TestOneActionsSpellingOfANumberDoesNotReachTheNext(t *testing.T) {
	b := answering(t, `shown(n) := json.marshal(n)
_five := shown(5)
value := concat(" ", [shown(input.action.params.n), _five])`)
	for _, n := range []json.Number{"5.0", "6"} {
		wantValue(t, string(n)+" 5", b.Begin(), "action", map[string]any{"params": map[string]any{"n": n}})
	}
}
