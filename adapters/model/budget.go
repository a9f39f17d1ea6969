package model

import (
	"fmt"
	"unicode/utf8"

	"github.com/writ-engine/writ/engine"
)

// What a chat template adds.
const (
	templateTokens = 64  // around two messages
	toolsTokens    = 128 // to explain how tools are called
	toolTokens     = 32  // around each tool, call and result
)

// checkBudget refuses a question that may not fit the context. Some servers would drop the front of it instead,
// instructions first, and answer as if nothing had happened.
func (s *server) checkBudget(q question) error {
	if prompt := promptTokens(q); prompt+q.maxTokens > s.context {
		return fmt.Errorf("%w: the prompt is too long: about %d tokens and %d for the answer do not fit in %d: "+
			"shorten it, or raise model.context", engine.ErrRefused, prompt, q.maxTokens, s.context)
	}
	return nil
}

func promptTokens(q question) int {
	tokens := templateTokens + estimateTokens(q.system) + estimateTokens(q.prompt)
	if len(q.tools) > 0 {
		tokens += toolsTokens
	}
	for _, tool := range q.tools {
		tokens += toolTokens + estimateTokens(tool.Name+" "+tool.Description+" "+string(tool.Parameters))
	}
	for _, turn := range q.turns {
		for _, call := range turn.Calls {
			tokens += 2*toolTokens + estimateTokens(call.Name+" "+string(call.Arguments)+fenceOpen+call.Result+fenceClose)
		}
	}
	return tokens
}

// estimateTokens guesses high, without the model's tokenizer. Only ordinary words in Latin letters are cheap.
func estimateTokens(text string) int {
	const longWord = 12 // past this, letters are more likely an encoding than a word
	quarters, letters := 0, 0
	for _, r := range text {
		lower, upper := 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z'
		letters++
		if !lower && !upper {
			letters = 0
		}
		switch {
		case r == ' ', lower && letters <= longWord:
			quarters++
		case lower, upper, utf8.RuneLen(r) == 2: // two bytes: accents, Greek, Cyrillic, Hebrew, Arabic
			quarters += 3
		case utf8.RuneLen(r) == 4: // emoji and rare scripts, which are spelt out in bytes
			quarters += 12
		default: // digits, punctuation, CJK
			quarters += 4
		}
	}
	return (quarters + 3) / 4
}
