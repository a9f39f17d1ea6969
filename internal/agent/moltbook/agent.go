package moltbook

import (
	"context"
	"errors"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/agent"
)

// Name is the name under which the agent proposes.
const Name = "moltbook"

const pollWork = 5 * time.Second // how soon an approval or a changed bundle is noticed

// An Agent takes part on Moltbook under one account.
type Agent struct {
	agent.Env
	Voice
	Pace

	Sleep  func(context.Context, time.Duration) // returns early when the context ends
	Report func(Event)

	self string // the account's name in lower case, once the platform has said that it is claimed
	aged bool   // the platform has said how old the account is
	told string // the last pause that was reported
}

// Pace is how eager the agent is. What it may do at most is policy's to say.
type Pace struct {
	RoundEvery, PostEvery        time.Duration
	Relevance, FamiliarRelevance float64 // the least score at which a post gets a vote and a comment
}

// What an [Event] is about.
const (
	Reply   = "reply"   // to a comment that answers the agent
	Comment = "comment" // on a post in the feed
	Post    = "post"
	Upvote  = "upvote"
	Round   = "round"
)

// What became of it.
const (
	Published  = "published"
	Unverified = "unverified" // the platform has it, and hides it
	Duplicate  = "duplicate"  // the platform had that text already
	Unknown    = "unknown"    // it may be published, and is never sent again
	Silent     = "silent"     // the agent has nothing to say, or nothing new
	Held       = "held"
	Deferred   = "deferred"
	Closed     = "closed"

	Paused    = "paused"    // a round ended early
	Skipped   = "skipped"   // a round went on without something
	Unclaimed = "unclaimed" // no round begins before a person has claimed the account
)

// An Event tells the operator what became of a piece of work, a vote or a round.
type Event struct {
	ID       string          `json:"id,omitempty"` // of the work
	About    string          `json:"about"`
	Status   string          `json:"status"`
	PostID   string          `json:"post_id,omitempty"`
	To       string          `json:"to,omitempty"`
	Title    string          `json:"title,omitempty"`
	Text     string          `json:"text,omitempty"`
	Note     string          `json:"note,omitempty"`
	Guess    bool            `json:"guess,omitempty"`   // the answer to its challenge is one
	Decision action.Decision `json:"decision,omitzero"` // without an ID if it was only asked for, and so is not recorded

	Account *action.MoltbookAccount `json:"account,omitempty"` // when it is unclaimed
}

// Once does one round, and waits for no limit. It returns an error if something is broken, such as the model server,
// but not if policy refuses.
func (a *Agent) Once(ctx context.Context) error {
	err := (&round{Agent: a, once: true}).run(ctx)
	p, paused := errors.AsType[pause](err)
	if !paused || p.broken() {
		return err
	}
	a.tell(p)
	return nil
}

// Finish goes on with the drafts that wait, and waits for no limit.
func (a *Agent) Finish(ctx context.Context) error {
	_, err := (&round{Agent: a, once: true}).finishDrafts(ctx)
	return err
}

// Run does rounds until the context ends, and between them sees to the drafts that wait. It returns an error only if
// it is interrupted, or its state cannot be stored.
func (a *Agent) Run(ctx context.Context) error {
	var next time.Time
	for failures, waiting := 0, false; ; a.Sleep(ctx, max(0, min(pollWork, next.Sub(a.Now())))) {
		r := &round{Agent: a}
		err := a.Interrupted(ctx)
		switch {
		case err != nil:
		case !a.Now().Before(next):
			err, next = r.run(ctx), a.Now().Add(a.RoundEvery)
			if p, paused := errors.AsType[pause](err); paused && ctx.Err() == nil {
				a.tell(p)
				err, next = nil, p.end(a.Now(), failures)
				failures++
			} else {
				a.told, failures = "", 0
			}
			waiting = true
		case waiting:
			waiting, err = r.finishDrafts(ctx)
		}
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// tell reports a pause, unless it is the same as the last.
func (a *Agent) tell(p pause) {
	if p.Error() == a.told {
		return
	}
	a.told = p.Error()
	if p.unclaimed != nil {
		a.Report(Event{About: Round, Status: Unclaimed, Account: p.unclaimed})
	} else {
		a.Report(Event{About: Round, Status: Paused, Decision: p.Decision})
	}
}
