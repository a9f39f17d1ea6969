package store

import (
	"slices"
	"strings"
	"time"
)

// The names of tallies. The last two are prefixes.
const (
	TallyApprovals = "approvals"
	TallyActions   = "actions/" // done at the tier that follows
	TallyParty     = "party/"   // allowed to reach the party that follows
)

// It is part of the query's text, since SQLite compiles a statement anew each time that its LIMIT is bound.
const recentReviews = "20"

// A Tally counts something that an agent did, from the first time on.
type Tally struct {
	Count int       `json:"count"`
	Since time.Time `json:"since,omitzero"`
}

// A TrackRecord is what an agent earns its tier with, as policy reads it.
type TrackRecord struct {
	Approvals Tally            `json:"approvals"`
	Actions   map[string]Tally `json:"actions"`         // by the tier that they were done at
	Reviews   int              `json:"recent_reviews"`  // at most 20
	Approved  int              `json:"recent_approved"` // of those
}

// Count adds one to a tally.
func (t *Tx) Count(agent, name string) {
	t.Exec(`INSERT INTO tallies VALUES (?, ?, 1, ?)
		ON CONFLICT (agent, name) DO UPDATE SET count = tallies.count + 1`, agent, name, t.Now)
}

// Tally reads a tally.
func (t *Tx) Tally(agent, name string) (tally Tally) {
	t.Row(`SELECT count, since FROM tallies WHERE agent = ? AND name = ?`, agent, name).Scan(&tally.Count, &tally.Since)
	return tally
}

// TrackRecord reads an agent's record at the given tiers.
func (t *Tx) TrackRecord(agent string, tiers ...string) TrackRecord {
	r := TrackRecord{Actions: map[string]Tally{}}
	for _, tier := range tiers {
		r.Actions[tier] = Tally{}
	}
	// No other name sorts between these.
	for row := range t.Rows(`SELECT name, count, since FROM tallies WHERE agent = ? AND name BETWEEN ? AND ?`,
		agent, TallyActions, TallyApprovals) {
		var name string
		var tally Tally
		if row.Scan(&name, &tally.Count, &tally.Since); name == TallyApprovals {
			r.Approvals = tally
		} else if tier := strings.TrimPrefix(name, TallyActions); slices.Contains(tiers, tier) {
			r.Actions[tier] = tally
		}
	}
	t.Row(`SELECT count(*), count(*) FILTER (WHERE review = ?) FROM (SELECT review FROM holds
		WHERE agent = ? AND counts = TRUE AND reviewed > 0 ORDER BY reviewed DESC LIMIT `+recentReviews+`) AS recent`,
		HoldApproved, agent).Scan(&r.Reviews, &r.Approved)
	return r
}
