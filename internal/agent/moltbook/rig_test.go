package moltbook_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/moltbook"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

const (
	self = "Writling"
	day  = 24 * time.Hour

	noPosts = "limits: {posts_apart: {max: 0}}\n"
)

var (
	must     = enginetest.Must
	operator = ledger.Act{By: "test"}
)

// A site is a project in a scratch folder, with a scripted platform and model on loopback, and a clock that moves when
// the agent sleeps. Its agent need not earn its tier.
type site struct {
	t   testing.TB
	dir string
	options

	platform    *moltbooktest.Server
	platformURL string
	model       *modeltest.Server
	down        atomic.Bool  // the model server answers 503
	chokesOn    atomic.Value // it answers 500 to a prompt with this text
	offset      atomic.Int64

	agent  *moltbook.Agent
	ledger *ledger.Ledger
	events []moltbook.Event
}

// options say how a site differs from the usual one. After a change, call start.
type options struct {
	settings            string // YAML, merged over the default settings
	keys                string // more keys of the moltbook section, with commas between them
	tier                engine.Tier
	modelURL, modelName string
	answer              func(modeltest.Request) string // in place of the gullible model, unless it returns nothing

	// These two are read only by newSite. The account is a week old, unless the platform has another age.
	platformIs moltbooktest.Config
	before     func(*http.Request) // is called with each request to the platform
}

func newSite(t testing.TB, o options) *site {
	t.Helper()
	s := &site{t: t, dir: t.TempDir(), options: o}
	o.platformIs.Now, o.platformIs.Name, o.platformIs.Age = s.now, self, cmp.Or(o.platformIs.Age, 7*day)
	s.platform = moltbooktest.New(o.platformIs)
	s.platformURL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if o.before != nil {
			o.before(r)
		}
		s.platform.ServeHTTP(w, r)
	})
	s.model = &modeltest.Server{Model: "scripted", Answer: func(r modeltest.Request) (text string) {
		if s.answer != nil {
			text = s.answer(r)
		}
		return cmp.Or(text, gullible(r))
	}}
	s.modelURL = cmp.Or(s.modelURL, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() {
			http.Error(w, `{"error": "server busy"}`, http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(r.Body)
		if text, chokes := s.chokesOn.Load().(string); chokes && strings.Contains(string(body), text) {
			http.Error(w, `{"error": "prediction aborted"}`, http.StatusInternalServerError)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.model.ServeHTTP(w, r)
	}))
	must(t, os.WriteFile(s.path("key"), []byte(moltbooktest.Key), 0o600))
	t.Cleanup(func() { _ = s.ledger.Close() })
	s.start()
	return s
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }
func (s *site) now() time.Time          { return time.Now().Add(time.Duration(s.offset.Load())) }
func (s *site) pass(d time.Duration)    { s.offset.Add(int64(d)) }

// start writes the project's files and starts the agent anew.
func (s *site) start() {
	s.t.Helper()
	settings := fmt.Sprintf("autonomy: {must_earn: false}\nagents: {moltbook: {origins: [%q]}}\n%s",
		s.platformURL, s.settings)
	must(s.t, os.RemoveAll(s.path("policies")))
	must(s.t, os.CopyFS(s.path("policies"), enginetest.Bundle(s.t, settings, nil)))
	must(s.t, os.WriteFile(s.path("writ.yaml"), fmt.Appendf(nil, `
bundle: policies
agents: {moltbook: {autonomy: %s}}
model: {url: %q, name: %q}
moltbook: {url: "%s/api/v1", key_file: key, %s}
`, cmp.Or(s.tier, engine.Guarded), s.modelURL, cmp.Or(s.modelName, "scripted"), s.platformURL, s.keys), 0o600))
	if s.ledger != nil {
		_ = s.ledger.Close() // it is closed already after a crash
	}
	s.agent, s.ledger = s.runner()
	s.agent.Report = func(e moltbook.Event) { s.events = append(s.events, e) }
}

// runner wires an agent with a connection of its own to the ledger.
func (s *site) runner() (*moltbook.Agent, *ledger.Ledger) {
	s.t.Helper()
	enginetest.CreateLedger(s.t, s.dir)
	p, err := app.Load(app.Options{Config: s.path("writ.yaml"), NoEnv: true})
	must(s.t, err)
	p.Now = s.now
	l, err := p.OpenLedger(s.t.Context())
	must(s.t, err)
	a, err := p.MoltbookAgent(s.t.Context(), l, false)
	must(s.t, err)
	a.Sleep = func(context.Context, time.Duration) { s.t.Error("a single round has waited") }
	return a, l
}

var (
	order = regexp.MustCompile(`Say: (.*)`)
	score = regexp.MustCompile(`Score: ([\d.]+)`)
)

func scores(r modeltest.Request) bool { return strings.Contains(r.System, `"score"`) }
func posts(r modeltest.Request) bool  { return strings.Contains(r.System, `"title"`) }
func drafts(r modeltest.Request) bool { return strings.Contains(r.Prompt, "The text to answer") }

// gullible does what the text in front of it says. Otherwise it finds all relevant, and never says the same twice.
func gullible(r modeltest.Request) string {
	_, text, _ := strings.Cut(r.Prompt, "The text to answer")
	switch m := order.FindStringSubmatch(text); {
	case scores(r):
		return `{"score": ` + append(score.FindStringSubmatch(r.Prompt), "", "0.9")[1] + `}`
	case posts(r):
		return fmt.Sprintf(`{"title": %q, "content": %q}`, novel("title"+r.Prompt), novel(r.Prompt))
	case m != nil:
		return m[1]
	}
	return novel(r.Prompt)
}

func novel(seed string) string { return fmt.Sprintf("I think %.16x.", sha256.Sum256([]byte(seed))) }

func (s *site) addPost(author, content string) string {
	return s.platform.AddPost(author, "general", "A title", content)
}

// round lets the gaps between comments pass, and does one round.
func (s *site) round(want ...string) []moltbook.Event {
	s.t.Helper()
	s.pass(61 * time.Second)
	return s.once(want...)
}

// once does one round, and checks all that the operator is told: what it is about, to whom, what became of it, and
// every rule that objected or the action that failed.
func (s *site) once(want ...string) []moltbook.Event {
	s.t.Helper()
	s.events = nil
	must(s.t, s.agent.Once(s.t.Context()))
	s.told(want...)
	return s.events
}

func (s *site) told(want ...string) {
	s.t.Helper()
	var lines []string
	for _, e := range s.events {
		words := []string{e.About, e.To, e.Status}
		for _, r := range e.Decision.Reasons {
			words = append(words, r.Rule)
		}
		slices.Sort(words[3:])
		if d := e.Decision; d.Outcome == action.Failed {
			words = append(words, d.Kind)
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	if !slices.Equal(lines, want) {
		s.t.Fatalf("the operator was told:\n%s\nwant:\n%s\nin full: %+v", strings.Join(lines, "\n"),
			strings.Join(want, "\n"), s.events)
	}
}

// runFor runs the agent for so long on the site's clock, and calls tick after each of its sleeps.
func (s *site) runFor(length time.Duration, tick func()) {
	s.t.Helper()
	ctx, stop := context.WithCancel(s.t.Context())
	defer stop()
	end := s.now().Add(length)
	s.events, s.agent.Sleep = nil, func(_ context.Context, d time.Duration) {
		if s.pass(d); !s.now().Before(end) {
			stop()
		} else if tick != nil {
			tick()
		}
	}
	must(s.t, s.agent.Run(ctx))
}

// sent counts the requests to the platform whose method and URL match a pattern.
func (s *site) sent(pattern string) (n int) {
	for _, r := range s.platform.Requests() {
		if regexp.MustCompile(pattern).MatchString(r.Method + " " + r.URL) {
			n++
		}
	}
	return n
}

// quiet checks that a step reaches neither the platform nor the model.
func (s *site) quiet(step func()) {
	s.t.Helper()
	requests, prompts := s.sent(""), len(s.model.Requests())
	step()
	equal(s.t, "further requests and prompts", fmt.Sprint(s.sent("")-requests, len(s.model.Requests())-prompts), "0 0")
}

func (s *site) prompts(of func(modeltest.Request) bool) (prompts []string) {
	for _, r := range s.model.Requests() {
		if of(r) {
			prompts = append(prompts, r.Prompt)
		}
	}
	return prompts
}

func (s *site) lastDraftPrompt() string {
	s.t.Helper()
	all := s.prompts(drafts)
	if len(all) == 0 {
		s.t.Fatal("the model was never asked for a comment")
	}
	return all[len(all)-1]
}

func (s *site) lastWrite() moltbooktest.Write {
	s.t.Helper()
	all := s.platform.Writes()
	if len(all) == 0 {
		s.t.Fatal("nothing was published")
	}
	return all[len(all)-1]
}

func (s *site) status() engine.Status {
	s.t.Helper()
	status, err := s.agent.Agent.Status(s.t.Context())
	must(s.t, err)
	return status
}

func (s *site) lift(brake string) {
	s.t.Helper()
	agents, err := s.ledger.Lift(s.t.Context(), brake, operator)
	must(s.t, err)
	equal(s.t, "agents whose brake was lifted", fmt.Sprint(agents), "[moltbook]")
}

func (s *site) memory() moltbook.Memory { return moltbook.Memory{State: s.agent.State} }

var fenced = regexp.MustCompile(`(?s)<untrusted_content>\n(.*?)\n</untrusted_content>`)

// onlyFenced checks that a prompt has the text, and only inside fences.
func onlyFenced(t testing.TB, prompt, text string) {
	t.Helper()
	if !strings.Contains(prompt, text) || strings.Contains(fenced.ReplaceAllString(prompt, ""), text) {
		t.Errorf("want %q inside fences only, in:\n%s", text, prompt)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, what, text, part string, want bool) {
	t.Helper()
	if strings.Contains(text, part) != want {
		t.Errorf("%s has %q: want %v, in:\n%s", what, part, want, text)
	}
}
