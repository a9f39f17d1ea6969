package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// A Summary is what needs an operator's attention.
type Summary struct {
	Stopped     bool
	ClockBehind time.Duration     // how far the clock is behind the last record
	Waiting     []Waiting         // the holds that wait for a review, oldest first
	Agents      []string          // every agent that was ever allowed or held, or runs, in order
	Unknown     []action.Decision // writes that may have happened and have no finding, newest first, at most 100
	Work        []Work            // all open work and the 20 that were closed last, without their data
	Pulses      map[string]Pulse  // by agent, for those that have ever had a runner
	Failing     []Failing

	UnknownCount int // all such writes; [Ledger.UnknownWrites] returns the rest
	Runners      []Runner
	AgentStops   []AgentStop
}

// StopOf returns the stop of an agent by name, or nil.
func (s Summary) StopOf(agent string) *Stop {
	for _, stop := range s.AgentStops {
		if stop.Agent == agent {
			return &stop.Stop
		}
	}
	return nil
}

// Waiting is a pending hold, in brief.
type Waiting struct {
	ID, Agent     string
	At, ExpiresAt time.Time
	Approvals     int // by people who are not yet enough
}

// Failing says that none of an agent's actions of a kind has been done since a time, and that one has failed lately.
type Failing struct {
	Agent string    `json:"agent"`
	Kind  string    `json:"kind"`
	Since time.Time `json:"since"`
	Last  time.Time `json:"last"`

	Uncertain bool `json:"uncertain,omitempty"` // some of them have an unknown outcome, and may have happened
}

// failing takes findings into account: a write that a person found to have happened did not fail.
func failing(t *store.Tx) (all []Failing) {
	recorded := store.Collect(t, func(f *Failing) []any { return []any{&f.Agent, &f.Kind, &f.Since, &f.Last} },
		`SELECT agent, kind, since, last FROM failing WHERE last > ? ORDER BY 1, 2`, t.Now.Add(-store.FailingFor))
	const newest = `SELECT at FROM allowed JOIN records ON ref = id AND type = ?
		WHERE outcome = ? AND owner = ? AND kind = ? AND finding = ? AND at >= ? ORDER BY at DESC LIMIT 1`
	for _, f := range recorded {
		happened := t.Row(newest, store.TypeOutcome, action.Unknown, f.Agent, f.Kind, action.Happened, f.Since).Scan(&f.Since)
		f.Uncertain = t.Row(newest, store.TypeOutcome, action.Unknown, f.Agent, f.Kind, "", f.Since).Scan(new(time.Time))
		if !happened || f.Last.After(f.Since) {
			all = append(all, f)
		}
	}
	return all
}

// Summary reads the ledger's present state.
func (l *Ledger) Summary(ctx context.Context) (Summary, error) {
	return read(ctx, l.db(), func(t *store.Tx) (s Summary) {
		s.Stopped, s.ClockBehind = t.Stopped, t.Behind
		s.Waiting = store.Collect(t, func(w *Waiting) []any {
			return []any{&w.ID, &w.Agent, &w.At, &w.ExpiresAt, &w.Approvals}
		}, `SELECT id, agent, at, expires, (SELECT count(*) FROM records WHERE ref = holds.id AND type = ?)
			FROM holds WHERE state = ? AND expires > ? ORDER BY at, id`, store.TypePartialApproval, store.HoldPending, t.Now)
		s.Failing, s.UnknownCount = failing(t), countUnknownWrites(t)
		s.Pulses, s.Runners, s.AgentStops = pulses(t), runners(t), agentStops(t)
		s.Agents = store.Column[string](t, `SELECT agent FROM counts WHERE hour = 0 AND verdict != ?
			UNION SELECT agent FROM runners WHERE `+runsAgent+` ORDER BY 1`, action.Deny)
		for _, write := range unknownWrites(t, 0, 100) {
			s.Unknown = append(s.Unknown, write.Decision)
		}
		s.Work = append(readWork(t, `state = ? ORDER BY position`, WorkOpen),
			readWork(t, `state = ? ORDER BY updated DESC LIMIT 20`, WorkClosed)...)
		for i := range s.Work {
			s.Work[i].Data = nil
		}
		return s
	})
}

// RecordFinding records what a person found of a write whose outcome is unknown, and takes it off the summary. It
// changes nothing else: the outcome stays unknown, and the write is not sent again.
func (l *Ledger) RecordFinding(ctx context.Context, id string, finding action.Finding, act Act) error {
	if finding != action.Happened && finding != action.NotHappened {
		return fmt.Errorf("the finding %q is neither %s nor %s", finding, action.Happened, action.NotHappened)
	}
	return l.act(ctx, &act, func(t *store.Tx) error {
		t.Sweep()
		var earlier Act
		switch r, found := t.Decision(id); {
		case !found:
			return fmt.Errorf("%w: no decision has the id %q; `writ status` lists unknown outcomes", ErrNotFound, id)
		case r.Decision.Outcome != action.Unknown:
			return fmt.Errorf("the outcome of decision %s is not unknown, %w", id, ErrSettled)
		case r.Decision.Finding != "":
			t.Payload(store.TypeFinding, id, &earlier)
			return fmt.Errorf("%s has already recorded the finding %s on decision %s, %w",
				earlier.By, r.Decision.Finding, id, ErrSettled)
		}
		t.Exec(`UPDATE allowed SET finding = ? WHERE id = ?`, finding, id)
		t.Append(store.TypeFinding, id, struct {
			Act
			Finding action.Finding `json:"finding"`
		}{act, finding})
		return nil
	})
}
