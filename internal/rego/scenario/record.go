package scenario

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/operator/review"
)

// regoTest is the format of a recorded test.
//
//go:embed record.txt
var regoTest string

var (
	unsafeInName = lazyregexp.New(`\W`)
	// JSON on several lines has no line break inside a string, so this finds only the last element of each collection.
	lastElement = lazyregexp.New(`(?m)([^,])$(\n\t*[\]}])`)
)

// TestName returns the name of a decision's test, which is also that of its package and the start of its file's.
func TestName(id string) string { return "decision_" + unsafeInName.ReplaceAllString(id, "_") }

// RegoTest returns a test that the bundle, with its settings, gives a recorded input the verdict, for these rules among
// others. An empty verdict is the recorded one, and then no rules are the recorded ones.
func RegoTest(e ledger.Entry, verdict action.Verdict, rules []string) (string, error) {
	if verdict == "" {
		verdict = e.Verdict
	}
	switch {
	case e.Input == nil:
		return "", errors.New("the engine refused this action without asking policy, so no Rego test can show it")
	case !slices.Contains([]action.Verdict{action.Allow, action.Hold, action.Deny}, verdict):
		return "", fmt.Errorf("--expect is %q: write allow, hold or deny", verdict)
	case verdict == action.Allow && len(rules) > 0:
		return "", errors.New("an allow has no reasons: leave --rule out, or add --expect hold or --expect deny")
	case verdict == e.Verdict && len(rules) == 0:
		for _, r := range e.Reasons {
			rules = append(rules, r.Rule)
		}
	}
	among := "rules"
	if len(rules) > 0 {
		list, err := json.Marshal(slices.Compact(slices.Sorted(slices.Values(rules))))
		if err != nil {
			return "", err
		}
		among = "(rules | {" + strings.ReplaceAll(string(list[1:len(list)-1]), `","`, `", "`) + "})"
	}
	// Rego reads JSON as JSON does, so no text in the input can become code.
	var indented bytes.Buffer
	if err := json.Indent(&indented, bytes.TrimSpace(e.Input), "", "\t"); err != nil {
		return "", err
	}
	input := indented.String()
	for before := ""; before != input; { // the commas that `opa fmt` wants
		before, input = input, lastElement.ReplaceAllString(input, "$1,$2")
	}
	return review.Visible(fmt.Sprintf(regoTest, e.ID, e.At.UTC().Format(time.RFC3339), e.Verdict,
		TestName(e.ID), "verdict_is_"+verdict, verdict, among, input)), nil
}
