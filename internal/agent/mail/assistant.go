package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
)

// The names under which the assistant proposes.
const (
	Name    = "mail"
	Drafter = Name + "-" + drafter // a delegate

	drafter = "drafter"
)

const pollWork = 2 * time.Second // how soon an approval or a retry is noticed

// An Assistant answers the mail in one inbox.
type Assistant struct {
	agent.Env
	Style
	Owners   []string       // as parties
	Zone     *time.Location // the owner's
	Calendar bool           // there is one to consult
	Search   bool           // there is a search server

	Reloaded bool // it takes over from one that ran, so nobody may be there to read an error
	Preview  int  // at a first start on IMAP, so many old messages are taken in; only for a dry run

	Report func(Event) // may be called from two goroutines

	noted time.Time // when it last noted a good round
}

// Style is how the assistant writes. All of it is optional.
type Style struct {
	OwnerName, Language, Tone, Signature string
	Prompt                               string // in place of drafter.txt
	DraftTokens                          int    // the limit of a draft
}

// What became of a message.
const (
	Sent     = "sent"
	Silent   = "silent" // nothing was asked
	Muted    = "muted"
	Unmuted  = "unmuted"
	Held     = "held"
	Deferred = "deferred"
	Closed   = "closed"
	Started  = "started" // of an IMAP inbox: the mail that is in it is left alone
)

// An Event tells the operator what became of a message. One with no ID is about the inbox.
type Event struct {
	ID       string          `json:"id"`
	From     string          `json:"from"`
	Subject  string          `json:"subject"`
	Status   string          `json:"status"`
	Reply    string          `json:"reply,omitempty"`
	Decision action.Decision `json:"decision"`

	Judge *action.ModelJudgeResult `json:"judge,omitempty"`
	Notes []string                 `json:"notes,omitempty"` // on the calendar, searches and sending
}

// Once takes in the mail that is there, and takes each open message as far as it can go. It returns an error if
// something is broken, such as the inbox or the model server, but not if policy refuses.
func (a *Assistant) Once(ctx context.Context) error {
	var broken error
	for last := []string(nil); ; {
		list, d, err := a.fetch(ctx, 0)
		if err != nil {
			return err
		}
		if d.Outcome == action.Failed || agent.Broken(d) {
			broken = errors.New(agent.Why(d))
		}
		if !list.More && (len(list.IDs) == 0 || slices.Equal(list.IDs, last)) {
			break
		}
		last = list.IDs
	}
	return cmp.Or(a.finish(ctx, true), broken)
}

// Finish is [Assistant.Once] without taking in new mail.
func (a *Assistant) Finish(ctx context.Context) error { return a.finish(ctx, false) }

func (a *Assistant) finish(ctx context.Context, fresh bool) error {
	r := round{Assistant: a, fresh: fresh}
	if err := r.run(ctx); err != nil || r.broken == nil {
		return err
	}
	return fmt.Errorf("mail is waiting for the next run: %w", r.broken)
}

// Run answers mail until the context ends, and then returns nil. It returns an error only if it is interrupted, its
// state cannot be stored, or a person has just started it and must fix something before the inbox can be read.
func (a *Assistant) Run(ctx context.Context) error {
	switch _, d, err := a.fetch(ctx, 0); {
	case ctx.Err() != nil:
		return nil
	case err != nil:
		return err
	case d.Permanent && !a.Reloaded:
		return errors.New(agent.Why(d))
	}
	running, stop := context.WithCancelCause(ctx)
	arrived := make(chan struct{}, 1)
	var watcher sync.WaitGroup
	watcher.Go(func() { stop(a.watch(running, arrived)) })
	for fresh := true; running.Err() == nil; fresh = false {
		if err := (&round{Assistant: a, fresh: fresh}).run(running); err != nil {
			stop(err)
		}
		select {
		case <-running.Done():
		case <-arrived:
		case <-time.After(pollWork):
		}
	}
	stop(nil)
	watcher.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(running)
}
