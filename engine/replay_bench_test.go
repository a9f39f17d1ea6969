package engine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// BenchmarkReplay goes from the ledger to the verdicts, under a new limit that denies some, and a new mark on each
// thread. Between decisions it times bare evaluation: the three queries, on an input that is already parsed.
func BenchmarkReplay(b *testing.B) {
	decisions := int64(100_000)
	if testing.Short() {
		decisions = 300
	}
	r := newRig(b, enginetest.Options{})
	text := strings.Repeat("The review moves to Tuesday at ten. ", 7)
	post := action.New("note.post", note{Text: text, Thread: "THREAD"}, "")
	model := r.wantOutcome(r.submit(engine.Auto, post), action.Done)
	must(b, (*store.DB)(r.Ledger).Write(b.Context(), func(t *store.Tx) error {
		var rec store.DecisionRecord
		t.Payload(store.TypeDecision, model.ID, &rec)
		input := string(rec.Input)
		for i := range decisions - 1 {
			t.Now = t.Now.Add(6 * time.Second)
			rec.Decision.ID, rec.Decision.At = fmt.Sprint("copy", i), t.Now
			rec.Input = []byte(strings.NewReplacer("THREAD", rec.Decision.ID,
				model.At.Format(time.RFC3339Nano), t.Now.Format(time.RFC3339Nano)).Replace(input))
			t.Record(rec)
			t.Append(store.TypeOutcome, rec.Decision.ID, store.OutcomeRecord{Outcome: action.Done})
		}
		return nil
	}))
	o := postsPerHour(200)
	o.Files = withRule(`marks contains {"scope": "thread", "name": "posted", "value": true}`)
	bundle, bare := load(b, o), bareEvaluation(b, o, r.inputOf(model.ID))

	for b.Loop() {
		history, w := io.Pipe()
		go func() { w.CloseWithError(cmp.Or(r.Ledger.Export(b.Context(), w, time.Time{}), io.EOF)) }()
		var aside, inBare time.Duration
		var samples, changed int64
		start := time.Now()
		must(b, engine.Replay(b.Context(), bundle, history, time.Time{}, func(again engine.Replayed) error {
			begun := time.Now()
			if again.Changed() {
				changed++
			}
			if again.Nth%10 == 0 {
				inBare, samples = inBare+bare(), samples+1
			}
			if again.Nth == decisions/10 || again.Nth == decisions {
				b.ReportMetric(resident(b), fmt.Sprintf("MB-at-%d", again.Nth))
			}
			aside += time.Since(begun)
			return nil
		}))
		each, eachBare := (time.Since(start)-aside).Seconds()/float64(decisions), inBare.Seconds()/float64(samples)
		b.ReportMetric(each*1e3, "ms/decision")
		b.ReportMetric(eachBare*1e3, "ms/bare")
		if b.ReportMetric(eachBare/each, "of-bare-speed"); changed == 0 {
			b.Fatal("the new limit denied nothing")
		}
	}
}

func (r rig) inputOf(id string) json.RawMessage {
	e, err := r.Ledger.Decision(r.t.Context(), id)
	must(r.t, err)
	return e.Input
}

func bareEvaluation(b *testing.B, o enginetest.Options, input json.RawMessage) func() time.Duration {
	var fields map[string]json.RawMessage
	must(b, json.Unmarshal(input, &fields))
	fields["usage"] = []byte(`{"limits.posts \"bot\" ": {"used": 0}}`)
	bundle := load(b, o)
	return func() time.Duration {
		eval := bundle.Begin() // one that has answered would answer from memory
		for name, value := range fields {
			must(b, eval.Set(name, value))
		}
		start := time.Now()
		var answer map[string]json.RawMessage
		must(b, cmp.Or(eval.Scan(b.Context()), eval.Ask(b.Context(), policy.Needs, &answer),
			eval.Ask(b.Context(), policy.Decision, &answer)))
		return time.Since(start)
	}
}

// resident is the process's memory in MB, SQLite's included. It needs Linux.
func resident(b *testing.B) float64 {
	debug.FreeOSMemory()
	status, err := os.ReadFile("/proc/self/status")
	must(b, err)
	kB, err := strconv.ParseFloat(string(regexp.MustCompile(`VmRSS:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	must(b, err)
	return kB / 1000
}
