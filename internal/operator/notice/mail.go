package notice

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/mail"
)

const (
	refusalLife = 24 * time.Hour // for which a refused message is worth telling
	maxRefusals = 100            // that are remembered
	pageSize    = 100            // decisions that are read at once
)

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
