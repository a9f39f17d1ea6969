package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
)

// Prunable reports whether a type of record has what agents sent or read. Bundles and operators' acts stay for good.
func Prunable(kind string) bool {
	return kind == TypeDecision || kind == TypeOutcome || kind == TypeEdit
}

// Pruned says what a pruning did.
type Pruned struct {
	Through int64 `json:"through"` // the last place in the chain that was old enough
	Dropped int64 `json:"dropped"` // payloads
	Kept    int64 `json:"kept"`    // payloads that are old enough, but still in use
}

// Prune drops the payloads from before a time. The chain says so first, with the payload that record returns, and then
// they go a few at a time: the ledger verifies at each step, and others get the lock in between.
func (db *DB) Prune(ctx context.Context, before time.Time, record func(through int64) any) (p Pruned, err error) {
	if err := db.ReadLong(ctx, func(t *Tx) error {
		t.Row(`SELECT seq FROM records WHERE at < ? ORDER BY seq DESC LIMIT 1`, before).Scan(&p.Through)
		return nil
	}); err != nil || p.Through == 0 {
		return p, err
	}
	err = db.Write(ctx, func(t *Tx) error {
		t.Append(TypePrune, "", record(p.Through))
		t.Exec(`UPDATE head SET pruned = ?`, max(t.Pruned, p.Through))
		t.Exec(`DELETE FROM facts WHERE expires BETWEEN 1 AND ?`, min(before.UnixMicro(), t.Now.UnixMicro()))
		return nil
	})
	for after := int64(0); err == nil && after < p.Through; {
		var old []oldPayload
		if err = db.Read(ctx, func(t *Tx) error {
			old, after = t.oldPayloads(after, p.Through)
			return nil
		}); err != nil {
			break
		}
		var dropped int64
		if err = db.Write(ctx, func(t *Tx) error {
			for _, o := range old {
				dropped += t.drop(o)
			}
			return nil
		}); err == nil {
			p.Dropped, p.Kept = p.Dropped+dropped, p.Kept+int64(len(old))-dropped
		}
	}
	return p, err
}

type oldPayload struct {
	seq       int64
	at        time.Time // of its record, by which it is counted
	kind, ref string
	record    DecisionRecord // of a decision
}

// oldPayloads returns the next few that can be pruned, and the place up to which it has looked. One that was altered
// fails the transaction, so that pruning hides nothing.
func (t *Tx) oldPayloads(after, through int64) (old []oldPayload, last int64) {
	last = through
	for row := range t.Rows(`SELECT seq, at, type, ref FROM records WHERE seq IN
		(SELECT seq FROM payloads WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT 100) ORDER BY seq`, after, through) {
		var o oldPayload
		row.Scan(&o.seq, &o.at, &o.kind, &o.ref)
		old, last = append(old, o), o.seq
	}
	old = slices.DeleteFunc(old, func(o oldPayload) bool { return !Prunable(o.kind) })
	for i := range old {
		if o := &old[i]; o.kind == TypeDecision {
			t.PayloadAt(o.seq, &o.record)
		} else {
			t.PayloadAt(o.seq, new(json.RawMessage))
		}
	}
	return old, last
}

// drop drops a payload unless it is in use, and returns how many that made. An outcome or edit goes after its decision.
func (t *Tx) drop(o oldPayload) int64 {
	if o.kind != TypeDecision {
		return t.Change(`DELETE FROM payloads WHERE seq = ? AND NOT EXISTS
			(SELECT 1 FROM records JOIN payloads AS p USING (seq) WHERE ref = ? AND type = ?)`, o.seq, o.ref, TypeDecision)
	}
	d := o.record.Decision
	if t.Row(`SELECT 1 FROM holds WHERE id IN (?1, ?2) AND expires > ?3
		UNION ALL SELECT 1 FROM allowed WHERE id = ?1 AND outcome IN (?4, ?5) AND finding = ''
		UNION ALL SELECT 1 FROM work WHERE agent = ?6 AND id = ?7 AND state != 'done'`,
		d.ID, d.Approval, t.Now, action.Started, action.Unknown, o.record.Owner, d.Run).Scan(new(int)) {
		return 0
	}
	t.Exec(`DELETE FROM runs WHERE owner = ? AND run = ? AND seq = ?`, o.record.Owner, d.Run, o.seq)
	for _, rule := range ListedUnder(d) {
		t.Exec(`DELETE FROM listing WHERE agent = ? AND verdict = ? AND rule = ? AND seq = ?`,
			d.Agent, d.Verdict, rule, o.seq)
		// The totals, under the hour 0, stay: metrics are read from them, and must not fall.
		t.Exec(`UPDATE counts SET count = count - 1 WHERE hour = ? AND agent = ? AND verdict = ? AND rule = ?`,
			o.at.Truncate(time.Hour), d.Agent, d.Verdict, rule)
	}
	t.Exec(`DELETE FROM counts WHERE hour = ? AND count = 0`, o.at.Truncate(time.Hour))
	return t.Change(`DELETE FROM payloads WHERE seq = ?`, o.seq)
}
