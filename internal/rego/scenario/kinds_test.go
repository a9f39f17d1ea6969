package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/policies"
)

// Package policy cannot import the adapters, so it has a table of their params.
func TestCheckKnowsExactlyTheParamsInTheAdaptersSchemas(t *testing.T) {
	t.Parallel()
	bundle, err := policy.Load(t.Context(), policies.FS())
	enginetest.Must(t, err)
	kinds, err := (&play{project: new(app.Project), dir: t.TempDir()}).kinds(bundle)
	enginetest.Must(t, err)
	rules, want := "package writ.rules.mine\n", []string{}
	for _, k := range kinds {
		var params struct{ Properties map[string]json.RawMessage }
		enginetest.Must(t, json.Unmarshal([]byte(k.Schema), &params))
		rules += fmt.Sprintf("notes contains input.action.params.xxxxx if input.action.kind == %q\n", k.Name)
		has := ": it has " + strings.Join(slices.Sorted(maps.Keys(params.Properties)), ", ")
		want = append(want, k.Name+` has no parameter "xxxxx"`+strings.TrimSuffix(has, ": it has "))
	}
	var got []string
	for _, f := range load.Check(enginetest.Bundle(t, "", map[string]string{"rules/mine.rego": rules})) {
		got = append(got, f.Message)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
