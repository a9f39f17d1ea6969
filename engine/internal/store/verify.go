package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine/action"
)

// A Chain is the length and last hash of the record.
type Chain struct {
	Records int64  `json:"records"`
	Hash    string `json:"hash"`
}

// Head returns the end of the chain, unchecked.
func (t *Tx) Head() Chain { return Chain{t.seq, t.hash} }

// A chainRow is one record with what the tables of present state say of its subject.
type chainRow struct {
	seq                     int64
	at                      time.Time
	kind, ref, digest, hash string
	body                    []byte // nil if it is gone

	outcome action.Outcome // that stands in the table allowed, if any
	settled bool           // an outcome is recorded after it
}

// Verify checks every link and payload, that one of the records has the hash known unless that is empty, and that what
// the operator is shown from the tables of present state is as recorded.
func (t *Tx) Verify(known string) (Chain, error) {
	var c Chain
	found, state := known == "", audit{spent: map[string]int{}}
	for row := range t.Rows(`SELECT seq, at, type, ref, digest, hash, body, coalesce(outcome, ''),
		(SELECT count(*) FROM records AS later WHERE later.ref = r.ref AND later.type = ? AND later.seq > r.seq) > 0
		FROM records AS r LEFT JOIN payloads USING (seq) LEFT JOIN allowed ON id = ref ORDER BY seq`, TypeOutcome) {
		var r chainRow
		if !row.Scan(&r.seq, &r.at, &r.kind, &r.ref, &r.digest, &r.hash, &r.body, &r.outcome, &r.settled) {
			break
		}
		c = Chain{c.Records + 1, link(c.Hash, r.seq, r.at, r.kind, r.ref, r.digest)}
		switch pruned := r.body == nil && r.seq <= t.Pruned && Prunable(r.kind); {
		case r.seq != c.Records:
			return Chain{}, fmt.Errorf("record %d is missing", c.Records)
		case r.hash != c.Hash:
			return Chain{}, fmt.Errorf("record %d was altered: its hash does not follow from the one before", r.seq)
		case !pruned && Digest(r.body) != r.digest:
			return Chain{}, altered(r.seq)
		case !pruned && state.fault == nil:
			state.fault = state.see(r)
		}
		found = found || c.Hash == known
	}
	switch {
	case t.err != nil:
		return Chain{}, t.err
	case c != t.Head():
		return Chain{}, fmt.Errorf("the chain ends at record %d, but the ledger's head names record %d", c.Records, t.seq)
	case !found:
		return Chain{}, errors.New("no record has that hash: the record was cut short or rewritten, or is another ledger's")
	}
	err := cmp.Or(state.fault, state.compare(t))
	return c, cmp.Or(t.err, err)
}

// An audit gathers from the record what the tables of present state must say.
type audit struct {
	spent   map[string]int // by hold: how many allows that did not fail have spent it
	stopped bool
	pruned  int64
	fault   error // a fault of the chain itself says more, so this waits
}

func (a *audit) see(r chainRow) error {
	var p struct {
		Decision struct {
			Verdict  action.Verdict
			Outcome  action.Outcome
			Approval string
		}
		Outcome action.Outcome
		Through int64
	}
	switch r.kind {
	case TypeStop, TypeResume:
		if r.ref == "" { // one agent's stop is kept nowhere but in the chain
			a.stopped = r.kind == TypeStop
		}
	case TypeDecision, TypeOutcome, TypePrune:
		if err := json.Unmarshal(r.body, &p); err != nil {
			return fmt.Errorf("record %d: %w", r.seq, err)
		}
		a.pruned = max(a.pruned, p.Through)
		began := r.outcome != "" || p.Decision.Verdict == action.Allow || r.kind == TypeOutcome
		if began && !r.settled && r.outcome != cmp.Or(p.Outcome, p.Decision.Outcome, action.Started) {
			return otherOutcome(r.ref)
		}
		if p.Decision.Approval != "" && r.outcome != action.Failed {
			a.spent[p.Decision.Approval]++
		}
	}
	return nil
}

func otherOutcome(id string) error {
	return fmt.Errorf("decision %q was altered: its outcome is not the recorded one", id)
}

func (a *audit) compare(t *Tx) error {
	var id string
	if t.Row(`SELECT id FROM allowed WHERE NOT EXISTS (SELECT 1 FROM records WHERE ref = id AND type = ?)`,
		TypeDecision).Scan(&id) {
		return otherOutcome(id)
	}
	if t.Row(`SELECT id FROM holds WHERE (state = ?1 OR review = ?1)
		AND NOT EXISTS (SELECT 1 FROM records WHERE ref = id AND type IN (?2, ?3))`,
		HoldApproved, TypeApproval, TypeEdit).Scan(&id) {
		return fmt.Errorf("hold %q was altered: its approval is not in the record", id)
	}
	for id, times := range a.spent {
		if h, _ := t.Hold(id); times > 1 || h.State != HoldSpent {
			return fmt.Errorf("hold %q was altered: its approval was spent, and then revived", id)
		}
	}
	switch {
	case t.Stopped != a.stopped:
		return errors.New("the kill switch was altered: it is not as the record left it")
	case t.Pruned != a.pruned:
		return errors.New("the ledger's head was altered: the record does not say that it was pruned so far")
	}
	return nil
}
