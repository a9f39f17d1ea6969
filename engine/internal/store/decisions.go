package store

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine/action"
)

// Lease is how long an allowed action counts as started after the last sign of life from its process.
const Lease = 15 * time.Second

// FailingFor is how long a kind counts as failing after its last failure.
const FailingFor = 2 * time.Hour

// An Actor is an agent in a run. The run belongs to the owner, which is the agent itself unless it is a delegate.
type Actor struct{ Agent, Owner, Run string }

// A DecisionRecord is the payload of a decision. It holds the policy input if policy was asked, else the action if it
// could be scanned, else the proposal's digest and size.
type DecisionRecord struct {
	Decision  action.Decision `json:"decision"`
	Owner     string          `json:"owner"`
	Input     json.RawMessage `json:"input,omitempty"`
	Action    *action.Action  `json:"action,omitempty"`
	Unscanned *Unscanned      `json:"unscanned,omitempty"`
	Charges   []Counter       `json:"charges,omitempty"`
	Marks     []Fact          `json:"marks,omitempty"`
	Asks      bool            `json:"asks,omitempty"`      // a hold is the host's own question
	Retries   string          `json:"retries,omitempty"`   // the allow that failed under the same key
	Refunded  []Charge        `json:"refunded,omitempty"`  // what that had been charged, if it sent nothing
	Recharged bool            `json:"recharged,omitempty"` // it reached the other side, so its charges stand beside these
	Omitted   *Unscanned      `json:"omitted,omitempty"`   // stands for an action that was denied past its agent's budget
}

// Unscanned stands for bytes that could not be checked for credentials, and so are not kept.
type Unscanned struct {
	Digest string `json:"digest"`
	Size   int    `json:"size"`
}

// An OutcomeRecord is the payload of an outcome.
type OutcomeRecord struct {
	Outcome   action.Outcome  `json:"outcome"`
	Result    json.RawMessage `json:"result,omitempty"`
	Error     string          `json:"error,omitempty"`
	Permanent bool            `json:"permanent,omitempty"`
	Unsent    bool            `json:"unsent,omitempty"` // nothing reached the other side
	Facts     []Fact          `json:"facts,omitempty"`
	Unscanned *Unscanned      `json:"unscanned,omitempty"`
}

// ActionDigest stands for an action's kind and params, which must be in canonical form.
func ActionDigest(a action.Action) string { return Digest(fmt.Appendf(nil, "%q%s", a.Kind, a.Params)) }

// Start notes that an allowed action is about to be carried out.
func (t *Tx) Start(id string, b Binding, kind string, writes bool) {
	if !writes {
		b.Digest = ""
	}
	t.Exec(`INSERT INTO allowed VALUES (?, ?, ?, ?, ?, ?, ?, ?, '', ?, ?, FALSE)`,
		id, b.Agent, b.Owner, b.Run, kind, writes, action.Started, t.Now.Add(Lease), b.Digest, b.Key != "")
}

// An UnknownWrite is an earlier write that may have happened, or that a person found to have happened.
type UnknownWrite struct {
	ID         string    `json:"id"`
	HappenedAt time.Time `json:"marked_happened_at,omitzero"`
}

// UnknownWrite finds one of the agent's with the same bytes: one with no finding, or else the last that was
// found to have happened. Two writes with a key each are different writes.
func (t *Tx) UnknownWrite(b Binding) (w UnknownWrite, found bool) {
	found = t.Row(`SELECT id, coalesce((SELECT max(at) FROM records WHERE ref = id AND type = ?), 0) AS found_at
		FROM allowed WHERE agent = ? AND content = ? AND outcome = 'unknown' AND finding != ? AND NOT (keyed AND ?)
		ORDER BY finding, found_at DESC LIMIT 1`, TypeFinding, b.Agent, b.Digest, action.NotHappened, b.Key != "").
		Scan(&w.ID, &w.HappenedAt)
	return w, found
}

// Unsent reports whether an allow failed before anything reached the other side.
func (t *Tx) Unsent(id string) bool {
	return t.Row(`SELECT 1 FROM allowed WHERE id = ? AND unsent`, id).Scan(new(int))
}

// Renew extends the lease of a started action.
func (t *Tx) Renew(id string) {
	t.Exec(`UPDATE allowed SET lease = ? WHERE id = ?`, t.Now.Add(Lease), id)
}

// RecordOutcome records an outcome. It may follow the one that a lapsed lease gave.
func (t *Tx) RecordOutcome(id string, o OutcomeRecord) {
	t.Exec(`UPDATE allowed SET outcome = ?, unsent = ? WHERE id = ?`, o.Outcome, o.Unsent, id)
	t.Append(TypeOutcome, id, o)
	if o.Outcome == action.Done {
		t.Exec(`DELETE FROM failing WHERE (agent, kind) = (SELECT owner, kind FROM allowed WHERE id = ?)`, id)
		return
	}
	// Failures that lie far apart say nothing of the time between them.
	t.Exec(`INSERT INTO failing SELECT owner, kind, ?2, ?2 FROM allowed WHERE id = ?1 ON CONFLICT (agent, kind)
		DO UPDATE SET last = ?2, since = CASE WHEN failing.last < ?3 THEN ?2 ELSE failing.since END`,
		id, t.Now, t.Now.Add(-FailingFor))
}

// Sweep settles each started action whose lease has lapsed.
func (t *Tx) Sweep() {
	for {
		var id string
		var writes bool
		// With the outcome as an argument, SQLite would compile this anew each time, because of the partial index.
		if !t.Row(`SELECT id, writes FROM allowed WHERE outcome = '`+string(action.Started)+`' AND lease < ? LIMIT 1`,
			t.Now).Scan(&id, &writes) {
			return
		}
		t.widen()
		t.RecordOutcome(id, lapsed(writes))
	}
}

func lapsed(writes bool) OutcomeRecord {
	o := OutcomeRecord{Outcome: action.Failed, Error: "its process ended before it recorded an outcome"}
	if writes {
		o.Outcome = action.Unknown
	}
	return o
}

// Decision returns a decision with its outcome as it stands now. Of an allow whose payloads are gone it returns the
// id, kind, agent, run and outcome.
func (t *Tx) Decision(id string) (DecisionRecord, bool) {
	var r DecisionRecord
	recorded := t.Payload(TypeDecision, id, &r)
	d := &r.Decision
	if r.Input != nil {
		t.Fail(json.Unmarshal(r.Input, &struct {
			Action **action.Action `json:"action"`
		}{&r.Action}))
	}
	if len(d.Redacted) > 0 || d.Edited {
		d.Action = r.Action
	}
	var writes bool
	var lease time.Time
	var row action.Decision
	if !t.Row(`SELECT agent, run, kind, writes, outcome, lease, finding FROM allowed WHERE id = ?`, id).
		Scan(&row.Agent, &row.Run, &row.Kind, &writes, &row.Outcome, &lease, &row.Finding) {
		return r, recorded
	}
	if !recorded {
		*d = row
		d.ID, d.Verdict, d.Reasons = id, action.Allow, []action.Reason{}
	}
	o := OutcomeRecord{Outcome: row.Outcome}
	if !t.Payload(TypeOutcome, id, &o) && o.Outcome == action.Started && lease.Before(t.Now) {
		o = lapsed(writes)
	}
	d.Finding = ""
	d.Outcome, d.Result, d.Error, d.Permanent = o.Outcome, o.Result, o.Error, o.Permanent
	if d.Outcome == action.Unknown { // a late outcome beats what a person found
		d.Finding = row.Finding
	}
	return r, true
}

// A Key is reserved for one action's bytes, before and after redaction, and names the last decision to allow them.
type Key struct{ Proposed, Digest, Decision string }

// Key looks up an agent's key.
func (t *Tx) Key(agent, key string) (k Key, reserved bool) {
	reserved = key != "" && t.Row(`SELECT proposed, digest, decision FROM keys WHERE agent = ? AND key = ?`,
		agent, key).Scan(&k.Proposed, &k.Digest, &k.Decision)
	return k, reserved
}

// Reserve binds an agent's key.
func (t *Tx) Reserve(agent, key string, k Key) {
	t.Exec(`INSERT INTO keys VALUES (?, ?, ?, ?, ?) ON CONFLICT (agent, key)
		DO UPDATE SET digest = excluded.digest, decision = excluded.decision`,
		agent, key, k.Proposed, k.Digest, k.Decision)
}
