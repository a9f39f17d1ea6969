package notice

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

const (
	lastCall    = time.Hour // before a hold expires, or the last quarter of its life if that is shorter
	longFailure = time.Hour // from a service's first failure to its latest
)

// An event is one thing that needs the owner. It has no field for anyone's text.
type event struct {
	cause cause
	id    string // among those of its cause; for a hold, its decision's
	name  string // of the agent, or of the account

	approvals int // that a hold has so far; each is news
}

// digest is what is remembered of an event that was told. Masking cannot change it.
func (e event) digest() string {
	sum := sha256.Sum256([]byte(e.id + strings.Repeat("+", e.approvals)))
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
			events = append(events, event{c, h.ID, h.Agent, h.Approvals})
		}
	}
	writes, err := w.Ledger.UnknownWrites(ctx, 0, s.UnknownCount)
	if err != nil {
		return nil, err
	}
	for _, d := range writes {
		if d.Kind != action.NoticeSend {
			events = append(events, event{cause: unknown, id: d.ID, name: d.Agent})
		}
	}
	for _, f := range s.Failing {
		if f.Agent != w.Operator && f.Last.Sub(f.Since) >= longFailure {
			events = append(events, event{cause: failing, id: fmt.Sprintln(f.Agent, f.Kind, f.Since.Unix()), name: f.Agent})
		}
	}
	for account, status := range w.SignIns() {
		if status.Problem != "" {
			events = append(events, event{cause: lapsed, id: fmt.Sprintln(account, status.Granted.Unix()), name: account})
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
			events = append(events, event{cause: braked, id: fmt.Sprintln(name, b.Name), name: name})
		}
	}
	return events, nil
}
