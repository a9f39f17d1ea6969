package store

import "strings"

// AgentRef stands before the agent's name in the ref of a stop or a resume that is for one agent. Whether an agent is
// stopped is read from those records themselves, so no table can disagree with the chain.
const AgentRef = "agent:"

// An AgentStop is the stop of one agent and its delegates.
type AgentStop struct {
	Agent string
	Stop
}

// StoppedAgent returns the name under which an actor is stopped, its owner's or its own, or "" if it is not.
func (t *Tx) StoppedAgent(a Actor) string {
	if t.AgentStopAt(a.Owner) > 0 {
		return a.Owner
	} else if a.Agent != a.Owner && t.AgentStopAt(a.Agent) > 0 {
		return a.Agent
	}
	return ""
}

// AgentStopAt returns the place of the stop that is in force under a name, or 0.
func (t *Tx) AgentStopAt(agent string) (seq int64) {
	var kind string
	t.Row(`SELECT seq, type FROM records WHERE ref = ? AND type IN (?, ?) ORDER BY seq DESC LIMIT 1`,
		AgentRef+agent, TypeStop, TypeResume).Scan(&seq, &kind)
	if kind != TypeStop {
		return 0
	}
	return seq
}

// AgentStops returns those that are in force, by name.
func (t *Tx) AgentStops() (all []AgentStop) {
	for _, ref := range Column[string](t, `SELECT DISTINCT ref FROM records WHERE ref > ? AND ref < ? AND type = ?
		ORDER BY ref`, AgentRef, AgentRef+"\U0010FFFF", TypeStop) {
		s := AgentStop{Agent: strings.TrimPrefix(ref, AgentRef)}
		if s.Seq = t.AgentStopAt(s.Agent); s.Seq > 0 {
			t.Row(`SELECT at FROM records WHERE seq = ?`, s.Seq).Scan(&s.At)
			t.PayloadAt(s.Seq, &s.Act)
			all = append(all, s)
		}
	}
	return all
}
