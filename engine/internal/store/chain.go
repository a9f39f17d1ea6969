package store

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/writ-engine/writ/internal/plainjson"
)

// The types of record.
const (
	TypeBundle    = "bundle"
	TypeLoad      = "load" // a bundle came into force
	TypeDecision  = "decision"
	TypeOutcome   = "outcome" // with the facts that the adapter observed
	TypeApproval  = "approval"
	TypeRejection = "rejection"
	TypeEdit      = "edit"    // an approval of other bytes, which it holds
	TypeFinding   = "finding" // on an unknown outcome
	TypeToken     = "token"
	TypeRevoke    = "revoke" // of a token
	TypeStop      = "stop"
	TypeResume    = "resume"
	TypeClock     = "clock"
	TypePin       = "pin"    // a tool was first seen, or its definition changed
	TypeAccept    = "accept" // of a tool's changed definition
	TypeRetry     = "retry"
	TypeClear     = "clear" // of a mark
	TypeLift      = "lift"  // of a brake
	TypePrune     = "prune"
	TypeRestore   = "restore" // all before it came from a backup

	TypePartialApproval = "partial_approval" // of a hold that needs more approvers
)

// Digest returns the SHA-256 of data in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// link is the hash of a record. It covers the payload by its digest, so that the chain outlives old payloads.
func link(previous string, seq int64, at time.Time, kind, ref, digest string) string {
	return Digest(fmt.Appendf(nil, "%s\n%d\n%d\n%s\n%s\n%s", previous, seq, at.UnixMicro(), kind, digest, ref))
}

// Append adds a record to the chain and returns its place, which a transaction with a [Plan] may not learn.
func (t *Tx) Append(kind, ref string, payload any) int64 {
	body, err := plainjson.Marshal(payload)
	t.Fail(err)
	return t.appendJSON(kind, ref, body)
}

func (t *Tx) appendJSON(kind, ref string, body []byte) int64 {
	digest := Digest(body)
	if t.mode == confined {
		if escapeText(ref) != ref { // the server would hash its stored form
			t.widen()
		}
		t.Exec(appendRecord, t.Now, kind, ref, digest, string(body))
		return 0
	}
	t.seq++
	t.hash = link(t.hash, t.seq, t.Now, kind, ref, digest)
	t.Exec(`INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)`, t.seq, t.Now, kind, ref, digest, t.hash)
	t.Exec(`INSERT INTO payloads VALUES (?, ?)`, t.seq, string(body))
	t.Exec(`UPDATE head SET seq = ?, hash = ?, at = ?`, t.seq, t.hash, t.Now)
	return t.seq
}

// AppendOnce adds a record unless the chain has one of this type and ref.
func (t *Tx) AppendOnce(kind, ref string, payload any) {
	if !t.Row(`SELECT seq FROM records WHERE ref = ? AND type = ?`, ref, kind).Scan(new(int64)) && !t.Rehearsal() {
		t.widen()
		t.Append(kind, ref, payload)
	}
}

// Payload decodes the newest record of this type and ref, if its payload is there. One that was altered fails the
// transaction, so that nothing is shown, approved or resumed from it.
func (t *Tx) Payload(kind, ref string, into any) bool {
	return t.payload(into, `ref = ? AND type = ? ORDER BY seq DESC LIMIT 1`, ref, kind)
}

// PayloadAt is [Tx.Payload] for the record at a place.
func (t *Tx) PayloadAt(seq int64, into any) bool { return t.payload(into, `seq = ?`, seq) }

func (t *Tx) payload(into any, where string, args ...any) bool {
	var seq int64
	var digest string
	var body []byte
	if !t.Row(`SELECT seq, digest, body FROM records JOIN payloads USING (seq) WHERE `+where, args...).
		Scan(&seq, &digest, &body) {
		return false
	}
	if Digest(body) != digest {
		t.Fail(altered(seq))
	}
	t.Fail(json.Unmarshal(body, into))
	return t.err == nil
}

func altered(seq int64) error {
	return fmt.Errorf("record %d was altered: its payload does not match its digest", seq)
}
