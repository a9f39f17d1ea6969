package model_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/engine/action"
)

func TestALongPromptIsAnsweredUnlessTheServerCutsIt(t *testing.T) {
	long := action.ModelGenerateParams{Prompt: []action.Passage{{Text: strings.Repeat("many words ", 3000)}}}
	const v1, own = "/v1/chat/completions", "/api/chat"
	for _, tt := range []struct {
		says, answer string
		paths        []string // of two prompts
	}{
		{`"usage":{"prompt_tokens":6020}`, v1, []string{v1, v1}},
		{`"usage":null`, v1, []string{v1, v1}},
		{`"usage":{"prompt_tokens":4096}`, "", []string{v1, v1}},
		{`"usage":{"prompt_tokens":4096},"system_fingerprint":"fp_ollama"`, own, []string{v1, own, own}},
	} {
		var paths []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				paths = append(paths, r.URL.Path)
			}
			fmt.Fprintf(w, `{"models":[{"name":"tiny"}],"message":{"content":%q},"done":true,"done_reason":"stop",`+
				`"choices":[{"message":{"content":%[1]q},"finish_reason":"stop"}],%s}`, r.URL.Path, tt.says)
		}))
		r := inspected(t, model.Config{URL: server.URL, Name: "tiny", API: "openai"})
		for range 2 {
			if d := r.submit(action.ModelGenerate, long); tt.answer == "" {
				r.wantFailure(d, true, "read only 4096 tokens")
			} else if got := result[action.ModelGenerateResult](t, d).Text; got != tt.answer {
				t.Errorf("%s: the answer came from %s", tt.says, got)
			}
		}
		server.Close()
		if !slices.Equal(paths, tt.paths) {
			t.Errorf("%s: the requests went to %q", tt.says, paths)
		}
	}
}

func TestAServerThatRefusesMaxTokensAndTemperatureIsAskedInItsOwnWay(t *testing.T) {
	var limits []any
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request map[string]any
		if json.NewDecoder(r.Body).Decode(&request) != nil {
			http.NotFound(w, r)
			return
		}
		limits = append(limits, request["max_completion_tokens"])
		for _, field := range []string{"max_tokens", "temperature"} {
			if request[field] != nil {
				w.WriteHeader(http.StatusBadRequest)
				fmt.Fprintf(w, `{"error":{"message":"Unsupported parameter: '%s' is not supported with this model."}}`, field)
				return
			}
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q},"finish_reason":"stop"}]}`, `{"reason":"","approve":true}`)
	}))
	defer server.Close()
	r := inspected(t, model.Config{URL: server.URL + "/v1", Name: "tiny"})
	result[action.ModelJudgeResult](t, r.submit(action.ModelJudge, action.ModelJudgeParams{Prompt: hello.Prompt}))
	result[action.ModelGenerateResult](t, r.submit(action.ModelGenerate, hello))
	if !slices.Equal(limits, []any{nil, 256.0, 256.0, 512.0}) {
		t.Errorf("the requests had the limits %v", limits)
	}
}

func TestAURLMayHaveItsOwnVersionAndAnAnswerItsParts(t *testing.T) {
	for base, want := range map[string]string{
		"/llm": "/llm/v1", "/v2/v1": "/v2/v1", "/v1beta/openai/": "/v1beta/openai", "/api/paas/v4": "/api/paas/v4",
	} {
		s := newStage(t)
		s.reply(http.StatusNotFound, "")
		r := inspected(t, model.Config{URL: s.URL + base, Name: "tiny", API: "openai"})
		s.reply(http.StatusOK, `{"choices":[{"finish_reason":"stop","message":{"content":[
			{"type":"thinking","text":"Hm."},{"type":"text","text":"Hel"},{"type":"text","text":"lo"}]}}]}`)
		got := result[action.ModelGenerateResult](t, r.submit(action.ModelGenerate, hello))
		if path, _ := s.last(); path != want+"/chat/completions" || got.Text != "Hello" {
			t.Errorf("%s: got %q from %s", base, got.Text, path)
		}
	}
}

func TestANameIsNoMarkerOfReasoning(t *testing.T) {
	const arguments = `{"analysisId":"analysisOfMay"}`
	s := newStage(t)
	r := inspected(t, s.config("ollama"))
	s.reply(http.StatusOK, `{"done":true,"message":{"tool_calls":[{"function":{"name":"a","arguments":`+arguments+`}}]}}`)
	got := result[action.ModelGenerateResult](t, r.submit(action.ModelGenerate, hello))
	if len(got.Calls) != 1 || string(got.Calls[0].Arguments) != arguments {
		t.Errorf("got %+v", got)
	}
}
