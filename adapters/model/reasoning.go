package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// An effort is how much a model is asked to reason before it answers.
type effort string

const (
	effortNone    effort = "none"
	effortLow     effort = "low"
	effortDefault effort = "default" // the request says nothing, so the server decides

	defaultReasoningTokens = 4096
)

var efforts = []effort{effortNone, "minimal", effortLow, "medium", "high", "max", effortDefault}

// effortsToTry returns the configured effort alone, or else those from the least to the one that any server takes.
func effortsToTry(c Config) ([]effort, error) {
	switch configured := effort(c.Reasoning); {
	case slices.Contains(efforts, configured):
		return []effort{configured}, nil
	case configured != "":
		return nil, fmt.Errorf("model.reasoning is %q: write one of %v, or leave it out", configured, efforts)
	case strings.Contains(strings.ToLower(c.Name), "gpt-oss"): // it cannot stop reasoning
		return []effort{effortLow, effortDefault}, nil
	}
	return []effort{effortNone, effortLow, effortDefault}, nil
}

// withEffort adds room for reasoning, as far as the context has it. Both APIs count reasoning as part of the answer.
func (s *server) withEffort(q question, e effort, context int) question {
	room := s.reasoningTokens
	if e != effortNone {
		room = cmp.Or(room, defaultReasoningTokens)
	}
	q.effort, q.maxTokens = e, max(q.maxTokens, min(q.maxTokens+room, context-promptTokens(q)))
	return q
}

// spentOnReasoning reports whether an answer was cut off because reasoning took its tokens. Some servers hide the
// reasoning when they were asked for none, and the answer is then just empty.
func (a answer) spentOnReasoning() bool {
	text := string(a.Content)
	return !a.whole && (a.Thinking != "" || a.Reasoning != "" || a.ReasoningContent != "" ||
		anyMarker.MatchString(withoutSamples(text)) || strings.TrimSpace(text) == "" && len(a.ToolCalls) == 0)
}

func cutOff(a answer, tokens int) error {
	advice := "raise model.draft_tokens or model.judge_tokens, or the action's max_tokens"
	if a.spentOnReasoning() {
		advice = "it spent them on reasoning, so raise model.reasoning_tokens and model.context"
	}
	return fmt.Errorf("%w: the model's answer was cut off (it may have %d tokens): %s", engine.ErrRefused, tokens, advice)
}

var errEffort = errors.New("the server does not accept this value of model.reasoning")

// How vLLM, SGLang, llama.cpp's templates and Ollama say so.
var effortFault = lazyregexp.New(`(?i)reasoning[ _.]?(effort|value|level)|think value|support thinking|` +
	`low\W+medium\W+(or\W+)?high`)

func refusesEffort(resp egress.Response) bool {
	statuses := []int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}
	return slices.Contains(statuses, resp.Status) && effortFault.Match(resp.Body)
}

// think is the effort as Ollama's own API takes it. Nil leaves the field out.
func (e effort) think() any {
	switch e {
	case effortNone:
		return false
	case effortDefault:
		return nil
	}
	return e
}

// reasoningEffort is the effort as the OpenAI-compatible API takes it. An empty one leaves the field out.
func (e effort) reasoningEffort() effort {
	if e == effortDefault {
		return ""
	}
	return e
}
