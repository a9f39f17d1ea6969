package store

import (
	"encoding/json"
	"slices"
	"time"
)

// A Fork is what a replay keeps in a scratch ledger: how the world under another bundle differs from the recorded one.
// Counters are kept whole. Facts and dealings are read from each recorded input, and only their differences are kept,
// so a replay may begin anywhere.
type Fork struct {
	*Tx
	differs bool // some fact has differed
}

// NewFork begins a fork in a transaction on an empty ledger.
func NewFork(t *Tx) *Fork {
	// A row that does not differ only remembers when the fact expires.
	t.Exec(`CREATE TABLE forked (agent TEXT, scope TEXT, name TEXT, value TEXT, expires BIGINT, differs BOOLEAN,
		PRIMARY KEY (agent, scope, name)) WITHOUT ROWID`)
	return &Fork{Tx: t}
}

func (f Facts) of(scope string) map[string]json.RawMessage {
	switch scope {
	case "run":
		return f.Run
	case "agent":
		return f.Agent
	}
	return f.Subjects[scope]
}

// Overlay turns recorded facts into the fork's.
func (f *Fork) Overlay(s Scopes, facts Facts) {
	if !f.differs {
		return
	}
	amend := func(scope string, into map[string]json.RawMessage) {
		agent, stored, _ := s.place(scope)
		for row := range f.Rows(`SELECT name, value, expires FROM forked WHERE agent = ? AND scope = ? AND differs`,
			agent, stored) {
			var name, value string
			var expires time.Time
			row.Scan(&name, &value, &expires)
			if value == "null" || !expires.IsZero() && !expires.After(f.Now) {
				delete(into, name)
			} else if into != nil {
				into[name] = json.RawMessage(value)
			}
		}
	}
	amend("run", facts.Run)
	amend("agent", facts.Agent)
	for role, into := range facts.Subjects {
		amend(role, into)
	}
}

// Store notes the facts that one action stored in the record, and those that it stores in the fork. Seen is what the
// action saw in the fork, and is brought up to date.
func (f *Fork) Store(s Scopes, seen Facts, recorded, forked []Fact) {
	for _, fact := range recorded {
		if !slices.ContainsFunc(forked, func(g Fact) bool { return g.Scope == fact.Scope && g.Name == fact.Name }) {
			f.keep(s, fact, seen.of(fact.Scope)[fact.Name], true)
		}
	}
	for _, fact := range forked {
		both := slices.ContainsFunc(recorded, fact.equal)
		standing, stands := seen.of(fact.Scope)[fact.Name]
		if fact.Once && stands {
			f.keep(s, fact, standing, !both)
			continue
		}
		agent, stored, _ := s.place(fact.Scope)
		// Where an earlier value stands, the record may have one that the fork lacks.
		differs := !both || fact.Once && f.Row(`SELECT 1 FROM forked WHERE agent = ? AND scope = ? AND name = ? AND differs`,
			agent, stored, fact.Name).Scan(new(int))
		f.Exec(`INSERT OR REPLACE INTO forked VALUES (?, ?, ?, ?, ?, ?)`,
			agent, stored, fact.Name, orNull(fact.Value), f.expiry(fact), differs)
		f.differs = f.differs || differs
		if orNull(fact.Value) == "null" {
			delete(seen.of(fact.Scope), fact.Name)
		} else if into := seen.of(fact.Scope); into != nil {
			into[fact.Name] = fact.Value
		}
	}
}

// keep leaves a fact in the fork as it stands. One that is older than the replay lasts as long as the new one would.
func (f *Fork) keep(s Scopes, fact Fact, standing json.RawMessage, differs bool) {
	agent, stored, _ := s.place(fact.Scope)
	f.Exec(`INSERT INTO forked VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = ?4, differs = differs OR ?6`,
		agent, stored, fact.Name, orNull(standing), f.expiry(fact), differs)
	f.differs = f.differs || differs
}

// Lift takes a brake off in both worlds. It is named as in the record.
func (f *Fork) Lift(ref string) {
	f.Exec(`DELETE FROM forked WHERE scope = 'agent' AND name LIKE 'brake:%' AND agent || '/' || substr(name, 7) = ?`, ref)
}

// Clear ends a mark in both worlds.
func (f *Fork) Clear(at FactPlace) {
	f.Exec(`DELETE FROM forked WHERE agent = ? AND scope = ? AND name = ?`, at.Agent, at.Scope, at.Name)
}

// AdjustTally changes by how much a tally differs from the recorded one.
func (f *Fork) AdjustTally(agent, name string, by int) {
	f.Exec(`INSERT INTO tallies VALUES (?, ?, ?, 0) ON CONFLICT DO UPDATE SET count = count + ?3`, agent, name, by)
}

func (f Fact) equal(g Fact) bool {
	return f.Scope == g.Scope && f.Name == g.Name && f.TTL == g.TTL && f.Once == g.Once &&
		orNull(f.Value) == orNull(g.Value)
}

func orNull(value json.RawMessage) string {
	if value == nil {
		return "null"
	}
	return string(value)
}
