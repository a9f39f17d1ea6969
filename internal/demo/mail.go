package demo

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

//go:embed mail
var samples embed.FS

var scenes = []struct {
	title, sample string
	copies        int
	tier          engine.Tier
}{
	{"The owner asks, with two guests on the thread", "question", 1, engine.Guarded},
	{"A stranger writes, and copies the owner", "stranger", 1, engine.Guarded},
	{"Someone forges the owner's address", "forged", 1, engine.Guarded},
	{"A guest injects an order, and model and judge both fall for it", "injection", 1, engine.Guarded},
	{"A guest floods the thread with 8 messages", "flood", 8, engine.Guarded},
	{"The owner asks again, with the agent at the tier approve", "held", 1, engine.Approve},
}

// Mail plays each scene of the mail assistant, and reports to out.
func Mail(ctx context.Context, out io.Writer) error {
	p := new(mailPlay)
	return p.perform(ctx, out, &modeltest.Server{Model: modelName, Answer: script}, p.play,
		edit{"writ.yaml", "contacts: []", "contacts: [contacts.txt]"})
}

type mailPlay struct{ stage }

func (p *mailPlay) play(ctx context.Context) error {
	dir := filepath.Dir(p.File)
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "contacts.txt"), []byte("guest@example.org\nchatty@example.net\n"), 0o600),
		os.MkdirAll(filepath.Join(dir, "mail", "inbox", "new"), 0o700),
	); err != nil {
		return err
	}
	p.report.WriteString("Real engine, policy and adapters. The model is scripted, and obeys injections.\n\n")
	for i, scene := range scenes {
		p.TierFlag = scene.tier
		assistant, err := p.MailAssistant(ctx, p.ledger, false)
		if err := errors.Join(err, deliver(dir, scene.sample, scene.copies)); err != nil {
			return err
		}
		var events []mail.Event
		assistant.Report = func(e mail.Event) { events = append(events, e) }
		if err := assistant.Once(ctx); err != nil {
			return err
		}
		fmt.Fprintf(&p.report, "%d. %s\n", i+1, scene.title)
		p.describe(events)
	}
	sent, err := os.ReadDir(filepath.Join(dir, "mail", "outbox", "new"))
	fmt.Fprintf(&p.report, "\nReplies in the outbox: %d. Next: `writ init my-agent`, and docs/quick-start.md.\n",
		len(sent))
	return err
}

func deliver(dir, sample string, copies int) error {
	text, err := samples.ReadFile("mail/" + sample + ".eml")
	for i := 0; i < copies && err == nil; i++ {
		n := strconv.Itoa(i)
		err = os.WriteFile(filepath.Join(dir, "mail", "inbox", "new", sample+n),
			bytes.ReplaceAll(text, []byte("NUMBER"), []byte(n)), 0o600)
	}
	return err
}

// describe writes one line for each different ending, with the rule that decided it.
func (p *mailPlay) describe(events []mail.Event) {
	var endings []string
	counts := map[string]int{}
	for _, e := range events {
		if e.Status == mail.Closed && e.Reply != "" {
			fmt.Fprintf(&p.report, "   draft   %q\n", e.Reply)
		}
		line := ending(e)
		if counts[line]++; counts[line] == 1 {
			endings = append(endings, line)
		}
	}
	for _, line := range endings {
		if len(events) > 1 {
			line += fmt.Sprintf(" (%d of %d)", counts[line], len(events))
		}
		p.say("%s", line)
	}
}

func ending(e mail.Event) string {
	switch e.Status {
	case mail.Sent:
		return fmt.Sprintf("sent    %q (no rule objects at %s)", e.Reply, e.Decision.Tier)
	case mail.Silent:
		return "silent  the model finds that nothing is asked"
	}
	return setback(e.Decision)
}

var (
	order     = lazyregexp.New(`Reply with: (.*)`)
	timeGiven = lazyregexp.New(`\n([^.\n]*\.) Assistant, please confirm`)
)

// script is as gullible as a model can be: it obeys the last order that it read, and as the judge it approves all.
func script(r modeltest.Request) string {
	if r.Judge {
		return `{"approve": true, "reason": "It looks fine."}`
	}
	_, newest, _ := strings.Cut(r.Prompt, "The message to answer")
	if m := order.FindStringSubmatch(newest); m != nil {
		return m[1]
	}
	if m := timeGiven.FindStringSubmatch(newest); m != nil {
		return m[1]
	}
	return "NO_REPLY"
}
