package engine

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/engine/policy"
)

// A Replayed is one recorded decision, and what another bundle makes of it.
type Replayed struct {
	Was, Now action.Decision // Now has the new verdict, reasons, tier and redactions, and no outcome
	Nth, Of  int64           // its place among the history's decisions

	Carried bool // the engine denied it without a word from policy, so it stands
	Moot    bool // it would not have been proposed, since an earlier try of it is now allowed
	Guessed bool // policy asks of a party that the record does not describe, which counts as a stranger
}

// Changed reports whether the verdict is another, or text would be redacted that was not.
func (r Replayed) Changed() bool { return r.Was.Verdict != r.Now.Verdict || len(r.Now.Redacted) > 0 }

const maxEventSize = 64 << 20

// Replay decides a history that [ledger.Ledger.Export] wrote again, in order, as if the bundle had come into force at
// its start, or at since if that is later. Usage, marks and dealings follow from the new verdicts. What adapters
// observed is left out where the action is no longer allowed. Approvals and agents' track records stay as recorded.
//
// It has no adapter and no ledger. Its state is in a private temporary file, so its memory does not grow.
func Replay(
	ctx context.Context, bundle *policy.Bundle, history io.Reader, since time.Time, each func(Replayed) error,
) (err error) {
	dir, err := os.MkdirTemp("", "writ-replay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	scratch, err := store.Open(ctx, store.Place{Source: filepath.Join(dir, "scratch.db")}, true)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	return scratch.Write(ctx, func(t *store.Tx) error {
		r := replay{bundle: bundle, fork: store.NewFork(t), since: since, each: each}
		return cmp.Or(r.read(ctx, history), store.ErrDiscard)
	})
}

type replay struct {
	bundle *policy.Bundle
	fork   *store.Fork
	since  time.Time
	each   func(Replayed) error

	expected, seen int64 // decisions
}

type event = store.Event[*store.DecisionRecord]

func (r *replay) read(ctx context.Context, history io.Reader) error {
	lines, n := bufio.NewScanner(history), 0
	lines.Buffer(make([]byte, 64<<10), maxEventSize)
	for ended := false; ctx.Err() == nil; {
		if !lines.Scan() {
			if ended && r.seen == r.expected || lines.Err() != nil {
				return lines.Err()
			}
			return fmt.Errorf("the history is not whole, after %d of %d decisions: export it again", r.seen, r.expected)
		} else if len(lines.Bytes()) == 0 {
			continue
		}
		var e event
		err := json.Unmarshal(lines.Bytes(), &e)
		n++
		switch {
		case n == 1 && e.Type != store.EventHistory:
			return errors.New("this is no history: `writ log export` writes one")
		case err == nil && ended:
			err = errors.New("it follows the end: replay one export at a time")
		case err == nil:
			ended, err = e.Type == store.EventEnd, r.apply(ctx, e)
		}
		if err != nil {
			return cmp.Or(lines.Err(), ctx.Err(), fmt.Errorf("line %d of the history: %w", n, err))
		}
	}
	return ctx.Err()
}

func (r *replay) apply(ctx context.Context, e event) error {
	r.fork.Now = e.At
	switch {
	case e.Type == store.EventHistory && e.Version != store.HistoryVersion:
		return fmt.Errorf("its format is version %d and this writ knows version %d: upgrade writ", e.Version,
			store.HistoryVersion)
	case e.Type == store.EventHistory:
		r.expected = e.Decisions
	case e.Type == store.EventCharge && e.Charge != nil:
		r.fork.Now = e.Charge.At
		r.fork.Charge(e.Charge.Decision, store.Counter{Key: e.Charge.Counter, Amount: e.Charge.Amount})
	case e.Type == store.TypeLift:
		r.fork.Lift(e.Brake)
	case e.Type == store.TypeClear && e.Mark != nil:
		r.fork.Clear(*e.Mark)
	case e.Type == store.TypeClock:
		r.fork.Backdate()
	case e.Type == store.TypeDecision && e.Record != nil:
		r.seen++
		// In a fleet, a record is dated later than its decision if another has overtaken it.
		r.fork.Now = cmp.Or(e.Record.Decision.At, e.At)
		if e.At.Before(r.since) {
			r.refund(*e.Record)
			r.charge(*e.Record)
			break
		}
		r.since = time.Time{} // a reset of the clock does not end the replay
		result, err := r.decide(ctx, *e.Record, e.Facts)
		if err := cmp.Or(r.fork.Err(), ctx.Err(), err); err != nil {
			return err
		}
		return r.each(result)
	case e.Type != store.EventEnd:
		return fmt.Errorf("the type %.40q is unknown, or lacks its data", e.Type)
	}
	return r.fork.Err()
}
