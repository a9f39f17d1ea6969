package model_test

import (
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
