package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

const chatTimeout = 5 * time.Minute // a model on a CPU sends nothing until it has loaded and finished

// A question is one call to the model, in the terms that both APIs share.
type question struct {
	system, prompt string
	turns          []action.ModelTurn
	schema         json.RawMessage // nil asks for plain text
	tools          []action.ModelTool
	maxTokens      int
	temperature    *float64 // nil leaves it to the server
	effort         effort
	newLimit       bool // the limit goes by the name max_completion_tokens
}

// An answer is what the model said, before any check.
type answer struct {
	assistantMessage
	whole bool // the model ended it by itself

	// From the OpenAI-compatible API.
	byOllama     bool
	promptTokens int // that the server read, or zero
}

// ask returns a whole answer: either calls, or a text that is inside the question's schema.
func (s *server) ask(ctx context.Context, p engine.Permit, q question) (action.ModelGenerateResult, error) {
	var none action.ModelGenerateResult
	if err := s.checkBudget(q); err != nil {
		return none, err
	}
	a, err := s.chat(ctx, p, q)
	if err != nil {
		return none, err
	}
	if calls := a.calls(); calls != nil {
		return action.ModelGenerateResult{Calls: calls}, nil
	}
	text := strings.TrimSpace(string(a.Content))
	if q.schema == nil || !json.Valid([]byte(text)) { // a marker inside valid JSON ends no reasoning
		text = withoutReasoning(text)
	}
	if text == "" && len(q.turns) == 0 { // after its calls, a model may have nothing left to say
		return none, fmt.Errorf("%w: the model's answer is empty", engine.ErrRefused)
	}
	if q.schema != nil {
		if err := checkAnswer(q.schema, text); err != nil {
			return none, fmt.Errorf("%w: %w", engine.ErrRefused, err)
		}
	}
	return action.ModelGenerateResult{Text: text}, nil
}

// How Ollama, llama.cpp and their kin say that a prompt is too long.
var overflow = lazyregexp.New(`(?i)context[ _](length|size|window)|longer than the context`)

func tooLong(resp egress.Response) bool {
	return resp.Status == http.StatusRequestEntityTooLarge ||
		resp.Status == http.StatusBadRequest && overflow.Match(resp.Body)
}

// post sends one chat request and decodes the server's reply.
func (s *server) post(ctx context.Context, p engine.Permit, q question, path string, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return fmt.Errorf("%w: encoding the prompt: %w", engine.ErrRefused, err)
	}
	resp, err := s.client.Do(ctx, p, egress.Request{
		Method:  http.MethodPost,
		URL:     s.root + path,
		Header:  http.Header{"Content-Type": {"application/json"}},
		Body:    body,
		Timeout: chatTimeout,
	})
	if err != nil {
		return unreachable(err)
	}
	if tooLong(resp) {
		return fmt.Errorf("%w: the prompt is too long for the server (%.300q): shorten it, or raise the context",
			engine.ErrRefused, errorText(resp.Body))
	}
	if q.effort != effortDefault && refusesEffort(resp) {
		return fmt.Errorf("%w: %w, %s (%.300q): change it in writ.yaml, or leave it out",
			engine.ErrNotDone, errEffort, q.effort, errorText(resp.Body))
	}
	if len(q.tools) > 0 && failsAtTools(resp) {
		return fmt.Errorf("%w: the server or the model failed at tools (%.300q): ask without them",
			engine.ErrRefused, errorText(resp.Body))
	}
	return s.decode(resp, reply)
}

// decode reads a good reply. Anything else is the server's trouble, which may pass.
func (s *server) decode(resp egress.Response, reply any) error {
	if text := errorText(resp.Body); text != "" || resp.Status != http.StatusOK {
		return s.serverError(fmt.Sprintf("status %d %.300q", resp.Status, text))
	}
	if resp.Truncated || json.Unmarshal(resp.Body, reply) != nil {
		return s.serverError("something incomplete, or not the JSON of its API")
	}
	return nil
}

func (s *server) serverError(answered string) error {
	return fmt.Errorf("%w: the model server %s answered with %s: check its log and the model section of writ.yaml",
		engine.ErrNotDone, s.origin, answered)
}

func unreachable(err error) error {
	if errors.Is(err, engine.ErrRefused) { // by the guard, which says what to change
		return err
	}
	return fmt.Errorf("%w: check that the model server is running at model.url", err)
}

// errorText returns the message of {"error": "text"} or {"error": {"message": "text"}}, or of vLLM's older
// {"object": "error", "message": "text"}.
func errorText(body []byte) string {
	var flat struct{ Object, Message string }
	if json.Unmarshal(body, &flat) == nil && flat.Object == "error" {
		return flat.Message
	}
	var plain struct{ Error string }
	if json.Unmarshal(body, &plain) == nil {
		return plain.Error
	}
	var nested struct{ Error struct{ Message string } }
	if json.Unmarshal(body, &nested) == nil {
		return nested.Error.Message
	}
	return ""
}
