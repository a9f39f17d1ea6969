package engine_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// The commands and the console test these queries in depth, on SQLite. Here each of them meets both stores.

func TestTheRecordIsCountedAndFound(t *testing.T) {
	r := newRig(t, enginetest.Options{Files: withRule(`marks contains {"scope": "run", "name": "flow.a", "value": 1}`)})
	r.Advance(time.Until(time.Now().Truncate(time.Hour).Add(time.Hour)))
	done := r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
	r.held(post("b"))
	r.held(post("c"))
	ctx := t.Context()

	byHour, byRule, err := r.Ledger.Counts(ctx, ledger.Filter{Agent: "bot"}, r.Now())
	must(t, err)
	if len(byHour) != 2 || byHour[1].Count != 2 || len(byRule) != 1 || byRule[0].Rule != "autonomy.approve" {
		t.Errorf("the counts are %+v and %+v", byHour, byRule)
	}
	if e, err := r.Ledger.Decision(ctx, done.ID); err != nil || e.Outcome != action.Done {
		t.Errorf("got %+v, %v", e, err)
	}
	if marks, err := r.Ledger.RunMarks(ctx, "flow."); err != nil || len(marks) != 1 || marks[0].Run != action.StandingRun {
		t.Errorf("the marks are %+v, %v", marks, err)
	}
	must(t, r.Engine.State("bot").GoodRound(ctx))
	if s, err := r.Ledger.Summary(ctx); err != nil || s.Pulses["bot"].GoodRound.IsZero() {
		t.Errorf("the summary is %+v, %v", s, err)
	}
}

func TestAChangedToolIsAcceptedOnlyOnceItWasShown(t *testing.T) {
	r, ctx := newRig(t, enginetest.Options{}), t.Context()
	want := func(server, tool, pins string) {
		t.Helper()
		if got, err := r.Ledger.Pins(ctx, server, tool); err != nil || fmt.Sprint(got) != pins {
			t.Fatalf("the pins are %v, %v", got, err)
		}
	}
	must(t, r.Ledger.PinTools(ctx, "files", map[string]string{"read": "old", "write": "same"}))
	must(t, r.Ledger.PinTools(ctx, "files", map[string]string{"read": "new", "write": "same"}))
	if _, err := r.Ledger.AcceptPins(ctx, "files", "", operator); !errors.Is(err, ledger.ErrSettled) {
		t.Fatalf("got %v", err)
	}
	want("files", "read", "[{files read old new}]")
	_, err := r.Ledger.ShowPins(ctx, "files")
	must(t, err)
	_, err = r.Ledger.AcceptPins(ctx, "files", "read", operator)
	must(t, err)
	want("", "", "[{files read new } {files write same }]")
}
