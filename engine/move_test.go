package engine_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestAMoveTakesEachRowAndSealsTheOldLedger(t *testing.T) {
	const odd = "a \x00 \\0 \\ \U0001F600 ' $1 ?"
	file := filepath.Join(t.TempDir(), "writ.db")
	r := newRig(t, enginetest.Options{Ledger: file, Settings: threeAYear})
	r.wantOutcome(r.submit(engine.Auto, keyed("one", "1")), action.Done)
	r.approved(post("two"))
	must(t, r.Engine.State("bot").Put(t.Context(), odd, odd))
	before := enginetest.Tables(t, file)

	to := ledger.Config{Source: enginetest.Source(t)}
	for range 2 { // as after a move that was cut short
		_, err := r.Ledger.Move(t.Context(), to)
		must(t, err)
	}
	r.want(r.submit(engine.Auto, post("late")), action.Deny, action.RuleLedger)
	r.wantEffects(1)
	_, err := r.Ledger.Move(t.Context(), ledger.Config{Source: enginetest.Source(t)})
	wantError(t, err, "has moved to")

	moved := newRig(t, enginetest.Options{Ledger: to.Source, Settings: threeAYear})
	back, _ := moved.backUp()
	if after := enginetest.Tables(t, back); !maps.EqualFunc(before, after, slices.Equal) {
		t.Errorf("the rows were %q and are %q", before, after)
	}
	_, err = moved.Ledger.Move(t.Context(), to)
	wantError(t, err, "none is ever overwritten")
	moved.wantOutcome(moved.submit(engine.Auto, keyed("one", "1")), action.Done)
	moved.wantOutcome(moved.submit(engine.Approve, post("two")), action.Done)
	moved.wantOutcome(moved.submit(engine.Auto, post("three")), action.Done)
	moved.want(moved.submit(engine.Auto, post("four")), action.Deny, "limits.three")
	moved.wantEffects(2)
	moved.wantVerified()
}

// lose leaves no ledger at a source.
func lose(t *testing.T, source string) {
	if enginetest.IsPostgres(source) {
		for table := range enginetest.Tables(t, source) {
			enginetest.Exec(t, source, `DROP TABLE `+table)
		}
		return
	}
	must(t, os.RemoveAll(filepath.Dir(source)))
}

func TestOnlyAMoveThatWasCutShortIsMadeAgain(t *testing.T) {
	r := newRig(t, enginetest.Options{Ledger: filepath.Join(t.TempDir(), "writ.db")})
	to := ledger.Config{Source: enginetest.Source(t), Existing: true}
	_, err := r.Ledger.Move(t.Context(), to)
	wantError(t, err, "nothing to move")
	r.wantOutcome(r.submit(engine.Auto, keyed("one", "1")), action.Done)
	_, err = r.Ledger.Move(t.Context(), to)
	must(t, err)

	lose(t, to.Source)
	_, err = r.Ledger.Move(t.Context(), to)
	wantError(t, err, "writ ledger restore")
	if _, err := ledger.Open(t.Context(), to); !errors.Is(err, ledger.ErrNotFound) {
		t.Fatalf("after a move that was refused: %v", err)
	}

	r.exec(`UPDATE head SET arrived = FALSE`) // as after a crash between the seal and the copy's commit
	_, err = r.Ledger.Head(t.Context())
	wantError(t, err, "finish it with `writ ledger move ")
	_, err = r.Ledger.Move(t.Context(), to)
	must(t, err)
	_, err = r.Ledger.Head(t.Context())
	wantError(t, err, "has moved to")
	moved := newRig(t, enginetest.Options{Ledger: to.Source})
	moved.wantOutcome(moved.submit(engine.Auto, keyed("one", "1")), action.Done)
	moved.wantEffects(0)
}

func TestARunningEngineTakesNoNewLedgerForOneThatIsLost(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	r.wantOutcome(r.submit(engine.Auto, keyed("one", "1")), action.Done)
	backup, _ := r.backUp()
	lose(t, r.Path)
	other, err := ledger.Open(t.Context(), ledger.Config{Source: r.Path})
	must(t, err)
	must(t, other.Close())

	r.want(r.submit(engine.Auto, keyed("one", "1")), action.Deny, action.RuleLedger)
	_, err = r.Ledger.Head(t.Context())
	wantError(t, err, "another ledger has taken its place")

	must(t, r.restore(backup, "", r.Path))
	must(t, r.Ledger.Resume(t.Context(), operator))
	r.wantOutcome(r.submit(engine.Auto, keyed("one", "1")), action.Done)
	r.wantEffects(1)
}
