package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// HistoryVersion is the format of an exported history.
const HistoryVersion = 1

// The types of [Event] that are no types of record.
const (
	EventHistory = "history" // the first
	EventCharge  = "charge"  // made before the history begins
	EventEnd     = "end"     // the last
)

// An Event is one line of a history: all that a replay needs of the record. R is the form of a decision's payload.
type Event[R any] struct {
	Type string    `json:"type"`
	At   time.Time `json:"at,omitzero"`

	Version   int   `json:"version,omitempty"`
	Decisions int64 `json:"decisions,omitempty"` // how many follow

	Charge *Charge    `json:"charge,omitempty"`
	Record R          `json:"record,omitzero"`
	Facts  []Fact     `json:"facts,omitempty"` // that the decision's adapter observed
	Brake  string     `json:"brake,omitempty"` // that was lifted, as agent/brake
	Mark   *FactPlace `json:"mark,omitempty"`  // that was cleared
}

// History passes on the charges that were made before a time, and then what has happened since. It begins no
// earlier than pruning has left the record whole.
func (t *Tx) History(since time.Time, write func(Event[json.RawMessage]) error) {
	emit := func(e Event[json.RawMessage]) {
		if t.err == nil {
			t.Fail(write(e))
		}
	}
	var seq int64
	if !since.IsZero() {
		t.Row(`SELECT seq FROM records WHERE at < ? ORDER BY seq DESC LIMIT 1`, since).Scan(&seq)
	}
	if seq < t.Pruned {
		seq = t.Pruned
		t.Row(`SELECT at FROM records WHERE seq = ?`, seq).Scan(&since)
	}
	head := Event[json.RawMessage]{Type: EventHistory, At: since.UTC(), Version: HistoryVersion}
	t.Row(`SELECT count(*) FROM records WHERE seq > ? AND type = ?`, seq, TypeDecision).Scan(&head.Decisions)
	emit(head)
	if seq > 0 {
		t.chargesUpTo(seq, func(c Charge) { emit(Event[json.RawMessage]{Type: EventCharge, Charge: &c}) })
	}
	for {
		var e Event[json.RawMessage]
		var ref string
		if !t.Row(`SELECT seq, at, type, ref FROM records WHERE seq > ? AND type IN (?, ?, ?, ?) ORDER BY seq LIMIT 1`,
			seq, TypeDecision, TypeLift, TypeClear, TypeClock).Scan(&seq, &e.At, &e.Type, &ref) {
			break
		}
		switch e.Type {
		case TypeDecision:
			var outcome struct{ Facts []Fact }
			t.Payload(TypeOutcome, ref, &outcome)
			if !t.PayloadAt(seq, &e.Record) {
				t.Fail(fmt.Errorf("record %d has lost its payload", seq))
			}
			e.Facts = outcome.Facts
		case TypeClear:
			t.PayloadAt(seq, &e.Mark)
		case TypeLift:
			e.Brake = ref
		}
		emit(e)
	}
	emit(Event[json.RawMessage]{Type: EventEnd})
}

// chargesUpTo passes on the charges that stood at a place in the chain, oldest first. Some were refunded since. Each is
// dated by its record, or by a later reset of the clock that came before that place.
func (t *Tx) chargesUpTo(seq int64, pass func(Charge)) {
	resets := Collect(t, func(r *placedCharge) []any { return []any{&r.seq, &r.At} },
		`SELECT seq, at FROM records WHERE ref = '' AND type = ? AND seq <= ?`, TypeClock, seq)
	dated := func(c placedCharge) {
		for _, r := range resets {
			if r.seq > c.seq && r.At.Before(c.At) {
				c.At = r.At
			}
		}
		pass(c.Charge)
	}
	refunded := t.refundedSince(seq)
	for row := range t.Rows(`SELECT seq, decision, counter, amount, r.at FROM charges
		JOIN records AS r ON ref = decision AND type = ? WHERE seq <= ? ORDER BY seq, counter`, TypeDecision, seq) {
		var c placedCharge
		row.Scan(&c.seq, &c.Decision, &c.Counter, &c.Amount, &c.At)
		for ; len(refunded) > 0 && refunded[0].seq < c.seq; refunded = refunded[1:] {
			dated(refunded[0])
		}
		c.Amount /= unit
		dated(c)
	}
	for _, c := range refunded {
		dated(c)
	}
}

type placedCharge struct {
	seq int64 // of its decision
	Charge
}

// refundedSince returns the charges that were made up to a place and refunded after it, oldest first.
func (t *Tx) refundedSince(seq int64) (found []placedCharge) {
	var all []Charge
	for row := range t.Rows(`SELECT body FROM records JOIN payloads USING (seq)
		WHERE seq > ? AND type = ? AND body LIKE '%"refunded":%'`, seq, TypeDecision) {
		var body []byte
		var r struct{ Refunded []Charge }
		row.Scan(&body)
		t.Fail(json.Unmarshal(body, &r))
		all = append(all, r.Refunded...)
	}
	for _, charge := range all {
		c := placedCharge{Charge: charge}
		if t.Row(`SELECT seq, at FROM records WHERE ref = ? AND type = ? AND seq <= ?`, c.Decision, TypeDecision, seq).
			Scan(&c.seq, &c.At) {
			found = append(found, c)
		}
	}
	slices.SortStableFunc(found, func(a, b placedCharge) int { return cmp.Compare(a.seq, b.seq) })
	return found
}
