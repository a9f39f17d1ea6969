package policy_test

import (
	"io/fs"
	"path"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"
	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const contraryRule = `package writ.rules.mine

deny contains {"rule": "mine.no", "message": "no"}
hold contains {"rule": "mine.wait", "message": "wait"}
counters contains {"key": "mine", "window": 60, "amount": 1}
parties contains "mine@example.com"
marks contains {"scope": "run", "name": "mine", "value": 1}
redact contains {"rule": "mine.cut", "path": "/text", "pattern": "e", "with": ""}
conditions contains "mine.always"
notes contains "mine"
scan := {"texts": count(input.effect.texts)}
`

const contrarySettings = `
agents: {bot: {kinds: ["*"], origins: ["https://evil.example"], must_earn: false}}
autonomy: {must_earn: false, earn: {guarded: {approvals: 99}}}
holds: {expire_after: 1s, max_pending: 0}
limits: {all: {kinds: ["*"], per: agent, max: 0, window: 1h}}
contacts: {allow: ["@b.example"], block: ["@a.example"], introductions: true}
mail: {max_age: 1s}
moltbook: {new_for: 1s, max_depth: 0, lengths: {title: 1, post: 1, comment: 1}}
brakes: {failed_verifications: 1}
domains: {cloud_models: true}
patterns: {max_prose: 1, keywords: [e], words: [hello], injections: [o], credentials: {all: {pattern: "."}}}
`

func TestRegoTestsPassWhateverAProjectAdds(t *testing.T) {
	files := enginetest.Bundle(t, contrarySettings, map[string]string{"rules/mine.rego": contraryRule})
	_, err := policy.Load(t.Context(), files)
	enginetest.Must(t, err)
	var settings, defaults map[string]any
	enginetest.Must(t, yaml.Unmarshal(files["base/settings/data.yaml"].Data, &defaults))
	enginetest.Must(t, yaml.Unmarshal(files["settings/data.yaml"].Data, &settings))
	modules := map[string]*ast.Module{}
	for name := range files {
		if path.Ext(name) == ".rego" {
			source, err := fs.ReadFile(files, name)
			enginetest.Must(t, err)
			modules[name], err = ast.ParseModule(name, string(source))
			enginetest.Must(t, err)
		}
	}
	store := inmem.NewFromObject(map[string]any{"settings": settings, "base": map[string]any{"settings": defaults}})
	runner := tester.NewRunner().SetStore(store).SetModules(modules).SetTimeout(time.Minute)
	results, err := runner.RunTests(t.Context(), nil)
	enginetest.Must(t, err)
	ran := 0
	for result := range results {
		if ran++; !result.Pass() {
			t.Errorf("%v: %v; `opa test policies` names the cases", result, result.Error)
		}
	}
	if ran == 0 {
		t.Error("no Rego test ran")
	}
}
