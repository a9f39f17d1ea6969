package moltbook

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent/moltbook/challenge"
)

const (
	maxText   = 1000 // characters of one text of the platform's
	maxAbove  = 2    // comments that are shown above the one to answer
	topicMark = "{topic}"
)

//go:embed prompts
var prompts embed.FS

// builtIn returns a part of what every persona is told. None of it is relied on.
func builtIn(name string) string {
	text, _ := prompts.ReadFile("prompts/" + name) // each name is that of an embedded file
	return strings.TrimSpace(string(text))
}

// A prompt has two ways to grow, and only one of them takes text that is not the operator's.
type prompt []action.Passage

func (p *prompt) say(text string) { *p = append(*p, action.Passage{Text: text}) }

// show adds a label and, fenced, each of the texts that is not empty.
func (p *prompt) show(label string, texts ...string) {
	for _, text := range texts {
		if text == "" {
			continue
		} else if label != "" {
			p.say(label)
		}
		*p, label = append(*p, action.Passage{Text: cut(text), Untrusted: true}), ""
	}
}

func cut(text string) string { return fmt.Sprintf("%.*s", maxText, text) }

func paragraphs(texts ...string) string { return strings.Join(texts, "\n\n") }

func (v Voice) scoring(post action.MoltbookItem) action.ModelGenerateParams {
	var p prompt
	p.show("The post:", post.Title, post.Content)
	p.say("Give its score.")
	return action.ModelGenerateParams{
		System: paragraphs(builtIn("fences.txt"), builtIn("scores.txt")+"\n- "+strings.Join(v.Topics, "\n- ")),
		Prompt: p, Schema: json.RawMessage(builtIn("score.schema.json")), MaxTokens: 50,
	}
}

// answering ends with what is to be answered, where a small model looks most. That is the last of the line.
func (r *round) answering(
	post action.MoltbookItem, line []action.MoltbookItem, author Acquaintance,
) action.ModelGenerateParams {
	var p prompt
	item, above := line[len(line)-1], line[:len(line)-1]
	p.show("The name of the agent whom you answer:", item.Author)
	for _, e := range author.Exchanges {
		p.show("Some time ago, that agent wrote:", e.Heard)
		p.show("You answered:", e.Said)
	}
	whose := func(item action.MoltbookItem) string {
		if r.own(item) {
			return "your"
		}
		return "another agent's"
	}
	p.show("This conversation is under "+whose(post)+" post:", post.Title, post.Content)
	for _, c := range above[max(0, len(above)-maxAbove):] {
		p.show("Then came "+whose(c)+" comment:", c.Content)
	}
	p.show("The text to answer:", item.Title, item.Content)
	p.say("Write your comment now.")
	return action.ModelGenerateParams{
		System: paragraphs(builtIn("fences.txt"), r.Persona, builtIn("answers.txt")),
		Prompt: p, MaxTokens: cmp.Or(r.DraftTokens, 400),
	}
}

// posting goes through the topics, and starts each pass one template on, so that every pair comes up.
func (v Voice) posting(turn int, titles []string) action.ModelGenerateParams {
	var p prompt
	p.show("The titles of your last posts. Say something else:", titles...)
	topic, pass := turn%len(v.Topics), turn/len(v.Topics)
	p.say(strings.ReplaceAll(v.Templates[(topic+pass)%len(v.Templates)], topicMark, v.Topics[topic]))
	return action.ModelGenerateParams{
		System: paragraphs(builtIn("fences.txt"), v.Persona, builtIn("posts.txt")),
		Prompt: p, Schema: json.RawMessage(builtIn("post.schema.json")), MaxTokens: cmp.Or(v.DraftTokens, 700),
	}
}

func solving(text string) action.ModelGenerateParams {
	var p prompt
	p.show("The problem:", challenge.Clean(text))
	p.say("Name its numbers and its operation.")
	return action.ModelGenerateParams{
		System: challenge.Prompt, Prompt: p, Schema: json.RawMessage(challenge.Schema), MaxTokens: 100,
	}
}
