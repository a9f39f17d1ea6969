package notice

import (
	"context"
	"time"

	"github.com/writ-engine/writ/internal/agent/mail"
)

const refusalLife = 24 * time.Hour // for which unverified mail is worth telling

// mailEvents returns the mail that got no reply. That the receiver does not vouch for the owner's mail is a fault that
// they need to hear of. But a forgery looks the same, so all such mail of one day is one event.
func (w *Watcher) mailEvents(ctx context.Context) (events []event, err error) {
	b, err := mail.ReadBacklog(ctx, w.Ledger.State(mail.Name, nil), w.Now())
	for _, u := range b.Messages {
		events = append(events, event{cause: unanswered, id: u.Key, name: mail.Name})
	}
	if b.Unverified > 0 && w.Now().Sub(b.Newest.At) <= refusalLife {
		events = append(events, event{cause: refused, id: b.Newest.Key, name: mail.Name})
	}
	return events, err
}
