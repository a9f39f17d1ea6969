package ledger

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/writ-engine/writ/engine/internal/store"
)

// ErrStopUnrecorded means that a stop is in force, although the ledger could not be written. The next transaction
// records it.
var ErrStopUnrecorded = store.ErrStopUnrecorded

// Stop denies every action of every agent until [Ledger.Resume]. Reads in progress are cancelled within seconds. A
// write in progress runs to its end, since cutting it off would only make its outcome unknown.
//
// On SQLite it needs neither the write lock nor free space. Agents are stopped unless it returns an error other than
// [ErrStopUnrecorded].
func (l *Ledger) Stop(ctx context.Context, act Act) error { return l.db().Stop(ctx, store.Act(act)) }

// StopAt is [Ledger.Stop] for a ledger that is not open, and works even if it cannot be opened. It makes no ledger,
// and returns [ErrNotFound] where there is none.
func StopAt(ctx context.Context, c Config, act Act) error {
	return store.StopAt(ctx, c.place(), store.Act(act))
}

// A Stop says who turned the kill switch on, when and why.
type Stop struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	Act
	Restored bool `json:"restored,omitempty"` // the ledger had gone back to a backup or an older copy
}

func currentStop(t *store.Tx) (Stop, bool) {
	if !t.Stopped {
		return Stop{}, false
	}
	s := t.LastStop()
	return Stop{strconv.FormatInt(s.Seq, 10), s.At, Act(s.Act), s.Restored}, true
}

// CurrentStop returns the stop that is in force, if one is.
func (l *Ledger) CurrentStop(ctx context.Context) (s Stop, stopped bool, err error) {
	err = l.db().Read(ctx, func(t *store.Tx) error {
		s, stopped = currentStop(t)
		return nil
	})
	return s, stopped, err
}

// Stopped reports whether the kill switch is on.
func (l *Ledger) Stopped(ctx context.Context) (bool, error) {
	_, stopped, err := l.CurrentStop(ctx)
	return stopped, err
}

// Resume undoes [Ledger.Stop].
func (l *Ledger) Resume(ctx context.Context, act Act) error {
	return l.db().Resume(ctx, store.Act(act), func(*store.Tx) error { return nil })
}

// ResumeStop is [Ledger.Resume] for the stop that a person was shown. It returns [ErrSettled] if another one is in
// force, and does nothing if none is.
func (l *Ledger) ResumeStop(ctx context.Context, id string, act Act) error {
	return l.db().Resume(ctx, store.Act(act), func(t *store.Tx) error {
		s, stopped := currentStop(t)
		if !stopped {
			return store.ErrDiscard
		} else if s.ID != id {
			return fmt.Errorf("%s has stopped all agents again since, %w", s.By, ErrSettled)
		}
		return nil
	})
}

// Lift takes the named brake off each agent that has it, and returns those agents. A brake is the fact "brake:NAME"
// about an agent. What led to it stays, so policy can set it again at the next attempt.
func (l *Ledger) Lift(ctx context.Context, brake string, act Act) (agents []string, err error) {
	return l.lift(ctx, "", brake, act)
}

// LiftFor is [Ledger.Lift] for one agent. It returns [ErrSettled] if that agent does not have the brake.
func (l *Ledger) LiftFor(ctx context.Context, agent, brake string, act Act) error {
	if agent == "" {
		return fmt.Errorf("%w: no agent was named", ErrNotFound)
	}
	lifted, err := l.lift(ctx, agent, brake, act)
	if err == nil && len(lifted) == 0 {
		return fmt.Errorf("the brake %q of %q is off already, %w", brake, agent, ErrSettled)
	}
	return err
}

func (l *Ledger) lift(ctx context.Context, only, brake string, act Act) (agents []string, err error) {
	const those = ` FROM facts WHERE scope = 'agent' AND name = ? AND (expires = 0 OR expires > ?) AND ? IN ('', agent)`
	err = l.act(ctx, &act, func(t *store.Tx) error {
		agents = store.Column[string](t, `SELECT agent`+those+` ORDER BY agent`, "brake:"+brake, t.Now, only)
		t.Exec(`DELETE`+those, "brake:"+brake, t.Now, only)
		for _, agent := range agents {
			t.Append(store.TypeLift, agent+"/"+brake, act)
		}
		return nil
	})
	return agents, err
}

// ResetClock makes the ledger follow a clock that is behind its last record, and returns how far behind it was.
// Whatever was dated in the future is dated now: a charge stays for one whole window. Marks, other facts and
// rejections that only the wrong clock had ended are back. A hold or an approval that had expired stays so.
func (l *Ledger) ResetClock(ctx context.Context, act Act) (behind time.Duration, err error) {
	err = l.act(ctx, &act, func(t *store.Tx) error {
		behind = t.Behind
		if behind == 0 {
			return nil
		}
		last := t.Now
		t.Now = last.Add(-behind)
		t.Exec(`UPDATE holds SET expires = 1 WHERE expires BETWEEN ? AND ? AND state != ?`, t.Now, last, store.HoldRejected)
		for _, table := range []string{"facts", "holds"} {
			t.Exec(`UPDATE `+table+` SET expires = expires - (at - ?1), at = ?1 WHERE at > ?1 AND expires > 1`, t.Now)
		}
		t.Backdate()
		t.Exec(`UPDATE tallies SET since = ?1 WHERE since > ?1`, t.Now)
		t.Exec(`UPDATE allowed SET lease = ?1 WHERE lease > ?1`, t.Now.Add(store.Lease))
		t.Exec(`UPDATE runners SET lease = ?1 WHERE lease > ?1`, t.Now.Add(store.Lease))
		t.Exec(`DELETE FROM failing WHERE last > ?`, t.Now)
		t.Exec(`DELETE FROM tokens WHERE expires > 0 AND kind NOT IN ` + ofPrograms) // sign-ins would outlast their time
		t.Exec(`UPDATE tokens SET expires = expires - (created - ?1), created = ?1 WHERE created > ?1 AND expires > 0`, t.Now)
		t.Exec(`UPDATE work SET opened = ?1, updated = ?1, not_before = 0 WHERE updated > ?1`, t.Now)
		t.Append(store.TypeClock, "", act)
		return nil
	})
	return behind, err
}
