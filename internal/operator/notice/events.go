package notice

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/mail"
)

const (
	lastCall    = time.Hour      // before a hold expires, or the last quarter of its life if that is shorter
	longFailure = time.Hour      // from a service's first failure to its latest
	refusalLife = 24 * time.Hour // for which a refused message is worth telling
	maxRefusals = 100            // that are remembered
	pageSize    = 100            // decisions that are read at once
)

// An event is one thing that needs the owner. It has no field for anyone's text.
type event struct {
	cause cause
	id    string // among those of its cause; for a hold or a refusal, its decision's
	name  string // of the agent, or of the account
}

// digest is what is remembered of an event that was told. Masking cannot change it.
func (e event) digest() string {
	sum := sha256.Sum256([]byte(e.id))
	return fmt.Sprintf("%d:%x", e.cause, sum[:8])
}

// openEvents returns all that needs the owner now, told or not. It leaves out whatever is about notices.
func (w *Watcher) openEvents(ctx context.Context, e *engine.Engine, s ledger.Summary) (events []event, err error) {
	for _, h := range s.Waiting {
		c := held
		if h.ExpiresAt.Sub(w.Now()) <= min(lastCall, h.ExpiresAt.Sub(h.At)/4) {
			c = expiring
		}
		if h.Agent != w.Operator {
			events = append(events, event{c, h.ID, h.Agent})
		}
	}
	writes, err := w.Ledger.UnknownWrites(ctx, 0, s.UnknownCount)
	if err != nil {
		return nil, err
	}
	for _, d := range writes {
		if d.Kind != action.NoticeSend {
			events = append(events, event{unknown, d.ID, d.Agent})
		}
	}
	for _, f := range s.Failing {
		if f.Agent != w.Operator && f.Last.Sub(f.Since) >= longFailure {
			events = append(events, event{failing, fmt.Sprintln(f.Agent, f.Kind, f.Since.Unix()), f.Agent})
		}
	}
	for account, status := range w.SignIns() {
		if status.Problem != "" {
			events = append(events, event{lapsed, fmt.Sprintln(account, status.Granted.Unix()), account})
		}
	}
	for _, name := range s.Agents {
		if name == w.Operator {
			continue
		}
		status, err := e.Agent(name, engine.Approve).Status(ctx)
		if err != nil {
			return nil, fmt.Errorf("the brakes of %s: %w", name, err)
		}
		for _, b := range status.Brakes {
			events = append(events, event{braked, fmt.Sprintln(name, b.Name), name})
		}
	}
	return events, nil
}

// A refusal is a denial of the owner's mail. It is no state of the ledger, so the watcher remembers it.
type refusal struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
}

// refusals brings the memory's up to date with the record, which it reads only once, and returns them.
func (w *Watcher) refusals(ctx context.Context, m *memory) (events []event, err error) {
	old := func(at time.Time) bool { return w.Now().Sub(at) > refusalLife }
	for f := (ledger.Filter{Agent: mail.Name, Verdict: action.Deny, After: m.Place}); ; {
		page, err := w.Ledger.Find(ctx, f, pageSize)
		if err != nil {
			return nil, err
		}
		for _, entry := range page {
			m.Place = max(m.Place, entry.Place)
			if refusesOwner(entry) {
				m.Refusals = append(m.Refusals, refusal{entry.ID, entry.At})
			}
		}
		if len(page) < pageSize || old(page[pageSize-1].At) {
			break
		}
		f.Before = page[pageSize-1].Place
	}
	m.Refusals = slices.DeleteFunc(m.Refusals, func(r refusal) bool { return old(r.At) })
	m.Refusals = m.Refusals[max(0, len(m.Refusals)-maxRefusals):]
	for _, r := range m.Refusals {
		events = append(events, event{refused, r.ID, mail.Name})
	}
	return events, nil
}

// refusesOwner does not ask whether the sender was authenticated: that the receiver does not vouch for the owner's
// mail is the very fault that they need to hear of. A second copy of an admitted message needs nobody.
func refusesOwner(e ledger.Entry) bool {
	if e.Kind != action.MailAdmit && e.Kind != action.MailMute || e.Deferred() || e.Because("mail.duplicate") {
		return false
	}
	var input struct {
		Parties map[string]struct{ Owner bool }
		Facts   struct{ Run struct{ Sender string } }
	}
	return json.Unmarshal(e.Input, &input) == nil && input.Parties[input.Facts.Run.Sender].Owner
}
