package speed

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/mail"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func (with *builds) durable(b *testing.B) []row {
	r := newRig(b, enginetest.Options{})
	log, err := os.OpenFile(r.Path+".raw", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(b, err)
	defer log.Close()
	record := []byte(prose(2048))
	ms := interleave(b, often(r.submit), with.worker(b, "durable"), often(timed(func() {
		_, err := log.Write(record)
		must(b, errors.Join(err, log.Sync()))
	})))
	return []row{
		{"a durable decision; " + release, ms[0], ms[1], "ms", timesFaster(2.5)},
		{"  the same; a 2 KB append and fsync", ms[0], ms[2], "ms", noTarget},
	}
}

func (with *builds) submitters(b *testing.B) []row {
	r := newRig(b, enginetest.Options{})
	ms := interleave(b, r.crowd(64), with.worker(b, "submitters"), r.crowd(1))
	return []row{
		{"64 submitters; " + release, 1e3 / ms[0], 1e3 / ms[1], "/s", atLeast(3)},
		{"  the same; one submitter", 1e3 / ms[0], 1e3 / ms[2], "/s", noTarget},
	}
}

func records(b *testing.B) []row {
	empty, path := newRig(b, enginetest.Options{}), filepath.Join(b.TempDir(), "writ.db")
	decisions, recent := sized(500_000), sized(100_000)
	fill(b, path, empty, decisions, recent)
	full := newRig(b, enginetest.Options{Ledger: path})
	if _, input := full.agent.DecideJSON(b.Context(), usual); !strings.Contains(string(input),
		fmt.Sprintf(`{"used":%d}`, recent)) {
		b.Fatalf("policy does not see %d charges in the window: %s", recent, input)
	}
	ms := interleave(b, often(timed(func() { full.submit() })), often(timed(func() { empty.submit() })))
	what := fmt.Sprintf("a submission after %d records; after none", 2*decisions)
	return []row{{what, ms[0], ms[1], "ms", atMost(1.2)}}
}

// fill writes copies of one real decision, each with its own id, charge and outcome, through the store's own methods.
// It asks no policy, leaves the policy input out of the payloads, and commits seldom.
func fill(b *testing.B, path string, model rig, decisions, recent int) {
	var r store.DecisionRecord
	d := model.agent.Authorize(b.Context(), action.New(action.HTTPRequest,
		action.HTTPRequestParams{Method: "GET", URL: origin}, ""), false)
	must(b, (*store.DB)(model.Ledger).Read(b.Context(), func(t *store.Tx) error {
		r, _ = t.Decision(d.ID)
		return nil
	}))
	r.Input, r.Action, r.Decision.Outcome = nil, nil, action.Started
	by := store.Actor{Agent: d.Agent, Owner: d.Agent, Run: d.Run}

	// The last ones are spread over 20 hours, and the others over the days before the window.
	step, now := 20*time.Hour/time.Duration(recent), time.Now()
	at := func(i int) time.Time {
		if i < decisions-recent {
			return now.Add(-5*time.Hour - time.Duration(decisions-i)*step)
		}
		return now.Add(-time.Duration(decisions-i) * step)
	}
	db, err := store.Open(b.Context(), store.Place{Source: path, Now: func() time.Time { return at(0) }}, true)
	must(b, err)
	for i := 0; i < decisions; {
		must(b, db.Write(b.Context(), func(t *store.Tx) error {
			t.Exec(`PRAGMA cache_size = -150000`)
			for end := min(i+25_000, decisions); i < end; i++ {
				id := strings.ToLower(rand.Text()[:16])
				t.Now = at(i).UTC().Truncate(time.Microsecond)
				r.Decision.ID, r.Decision.At = id, t.Now
				t.Charge(id, r.Charges[0])
				t.Start(id, store.Binding{Actor: by}, d.Kind, true)
				t.Record(r)
				t.RecordOutcome(id, store.OutcomeRecord{Outcome: action.Done})
			}
			return nil
		}))
	}
	must(b, db.Close())
}

func growth(b *testing.B) []row {
	withBook := func(contacts int) side {
		var list strings.Builder
		for i := range contacts {
			fmt.Fprintf(&list, "person%d@example.com\n", i)
		}
		file := filepath.Join(b.TempDir(), "contacts.txt")
		must(b, os.WriteFile(file, []byte(list.String()), 0o600))
		book, err := mail.LoadAddressBook([]string{"owner@example.com"}, []string{file})
		must(b, err)
		decide := newRig(b, enginetest.Options{AddressBook: book}, "person7@example.com").deciding(another)
		return func() time.Duration { // the first finds the processor's caches full of the long texts
			return median([]time.Duration{decide(), decide(), decide(), decide(), decide()})
		}
	}
	r, size, contacts := newRig(b, enginetest.Options{}), sized(100_000), sized(10_000)
	long := func(size int) side {
		return r.deciding(func() []byte { return note(origin, prose(size)+rand.Text()) })
	}
	ms := interleave(b, long(10*size), long(size), withBook(10*contacts), withBook(contacts))
	return []row{
		{fmt.Sprintf("a decision on %d KB of text; on a tenth", size/100), ms[0], ms[1], "ms", atMost(11)},
		{fmt.Sprintf("a decision with %d contacts; with a tenth", 10*contacts), ms[2], ms[3], "ms", atMost(1.2)},
	}
}

func limits(b *testing.B) []row {
	var many strings.Builder
	others := []string{"kinds: [mail.send]", "kinds: [mail.*]", "kinds: [http.request], agents: [mail]"}
	for i := range sized(1000) {
		fmt.Fprintf(&many, "  other%d: {%s, per: agent, max: 1, window: 1h}\n", i, others[i%len(others)])
	}
	ms := interleave(b, often(newRig(b, enginetest.Options{Settings: many.String()}).deciding(another)),
		often(newRig(b, enginetest.Options{}).deciding(another)))
	return []row{{fmt.Sprintf("%d limits that do not apply; none", sized(1000)), ms[0], ms[1], "ms", atMost(1.5)}}
}
