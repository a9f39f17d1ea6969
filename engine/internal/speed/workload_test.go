// This file is also copied into the release's source and compiled there. So it uses no other file of the package, and
// only such API as the release has.

package speed

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/web"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

var must = enginetest.Must

// A side does its work once, and says how long the part that counts took.
type side func() time.Duration

func timed(do func()) side {
	return func() time.Duration {
		start := time.Now()
		do()
		return time.Since(start)
	}
}

// often makes one turn of many runs of a short side, so that most of them find the processor's caches warm.
func often(run side) side {
	return func() time.Duration {
		times := make([]time.Duration, sized(20))
		for i := range times {
			times[i] = run()
		}
		return median(times)
	}
}

func median[T cmp.Ordered](all []T) T { return slices.Sorted(slices.Values(all))[len(all)/2] }

// sized is a hundredth of n under -short.
func sized[N ~int | ~int64](n N) N {
	if testing.Short() {
		return max(1, n/100)
	}
	return n
}

var (
	workload     = flag.String("workload", "", "what BenchmarkWorker does; BenchmarkSpeed sets it")
	workerLedger = flag.String("workload-ledger", "", "the PostgreSQL ledger of the workload fleet")
)

// BenchmarkWorker is the release's side of a row. It takes a turn for each byte on stdin, and writes the time to its
// descriptor 3.
func BenchmarkWorker(b *testing.B) {
	var run side
	switch *workload {
	case "decision":
		run = often(newRig(b, enginetest.Options{}).deciding(another))
	case "durable":
		run = often(newRig(b, enginetest.Options{}).submit)
	case "submitters":
		run = newRig(b, enginetest.Options{}).crowd(64)
	case "fleet":
		run = newFleet(b, *workerLedger, 1)
	default:
		b.Skip("BenchmarkSpeed starts it")
	}
	for times := os.NewFile(3, "times"); !b.Failed(); {
		if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
			return
		}
		_, err := fmt.Fprintln(times, int64(run()))
		must(b, err)
	}
}

// No request is sent to it: see [dry].
const origin = "https://api.example.com"

// settings lets the agent default write to an origin, under a limit that is read and charged, and never reached.
func settings(origin string) string {
	return fmt.Sprintf(`
agents: {default: {origins: [%q], must_earn: false}}
limits:
  notes: {kinds: [http.request], per: agent, max: 1000000000, window: 24h}
`, origin)
}

// The prose holds no finding. As real prose does, it holds words that begin like one: secretary, risk-free, Asia, new.
const paragraph = "The review is on Tuesday at ten, and Ana will bring the figures for the last quarter. " +
	"Her secretary has booked the room on the third floor, since the new one is closed for maintenance. " +
	"Sales in Asia rose by 12 per cent, which you can see in the second table; the rest of the report is unchanged. " +
	"No plan is risk-free, so please do not ignore the notes at the end, and write to me if anything is unclear.\n"

func prose(size int) string { return strings.Repeat(paragraph, size/len(paragraph)+1)[:size] }

func note(origin, body string) []byte {
	params := action.HTTPRequestParams{Method: "POST", URL: origin + "/notes", Body: body}
	data, _ := json.Marshal(action.New(action.HTTPRequest, params, "")) // these types always have a form
	return data
}

var usual = note(origin, prose(1000))

var variants atomic.Int64

// variant is the usual request with a path and a body that no other has, since an engine gains from what repeats.
func variant() action.HTTPRequestParams {
	n := fmt.Sprint(variants.Add(1))
	return action.HTTPRequestParams{Method: "POST", URL: origin + "/notes/" + n, Body: prose(1000-len(n)) + n}
}

func another() []byte {
	data, _ := json.Marshal(action.New(action.HTTPRequest, variant(), "")) // these types always have a form
	return data
}

// dry describes a request as the real adapter does, and sends nothing.
type dry struct {
	engine.Adapter
	recipients []string
}

func (d dry) Describe(ctx context.Context, a action.Action) (engine.Effect, error) {
	effect, err := d.Adapter.Describe(ctx, a)
	effect.Recipients = d.recipients
	return effect, err
}

type permitTime struct{}

func (dry) Execute(ctx context.Context, _ engine.Permit) (engine.Result, error) {
	if permitted, asked := ctx.Value(permitTime{}).(*time.Time); asked {
		*permitted = time.Now()
	}
	return engine.Result{Value: action.HTTPRequestResult{Status: 204}}, nil
}

func dryKinds(recipients ...string) []engine.Kind {
	kinds := web.Kinds(new(egress.Client))
	kinds[0].Adapter = dry{kinds[0].Adapter, recipients}
	return kinds
}

type rig struct {
	*enginetest.Rig
	b     *testing.B
	agent *engine.Agent
}

func newRig(b *testing.B, o enginetest.Options, recipients ...string) rig {
	o.Settings, o.Kinds = settings(origin)+o.Settings, dryKinds(recipients...)
	r := enginetest.New(b, o)
	return rig{r, b, r.Engine.Agent("default", engine.Guarded)}
}

// deciding is a whole decision, from the action's bytes to the verdict, with no commit.
func (r rig) deciding(next func() []byte) side {
	return func() time.Duration {
		proposal, start := next(), time.Now()
		if d, _ := r.agent.DecideJSON(r.b.Context(), proposal); d.Verdict != action.Allow {
			r.b.Fatalf("got %+v", d)
		}
		return time.Since(start)
	}
}

// submit carries another action out, and says how long its permit took to come.
func (r rig) submit() time.Duration {
	var permitted time.Time
	proposal := another()
	ctx, start := context.WithValue(r.b.Context(), permitTime{}, &permitted), time.Now()
	if d := r.agent.SubmitJSON(ctx, proposal); d.Outcome != action.Done {
		r.b.Errorf("got %+v", d)
	}
	return permitted.Sub(start)
}

// crowd has so many submitters share a number of actions, and says how long they took for each.
func (r rig) crowd(size int) side {
	actions := 64 * sized(8)
	return func() time.Duration {
		var all sync.WaitGroup
		start := time.Now()
		for range size {
			all.Go(func() {
				for range actions / size {
					r.submit()
				}
			})
		}
		all.Wait()
		return time.Since(start) / time.Duration(actions)
	}
}

// newFleet makes hosts on one PostgreSQL ledger. Each is an engine with its own connections and an agent of its own,
// for which 16 submitters carry out keyed writes. A turn says how long the fleet took for each action.
func newFleet(b *testing.B, source string, size int) side {
	var grants strings.Builder
	for i := range size {
		fmt.Fprintf(&grants, "host%d: {kinds: [http.request], origins: [%q], must_earn: false}, ", i, origin)
	}
	files := enginetest.Bundle(b, strings.Replace(settings(origin), "agents: {", "agents: {"+grants.String(), 1), nil)
	hosts := make([]*engine.Agent, size)
	for i := range hosts {
		bundle, err := policy.Load(b.Context(), files)
		must(b, err)
		l, err := ledger.Open(b.Context(), ledger.Config{Source: source})
		must(b, err)
		b.Cleanup(func() { must(b, l.Close()) })
		e, err := engine.New(engine.Config{Bundle: bundle, Ledger: l, Kinds: dryKinds()})
		must(b, err)
		hosts[i] = e.Agent(fmt.Sprint("host", i), engine.Guarded)
	}
	return func() time.Duration {
		var all sync.WaitGroup
		var done atomic.Int64
		start := time.Now()
		for i := range 16 * size {
			all.Go(func() {
				for more := true; more; more = time.Since(start) < sized(2*time.Second) && !b.Failed() {
					d := hosts[i%size].Submit(b.Context(), action.New(action.HTTPRequest, variant(), rand.Text()))
					if d.Outcome != action.Done {
						b.Errorf("got %+v", d)
					}
					done.Add(1)
				}
			})
		}
		all.Wait()
		return time.Since(start) / time.Duration(done.Load())
	}
}
