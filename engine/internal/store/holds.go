package store

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/plainjson"
)

// The states of a hold. It is open while it is pending or approved.
const (
	HoldPending   = "pending"
	HoldApproved  = "approved"
	HoldRejected  = "rejected"
	HoldSpent     = "spent"
	HoldWithdrawn = "withdrawn"
	HoldExpired   = "expired" // never stored: an open hold past its time
)

// A Binding is all that an approval is tied to, besides the rules that were shown.
type Binding struct {
	Actor
	Key, Digest, Effect string
}

// ReviewEdited is the review of a hold that was approved in a person's own words.
const ReviewEdited = "edited"

// Sum stands for the bytes and their effect.
func (b Binding) Sum() string { return Digest([]byte(b.Digest + b.Effect)) }

// An EditRecord is the payload of an edit.
type EditRecord struct {
	By     string          `json:"by"`
	Via    string          `json:"via,omitempty"`
	Note   string          `json:"note,omitempty"`
	Action action.Action   `json:"action"`
	Effect json.RawMessage `json:"effect"`
	Rules  []string        `json:"rules"` // the hold rules that were shown
}

// A Hold is an action that waits for a person, or did.
type Hold struct {
	ID string
	Binding
	Rules   []string
	Counts  bool
	State   string
	Expires time.Time

	Review   string // approved, rejected or edited, once it has one
	Reviewed int64  // the place of the review's record
	Edit     string // the Sum of what a person wrote for it. If that is not its own, its approval is for that instead
	SpentBy  string
}

// Open reports whether the hold can still lead to an effect.
func (h Hold) Open() bool { return h.State == HoldPending || h.State == HoldApproved }

// AddHold stores a pending hold.
func (t *Tx) AddHold(h Hold) {
	rules, err := plainjson.Marshal(h.Rules)
	t.Fail(err)
	t.Exec(`INSERT INTO holds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', 0, ?, '')`, h.ID, h.Agent, h.Owner,
		h.Run, h.Key, h.Digest, h.Effect, string(rules), h.Counts, HoldPending, t.Now, h.Expires, h.Edit)
}

// Holds returns the holds that meet an SQL condition, oldest first.
func (t *Tx) Holds(where string, args ...any) []Hold {
	var holds []Hold
	for row := range t.Rows(`SELECT id, agent, owner, run, key, digest, effect, rules, counts, state, expires,
		review, reviewed, edit, spent_by FROM holds WHERE `+where+` ORDER BY at, id`, args...) {
		var h Hold
		var rules []byte
		row.Scan(&h.ID, &h.Agent, &h.Owner, &h.Run, &h.Key, &h.Digest, &h.Effect, &rules, &h.Counts, &h.State, &h.Expires,
			&h.Review, &h.Reviewed, &h.Edit, &h.SpentBy)
		t.Fail(json.Unmarshal(rules, &h.Rules))
		if h.Open() && !h.Expires.After(t.Now) {
			h.State = HoldExpired
		}
		holds = append(holds, h)
	}
	return holds
}

// Hold returns one hold.
func (t *Tx) Hold(id string) (Hold, bool) {
	if holds := t.Holds(`id = ?`, id); len(holds) == 1 {
		return holds[0], true
	}
	return Hold{}, false
}

// HoldsOn returns an agent's unexpired holds on these bytes that are open or rejected, in any run.
func (t *Tx) HoldsOn(agent, digest string) []Hold {
	return t.Holds(`agent = ? AND digest = ? AND expires > ? AND state NOT IN (?, ?)`,
		agent, digest, t.Now, HoldSpent, HoldWithdrawn)
}

// HeldSince reports whether a hold was made after a place in the chain.
func (t *Tx) HeldSince(id string, seq int64) bool {
	return t.Row(`SELECT 1 FROM records WHERE ref = ? AND type = ? AND seq > ?`, id, TypeDecision, seq).Scan(new(int))
}

// An Approver is the payload of an approval by a person whom an identity provider has verified.
type Approver struct {
	Act
	Verified bool     `json:"verified"`
	Roles    []string `json:"roles,omitempty"`
}

// Approvers returns the verified people who have approved a hold, in order.
func (t *Tx) Approvers(id string) (all []Approver) {
	for _, seq := range Column[int64](t, `SELECT seq FROM records WHERE ref = ? AND type IN (?, ?) ORDER BY seq`,
		id, TypePartialApproval, TypeApproval) {
		if a := new(Approver); t.PayloadAt(seq, a) && a.Verified {
			all = append(all, *a)
		}
	}
	return all
}

// Pending returns how many holds of an agent wait, and when the first of them expires.
func (t *Tx) Pending(agent string) (count int, firstExpiry time.Time) {
	t.Row(`SELECT count(*), min(expires) FROM holds WHERE state = ? AND agent = ? AND expires > ?`,
		HoldPending, agent, t.Now).Scan(&count, &firstExpiry)
	return count, firstExpiry
}

// Spend spends a hold's approval on an allow.
func (t *Tx) Spend(id, allow string) {
	t.Exec(`UPDATE holds SET state = ?, spent_by = ? WHERE id = ?`, HoldSpent, allow, id)
}

// Unanswered returns a hold that is pending. Otherwise its error says what became of it.
func (t *Tx) Unanswered(id string) (Hold, error) {
	h, found := t.Hold(id)
	var review struct{ By string }
	switch {
	case !found:
		return h, fmt.Errorf("%w: no hold has the id %q; `writ approvals list` shows those that wait", ErrNotFound, id)
	case h.State == HoldPending:
		return h, nil
	case h.Review != "" && t.PayloadAt(h.Reviewed, &review):
		return h, fmt.Errorf("hold %s is already %s by %s, %w", id, h.Review, review.By, ErrSettled)
	}
	return h, fmt.Errorf("hold %s is already %s, %w", id, h.State, ErrSettled)
}

// SetHold changes a hold's state.
func (t *Tx) SetHold(id, state string) { t.Exec(`UPDATE holds SET state = ? WHERE id = ?`, state, id) }
