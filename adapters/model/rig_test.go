package model_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

var (
	apis  = []string{"ollama", "openai"}
	hello = action.ModelGenerateParams{Prompt: []action.Passage{{Text: "Say hello."}}}
)

// A rig is the real engine with the model's kinds.
type rig struct {
	t     *testing.T
	agent *engine.Agent
	facts []engine.Fact // of the last action
}

// A spy notes the facts that an adapter hands to the engine.
type spy struct {
	engine.Adapter
	rig *rig
}

func (s spy) Execute(ctx context.Context, p engine.Permit) (engine.Result, error) {
	result, err := s.Adapter.Execute(ctx, p)
	s.rig.facts = result.Facts
	return result, err
}

func newRig(t *testing.T, config model.Config, rules ...string) *rig {
	t.Helper()
	kinds, err := model.Kinds(config, new(egress.Client))
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t}
	for i := range kinds {
		kinds[i].Adapter = spy{kinds[i].Adapter, r}
	}
	options := enginetest.Options{Kinds: kinds, Settings: "{agents: {default: {kinds: [model.*]}}}"}
	if rules != nil {
		options.Files = map[string]string{"rules/test.rego": "package writ.rules.test\n" + strings.Join(rules, "\n")}
	}
	r.agent = enginetest.New(t, options).Engine.Agent("default", engine.Auto)
	return r
}

// inspected returns a rig whose model may be prompted.
func inspected(t *testing.T, config model.Config, rules ...string) *rig {
	t.Helper()
	r := newRig(t, config, rules...)
	if result[action.ModelInspectResult](t, r.submit(action.ModelInspect, action.ModelInspectParams{})).Remote {
		t.Fatal("the model is remote")
	}
	return r
}

func (r *rig) submit(kind string, params any) action.Decision {
	r.facts = nil
	return r.agent.Submit(r.t.Context(), action.New(kind, params, ""))
}

func result[T any](t *testing.T, d action.Decision) (value T) {
	t.Helper()
	if d.Outcome != action.Done || json.Unmarshal(d.Result, &value) != nil {
		t.Fatalf("no result: %+v", d)
	}
	return value
}

// wantFailure checks that the action gave nothing, why, and whether it is worth another try.
func (r *rig) wantFailure(d action.Decision, permanent bool, want string) {
	r.t.Helper()
	if d.Outcome != action.Failed || d.Permanent != permanent || !strings.Contains(d.Error, want) ||
		len(d.Error) > 1000 || d.Result != nil || r.facts != nil {
		r.t.Errorf("got %+v with facts %v, want a failure with %q and permanent = %v", d, r.facts, want, permanent)
	}
}

// A stage is a server on loopback with the model "tiny", whose next reply a test can set.
type stage struct {
	*httptest.Server
	model *modeltest.Server

	mu     sync.Mutex
	text   string // the model's answer
	status int    // when set, the server answers with it and the bare text instead
	path   string // of the last request
	body   []byte
}

func newStage(t *testing.T) *stage {
	s := new(stage)
	s.model = &modeltest.Server{Model: "tiny", Answer: func(modeltest.Request) string { return s.text }}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *stage) config(api string) model.Config {
	return model.Config{URL: s.URL, Name: "tiny", API: api}
}

func (s *stage) answer(text string) { s.reply(0, text) }

func (s *stage) reply(status int, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status, s.text = status, body
}

func (s *stage) last() (path string, body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.path, s.body
}

func (s *stage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.path = r.URL.Path
	s.body, _ = io.ReadAll(r.Body)
	if s.status != 0 {
		w.WriteHeader(s.status)
		_, _ = io.WriteString(w, s.text)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(s.body))
	s.model.ServeHTTP(w, r)
}
