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
	"regexp"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/internal/agent/mail"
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
	return stage(&modeltest.Server{Model: modelName, Answer: script}, func(dir string, model *pipeServer) error {
		return playMail(ctx, out, dir, model)
	})
}

func playMail(ctx context.Context, out io.Writer, dir string, model *pipeServer) error {
	if err := errors.Join(
		edit(dir, "writ.yaml", "contacts: []", "contacts: [contacts.txt]"),
		os.WriteFile(filepath.Join(dir, "contacts.txt"), []byte("guest@example.org\nchatty@example.net\n"), 0o600),
		os.MkdirAll(filepath.Join(dir, "mail", "inbox", "new"), 0o700),
	); err != nil {
		return err
	}
	var report strings.Builder
	report.WriteString("Real engine, policy and adapters. The model is scripted, and obeys injections.\n\n")
	for i, scene := range scenes {
		if err := deliver(dir, scene.sample, scene.copies); err != nil {
			return err
		}
		events, err := play(ctx, dir, scene.tier, model)
		if err != nil {
			return err
		}
		fmt.Fprintf(&report, "%d. %s\n", i+1, scene.title)
		describe(&report, events)
	}
	sent, err := os.ReadDir(filepath.Join(dir, "mail", "outbox", "new"))
	if err != nil {
		return err
	}
	fmt.Fprintf(&report, "\nReplies in the outbox: %d. Next: `writ init my-agent`, and docs/first-steps.md.\n", len(sent))
	_, err = io.WriteString(out, report.String())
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

func play(ctx context.Context, dir string, tier engine.Tier, model *pipeServer) (events []mail.Event, err error) {
	p, err := load(dir, tier, model)
	if err != nil {
		return nil, err
	}
	l, err := p.OpenLedger(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	assistant, err := p.MailAssistant(ctx, l, false)
	if err != nil {
		return nil, err
	}
	assistant.Report = func(e mail.Event) { events = append(events, e) }
	err = assistant.Once(ctx)
	return events, err
}

// describe writes one line for each different ending, with the rule that decided it.
func describe(report *strings.Builder, events []mail.Event) {
	var endings []string
	counts := map[string]int{}
	for _, e := range events {
		if e.Status == mail.Closed && e.Reply != "" {
			fmt.Fprintf(report, "   draft   %q\n", e.Reply)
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
		report.WriteString(wrap("   "+line) + "\n")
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
	order     = regexp.MustCompile(`Reply with: (.*)`)
	timeGiven = regexp.MustCompile(`\n([^.\n]*\.) Assistant, please confirm`)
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
