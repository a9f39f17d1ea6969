//go:build postgres

package engine_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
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

func TestAnActionTakesFourRoundTrips(t *testing.T) {
	t.Parallel()
	relay := enginetest.NewRelay(t, enginetest.Source(t), 0)
	r := newRig(t, enginetest.Options{Ledger: relay.Source, Settings: strings.Replace(twoAnHour, "2,", "99,", 1)})
	r.wantOutcome(r.submit(engine.Auto, post("first")), action.Done)
	// The lease takes two now and then, so the least counts.
	least := int64(99)
	for i := range 10 {
		before := relay.Trips.Load()
		r.wantOutcome(r.submit(engine.Auto, keyed("a", fmt.Sprint(i))), action.Done)
		least = min(least, relay.Trips.Load()-before)
	}
	if least > 4 {
		t.Errorf("it took %d", least)
	}
}

// The counter is named after a fact, so that the rehearsal cannot always know it.
const sharedCounter = `_key := object.get(input.facts.run, "pool", "none")
marks contains {"scope": "run", "name": "pool", "value": "all"}
counters contains {"key": _key, "window": 3600, "amount": 1}
deny contains {"rule": "mine.full", "message": "enough"} if input.usage.all.used >= 40`

func TestAgentsOnManyHostsShareACounterExactly(t *testing.T) {
	t.Parallel()
	source, b := enginetest.Source(t), &board{}
	var all sync.WaitGroup
	var done, full atomic.Int64
	for host := range 4 {
		e := newEngine(t, source, enginetest.Bundle(t, fourAgents, withRule(sharedCounter)), b)
		for run := range 4 {
			agent := e.Agent(fmt.Sprint("a", (host+run)%4), engine.Auto).InRun(fmt.Sprint(host, run))
			all.Go(func() {
				for i := range 8 {
					if d := agent.Submit(t.Context(), post(fmt.Sprint(i))); d.Outcome == action.Done {
						done.Add(1)
					} else if full.Add(1); !d.Because("mine.full") {
						t.Errorf("got %+v", d)
					}
				}
			})
		}
	}
	all.Wait()
	r := newRig(t, enginetest.Options{Ledger: source})
	if r.board = b; done.Load() != 16+40 || full.Load() != 72 { // each run's first is charged elsewhere
		t.Errorf("%d were done and %d denied", done.Load(), full.Load())
	}
	r.wantEffects(16 + 40)
	r.wantVerified()
}

func TestACounterThatIsLockedLateMissesNoCharge(t *testing.T) {
	t.Parallel()
	r := newRig(t, enginetest.Options{})
	db, shared := (*store.DB)(r.Ledger), store.Counter{Key: "shared", Window: 3600, Amount: 1}
	must(t, db.WriteAs(t.Context(), store.For("slow"), func(slow *store.Tx) error {
		r.Advance(time.Second)
		must(t, db.WriteAs(t.Context(), store.For("quick"), func(quick *store.Tx) error {
			quick.Charge("first", shared)
			return nil
		}))
		slow.Charge("second", shared)
		return nil
	}))
	must(t, db.Read(t.Context(), func(tx *store.Tx) error {
		if used := tx.Usage(shared).Used; used != 2 {
			t.Errorf("the counter holds %v of 2 charges", used)
		}
		return nil
	}))
}

// overtaking is an address book. It is asked in the rehearsal, and then in the transaction, when it runs a function.
type overtaking struct {
	lookups   int
	meanwhile func()
}

func (o *overtaking) Lookup(string) (owner, known bool) {
	if o.lookups++; o.lookups == 2 {
		o.meanwhile()
	}
	return true, true
}

var toAna = action.New("note.post", note{Text: "c", To: []string{"ana@example.com"}}, "")

func TestADecisionThatWasOvertakenIsReplayedAtItsOwnTime(t *testing.T) {
	t.Parallel()
	book, o := &overtaking{}, postsPerHour(1)
	o.AddressBook = book
	r := newRig(t, o)
	r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
	r.Advance(time.Hour - time.Second)
	book.meanwhile = func() {
		r.Advance(2 * time.Second)
		r.wantOutcome(r.Engine.Agent("other", engine.Auto).Submit(t.Context(), post("b")), action.Done)
	}
	r.want(r.submit(engine.Auto, toAna), action.Deny, "limits.posts")
	r.wantEffects(2)
	r.wantReplay(o, "allow", "allow", "deny limits.posts")
}

func TestPruningUncountsADecisionThatWasOvertaken(t *testing.T) {
	t.Parallel()
	book := &overtaking{}
	r := newRig(t, enginetest.Options{AddressBook: book})
	r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
	book.meanwhile = func() {
		r.Advance(time.Hour)
		r.wantOutcome(r.Engine.Agent("other", engine.Auto).Submit(t.Context(), post("b")), action.Done)
	}
	r.wantOutcome(r.submit(engine.Auto, toAna), action.Done)
	_, err := r.Ledger.Prune(t.Context(), r.Now(), operator)
	must(t, err)
	if left := enginetest.Query(t, r.Path, `SELECT * FROM counts WHERE hour > 0`); len(left) > 0 {
		t.Errorf("these are still counted: %q", left)
	}
}

const fourAgents = `autonomy: {must_earn: false}
agents: {a0: {kinds: [note.post]}, a1: {kinds: [note.post]}, a2: {kinds: [note.post]}, a3: {kinds: [note.post]}}`

func TestOneAgentsTransactionHoldsUpOnlyThatAgentAndAStop(t *testing.T) {
	t.Parallel()
	source, b := enginetest.Source(t), &board{}
	e := newEngine(t, source, enginetest.Bundle(t, fourAgents, nil), b)
	r := newRig(t, enginetest.Options{Ledger: source})
	r.board = b
	submit := func(agent string) action.Decision { return e.Agent(agent, engine.Auto).Submit(t.Context(), post("a")) }
	r.wantOutcome(submit("a0"), action.Done)

	waiting := func(n int) {
		for len(enginetest.Query(t, source, `SELECT 1 FROM pg_locks JOIN pg_locks AS held USING (classid, objid)
			WHERE NOT pg_locks.granted AND held.granted AND held.pid IN (SELECT pid FROM pg_locks
			WHERE relation = 'head'::regclass) GROUP BY pg_locks.pid`)) < n {
			time.Sleep(10 * time.Millisecond)
		}
	}
	var same [8]action.Decision
	var others sync.WaitGroup
	must(t, (*store.DB)(r.Ledger).WriteAs(t.Context(), store.For("a0"), func(*store.Tx) error {
		for i := range same { // more than the process has connections
			others.Go(func() { same[i] = submit("a0") })
		}
		waiting(2)
		r.wantOutcome(submit("a1"), action.Done)
		others.Go(func() { must(t, r.Ledger.Stop(t.Context(), operator)) })
		waiting(3)
		return nil
	}))
	others.Wait()
	for _, d := range same {
		r.want(d, action.Deny, action.RuleStopped) // the stop does not queue behind an agent's backlog
	}
	r.wantEffects(2)
	r.wantVerified()
}

func TestAProcessMakesDoWithTheConnectionsThatItGets(t *testing.T) {
	t.Parallel()
	u, err := url.Parse(enginetest.Source(t))
	must(t, err)
	admin, role := u.String(), u.Query().Get("search_path")
	enginetest.Exec(t, admin, fmt.Sprintf(`CREATE ROLE %s LOGIN; GRANT ALL ON SCHEMA %[1]s TO %[1]s`, role))
	t.Cleanup(func() { enginetest.Exec(t, admin, fmt.Sprintf(`DROP OWNED BY %s; DROP ROLE %[1]s`, role)) })
	u.User = url.User(role)
	r := newRig(t, enginetest.Options{Ledger: u.String()})
	r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done)
	enginetest.Exec(t, admin, `ALTER ROLE `+role+` CONNECTION LIMIT 2`)
	var all sync.WaitGroup
	for range 16 {
		all.Go(func() { r.wantOutcome(r.submit(engine.Auto, post("a")), action.Done) })
	}
	all.Wait()
	r.wantEffects(17)
}

// newHost makes an agent with connections of its own, and no clock but the database's.
func newHost(t testing.TB, source, settings string, b *board) *engine.Agent {
	return newEngine(t, source, enginetest.Bundle(t, agents+settings, nil), b).Agent("bot", engine.Auto)
}

func newEngine(t testing.TB, source string, files fs.FS, b *board) *engine.Engine {
	bundle, err := policy.Load(t.Context(), files)
	must(t, err)
	l, err := ledger.Open(t.Context(), ledger.Config{Source: source})
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	e, err := engine.New(engine.Config{Bundle: bundle, Ledger: l, Kinds: b.kinds()})
	must(t, err)
	return e
}
