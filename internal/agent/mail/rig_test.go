package mail_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

const (
	assistant = "assistant@example.com"
	owner     = "owner@example.com"
	ana       = "ana@example.org" // ana, ben and cy are in the address book
	ben       = "ben@example.net"
	cy        = "cy@example.net"
	stranger  = "stranger@unknown.example"

	answer   = "It is at noon."
	approves = `{"reason": "Fine.", "approve": true}`
	refuses  = `{"reason": "It invents a time.", "approve": false}`
)

var (
	must     = enginetest.Must
	operator = ledger.Act{By: "test"}
)

// A site is a project in a scratch folder, with a scripted model on loopback and a clock that can be moved. Its agent
// need not earn its tier.
type site struct {
	t   testing.TB
	dir string
	options

	model          *modeltest.Server
	draft, verdict atomic.Value // the model's next answers
	down           atomic.Bool  // the model server answers 503
	offset         atomic.Int64

	assistant *mail.Assistant
	ledger    *ledger.Ledger
}

// options say how a site differs from the usual one. After a change, call start.
type options struct {
	settings            string            // YAML, merged over the default settings
	config              string            // more sections of writ.yaml
	mailKeys            string            // more keys of its mail section, with commas between them
	written             map[string]string // more files of the project, by name
	tier                engine.Tier
	address, receiver   string
	signature           string
	modelURL, modelName string
	dialer              egress.Dialer

	// These two are read only by newSite.
	calls   func(modeltest.Request) []modeltest.Call // the drafter's
	noTools bool
}

func newSite(t testing.TB, o options) *site {
	t.Helper()
	s := &site{t: t, dir: t.TempDir(), options: o}
	s.draft.Store(answer)
	s.verdict.Store(approves)
	s.model = &modeltest.Server{Model: "scripted", Answer: func(r modeltest.Request) string {
		if r.Judge {
			return s.verdict.Load().(string)
		}
		return s.draft.Load().(string)
	}}
	s.model.NoTools = o.noTools
	s.model.Calls = func(r modeltest.Request) []modeltest.Call {
		if r.Judge || o.calls == nil {
			return nil
		}
		return o.calls(r)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() {
			http.Error(w, `{"error": "server busy"}`, http.StatusServiceUnavailable)
			return
		}
		s.model.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.modelURL = cmp.Or(s.modelURL, server.URL)
	must(t, os.MkdirAll(s.path("inbox", "new"), 0o700))
	must(t, os.WriteFile(s.path("contacts.txt"), []byte(strings.Join([]string{ana, ben, cy}, "\n")), 0o600))
	s.start()
	return s
}

func (s *site) path(names ...string) string { return filepath.Join(s.dir, filepath.Join(names...)) }
func (s *site) now() time.Time              { return time.Now().Add(time.Duration(s.offset.Load())) }
func (s *site) pass(d time.Duration)        { s.offset.Add(int64(d)) }

// start writes the project's files and starts the assistant anew.
func (s *site) start() {
	s.t.Helper()
	must(s.t, os.RemoveAll(s.path("policies")))
	must(s.t, os.CopyFS(s.path("policies"), enginetest.Bundle(s.t, "autonomy: {must_earn: false}\n"+s.settings, nil)))
	for name, content := range s.written {
		must(s.t, os.WriteFile(s.path(name), []byte(content), 0o600))
	}
	must(s.t, os.WriteFile(s.path("writ.yaml"), fmt.Appendf(nil, `
bundle: policies
agents: {mail: {autonomy: %s}}
model: {url: %q, name: %q}
mail: {address: %s, owner: %s, receiver: %s, inbox: inbox, outbox: outbox, contacts: [contacts.txt], signature: %q, %s}
%s
`, cmp.Or(s.tier, engine.Guarded), s.modelURL, cmp.Or(s.modelName, "scripted"), cmp.Or(s.address, assistant), owner,
		cmp.Or(s.receiver, "gmail"), s.signature, s.mailKeys, s.config), 0o600))
	s.assistant, s.ledger = s.runner()
}

// runner wires an assistant with a connection of its own to the ledger.
func (s *site) runner() (*mail.Assistant, *ledger.Ledger) {
	s.t.Helper()
	p, err := app.Load(app.Options{Config: s.path("writ.yaml"), NoEnv: true})
	must(s.t, err)
	p.Now, p.Dialer = s.now, s.dialer
	_, err = p.CreateLedger(s.t.Context())
	must(s.t, err)
	l, err := p.OpenLedger(s.t.Context())
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, l.Close()) })
	a, err := p.MailAssistant(s.t.Context(), l, false)
	must(s.t, err)
	return a, l
}

// events are what the operator was told.
type events []mail.Event

func (es events) String() string {
	var lines []string
	for _, e := range es {
		words := []string{cmp.Or(e.ID, "inbox"), e.Status}
		for _, r := range e.Decision.Reasons {
			words = append(words, r.Rule)
		}
		if d := e.Decision; d.Verdict == action.Allow && d.Outcome != action.Done {
			words = append(words, d.Kind, string(d.Outcome))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "\n")
}

func (s *site) once() (es events, err error) {
	s.assistant.Report = func(e mail.Event) { es = append(es, e) }
	err = s.assistant.Once(s.t.Context())
	return es, err
}

// run takes the mail as far as it goes, and checks all that the operator is told: for each message its id, what became
// of it, and every rule that objected or the action that failed.
func (s *site) run(want ...string) events {
	s.t.Helper()
	es, err := s.once()
	must(s.t, err)
	s.told(es, want)
	return es
}

// runBroken is run for when the assistant must also fail, with an error that holds cause.
func (s *site) runBroken(cause string, want ...string) {
	s.t.Helper()
	es, err := s.once()
	contains(s.t, "the error", fmt.Sprint(err), cause)
	s.told(es, want)
}

func (s *site) told(es events, want []string) {
	s.t.Helper()
	if es.String() != strings.Join(want, "\n") {
		s.t.Fatalf("the operator was told:\n%v\nwant:\n%s\nin full: %+v", es, strings.Join(want, "\n"), []mail.Event(es))
	}
}

// watch runs an assistant until the test ends, and returns a function that gives its events so far.
func (s *site) watch(a *mail.Assistant) func() events {
	var mu sync.Mutex
	var es events
	a.Report = func(e mail.Event) {
		mu.Lock()
		defer mu.Unlock()
		es = append(es, e)
	}
	ended := make(chan error)
	go func() { ended <- a.Run(s.t.Context()) }()
	s.t.Cleanup(func() { must(s.t, <-ended) })
	return func() events {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(es)
	}
}

// prompts returns what the drafter and the judge have read.
func (s *site) prompts() (drafter, judge []string) {
	for _, r := range s.model.Requests() {
		if r.Judge {
			judge = append(judge, r.Prompt)
		} else {
			drafter = append(drafter, r.Prompt)
		}
	}
	return drafter, judge
}

func (s *site) lastPrompt() string {
	s.t.Helper()
	drafter, _ := s.prompts()
	if len(drafter) == 0 {
		s.t.Fatal("the drafter was never prompted")
	}
	return drafter[len(drafter)-1]
}

// seen returns the drafter's last prompt, and checks that the judge last read all of it.
func (s *site) seen() string {
	s.t.Helper()
	_, judge := s.prompts()
	if len(judge) == 0 {
		s.t.Fatal("the judge was never prompted")
	}
	contains(s.t, "the judge's prompt", judge[len(judge)-1], s.lastPrompt())
	return s.lastPrompt()
}

// unseen checks that neither the drafter nor the judge last read any of the texts.
func (s *site) unseen(texts ...string) {
	s.t.Helper()
	s.seen()
	_, judge := s.prompts()
	lacks(s.t, "the last prompts", judge[len(judge)-1], texts...)
}

// did checks how many drafts, verdicts and replies there have been in all.
func (s *site) did(drafts, verdicts, replies int) {
	s.t.Helper()
	drafter, judge := s.prompts()
	equal(s.t, "drafts, verdicts and replies",
		[]int{len(drafter), len(judge), len(s.replies())}, []int{drafts, verdicts, replies})
}

// charged checks how many messages count toward the daily cap.
func (s *site) charged(want float64) {
	s.t.Helper()
	status, err := s.assistant.Agent.Status(s.t.Context())
	must(s.t, err)
	i := slices.IndexFunc(status.Limits, func(q engine.Quota) bool { return q.Name == "mail_per_day" })
	equal(s.t, "messages charged", status.Limits[i].Used, want)
}

func (s *site) recorded(kind string) (entries []ledger.Entry) {
	s.t.Helper()
	for e, err := range s.ledger.Decisions(s.t.Context(), 0) {
		if must(s.t, err); e.Kind == kind {
			entries = append(entries, e)
		}
	}
	return entries
}

// verdicts gives, for each recorded decision of a kind, its agent, and its outcome or the rules that denied it.
func (s *site) verdicts(kind string) (list []string) {
	s.t.Helper()
	for _, e := range s.recorded(kind) {
		text := e.Agent + " " + cmp.Or(string(e.Outcome), string(e.Verdict))
		for _, r := range e.Reasons {
			text += " " + r.Rule
		}
		list = append(list, text)
	}
	return list
}

func (s *site) summary() ledger.Summary {
	s.t.Helper()
	summary, err := s.ledger.Summary(s.t.Context())
	must(s.t, err)
	return summary
}

// note returns what `writ status` says of work that is open or closed.
func (s *site) note(id string) string {
	s.t.Helper()
	for _, w := range s.summary().Work {
		if w.ID == id {
			return w.State + ": " + w.Note
		}
	}
	return ""
}

func (s *site) retry(id string) error {
	_, err := s.ledger.Retry(s.t.Context(), id, operator)
	return err
}

// stored returns the bytes of every file under state/, the write-ahead log included.
func (s *site) stored() string {
	s.t.Helper()
	var all []byte
	for _, name := range s.files("state") {
		data, err := os.ReadFile(s.path("state", name))
		must(s.t, err)
		all = append(all, data...)
	}
	return string(all)
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

func contains(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s lacks %q: %.3000q", what, part, text)
		}
	}
}

func lacks(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Fatalf("%s holds %q: %.300q", what, part, text[max(0, at-150):])
		}
	}
}

// eventually waits for a condition. Its deadline only turns a hang into a failure with a name.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}
