//go:build postgres

package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const twoAnHour = "limits: {two: {kinds: [note.post], per: agent, max: 2, window: 1h}}"

func TestACommitWhoseAnswerWasLostDoublesNothing(t *testing.T) {
	relay := enginetest.NewRelay(t, enginetest.Source(t), 0)
	r := newRig(t, enginetest.Options{Ledger: relay.Source, Settings: twoAnHour})
	hold := r.approved(keyed("a", "1"))

	// The allow is stored, and nobody has acted on it. Its approval, key and charge are used up all the same.
	relay.LoseAnswer(1)
	d := r.want(r.submit(engine.Approve, keyed("a", "1")), action.Deny, action.RuleLedger)
	if !strings.Contains(d.Reasons[0].Message, "commit was not confirmed") {
		t.Errorf("the reason is %q", d.Reasons[0].Message)
	}
	r.wantState(hold.ID, "spent")
	r.Advance(time.Minute)
	r.wantOutcome(r.submit(engine.Approve, keyed("a", "1")), action.Unknown)
	r.wantEffects(0)

	// The outcome is stored, and its proposer is left in doubt until it asks again.
	relay.LoseAnswer(2)
	r.wantOutcome(r.submit(engine.Auto, keyed("b", "2")), action.Unknown)
	r.wantOutcome(r.submit(engine.Auto, keyed("b", "2")), action.Done)
	r.want(r.submit(engine.Auto, post("c")), action.Deny, "limits.two")
	r.wantEffects(1)
	r.wantVerified()
}

func TestTimeComesFromTheDatabase(t *testing.T) {
	source := enginetest.Source(t)
	clock := func(at string) {
		enginetest.Exec(t, source, `CREATE OR REPLACE FUNCTION clock_timestamp() RETURNS timestamptz
			RETURN '`+at+`'::timestamptz`)
	}
	clock("2001-02-03T04:05:06Z")
	b := &board{}
	agent := newHost(t, source+",pg_catalog", twoAnHour, b) // so that the schema's function is found first
	r := rig{board: b, t: t}
	for _, text := range []string{"a", "b"} {
		if d := r.wantOutcome(agent.Submit(t.Context(), post(text)), action.Done); d.At.Year() != 2001 {
			t.Errorf("it was decided at %s", d.At)
		}
	}
	r.want(agent.Submit(t.Context(), post("c")), action.Deny, "limits.two")
	r.wantEffects(2)
	clock("2001-02-03T05:05:06Z")
	r.wantOutcome(agent.Submit(t.Context(), post("c")), action.Done)
}

func TestADatabaseThatCannotBeWrittenDeniesUntilItCan(t *testing.T) {
	t.Parallel()
	r := newRig(t, enginetest.Options{})
	_, err := ledger.Open(t.Context(), ledger.Config{Source: enginetest.Source(t) + "&default_transaction_read_only=on"})
	wantError(t, err, "name the primary server")

	db := enginetest.Connect(t, r.Path)
	_, err = db.ExecContext(t.Context(), `SELECT pg_advisory_lock(1467115892, 'head'::regclass::oid::int)`)
	must(t, err)
	d := r.want(r.submit(engine.Auto, post("a")), action.Deny, action.RuleLedger)
	if r.wantEffects(0); !strings.Contains(d.Reasons[0].Message, "kept its lock") {
		t.Errorf("the reason is %q", d.Reasons[0].Message)
	}
	must(t, db.Close())
	r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
}

// newHost makes an agent with connections of its own, and no clock but the database's.
func newHost(t testing.TB, source, settings string, b *board) *engine.Agent {
	bundle, err := policy.Load(t.Context(), enginetest.Bundle(t, agents+settings, nil))
	must(t, err)
	l, err := ledger.Open(t.Context(), ledger.Config{Source: source})
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	e, err := engine.New(engine.Config{Bundle: bundle, Ledger: l, Kinds: b.kinds()})
	must(t, err)
	return e.Agent("bot", engine.Auto)
}
