package store

import (
	"bytes"
	"encoding/json"

	"github.com/writ-engine/writ/engine/action"
)

// Delegate notes that a started action is left to a host. Its decision's record says so. A host reports on the action
// as it was proposed, credentials and all, so the digest that is kept is of that.
func (t *Tx) Delegate(id string, proposed []byte) {
	t.Exec(`UPDATE allowed SET outcome = ?, content = ? WHERE id = ?`, action.Delegated, t.valueDigest(proposed), id)
}

// SettleDelegated records as done the newest delegated action of an agent's run that was proposed so, and returns its
// id, or "" if there is none. Unlike [Tx.RecordOutcome] it changes nothing else.
func (t *Tx) SettleDelegated(agent, run string, proposed []byte) (id string) {
	if t.Row(`SELECT id FROM allowed WHERE owner = ?1 AND run = ?2 AND agent = ?1 AND content = ?3 AND outcome = ?4
		ORDER BY (SELECT max(seq) FROM records WHERE ref = id) DESC LIMIT 1`,
		agent, run, t.valueDigest(proposed), action.Delegated).Scan(&id) {
		t.Exec(`UPDATE allowed SET outcome = ? WHERE id = ?`, action.Done, id)
		t.Append(TypeOutcome, id, OutcomeRecord{Outcome: action.Done})
	}
	return id
}

// valueDigest is the same for JSON that differs only in its spaces, escapes and order of keys.
func (t *Tx) valueDigest(data []byte) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	t.Fail(decoder.Decode(&value))
	canonical, err := json.Marshal(value)
	t.Fail(err)
	return Digest(canonical)
}
