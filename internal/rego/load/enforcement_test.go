package load_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const namingRules = `package writ.rules.mine

deny contains _reason("mine.passed") if input.action.key == "a"

deny contains _reason(sprintf("made.%s", [input.action.key])) if input.action.key == "b"

deny contains _reason(name) if some name, _ in data.settings.custom.rules

hold contains {"rule": "mine.few", "message": "m", "approvers": {"count": 2}} if input.action.key == "c"

hold contains {"rule": "mine.odd", "message": "m", "approvers": {"cont": 2}} if input.action.key == "d"

_reason(name) := {"rule": name, "message": "m"}
`

func wantFindings(t *testing.T, bundle fs.FS, want ...string) {
	t.Helper()
	found := load.Check(bundle)
	says := func(f load.Finding, part string) bool { return strings.Contains(f.Message, part) }
	if !slices.EqualFunc(found, want, says) {
		t.Fatalf("found %+v, want %q", found, want)
	}
}

func TestEnforcementTakesEachNameThatARuleCanHave(t *testing.T) {
	t.Parallel()
	bundle := enginetest.Bundle(t, `
custom: {rules: {listed.one: true}}
people: {ana: {}}
agents: {default: {owner: anna}}
enforcement: {mine.passed: watch, made.up: watch, listed.one: watch, listed: hold, brakes.key: hold, mail: hold,
  limits.mail_per_day: watch, personal.card: watch, grants: deny, mine.pased: watch, limits.none: hold}`,
		map[string]string{"rules/mine.rego": namingRules})
	wantFindings(t, bundle, "needs 2 people, and people in the settings has 1", "write approvers as",
		`"anna" is not listed under people`, `the name "limits.none"`, `did you mean "mine.passed"?`)
}

func TestAnEarlierEntryPointWouldPassOverThemSoTheyAreRefused(t *testing.T) {
	t.Parallel()
	const upgrade = "run `writ policy upgrade`"
	wantFindings(t, fstest.MapFS{
		"main.rego": {Data: []byte("package writ\nneeds := {}\ndecision := {}\nmask := {}")},
		"rules/mine.rego": {Data: []byte(`package writ.rules.mine
warn contains {"rule": "mine.a", "message": "m"}
hold contains {"rule": "mine.b", "message": "m", "approvers": {"count": 2}}`)},
		"settings/data.yaml": {Data: []byte(`holds: {expire_after: 1h, max_pending: 1}
patterns: {max_prose: 9, keywords: [a], words: [], injections: [b], credentials: {c: {pattern: abc}}}
enforcement: {mine: hold}
agents: {bot: {kinds: [http.request], personal_data: {mask: [card]}}}`)},
	}, upgrade, upgrade, upgrade, upgrade)
}

func TestAnOwnerCanBeExcludedOnlyIfThereIsOne(t *testing.T) {
	t.Parallel()
	files := map[string]string{"rules/mine.rego": `package writ.rules.mine
hold contains {"rule": "mine.a", "message": "m", "approvers": {"exclude_owner": true}}`}
	wantFindings(t, enginetest.Bundle(t, "people: {ana: {}}", files), "would exclude nobody")
}
