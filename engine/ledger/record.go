package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
)

// An Entry is a recorded decision with its outcome as it stands now.
type Entry struct {
	action.Decision
	Input json.RawMessage `json:"input,omitempty"` // what policy saw; absent when the engine denied without asking

	Place int64  `json:"-"` // in the chain
	Owner string `json:"-"` // the agent whose run it is

	Proposed *action.Action `json:"-"`                 // nil if the proposal was no action, or was not kept
	Settled  *Settlement    `json:"settled,omitempty"` // of its finding

	CoveredBy []Remembered `json:"covered_by,omitempty"` // the approvals that Remembered names
}

func newEntry(t *store.Tx, r store.DecisionRecord, place int64) Entry {
	return Entry{
		Decision: r.Decision, Input: r.Input, Place: place, Owner: r.Owner,
		Proposed: r.Action, Settled: settlement(t, r.Decision), CoveredBy: coveredBy(t, r.Decision),
	}
}

// Decisions yields the recorded decisions, oldest first: the last so many, or all if last is 0. It passes over those
// that were pruned.
func (l *Ledger) Decisions(ctx context.Context, last int) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var after int64
		// One short transaction a decision, so that a slow reader holds nothing up.
		for first := true; ; first = false {
			var entry Entry
			var more bool
			err := l.db().Read(ctx, func(t *store.Tx) error {
				if first && last > 0 {
					t.Row(`SELECT seq FROM records WHERE type = ? ORDER BY seq DESC LIMIT 1 OFFSET ?`,
						store.TypeDecision, last).Scan(&after)
				}
				var id string
				more = t.Row(`SELECT seq, ref FROM records AS r WHERE seq > ? AND type = ?
					AND (seq > ? OR (SELECT seq FROM payloads WHERE seq = r.seq) > 0) ORDER BY seq LIMIT 1`,
					after, store.TypeDecision, t.Pruned).Scan(&after, &id)
				if !more {
					return nil
				}
				r, found := t.Decision(id)
				if !found {
					return fmt.Errorf("record %d has lost its payload", after)
				}
				entry = newEntry(t, r, after)
				return nil
			})
			if err != nil {
				yield(Entry{}, err)
			}
			if err != nil || !more || !yield(entry, nil) {
				return
			}
		}
	}
}

// Bundle returns the files of the bundle that a decision names.
func (l *Ledger) Bundle(ctx context.Context, digest string) (files map[string]string, err error) {
	err = l.db().Read(ctx, func(t *store.Tx) error {
		if !t.Payload(store.TypeBundle, digest, &files) {
			return fmt.Errorf("the ledger has no bundle %q", digest)
		}
		return nil
	})
	return files, err
}

// A Chain is the length (Records) and the last Hash of the record.
type Chain store.Chain

// Head returns the end of the chain, without checking it.
func (l *Ledger) Head(ctx context.Context) (Chain, error) {
	return read(ctx, l.db(), func(t *store.Tx) Chain { return Chain(t.Head()) })
}

// Verify checks the hash chain, each payload, and that outcomes, approvals and the kill switch are as recorded. The
// chain has no key, so whoever can write the ledger can rebuild it: to catch that, keep a [Chain.Hash] elsewhere and
// pass it as known, which must then still be in the chain.
func (l *Ledger) Verify(ctx context.Context, known string) (Chain, error) {
	return l.VerifyHeads(ctx, known, nil)
}

// VerifyHeads is [Ledger.Verify], and also checks that the chain still begins with each of some earlier ones.
func (l *Ledger) VerifyHeads(ctx context.Context, known string, heads []Chain) (Chain, error) {
	heads = slices.SortedFunc(slices.Values(heads), func(a, b Chain) int { return cmp.Compare(a.Records, b.Records) })
	c, err := within(ctx, l.db().ReadLong, func(t *store.Tx) (store.Chain, error) {
		c, err := t.Verify(known)
		var intact int64
		for _, h := range heads {
			switch {
			case err != nil:
			case h.Records > c.Records:
				err = fmt.Errorf("it was cut short: it ends at record %d, and a checkpoint has record %d", c.Records, h.Records)
			case cursorAt(t, h.Records).Hash != h.Hash:
				err = fmt.Errorf("it was rewritten or restored between record %d and record %d, which is not as its "+
					"checkpoint says, or the checkpoint is of another ledger", intact+1, h.Records)
			}
			intact = h.Records
		}
		return c, err
	})
	return Chain(c), err
}
