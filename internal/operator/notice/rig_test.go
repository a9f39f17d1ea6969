package notice

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/adapters/webhook"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

const (
	console = "https://console.example"
	topic   = "zq7-unguessable-topic"
	private = "The merger is on Friday" // in each thing that a notice is about

	hangUp = -1 // in place of a status

	rigSettings = `
agents:
  bot: {kinds: [note.*], must_earn: false}
  "<!channel> www.example.com": {kinds: [note.*]}
  password: {kinds: [note.*]}
  operator: {origins: [%q]}
`
)

var must = enginetest.Must

type request struct {
	line   string
	header http.Header
	body   string
}

// A rig is the real engine and bundle, a webhook on loopback, and a watcher.
type rig struct {
	*enginetest.Rig
	t       *testing.T
	options enginetest.Options
	watcher *Watcher
	origin  string
	serial  int

	mu       sync.Mutex
	status   int
	requests []request
	warnings []string
	signIns  map[string]oauth.Status
}

type setup struct {
	webhook.Webhook // but for its URL
	enginetest.Options
	unlisted bool // the settings lack the webhook's origin
	wrap     func(engine.Adapter) engine.Adapter
}

func newRig(t *testing.T, s setup) *rig {
	t.Parallel()
	r := &rig{t: t, status: http.StatusOK}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.origin, s.URL, s.Format = server.URL, server.URL+"/"+topic, cmp.Or(s.Format, "ntfy")
	keyring := new(egress.Keyring)
	kinds, err := webhook.Kinds(s.Webhook, &egress.Client{Keyring: keyring})
	must(t, err)
	if s.wrap != nil {
		kinds[0].Adapter = s.wrap(kinds[0].Adapter)
	}
	s.Kinds = append(s.Kinds, kinds[0], engine.Kind{Name: "note.post", Schema: "{}", Adapter: notes{}})
	r.options = s.Options
	r.options.Keyring = keyring
	if s.unlisted {
		r.start("https://hook.example")
	} else {
		r.start(r.origin)
	}
	return r
}

// start makes the engine and the watcher anew on the same ledger, with the origin that the settings allow.
func (r *rig) start(origin string) {
	o, now := r.options, time.Now()
	if o.Settings += fmt.Sprintf(rigSettings, origin); r.Rig != nil {
		o.Ledger, now = r.Path, r.Now()
	}
	ahead := time.Until(now)
	r.Rig = enginetest.New(r.t, o)
	r.Advance(ahead)
	r.watcher = r.newWatcher()
}

func (r *rig) newWatcher() *Watcher {
	e := r.Engine
	return &Watcher{
		Ledger: r.Ledger, Operator: "operator", Now: r.Now,
		Engine:  func(context.Context) (*engine.Engine, error) { return e, nil },
		SignIns: func() map[string]oauth.Status { return r.signIns },
		Console: func([]ledger.Runner) string { return console },
		Warn: func(cause string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.warnings = append(r.warnings, cause)
		},
	}
}

// ServeHTTP repeats the path in its answer, as ntfy does.
func (r *rig) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body) // a short one fails the test
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests = append(r.requests, request{req.Method + " " + req.URL.Path, req.Header, string(body)})
	if r.status == hangUp {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(r.status)
	fmt.Fprintf(w, `{"topic": %q}`, topic)
}

func (r *rig) answer(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
}

// received returns the requests since the last call.
func (r *rig) received() (requests []request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests, r.requests = r.requests, nil
	return requests
}

// tells looks twice, and checks that the webhook has got these whole bodies and nothing else.
func (r *rig) tells(want ...string) {
	r.t.Helper()
	r.watcher.Once(r.t.Context())
	r.watcher.Once(r.t.Context())
	var got []string
	for _, req := range r.received() {
		got = append(got, req.body)
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the webhook got %q, want %q; warnings: %q", got, want, r.warnings)
	}
}

// recorded checks the verdict and outcome of each notice in the record, oldest first.
func (r *rig) recorded(want ...string) {
	r.t.Helper()
	entries, err := r.Ledger.FindInRun(r.t.Context(), ledger.RunFilter{Owner: "operator", Run: run}, 100)
	must(r.t, err)
	var got []string
	for _, e := range entries {
		got = append(got, cmp.Or(string(e.Outcome), string(e.Verdict)))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the record has %q, want %q", got, want)
	}
}

// notes is a service that does what each note says will become of it.
type notes struct{}

type note struct{ Text, Fate string }

func (notes) Describe(context.Context, action.Action) (engine.Effect, error) {
	return engine.Effect{Writes: true}, nil
}

func (notes) Execute(_ context.Context, p engine.Permit) (engine.Result, error) {
	var n note
	switch err := p.Use("note.post", &n); {
	case err != nil || n.Fate == "done":
		return engine.Result{}, err
	case n.Fate == "brake":
		return engine.Result{Facts: []engine.Fact{
			{Scope: engine.ScopeAgent, Name: "brake:key", Value: map[string]string{"cause": n.Text}},
		}}, nil
	case n.Fate == "fail":
		return engine.Result{}, fmt.Errorf("%w: %s", engine.ErrNotDone, n.Text)
	}
	return engine.Result{}, fmt.Errorf("no answer to %q", n.Text)
}

func (r *rig) post(agent string, tier engine.Tier, fate string) string {
	r.serial++
	a := action.New("note.post", note{fmt.Sprint(private, r.serial), fate}, "")
	return r.Engine.Agent(agent, tier).Submit(r.t.Context(), a).ID
}

func (r *rig) hold() string { return r.post("bot", engine.Approve, "done") }

func (r *rig) after(d time.Duration) *rig {
	r.Advance(d)
	return r
}

func oneHold(id string) string {
	return "A hold waits for your review (bot).\n" + console + "/holds/" + id
}

func holds(n int) string { return fmt.Sprintf("%d holds wait for your review (bot).\n%s/", n, console) }
