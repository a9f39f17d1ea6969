package ledger

import (
	"context"
	"fmt"
	"strconv"

	"github.com/writ-engine/writ/engine/internal/store"
)

// An AgentStop is the stop of one agent and its delegates.
type AgentStop struct {
	Agent string `json:"agent"`
	Stop
}

func agentStops(t *store.Tx) (all []AgentStop) {
	for _, s := range t.AgentStops() {
		all = append(all, AgentStop{s.Agent, Stop{ID: strconv.FormatInt(s.Seq, 10), At: s.At, Act: Act(s.Act)}})
	}
	return all
}

// StopAgent is [Ledger.Stop] for one agent and its delegates. Only [Ledger.ResumeAgent] undoes it. It needs the write
// lock, and takes any name, since the ledger does not know which agents there are.
func (l *Ledger) StopAgent(ctx context.Context, agent string, act Act) error {
	if agent == "" {
		return fmt.Errorf("%w: no agent was named", ErrNotFound)
	}
	return l.act(ctx, &act, func(t *store.Tx) error {
		t.Append(store.TypeStop, store.AgentRef+agent, act)
		return nil
	})
}

// ResumeAgent lifts the stop of an agent that a person was shown, and leaves the kill switch as it is. It returns
// [ErrSettled] if another stop of that agent is in force, and does nothing if none is.
func (l *Ledger) ResumeAgent(ctx context.Context, agent, id string, act Act) error {
	return l.act(ctx, &act, func(t *store.Tx) error {
		seq := t.AgentStopAt(agent)
		if seq == 0 {
			return nil
		} else if strconv.FormatInt(seq, 10) != id {
			return fmt.Errorf("the agent %q was stopped again since, %w", agent, ErrSettled)
		}
		t.Append(store.TypeResume, store.AgentRef+agent, act)
		return nil
	})
}

// AgentStops returns the stops of single agents that are in force.
func (l *Ledger) AgentStops(ctx context.Context) ([]AgentStop, error) {
	return read(ctx, l.db(), agentStops)
}

// StoppedFor reports whether an agent is stopped, by name or by the kill switch.
func (l *Ledger) StoppedFor(ctx context.Context, agent string) (bool, error) {
	return read(ctx, l.db(), func(t *store.Tx) bool { return t.Stopped || t.AgentStopAt(agent) > 0 })
}

// AgentNames returns each agent that has a decision, a token or a process.
func (l *Ledger) AgentNames(ctx context.Context) ([]string, error) {
	return read(ctx, l.db(), func(t *store.Tx) []string {
		return store.Column[string](t, `SELECT agent FROM counts WHERE hour = 0 UNION SELECT name FROM tokens WHERE kind = ?
			UNION SELECT agent FROM runners WHERE `+runsAgent+` ORDER BY 1`, TokenAgent)
	})
}
