package model_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

func TestOnlyTheAnswerIsReturnedAndNeverTheReasoning(t *testing.T) {
	s := newStage(t)
	r := inspected(t, s.config(""))
	for _, form := range []string{
		"%s\n</think>\n\n%s",
		"<thinking>%s</thinking>%s",
		"<think>He asks about `</think>`. %s</think>%s",
		"```\n%s\n</think>\n%s",
		"<THINK >%s</Think >\n<thought>More.</thought>\n%s",
		"<seed:think>%s</seed:think>%s",
		"[THINK]%s[/THINK]%s",
		"◁think▷%s◁/think▷%s",
		"<think>%s</think>\n<answer>\n%s\n</answer>",
		"<|channel>thought\n%s<channel|>%s",
		"<|channel|>analysis<|message|>%s<|end|><|start|>assistant<|channel|>final<|message|>%s<|return|>",
		"%s<|end|><|start|>assistant<|channel|>final<|message|>%s",
		"analysis%sassistantfinal%s",
		"<|START_THINKING|>%s<|END_THINKING|><|START_RESPONSE|>%s<|END_RESPONSE|>",
	} {
		s.answer(fmt.Sprintf(form, "He is a slow payer.", "Tuesday suits."))
		if got := result[action.ModelGenerateResult](t, r.submit(action.ModelGenerate, hello)); got.Text != "Tuesday suits." {
			t.Errorf("%q gives %q", form, got.Text)
		}
	}
	for _, text := range []string{
		"I think 1 < 2, and 3 > 2.", "Ask <thought@firm.test>.", "<output>7</output>",
		"Cut the text at `</think>`, and drop `<think>` and `<|im_end|>`.",
		"`<think>` opens the block.",
		`The tag "</think>" ends it.`,
		"Try this:\n```python\nanswer = text.split('</think>')[-1]\n```\nIt works.",
		"It prints:\n```\n<think>\nHm.\n</think>\nHello\n```",
		"```xml\n<analysis>\n  <total>7</total>\n</analysis>\n```",
	} {
		s.answer(text)
		if got := result[action.ModelGenerateResult](t, r.submit(action.ModelGenerate, hello)); got.Text != text {
			t.Errorf("%q became %q", text, got.Text)
		}
	}
}

func TestBackticksOnBothSidesOfTheEndOfReasoningHideNothing(t *testing.T) {
	s := newStage(t)
	r := inspected(t, s.config(""))
	for reasoning, want := range map[string]string{
		"He`s a slow payer.":           "Tuesday`s fine.",
		"```\nHe is a slow payer.":     "Run:\n```\nls\n```",
		"```\nHe is a slow payer.\n":   "Tuesday suits.\n```",
		"He `is` a slow payer, `hm`. ": "`ls` lists them.",
	} {
		s.answer(reasoning + "</think>" + want)
		if got := result[action.ModelGenerateResult](t, r.submit(action.ModelGenerate, hello)); got.Text != want {
			t.Errorf("after %q the answer is %q", reasoning, got.Text)
		}
	}
}

func TestAnAnswerThatStillHasAReasoningMarkerIsRefused(t *testing.T) {
	s := newStage(t)
	r := inspected(t, s.config(""))
	for _, text := range []string{
		"Tuesday suits. <think>He is a slow payer.",
		"Dear Ben, <thinking>He is a slow payer.</thinking> Tuesday suits.",
		"The model writes </think> when it is done.",
		"Hm.</think>He is a slow payer.</think>Tuesday suits.",
		"<|channel|>commentary<|message|>He is a slow payer.",
	} {
		s.answer(text)
		r.wantFailure(r.submit(action.ModelGenerate, hello), true, "may be private reasoning")
	}
	const escaped = `{"text":"He is a slow payer.\u003c/think\u003eTuesday suits."}`
	s.answer(escaped)
	asJSON := action.ModelGenerateParams{Prompt: hello.Prompt, Schema: json.RawMessage(`{"type":"object"}`)}
	r.wantFailure(r.submit(action.ModelGenerate, asJSON), true, "may be private reasoning")

	s.model.Calls = func(modeltest.Request) []modeltest.Call {
		return []modeltest.Call{{Name: "search", Arguments: escaped}}
	}
	r.wantFailure(r.submit(action.ModelGenerate, hello), true, "may be private reasoning")
}

// A reasoner is a server whose model reasons for 1,000 tokens whatever it is asked.
type reasoner struct {
	refuses []string // efforts that get vLLM's status 400
	context int      // if set, a larger limit gets that status too

	mu    sync.Mutex
	asked []string // each request's effort and limit
}

func (m *reasoner) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		fmt.Fprint(w, `{"models":[{"name":"tiny"},{"name":"gpt-oss:20b"}]}`)
		return
	}
	var body struct {
		Think     json.RawMessage
		Effort    json.RawMessage `json:"reasoning_effort"`
		MaxTokens int             `json:"max_tokens"`
		Options   struct {
			NumPredict int `json:"num_predict"`
		}
	}
	_ = json.NewDecoder(r.Body).Decode(&body)
	effort, limit := string(body.Think)+string(body.Effort), body.MaxTokens+body.Options.NumPredict
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asked = append(m.asked, fmt.Sprint(effort, " ", limit))
	if slices.Contains(m.refuses, effort) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"object":"error","message":"[{'type': 'literal_error', 'loc': ('body', 'reasoning_effort')}]"}`)
		return
	}
	if m.context > 0 && limit > m.context {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":{"message":"This model's maximum context length is %d tokens."}}`, m.context)
		return
	}
	content, finish := `{"reason":"Fine.","approve":true}`, "stop"
	if limit < 1000 {
		content, finish = "", "length"
	}
	fmt.Fprintf(w, `{"message":{"content":%q,"thinking":"Hm"},"done":true,"done_reason":%q,`+
		`"choices":[{"message":{"content":%[1]q,"reasoning":"Hm"},"finish_reason":%[2]q}]}`, content, finish)
}

func TestAModelThatMustReasonCanJudge(t *testing.T) {
	for _, tt := range []struct {
		config         model.Config
		refuses        []string
		asked, failure string // of two verdicts
	}{
		{config: model.Config{Name: "gpt-oss:20b"}, asked: `["low" 4352 "low" 4352]`},
		{config: model.Config{Name: "tiny"}, asked: `[false 256 "low" 4352 "low" 4352]`},
		{
			config:  model.Config{Name: "tiny", API: "openai", Context: 8192},
			refuses: []string{`"none"`}, asked: `["none" 256 "low" 4352 "low" 4352]`,
		},
		{
			config:  model.Config{Name: "tiny", API: "openai", Context: 8192},
			refuses: []string{`"none"`, `"low"`}, asked: `["none" 256 "low" 4352  4352  4352]`,
		},
		{
			config: model.Config{Name: "tiny", Reasoning: "high", ReasoningTokens: 9000, JudgeTokens: 500},
			asked:  `["high" 9500 "high" 9500]`,
		},
		{
			config: model.Config{Name: "tiny", ReasoningTokens: 100},
			asked:  `[false 356 "low" 356 "low" 356]`, failure: "raise model.reasoning_tokens",
		},
		{
			config: model.Config{Name: "tiny", Reasoning: "none"},
			asked:  `[false 256 false 256]`, failure: "raise model.reasoning_tokens",
		},
	} {
		m := &reasoner{refuses: tt.refuses}
		server := httptest.NewServer(m)
		t.Cleanup(server.Close)
		tt.config.URL = server.URL
		r := inspected(t, tt.config)
		for range 2 {
			d := r.submit(action.ModelJudge, action.ModelJudgeParams{Prompt: hello.Prompt, Text: "Hello."})
			if tt.failure != "" {
				r.wantFailure(d, true, tt.failure)
			} else if !result[action.ModelJudgeResult](t, d).Approve {
				t.Errorf("%+v: the verdict is %s", tt.config, d.Result)
			}
		}
		if got := fmt.Sprint(m.asked); got != tt.asked {
			t.Errorf("%+v: the requests were %s, want %s", tt.config, got, tt.asked)
		}
	}
}

func TestReasoningGetsTheRoomThatTheServerHas(t *testing.T) {
	m := &reasoner{context: 4096}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	r := inspected(t, model.Config{URL: server.URL, Name: "gpt-oss:20b", API: "openai"})
	for range 2 {
		result[action.ModelGenerateResult](t, r.submit(action.ModelGenerate, hello))
	}
	if len(m.asked) != 3 || m.asked[1] != m.asked[2] {
		t.Errorf("the requests were %q", m.asked)
	}
}
