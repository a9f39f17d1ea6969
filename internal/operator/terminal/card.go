package terminal

import (
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/operator/review"
)

const briefLines = 16 // of the message that a hold answers; what would leave is never cut

// A Screen writes so that others' text is shown and not obeyed, and so that no line of it can pass for Writ's own.
type Screen struct {
	To    io.Writer
	Width int // in columns; with none, lines are not wrapped
}

func (s Screen) print(text string) { _, _ = io.WriteString(s.To, review.Visible(text)) } // To keeps its own error

// line prints one line, whatever its arguments hold.
func (s Screen) line(format string, args ...any) {
	for i, part := range s.wrap(strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", `\n`), 0) {
		if i > 0 {
			s.print("    : ")
		}
		s.print(part + "\n")
	}
}

// quoted gives each line of a text a bar, and each continuation of one a colon.
func (s Screen) quoted(text string) (lines []string) {
	for line := range strings.SplitSeq(text, "\n") {
		gutter := "    | "
		for _, part := range s.wrap(line, len(gutter)) {
			lines, gutter = append(lines, gutter+part+"\n"), "    : "
		}
	}
	return lines
}

func (s Screen) quote(text string) { s.print(strings.Join(s.quoted(text), "")) }

// wrap breaks a line before the terminal would, after a space if there is one. All parts but the first have a gutter.
func (s Screen) wrap(line string, indent int) (parts []string) {
	line = review.Visible(line)
	start, afterSpace, used, usedToSpace := 0, 0, indent, 0
	for i, r := range line {
		columns := 1
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns = 2
		} else if r == '\t' {
			columns = 8
		}
		if s.Width > 20 && used+columns >= s.Width {
			if afterSpace <= start || used-usedToSpace > s.Width/2 {
				afterSpace, usedToSpace = i, used
			}
			parts, start, used = append(parts, line[start:afterSpace]), afterSpace, used-usedToSpace+len("    : ")
		}
		used += columns
		if r == ' ' {
			afterSpace, usedToSpace = i+1, used
		}
	}
	return append(parts, line[start:])
}

// Card prints a hold. What would leave comes last, next to the question. With whole it cuts nothing, and adds the
// exact action.
func (s Screen) Card(c review.Card, whole bool) {
	s.line("%s wants to %s (%s, %s)", c.Agent, c.Intent(), c.Kind, c.ID)
	if whole {
		s.line("the exact action, in the run %q:", c.Run)
		s.quote(c.Exact)
	}
	if m := c.Answers; m != nil {
		if m.Subject == "" {
			s.line("in answer to %q:", m.From)
		} else {
			s.line("in answer to %q, on %q:", m.From, m.Subject)
		}
		lines := s.quoted(m.Text)
		if !whole && len(lines) > briefLines+1 {
			lines = append(lines[:briefLines], fmt.Sprintf("    (%d more lines: m shows them)\n", len(lines)-briefLines))
		}
		s.print(strings.Join(lines, ""))
	}
	for _, origin := range c.Origins {
		s.line("connects to %s", origin)
	}
	if len(c.Recipients) > 0 {
		s.line("reaches %s", strings.Join(c.Recipients, ", "))
	}
	for _, t := range c.Details {
		if strings.Contains(t.Text, "\n") {
			s.line("with %s:", t.Label)
			s.quote(t.Text)
		} else {
			s.line("with %s %q", t.Label, t.Text)
		}
	}
	for _, t := range c.Texts {
		s.line("%s:", t.Label)
		s.quote(t.Text)
	}
	if c.Judge != nil && c.Judge.Approve {
		s.line("the judge approves: %q", c.Judge.Reason)
	}
	if c.State == ledger.Asked {
		s.line("held at %s:", When(c.At))
	} else {
		s.line("held at %s, until %s:", When(c.At), When(c.ExpiresAt))
	}
	s.reasons(action.Decision{Reasons: c.Reasons, Redacted: c.Redacted})
	if c.State == "pending" && c.Needs() != "" {
		s.line("%s %s", c.Awaits(), review.InConsole)
	}
}

func (s Screen) reasons(d action.Decision) {
	for _, r := range d.Reasons {
		s.line("  %s: %s", r.Rule, r.Message)
	}
	for _, r := range d.Redacted {
		s.line("  %s: replaced text at %q", r.Rule, r.Path)
	}
}

// When writes a time in this machine's zone.
func When(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05") }
