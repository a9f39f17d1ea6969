package model

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/writ-engine/writ/engine"
)

// A server that does not know a model's format leaves the model's reasoning in the answer, between markers. The
// opening marker is often missing, because the chat template has already put it at the end of the prompt.
const (
	reasoningTag = `(?:[a-z]+:)?(?:(?:ant)?think(?:ing)?|thoughts?|reasoning|reflection|analysis|scratchpad|` +
		`inner_monologue)(?:_\w+)?`

	reasoningStarts = `(?i:<\s*` + reasoningTag + `(?:\s[^<>]*)?>|\[THINK\]|◁think▷|<\|channel\|?>\s*` +
		`(?:analysis|thought)|<\|(?:start_thinking|begin_of_thought|think(?:ing)?|inner_prefix)\|>)|` +
		`\Athought\n|\Aanalysis\p{Lu}`
	reasoningEnds = `(?i:<\s*/\s*` + reasoningTag + `\s*>|\[/THINK\]|◁/think▷|<channel\|>|` +
		`<\|channel\|>\s*final(?:\s*<\|constrain\|>\w*)?\s*<\|message\|>|` +
		`<\|(?:end_thinking|end_of_thought|/think(?:ing)?|inner_suffix)\|>)|assistantfinal|\[BEGIN FINAL RESPONSE\]`

	// Any other special token, in ASCII or with the full-width bars that DeepSeek uses.
	controlMarker = `<[|｜][\w▁/]+[|｜]?>|<\w+\|>`

	answerTag = `(?:answer|final|response|output)`
)

var (
	reasoningStart = regexp.MustCompile(reasoningStarts)
	reasoningEnd   = regexp.MustCompile(reasoningEnds)
	anyMarker      = regexp.MustCompile(reasoningStarts + "|" + reasoningEnds + "|" + controlMarker)

	turnStart = regexp.MustCompile(`\A\s*<\|start\|>assistant`)
	// What some models put around the answer that follows their reasoning.
	answerWrapping = regexp.MustCompile(`(?i)\A(?:<` + answerTag + `>|<\|(?:start_response|begin_of_solution)\|>)|` +
		`(?:\s*(?:</` + answerTag + `>|\[END FINAL RESPONSE\]|` +
		`<\|(?:end_response|end_of_solution|return|end|im_end|eot_id|endoftext)\|>))+\z`)
)

// withoutReasoning drops the reasoning that comes before an answer. Reasoning that never ends leaves nothing. A block
// in the middle of the text stays, since the words before it could be either, and checkNoMarker then refuses the text.
func withoutReasoning(content string) string {
	text := strings.TrimSpace(turnStart.ReplaceAllString(content, ""))
	for first := true; ; first = false {
		start, end := reasoningStart.FindStringIndex(text), reasoningEnd.FindStringIndex(text)
		opened := start != nil && start[0] == 0
		openedByTemplate := first && end != nil && (start == nil || start[0] > end[0])
		switch {
		case opened && end == nil:
			return ""
		case opened || openedByTemplate:
			text = strings.TrimSpace(text[end[1]:])
		case first && !anyMarker.MatchString(text):
			return text
		default:
			return strings.TrimSpace(answerWrapping.ReplaceAllString(text, ""))
		}
	}
}

// checkNoMarker refuses a text that may still hold reasoning. In JSON, it reads the strings without escapes.
func checkNoMarker(text string) error {
	marker := anyMarker.FindString(text)
	for tokens := json.NewDecoder(strings.NewReader(text)); marker == ""; {
		token, err := tokens.Token()
		if err != nil {
			return nil //nolint:nilerr // the end of the JSON, or a text that is none
		}
		if value, ok := token.(string); ok {
			marker = anyMarker.FindString(value)
		}
	}
	return fmt.Errorf("%w: the model's answer has the marker %.40q, so part of it may be private reasoning: "+
		"turn on the server's reasoning parser for this model", engine.ErrRefused, marker)
}
