package mail

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
)

// This file finds the closed mail that the owner must hear of. It changes no verdict. Whether a sender is authentic is
// read from policy's own decision, under rule names that every release has had.

const (
	unansweredLife = 7 * 24 * time.Hour // for which closed mail is listed
	maxUnanswered  = 1000               // of the owner's, and as many of guests'
)

// Whose mail a setback concerns.
const (
	ofOwner    = "owner"
	ofGuest    = "guest"      // whom the owner put on the thread, or who was admitted
	unverified = "unverified" // it may be the owner's, but anyone could have sent it
)

// A setback is stored with the step that closes the work, so no crash can come between the two.
type setback struct {
	Concerns   string    `json:"concerns"`
	At         time.Time `json:"at"`
	Thread     string    `json:"thread"`
	Superseded bool      `json:"superseded,omitempty"`
}

// setbackOf returns nil if the owner need not hear that a decision has closed the work.
func (r *round) setbackOf(ctx context.Context, j *job, d action.Decision) (*setback, error) {
	m, admitted := j.Data.Message, j.Data.Place != nil
	// An unknown write is told as such, and a rejection or a mute is what a person asked for.
	if m == nil || d.Kind == action.MailSend && d.Outcome == action.Unknown || d.Because("autonomy.rejected") ||
		admitted && d.Because("mail.muted") {
		return nil, nil
	}
	_, at, err := r.locate(ctx, m)
	if err != nil {
		return nil, err
	}
	if admitted {
		at = *j.Data.Place
	}
	s := &setback{At: r.Now(), Thread: at.Thread, Superseded: d.Because("mail.superseded")}
	if again, err := r.isCopy(ctx, m, d); again || err != nil {
		return nil, err
	}
	owner := slices.ContainsFunc(m.From, func(a action.MailAddress) bool { return r.isOwner(a.Party) })
	authentic := admitted || j.Data.Claim != nil && j.Data.Claim.Allowed || passedAsAuthentic(d)
	switch {
	case owner && authentic:
		s.Concerns = ofOwner
	case owner || m.Problem == action.MailTooLarge:
		s.Concerns = unverified
	case !authentic || d.Because(unasked...):
		return nil, nil
	default:
		invited, err := r.State.Get(ctx, guestKey(at.Thread, sender(m).Party), new(bool))
		if !invited && !admitted || err != nil {
			return nil, err
		}
		s.Concerns = ofGuest
	}
	return s, nil
}

// unasked are the rules under which a guest's message was owed no reply.
var unasked = []string{
	"mail.superseded", "mail.muted", "mail.automatic", "mail.not_addressed", "mail.owner_absent", "mail.not_invited",
	"mail.duplicate",
}

// passedAsAuthentic reports whether policy checked the sender of a message that it refused, and found no fault there.
func passedAsAuthentic(d action.Decision) bool {
	byEngine := slices.ContainsFunc(d.Reasons, func(r action.Reason) bool { return strings.HasPrefix(r.Rule, "engine.") })
	return d.Verdict == action.Deny && (d.Kind == action.MailAdmit || d.Kind == action.MailMute) && !byEngine &&
		!d.Because("mail.unauthenticated", "mail.unreadable", "mail.ambiguous", "mail.false_claim", "grants.add_on")
}

// isCopy reports whether a message was refused as a second delivery, and the first was not somebody else's.
func (r *round) isCopy(ctx context.Context, m *action.MailMessage, d action.Decision) (bool, error) {
	if !d.Because("mail.duplicate") {
		return false, nil
	}
	var at place
	first := entry{From: sender(m)} // a command has no entry
	found, err := r.State.Get(ctx, messageKey(m.Ref), &at)
	if found && err == nil {
		_, err = r.State.Get(ctx, at.key(), &first)
	}
	return first.From.Party == sender(m).Party, err
}

// An Unanswered is a message that was closed with no reply. Its sender, subject and reason may be hostile.
type Unanswered struct {
	ID       string    `json:"id"` // of its work
	Decision string    `json:"decision"`
	At       time.Time `json:"at"`
	From     string    `json:"from,omitempty"`
	Subject  string    `json:"subject,omitempty"`
	Why      string    `json:"why,omitempty"`

	// Key is the same for all that count as one: the deliveries of a message of the owner's, the guests' mail on one
	// thread in a day, and all unverified mail in a day. So nobody but the owner can make the list long.
	Key string `json:"-"`
}

// A Backlog is the mail of the last 7 days that the owner must hear of.
type Backlog struct {
	Messages []Unanswered // the owner's, and then those on the owner's threads; newest first

	// Unverified counts the refused mail that may be the owner's, and Newest is the last of it, without its text.
	Unverified int
	Newest     Unanswered
}

// ReadBacklog reads it from the assistant's state. Work that is reopened leaves it.
func ReadBacklog(ctx context.Context, state *ledger.State, now time.Time) (b Backlog, err error) {
	listed := map[string]bool{}
	for _, class := range []struct {
		concerns string
		most     int
	}{{ofOwner, maxUnanswered}, {ofGuest, maxUnanswered}, {unverified, 1}} {
		closed, count, err := state.ClosedWork(ctx, now.Add(-unansweredLife), "concerns", class.concerns, class.most)
		if err != nil {
			return b, err
		}
		for _, w := range closed {
			var p progress
			if err := json.Unmarshal(w.Data, &p); err != nil {
				return b, err
			} else if p.Setback == nil || p.Message == nil {
				continue
			}
			u := newUnanswered(w, p)
			if class.concerns == unverified {
				b.Unverified, b.Newest = count, u
			} else if covered, err := answeredLater(ctx, state, p); err != nil {
				return b, err
			} else if !covered && !listed[u.Key] {
				b.Messages, listed[u.Key] = append(b.Messages, u), true
			}
		}
	}
	return b, nil
}

func newUnanswered(w ledger.Work, p progress) Unanswered {
	s := p.Setback
	u := Unanswered{ID: w.ID, Decision: w.Decision, At: s.At, Key: s.At.UTC().Format(time.DateOnly)}
	if s.Concerns == unverified {
		return u
	}
	u.From, u.Subject = sender(p.Message).Address, p.Message.Subject
	u.Why = strings.TrimPrefix(w.Note, notePrefix(u.From))
	if u.Key += " " + s.Thread; s.Concerns == ofOwner {
		u.Key = p.Message.Ref + strings.Repeat("+", w.Attempt) // to be closed again after a retry is news
	}
	return u
}

// answeredLater reports whether a newer message has taken the place of a superseded one: its thread has had a reply
// since, or another message of the same sender's, or still has open work.
func answeredLater(ctx context.Context, state *ledger.State, p progress) (bool, error) {
	if !p.Setback.Superseded || p.Place == nil {
		return false, nil
	}
	// Open work is read first, or a reply that is sent between the two reads would be in neither.
	open, err := state.OpenWork(ctx)
	if err != nil {
		return false, err
	}
	for _, id := range open {
		j, err := agent.LoadJob[progress](ctx, agent.Env{State: state}, id)
		if err != nil || j.Data.Place != nil && j.Data.Place.Thread == p.Place.Thread {
			return true, err
		}
	}
	var later []entry
	err = state.Range(ctx, p.Place.key()+"/", p.Place.prefix()+"9", maxUnanswered, &later)
	return slices.ContainsFunc(later, func(e entry) bool {
		return e.From.Party == "" || e.From.Party == sender(p.Message).Party
	}), err
}
