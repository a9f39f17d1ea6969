package speed

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/mail"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func durable(b *testing.B) []row {
	r := newRig(b, enginetest.Options{})
	log, err := os.OpenFile(r.Path+".raw", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(b, err)
	defer log.Close()
	record := []byte(prose(2048))
	ms := interleave(b, 20, r.submit, r.evaluating(), r.deciding(usual), timed(func() {
		_, err := log.Write(record)
		must(b, errors.Join(err, log.Sync()))
	}))
	b.ReportMetric(ms[3], "ms/fsync")
	return []row{
		{"a durable decision; evaluation + append and fsync", ms[0], ms[1] + ms[3], "ms", 1.5, false},
		{"  the same; a decision in process + append and fsync", ms[0], ms[2] + ms[3], "ms", 0, false},
	}
}

func submitters(b *testing.B) []row {
	r, each := newRig(b, enginetest.Options{}), sized(4)
	crowd := func(size int) side {
		return timed(func() {
			var all sync.WaitGroup
			for range size {
				all.Go(func() {
					for range 64 * each / size {
						r.submit()
					}
				})
			}
			all.Wait()
		})
	}
	ms, actions := interleave(b, 1, crowd(64), crowd(1)), float64(64*each)
	return []row{{"64 submitters; one", 1e3 * actions / ms[0], 1e3 * actions / ms[1], "/s", 1.5, true}}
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
	ms := interleave(b, 20, timed(func() { full.submit() }), timed(func() { empty.submit() }))
	return []row{{fmt.Sprintf("a submission after %d records; after none", 2*decisions), ms[0], ms[1], "ms", 1.2, false}}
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
		decide := newRig(b, enginetest.Options{AddressBook: book}, "person7@example.com").deciding(usual)
		return func() time.Duration { // the first finds the processor's caches full of the long texts
			return median([]time.Duration{decide(), decide(), decide(), decide(), decide()})
		}
	}
	r, size, contacts := newRig(b, enginetest.Options{}), sized(100_000), sized(10_000)
	ms := interleave(b, 1, r.deciding(note(origin, prose(10*size))), r.deciding(note(origin, prose(size))),
		withBook(10*contacts), withBook(contacts))
	return []row{
		{fmt.Sprintf("a decision on %d KB of text; on a tenth", size/100), ms[0], ms[1], "ms", 11, false},
		{fmt.Sprintf("a decision with %d contacts; with a tenth", 10*contacts), ms[2], ms[3], "ms", 1.2, false},
	}
}

func limits(b *testing.B) []row {
	var many strings.Builder
	others := []string{"kinds: [mail.send]", "kinds: [mail.*]", "kinds: [http.request], agents: [mail]"}
	for i := range sized(1000) {
		fmt.Fprintf(&many, "  other%d: {%s, per: agent, max: 1, window: 1h}\n", i, others[i%len(others)])
	}
	ms := interleave(b, 20, newRig(b, enginetest.Options{Settings: many.String()}).deciding(usual),
		newRig(b, enginetest.Options{}).deciding(usual))
	return []row{{fmt.Sprintf("%d limits that do not apply; none", sized(1000)), ms[0], ms[1], "ms", 1.5, false}}
}
