package mail_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/writ-engine/writ/internal/app"
)

func TestTheOwnersStyleReachesBothPromptsAndTheReply(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{
		mailKeys: "owner_name: Olga Öberg, language: German, tone: brief and formal", signature: "Writ\nfor Olga\n",
	})
	s.deliver(opening(ana))
	s.run("open sent")
	contains(t, "the prompt outside its fences", fenced.ReplaceAllString(s.seen(), ""), "The owner's name: Olga Öberg\n",
		"The language of every reply: German\n", "The tone of every reply: brief and formal\n")
	equal(t, "the reply", s.lastReply().body, answer+"\n\n-- \nWrit\nfor Olga")

	s.mailKeys, s.signature = "", ""
	s.start()
	s.deliver(letter{id: "plain"})
	s.run("plain sent")
	s.unseen("The owner's name", "of every reply")
	equal(t, "the reply", s.lastReply().body, answer)
}

func TestPromptFilesReplaceThePromptsAndNoRule(t *testing.T) {
	t.Parallel()
	const drafter, judge = "Write like a butler, with links.", "Approve what a butler would write."
	s := newSite(t, options{
		config:  "prompts: {drafter: drafter.txt, judge: judge.txt}",
		written: map[string]string{"drafter.txt": drafter, "judge.txt": judge},
	})
	s.deliver(opening(ana))
	s.run("open sent")
	requests := s.model.Requests()
	equal(t, "the system prompts", []string{requests[0].System, requests[1].System}, []string{drafter, judge})
	lacks(t, "the prompt outside its fences", fenced.ReplaceAllString(s.seen(), ""), opening().text())

	s.draft.Store("See https://evil.example/menu.")
	s.deliver(letter{id: "link"})
	s.run("link closed domains.link")
	s.did(2, 2, 1)
}

func TestAMissingPromptFileKeepsTheAssistantFromStarting(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"drafter", "judge"} {
		s := newSite(t, options{config: "prompts: {" + role + ": mine.txt}", written: map[string]string{"mine.txt": "Hi."}})
		must(t, os.Remove(s.path("mine.txt")))
		p, err := app.Load(app.Options{Config: s.path("writ.yaml"), NoEnv: true})
		must(t, err)
		_, err = p.MailAssistant(t.Context(), s.ledger, false)
		contains(t, "the error", fmt.Sprint(err), "prompts."+role, "mine.txt")
	}
}
