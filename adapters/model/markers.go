package model

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A server that does not know a model's format leaves the model's reasoning in the answer, between markers. The
// opening marker is often missing, because the chat template has already put it at the end of the prompt.
const (
	reasoningTag = `(?:[a-z]+:)?(?:(?:ant)?think(?:ing)?|thoughts?|reasoning|reflection|analysis|scratchpad|` +
		`inner_monologue)(?:_\w+)?`

	reasoningStarts = `(?i:<\s*` + reasoningTag + `(?:\s[^<>]*)?>|\[THINK\]|◁think▷|<\|channel\|?>\s*` +
		`(?:analysis|thought)|<\|(?:start_thinking|begin_of_thought|think(?:ing)?|inner_prefix)\|>)|` +
		`\Athought\n|\Aanalysis\p{Lu}\S*\s` // but not a name such as analysisId
	reasoningEnds = `(?i:<\s*/\s*` + reasoningTag + `\s*>|\[/THINK\]|◁/think▷|<channel\|>|` +
		`<\|channel\|>\s*final(?:\s*<\|constrain\|>\w*)?\s*<\|message\|>|` +
		`<\|(?:end_thinking|end_of_thought|/think(?:ing)?|inner_suffix)\|>)|assistantfinal|\[BEGIN FINAL RESPONSE\]`

	// Any other special token, in ASCII or with the full-width bars that DeepSeek uses.
	controlMarker = `<[|｜][\w▁/]+[|｜]?>|<\w+\|>`

	answerTag = `(?:answer|final|response|output)`
)

var (
	reasoningStart = lazyregexp.New(reasoningStarts)
	reasoningEnd   = lazyregexp.New(reasoningEnds)
	anyMarker      = lazyregexp.New(reasoningStarts + "|" + reasoningEnds + "|" + controlMarker)

	sentenceGoesOn   = lazyregexp.New(`\A(?: \p{Ll}+\b|[,.;:)])`)
	endsOnItsOwnLine = lazyregexp.New(`(?m)^(?:` + reasoningEnds + `)|(?:` + reasoningEnds + `)$`)
	codeBlock        = lazyregexp.New("(?s)```.*?```")
	inlineSample     = lazyregexp.New("\\B`[^`\\s](?:[^`\\n]*[^`\\s])?`\\B|" +
		`"(?:` + reasoningStarts + "|" + reasoningEnds + `)"`)

	turnStart = lazyregexp.New(`\A\s*<\|start\|>assistant`)
	// What some models put around the answer that follows their reasoning.
	answerWrapping = lazyregexp.New(`(?i)\A(?:<` + answerTag + `>|<\|(?:start_response|begin_of_solution)\|>)|` +
		`(?:\s*(?:</` + answerTag + `>|\[END FINAL RESPONSE\]|` +
		`<\|(?:end_response|end_of_solution|return|end|im_end|eot_id|endoftext)\|>))+\z`)
)

// withoutReasoning drops the reasoning that comes before an answer. Reasoning that never ends leaves nothing. A marker
// in the middle of the text or of a sentence stays, since the words before it could be either, and checkNoMarker then
// refuses the text.
func withoutReasoning(content string) string {
	text := strings.TrimSpace(turnStart.ReplaceAllString(content, ""))
	for first := true; ; first = false {
		bare := withoutSamples(text)
		start, end := reasoningStart.Compiled().FindStringIndex(bare), reasoningEnd.Compiled().FindStringIndex(bare)
		opened := start != nil && start[0] == 0
		openedByTemplate := first && end != nil && (start == nil || start[0] > end[0]) &&
			!sentenceGoesOn.MatchString(text[end[1]:])
		switch {
		case opened && end == nil:
			return ""
		case opened || openedByTemplate:
			text = strings.TrimSpace(text[end[1]:])
		case first && !anyMarker.MatchString(bare):
			return text
		default:
			return strings.TrimSpace(answerWrapping.ReplaceAllString(text, ""))
		}
	}
}

// withoutSamples blanks the code in a text and each marker in quotes, since there a marker is only talked about. The
// rest keeps its place. Reasoning can leave a fence open for the answer to close, so a block counts only if all fences
// pair up and it has no line that ends reasoning which it did not start.
func withoutSamples(text string) string {
	blank := func(sample string) string { return strings.Repeat(".", len(sample)) }
	if strings.Count(text, "```")%2 == 0 {
		text = codeBlock.ReplaceAllStringFunc(text, func(block string) string {
			if endsOnItsOwnLine.MatchString(block) && !reasoningStart.MatchString(block) {
				return block
			}
			return blank(block)
		})
	}
	return inlineSample.ReplaceAllStringFunc(text, blank)
}

// checkNoMarker refuses a text that may still hold reasoning. In JSON, it reads each string by itself.
func checkNoMarker(text string) error {
	texts := []string{text}
	if json.Valid([]byte(text)) {
		texts = jsonStrings(text)
	}
	for _, text := range texts {
		if marker := anyMarker.FindString(withoutSamples(text)); marker != "" {
			return fmt.Errorf("%w: the model's answer has the marker %.40q, so part of it may be private reasoning: "+
				"turn on the server's reasoning parser for this model", engine.ErrRefused, marker)
		}
	}
	return nil
}

func jsonStrings(valid string) (all []string) {
	tokens := json.NewDecoder(strings.NewReader(valid))
	tokens.UseNumber()
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		if text, ok := token.(string); ok {
			all = append(all, text)
		}
	}
	return all
}
