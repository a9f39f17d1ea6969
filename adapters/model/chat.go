package model

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/adapters/internal/failure"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A profile is what replies have shown of a server, since no API tells it in advance. It changes in one direction only,
// so a process repeats a request a few times in its life, and not for each action.
type profile struct {
	effort  int  // the index of the least effort that has not failed
	context int  // the configured one, or a smaller one that the server has named
	ollama  bool // Ollama is behind the OpenAI-compatible API, where it cuts a long prompt without a word

	// OpenAI's models that reason refuse max_tokens, and any temperature.
	newLimit, noTemperature bool
}

// chat asks the model, and asks again if the reply shows that this server needs another request.
func (s *server) chat(ctx context.Context, p engine.Permit, q question) (answer, error) {
	mayBeCut := s.contextAssumed && promptTokens(q)+q.maxTokens > smallContext
	for repeated := false; ; repeated = true {
		s.mu.Lock()
		known := s.profile
		s.mu.Unlock()

		send := s.chatOpenAI
		if s.api == apiOllama || known.ollama && mayBeCut {
			send = s.chatOllama
		}
		try := s.withEffort(q, s.efforts[known.effort], known.context)
		if try.newLimit = known.newLimit; known.noTemperature {
			try.temperature = nil
		}
		a, err := send(ctx, p, try)

		shown := known
		reasonedAnyway := err == nil && try.effort == effortNone && a.spentOnReasoning()
		switch context := namedContext(err); {
		case !known.newLimit && unsupported(err, "max_tokens"):
			shown.newLimit = true
		case try.temperature != nil && unsupported(err, "temperature"):
			shown.noTemperature = true
		case (reasonedAnyway || errors.Is(err, errEffort)) && known.effort+1 < len(s.efforts):
			shown.effort++
		case context > 0 && known.context == s.context && s.withEffort(q, try.effort, context).maxTokens < try.maxTokens:
			shown.context = context
		case a.byOllama && mayBeCut:
			shown.ollama = true
		case err != nil && repeated:
			return answer{}, failure.AfterRequest(err)
		case err != nil:
			return answer{}, err
		case mayBeCut && a.readOnlyPartOf(q):
			return answer{}, fmt.Errorf("%w: the prompt is too long for the server, which read only %d tokens of it: "+
				"raise the server's context", engine.ErrRefused, a.promptTokens)
		case !a.whole:
			return answer{}, cutOff(a, try.maxTokens)
		default:
			return a, nil
		}
		s.learn(shown)
	}
}

func (s *server) learn(shown profile) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.profile = profile{
		effort:  max(s.profile.effort, shown.effort),
		context: min(s.profile.context, shown.context),
		ollama:  s.profile.ollama || shown.ollama,

		newLimit:      s.profile.newLimit || shown.newLimit,
		noTemperature: s.profile.noTemperature || shown.noTemperature,
	}
}

var unsupportedField = lazyregexp.New(`Unsupported (?:parameter|value): '(\w+)'`)

func unsupported(err error, field string) bool {
	match := unsupportedField.FindStringSubmatch(fmt.Sprint(err))
	return match != nil && match[1] == field
}

// vLLM and SGLang refuse a request whose answer might not fit, and say this.
var contextLength = lazyregexp.New(`maximum context length (?:is|of) (\d{1,9})`)

func namedContext(err error) (tokens int) {
	if match := contextLength.FindStringSubmatch(fmt.Sprint(err)); match != nil {
		tokens, _ = strconv.Atoi(match[1]) // nine digits fit
	}
	return tokens
}

// readOnlyPartOf reports whether the server filled a context with fewer tokens than the prompt has words.
func (a answer) readOnlyPartOf(q question) bool {
	words := 0
	for _, m := range q.messages(apiOpenAI) {
		words += len(strings.Fields(m.Content))
	}
	return a.promptTokens >= minContext/2 && a.promptTokens < words
}
