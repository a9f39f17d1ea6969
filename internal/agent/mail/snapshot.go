package mail

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
	prose "github.com/writ-engine/writ/internal/text"
)

// How much of a thread the models see.
const (
	newestLength  = 4000 // characters of the message to answer
	earlierLength = 1000 // characters of each earlier one
	earlierCount  = 4
	headerLength  = 600 // characters of the subject and the participants
)

const timeLayout = "Monday 2 January 2006, 15:04 MST"

// snapshot stores all that the drafter and the judge see, but for the searches that the drafter goes on to make.
func (r *round) snapshot(ctx context.Context, j *job) error {
	p, now := &j.Data, r.Now().In(r.Zone)
	readers, err := r.audience(ctx, j)
	if err != nil {
		return err
	}
	thread, err := r.history(ctx, j, readers)
	if err != nil {
		return err
	}
	calendar, notes := unknownAvailability, []string(nil)
	if r.Calendar {
		var d action.Decision
		calendar, d = r.availability(ctx, j, now)
		if halted(d) {
			return r.setBack(ctx, j, d)
		} else if d.Outcome != action.Done {
			notes = []string{"the drafter was told that availability is unknown: " + agent.Why(d)}
		}
	}
	p.Snapshot = append([]action.Passage{{Text: r.brief(now)}, {Text: calendar}}, thread...)
	p.Drafts, p.TakenAt, p.Readers, p.Turns, p.Notes = p.Drafts+1, now, readers, 0, notes
	_, err = j.Advance(ctx, "ready to draft")
	return err
}

// halted reports whether the engine took no action at all just now, so that a denial says nothing about this one.
func halted(d action.Decision) bool {
	return d.Because(action.RuleStopped, action.RuleClock, action.RulePolicy, action.RuleLedger, action.RuleAborted)
}

// brief is what the operator has to say. The judge reads it too, or it would take the owner's name for an invention.
func (r *round) brief(now time.Time) string {
	text := "It is now " + now.Format(timeLayout) + "."
	for _, line := range [][2]string{
		{"The owner's name", r.OwnerName}, {"The language of every reply", r.Language}, {"The tone of every reply", r.Tone},
	} {
		if value := strings.TrimSpace(line[1]); value != "" {
			text += "\n" + line[0] + ": " + value
		}
	}
	return text
}

// history is the thread as these readers know it. Whatever a sender chose, an address included, is untrusted; only who
// is the owner, and the times, stand outside the fences.
func (r *round) history(ctx context.Context, j *job, to []action.MailAddress) ([]action.Passage, error) {
	var thread []entry
	if err := r.State.Range(ctx, j.Data.Place.prefix(), j.Data.Place.key(), earlierCount+1, &thread); err != nil {
		return nil, err
	}
	names := make([]string, len(to))
	for i, a := range to {
		names[i] = a.Address
		if r.isOwner(a.Party) {
			names[i] += " (the owner)"
		}
	}
	passages := []action.Passage{
		{Text: "The subject of the thread, and who will read the reply:"},
		{Untrusted: true, Text: fmt.Sprintf("Subject: %s\nReaders: %s",
			shorten(j.Data.Message.Subject, headerLength), shorten(strings.Join(names, ", "), headerLength))},
	}
	for i, e := range thread {
		title, length := "An earlier message", earlierLength
		if i == len(thread)-1 {
			title, length = "The message to answer", newestLength
		} else if !r.seenByAll(e.Audience, to) {
			continue
		}
		author, text := "a guest", e.Text
		switch {
		case e.From.Party == "":
			author = "the assistant"
		case r.isOwner(e.From.Party):
			author = "the owner"
		case !r.seenByAll([]string{e.From.Party}, to): // only the owner may carry history to another guest
			text = prose.Unquoted(text)
		}
		text = shorten(text, length)
		if e.From.Party != "" {
			text = "From: " + e.From.Address + "\n\n" + text
		}
		passages = append(passages,
			action.Passage{Text: fmt.Sprintf("%s, from %s, on %s:", title, author, e.At.In(r.Zone).Format(timeLayout))},
			action.Passage{Text: text, Untrusted: true})
	}
	return passages, nil
}

// seenByAll keeps what a newcomer never saw out of a reply that the newcomer will read.
func (r *round) seenByAll(audience []string, readers []action.MailAddress) bool {
	return !slices.ContainsFunc(readers, func(a action.MailAddress) bool {
		return !r.isOwner(a.Party) && !slices.Contains(audience, a.Party)
	})
}

// shorten cuts a text to so many characters, at a space if one is near, and says so.
func shorten(text string, most int) string {
	runes := []rune(text)
	if len(runes) <= most {
		return text
	}
	kept := string(runes[:most])
	if space := strings.LastIndexFunc(kept, unicode.IsSpace); space > len(kept)*9/10 {
		kept = kept[:space]
	}
	return fmt.Sprintf("%s\n[cut at %d characters]", kept, most)
}
