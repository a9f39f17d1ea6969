package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const threeAYear = "limits: {three: {kinds: [note.post], per: agent, max: 3, window: 365d}}\n"

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func (r rig) backUp() (path string, c ledger.Chain) {
	r.t.Helper()
	path = filepath.Join(r.t.TempDir(), "backup.db")
	c, err := r.Ledger.Backup(r.t.Context(), path)
	must(r.t, err)
	return path, c
}

func (r rig) restore(backup, known, to string) error {
	_, err := ledger.Restore(r.t.Context(), ledger.Backup{Path: backup, Known: known}, ledger.Config{Source: to}, operator)
	return err
}

func TestABackupUnderLoadIsOneMomentAndRestoresWhole(t *testing.T) {
	t.Parallel()
	r := history(t)
	load, end := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			for n := 0; load.Err() == nil; n++ {
				if d := r.submit(engine.Auto, action.New("note.read", note{}, fmt.Sprint(i, "-", n))); d.Outcome != action.Done {
					t.Errorf("during the backup: %+v", d)
				}
			}
		})
	}
	r.wantOutcome(r.submit(engine.Auto, action.New("note.read", note{}, "")), action.Done)
	backup, chain := r.backUp()
	end()
	wg.Wait()
	_, err := r.Ledger.Verify(t.Context(), chain.Hash)
	must(t, err)

	to := enginetest.Source(t)
	must(t, r.restore(backup, chain.Hash, to))
	kept, restored := enginetest.Tables(t, backup), enginetest.Tables(t, to)
	for table, rows := range kept {
		added := slices.DeleteFunc(slices.Clone(restored[table]), func(row string) bool { return slices.Contains(rows, row) })
		want := map[string]int{"records": 2, "payloads": 2}[table] // of the restore and the stop
		if table != "head" && (len(added) != want || len(restored[table]) != len(rows)+want) {
			t.Errorf("%s had %d rows and has %d, with %q", table, len(rows), len(restored[table]), added)
		}
	}
	_, err = newRig(t, enginetest.Options{Ledger: to}).Ledger.Verify(t.Context(), chain.Hash)
	must(t, err)
}

func TestAnOldBackupForgetsWhatCameLaterAndSoIsLeftStopped(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: threeAYear})
	r.wantOutcome(r.submit(engine.Auto, keyed("before", "1")), action.Done)
	r.approved(post("approved"))
	backup, _ := r.backUp()
	r.wantOutcome(r.submit(engine.Auto, keyed("after", "2")), action.Done)
	r.wantOutcome(r.submit(engine.Approve, post("approved")), action.Done)
	head, err := r.Ledger.Head(t.Context())
	must(t, err)

	to := enginetest.Source(t)
	must(t, r.restore(backup, "", to))
	old := newRig(t, enginetest.Options{Settings: threeAYear, Ledger: to})
	_, err = old.Ledger.Verify(t.Context(), head.Hash)
	wantError(t, err, "cut short")
	old.want(old.submit(engine.Auto, keyed("after", "2")), action.Deny, action.RuleStopped)
	must(t, old.Ledger.Resume(t.Context(), operator))
	old.wantOutcome(old.submit(engine.Auto, keyed("before", "1")), action.Done)
	old.wantEffects(0)
	old.wantOutcome(old.submit(engine.Auto, keyed("after", "2")), action.Done)
	old.wantOutcome(old.submit(engine.Approve, post("approved")), action.Done)
	old.want(old.submit(engine.Auto, post("fourth")), action.Deny, "limits.three")
	old.wantEffects(2)
}

func TestARestoreThatIsRefusedChangesNothing(t *testing.T) {
	r := history(t)
	backup, _ := r.backUp()
	before := enginetest.Tables(t, r.Path)
	wantError(t, r.restore(backup, "", r.Path), "none is ever overwritten")
	if !reflect.DeepEqual(enginetest.Tables(t, r.Path), before) {
		t.Error("the ledger was changed")
	}

	to := filepath.Join(t.TempDir(), "new.db")
	wantError(t, r.restore(backup, strings.Repeat("0", 64), to), "no record has that hash")
	wantError(t, r.restore(backup+"x", "", to), "there is no file")
	enginetest.Exec(t, backup, `UPDATE payloads SET body = '{}' WHERE seq = 2`)
	wantError(t, r.restore(backup, "", to), "record 2 was altered")
	must(t, os.Truncate(backup, 20_000))
	wantError(t, r.restore(backup, "", to), "damaged")
	if _, err := os.Stat(to); err == nil {
		t.Error("a ledger was made")
	}
}

func TestPruningKeepsTheChainTheLimitsTheKeysAndTheTier(t *testing.T) {
	r := newRig(t, enginetest.Options{Settings: threeAYear + "autonomy: {earn: {guarded: {approvals: 2, after: 1h}}}"})
	novice := r.Engine.Agent("novice", engine.Guarded)
	for _, a := range []action.Action{keyed("old words", "1"), post("more old words")} {
		must(t, r.Ledger.Approve(t.Context(), novice.Submit(t.Context(), a).ID, operator))
		r.wantOutcome(novice.Submit(t.Context(), a), action.Done)
	}
	r.Advance(48 * time.Hour)
	recent := r.wantOutcome(novice.Submit(t.Context(), post("new words")), action.Done)
	status, err := novice.Status(t.Context())
	must(t, err)
	head, err := r.Ledger.Head(t.Context())
	must(t, err)

	for _, want := range []int64{6, 0} { // two holds, allows and outcomes; then there is nothing left to do
		if p, err := r.Ledger.Prune(t.Context(), r.Now().Add(-time.Hour), operator); err != nil || p.Dropped != want {
			t.Fatalf("got %+v, %v", p, err)
		}
	}
	_, err = r.Ledger.Verify(t.Context(), head.Hash)
	must(t, err)
	if log := r.log(); len(log) != 1 || log[0].ID != recent.ID {
		t.Errorf("the log has %+v", log)
	}
	after, err := novice.Status(t.Context())
	if after.Progress = status.Progress; err != nil || !reflect.DeepEqual(after, status) || after.Tier != engine.Guarded {
		t.Errorf("the status was %+v and is %+v, %v", status, after, err)
	}
	r.wantOutcome(novice.Submit(t.Context(), keyed("old words", "1")), action.Done)
	r.want(novice.Submit(t.Context(), post("fourth")), action.Deny, "limits.three")
	r.wantEffects(3)
	must(t, r.Ledger.Close())
	r.wantNowhere("old words")
}

func TestPruningKeepsWhatIsInUseAndHidesNoTampering(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	waiting := r.held(post("waiting"))
	r.approved(post("approved"))
	r.wantOutcome(r.submit(engine.Auto, post("done")), action.Done)
	r.answer(engine.Result{}, errors.New("no answer came"))
	r.wantOutcome(r.submit(engine.Auto, post("doubtful")), action.Unknown)
	r.Advance(time.Hour)
	if p, err := r.Ledger.Prune(t.Context(), r.Now(), operator); err != nil || p.Dropped != 2 || p.Kept != 4 {
		t.Fatalf("got %+v, %v", p, err)
	}
	r.wantState(waiting.ID, "pending")
	r.then = nil
	last := r.wantOutcome(r.submit(engine.Approve, post("approved")), action.Done)
	r.wantVerified()

	r.exec(`DELETE FROM payloads WHERE seq IN (SELECT seq FROM records WHERE ref = '` + last.ID + `')`)
	_, err := r.Ledger.Verify(t.Context(), "")
	wantError(t, err, "was altered")
	r.exec(`UPDATE head SET pruned = seq`)
	_, err = r.Ledger.Verify(t.Context(), "")
	wantError(t, err, "does not say that it was pruned")
}
