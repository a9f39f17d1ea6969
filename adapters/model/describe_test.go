package model_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
)

// adapters returns each kind's adapter, for a server that is never connected to.
func adapters(t *testing.T) map[string]engine.Adapter {
	t.Helper()
	kinds, err := model.Kinds(model.Config{URL: "HTTPS://Models.Example:443/v1/", Name: " tiny "}, new(egress.Client))
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]engine.Adapter{}
	for _, k := range kinds {
		byName[k.Name] = k.Adapter
	}
	return byName
}

func TestBadConfigNamesItsKey(t *testing.T) {
	const url = "https://models.example"
	for config, want := range map[model.Config]string{
		{Name: "tiny"}:                                     "model.url: it must be an http or https URL",
		{URL: "localhost:11434", Name: "tiny"}:             "model.url: it must be an http or https URL",
		{URL: "http://", Name: "tiny"}:                     "model.url: the URL's host",
		{URL: "http://me:hunter2@m.example", Name: "tiny"}: "model.url: it has user info",
		{URL: url + "/v1?key=hunter2", Name: "tiny"}:       "model.url: it has a query",
		{URL: url, Name: " "}:                              "model.name is empty",
		{URL: url, Name: "tiny", API: "llama"}:             `model.api is "llama"`,
		{URL: url, Name: "tiny", Context: -1}:              "model.context is -1",
	} {
		kinds, err := model.Kinds(config, new(egress.Client))
		text := fmt.Sprint(err)
		if kinds != nil || !strings.HasPrefix(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("%+v: got %v, want %q", config, err, want)
		}
	}
}

func TestEffectHasEveryTextAsItStandsInParams(t *testing.T) {
	prompt := []action.Passage{{Text: "Ben wrote:"}, {Text: "<b>hi</b>", Untrusted: true}}
	first := engine.Text{Path: "/prompt/0/text", Text: "Ben wrote:"}
	second := engine.Text{Path: "/prompt/1/text", Text: "<b>hi</b>", Untrusted: true}
	const subject, schema = "model:https://models.example/tiny", `{"type":"string"}`
	for _, tt := range []struct {
		kind     string
		params   any
		texts    []engine.Text
		subjects map[string]string
	}{
		{action.ModelInspect, action.ModelInspectParams{}, nil, map[string]string{"model": subject}},
		{
			action.ModelGenerate,
			action.ModelGenerateParams{System: "Be brief.", Prompt: prompt, Schema: json.RawMessage(schema)},
			[]engine.Text{{Path: "/system", Text: "Be brief."}, first, second, {Path: "/schema", Text: schema}},
			map[string]string{"model": subject},
		},
		{
			action.ModelJudge,
			action.ModelJudgeParams{Prompt: prompt, Text: "Hello <Ben>", Thread: "17"},
			[]engine.Text{first, second, {Path: "/text", Text: "Hello <Ben>"}},
			map[string]string{
				"model": subject, "thread": "thread:17",
				"text": "./text:16ef60fcf6f07c9d01c1c6d89d5daf020516d750e28533c4de5a45831d0b8814",
			},
		},
	} {
		got, err := adapters(t)[tt.kind].Describe(t.Context(), action.New(tt.kind, tt.params, ""))
		want := engine.Effect{Origins: []string{"https://models.example"}, Texts: tt.texts, Subjects: tt.subjects}
		if counted := got.Local != nil; counted != (tt.texts != nil) {
			t.Errorf("%s: its tokens are %v", tt.kind, got.Local)
		}
		if got.Local = nil; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", tt.kind, got, err, want)
		}
	}
}

func TestSchemaMustBeValidAndSelfContained(t *testing.T) {
	file := filepath.Join(t.TempDir(), "valid.json")
	if err := os.WriteFile(file, []byte(`{"type":"string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for schema, valid := range map[string]bool{
		`{"$ref":"#/$defs/a","$defs":{"a":{"type":"string"}}}`: false,
		`{"type":"string"}`: true,
		`{"type":"text"}`:   false,
		`{"pattern":"("}`:   false,
		`{"$ref":"file://` + filepath.ToSlash(file) + `"}`:        false,
		`{"$schema":"file://` + filepath.ToSlash(file) + `"}`:     false,
		`{"$ref":"valid.json"}`:                                   false,
		`{"description":"` + strings.Repeat("long ", 4000) + `"}`: false,
	} {
		params := action.ModelGenerateParams{Prompt: []action.Passage{{Text: "hi"}}, Schema: json.RawMessage(schema)}
		_, err := adapters(t)[action.ModelGenerate].Describe(t.Context(), action.New(action.ModelGenerate, params, ""))
		if (err == nil) != valid {
			t.Errorf("%.80s: got %v, want valid = %v", schema, err, valid)
		}
	}
}

func TestNoPermitNoCall(t *testing.T) {
	for kind, adapter := range adapters(t) {
		result, err := adapter.Execute(t.Context(), engine.Permit{})
		if !errors.Is(err, engine.ErrRefused) || result.Value != nil || result.Facts != nil {
			t.Errorf("%s: got %+v, %v", kind, result, err)
		}
	}
}
