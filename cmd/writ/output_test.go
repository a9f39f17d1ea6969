package main

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/cobra"
	"pgregory.net/rapid"

	"github.com/writ-engine/writ/engine/action"
)

func TestPrintedJSONMeansTheSameAndHoldsNothingUnseen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		var out strings.Builder
		(&printer{to: &out}).json(text)
		var back string
		if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != text {
			t.Fatalf("%q reads back as %q: %v", out.String(), back, err)
		}
		if strings.ContainsFunc(strings.TrimSuffix(out.String(), "\n"), func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Fatalf("printed %q", out.String())
		}
	})
}

// The stories cannot see this form, since their stdout is no terminal.
func TestADecisionOnATerminal(t *testing.T) {
	var out strings.Builder
	c := &cli{out: &printer{to: &out}}
	c.printDecision(action.Decision{ID: "a", Kind: "http.request", Verdict: action.Deny, Reasons: []action.Reason{
		{Rule: "mine.no", Message: "no\x1b[2J\nallow", Hint: "ask"},
	}})
	c.printDecision(action.Decision{
		ID: "b", Kind: "http.request", Verdict: action.Allow, Outcome: action.Done, Result: []byte("{\"body\":\"\u009b\"}"),
	})
	const want = `deny http.request (a)
  mine.no: no\u001b[2J\nallow
    hint: ask
allow http.request done (b)
    | {
    |   "body": "\u009b"
    | }
`
	if out.String() != want {
		t.Errorf("got\n%s", &out)
	}
}

func TestEachCommandsHelpHasAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		_, examples, _ := strings.Cut(cmd.UsageString(), "Examples:")
		examples, _, _ = strings.Cut(examples, "\n\n")
		if !strings.Contains(examples, cmd.CommandPath()) {
			t.Errorf("the help of %q has no example of it", cmd.CommandPath())
		}
		if strings.Contains(cmd.UsageString(), "true|false") {
			t.Errorf("the help of %q spells out a switch's values", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(newCLI().root())
}

func TestNoValueBeginsALineOfAReport(t *testing.T) {
	var out strings.Builder
	p := &printer{to: &out}
	p.report("version", build{Version: "1\ncommit forged\x1b", Go: "go", Platform: "p", Bundle: "b"})
	const want = "writ 1\\ncommit forged\\u001b\nbuilt with go for p\ndefault bundle b\n"
	if out.String() != want || p.err != nil {
		t.Errorf("got %q, %v", &out, p.err)
	}
}
