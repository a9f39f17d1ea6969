package mail

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
)

// This file is the assistant's memory of threads. Each value has a key of its own and is the same whoever writes it,
// so runners need no lock. Policy keeps its own account of who is on a thread, and checks every reply against that.

// A place is where an admitted message stands. It is stored under "message/REF".
type place struct {
	Thread string `json:"thread"`
	Order  int64  `json:"order"` // its arrival in microseconds, but later than its parent's
	Ref    string `json:"ref"`
}

func (p place) prefix() string { return "thread/" + p.Thread + "/" }
func (p place) key() string    { return fmt.Sprintf("%s%020d/%s", p.prefix(), p.Order, p.Ref) }

// An entry is one message of a thread, stored under its place's key. A reply stands right after what it answers.
type entry struct {
	From     action.MailAddress `json:"from"` // empty for the assistant
	At       time.Time          `json:"at"`
	Audience []string           `json:"audience"` // the parties that saw it
	Text     string             `json:"text"`
}

func messageKey(ref string) string { return "message/" + ref }

func guestKey(thread, party string) string {
	return fmt.Sprintf("guest/%s/%x", thread, sha256.Sum256([]byte(party)))
}

// locate finds the nearest admitted message that m answers, and m's place after it or on a new thread.
func (r *round) locate(ctx context.Context, m *action.MailMessage) (parent string, at place, err error) {
	at = place{Thread: m.Ref, Order: max(0, m.Arrived.UnixMicro()), Ref: m.Ref}
	for _, ref := range m.Parents {
		var above place
		found, err := r.State.Get(ctx, messageKey(ref), &above)
		if err != nil {
			return "", at, err
		}
		if found && ref != m.Ref {
			return ref, place{above.Thread, max(at.Order, above.Order+1), m.Ref}, nil
		}
	}
	return "", at, nil
}

func (r *round) remember(ctx context.Context, m *action.MailMessage, at place, text string) error {
	e := entry{From: sender(m), At: m.Arrived, Audience: parties(append(m.Recipients, sender(m))), Text: text}
	if r.isOwner(e.From.Party) {
		for _, guest := range m.Recipients {
			if err := r.State.Put(ctx, guestKey(at.Thread, guest.Party), true); err != nil {
				return err
			}
		}
	}
	if err := r.State.Put(ctx, at.key(), e); err != nil {
		return err
	}
	return r.State.Put(ctx, messageKey(m.Ref), at)
}

// audience returns whom a reply goes to: first the sender, then the owner and those current recipients whom the
// owner put on the thread.
func (r *round) audience(ctx context.Context, j *job) ([]action.MailAddress, error) {
	m := j.Data.Message
	to := []action.MailAddress{sender(m)}
	for _, recipient := range m.Recipients {
		invited, err := r.State.Get(ctx, guestKey(j.Data.Place.Thread, recipient.Party), new(bool))
		if err != nil {
			return nil, err
		}
		if (invited || r.isOwner(recipient.Party)) && recipient.Party != to[0].Party {
			to = append(to, recipient)
		}
	}
	return to, nil
}

func (r *round) isOwner(party string) bool { return slices.Contains(r.Owners, party) }

// sender is empty for a message with no From, which only a bundle other than the default admits.
func sender(m *action.MailMessage) action.MailAddress {
	if len(m.From) == 0 {
		return action.MailAddress{}
	}
	return m.From[0]
}

func parties(addresses []action.MailAddress) []string {
	list := make([]string, len(addresses))
	for i, a := range addresses {
		list[i] = a.Party
	}
	return list
}
