package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func onSQLite(t *testing.T) enginetest.Options {
	return enginetest.Options{Ledger: filepath.Join(t.TempDir(), "writ.db")}
}

func (r rig) wantStop(note string) ledger.Stop {
	r.t.Helper()
	s, stopped, err := r.Ledger.CurrentStop(r.t.Context())
	if must(r.t, err); !stopped || s.Note != note && !s.Restored {
		r.t.Fatalf("stopped: %v, by %+v", stopped, s)
	}
	return s
}

func TestAStopNeedsNoTransaction(t *testing.T) {
	t.Parallel()
	r := newRig(t, onSQLite(t))
	// The stop comes while the engine holds the lock, as if its process were paused just before a commit.
	(*store.DB)(r.Ledger).Inject(func(bool) error {
		(*store.DB)(r.Ledger).Inject(nil)
		err := ledger.StopAt(t.Context(), ledger.Config{Source: r.Path}, ledger.Act{By: "ana", Note: "odd"})
		if !errors.Is(err, ledger.ErrStopUnrecorded) {
			t.Errorf("got %v", err)
		}
		return nil
	})
	r.wantOutcome(r.submit(engine.Auto, keyed("a", "k")), action.Failed)
	r.want(r.submit(engine.Auto, keyed("a", "k")), action.Deny, action.RuleStopped)
	r.wantEffects(0)
	r.wantStop("odd")
	r.wantVerified()

	must(t, r.Ledger.Resume(t.Context(), operator))
	r.wantOutcome(r.submit(engine.Auto, keyed("a", "k")), action.Done)

	repair := r.refuse(store.TypeStop)
	if err := r.Ledger.Stop(t.Context(), ledger.Act{Note: "no room"}); !errors.Is(err, ledger.ErrStopUnrecorded) {
		t.Errorf("got %v", err)
	}
	shown := r.wantStop("no room")
	repair()
	r.want(r.submit(engine.Auto, post("b")), action.Deny, action.RuleStopped)
	must(t, r.Ledger.ResumeStop(t.Context(), shown.ID, operator))
	r.wantEffects(1)
	r.wantVerified()
}

func TestOnlyTheStopThatWasShownIsResumed(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	must(t, r.Ledger.Stop(t.Context(), operator))
	first := r.wantStop("")
	must(t, r.Ledger.Stop(t.Context(), operator))
	if err := r.Ledger.ResumeStop(t.Context(), first.ID, operator); !errors.Is(err, ledger.ErrSettled) {
		t.Errorf("got %v", err)
	}
	r.want(r.submit(engine.Auto, post("a")), action.Deny, action.RuleStopped)
	must(t, r.Ledger.ResumeStop(t.Context(), r.wantStop("").ID, operator))
	r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
}

func TestAnOlderCopyInPlaceOfTheLedgerStopsAgents(t *testing.T) {
	for name, older := range map[string]func(r rig, path string){
		"its own": func(r rig, path string) { must(t, r.Ledger.Copy(t.Context(), path)) },
		"another that is longer": func(_ rig, path string) {
			other := newRig(t, onSQLite(t))
			for range 5 {
				other.submit(engine.Auto, post("x"))
			}
			must(t, other.Ledger.Copy(t.Context(), path))
		},
	} {
		t.Run(name, func(t *testing.T) {
			o, copied := onSQLite(t), filepath.Join(t.TempDir(), "old.db")
			r := newRig(t, o)
			r.submit(engine.Auto, post("first"))
			older(r, copied)
			r.wantOutcome(r.submit(engine.Auto, keyed("pay", "k")), action.Done)
			must(t, errors.Join(r.Ledger.Close(), os.Rename(copied, r.Path)))

			r = newRig(t, o)
			if s := r.wantStop(""); !s.Restored {
				t.Errorf("got %+v", s)
			}
			r.want(r.submit(engine.Auto, keyed("pay", "k")), action.Deny, action.RuleStopped)
			r.wantEffects(0)
			r.wantVerified()
			must(t, r.Ledger.Resume(t.Context(), operator))
			r.wantOutcome(r.submit(engine.Auto, post("next")), action.Done)
		})
	}
}

func TestMarksAndRejectionsAreBackOnceTheClockIs(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	r.then = func(context.Context, engine.Permit) (engine.Result, error) {
		return engine.Result{Facts: []engine.Fact{
			{Scope: engine.ScopeRun, Name: "flow:private", Value: true, TTL: time.Hour},
			{Scope: engine.ScopeRun, Name: "flow:untrusted", Value: true, TTL: time.Hour},
		}}, nil
	}
	r.wantOutcome(r.submit(engine.Auto, action.New("note.read", note{}, "")), action.Done)
	must(t, r.Ledger.Reject(t.Context(), r.held(post("no")).ID, operator))

	r.Advance(400 * 24 * time.Hour)
	r.want(r.submit(engine.Auto, post("")), action.Deny, "patterns.empty")
	r.Advance(-400 * 24 * time.Hour)
	_, err := r.Ledger.ResetClock(t.Context(), operator)
	must(t, err)

	send := action.New("note.post", note{Text: "data", URL: "https://api.example.com"}, "")
	r.want(r.submit(engine.Auto, send), action.Hold, "flow.send")
	r.want(r.submit(engine.Auto, post("no")), action.Deny, "autonomy.rejected")
	r.wantEffects(1)
}
