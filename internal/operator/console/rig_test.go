package console

import (
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap/zaptest"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/adapters/toolcall"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/ingress/server"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

var must = enginetest.Must

const rigConfig = `
bundle: policies
agents: {mail: {autonomy: guarded}}
model: {url: %q, name: scripted}
moltbook: {url: %q}
mail:
  address: assistant@example.com
  owner: owner@example.com
  receiver: gmail
  inbox: inbox
  outbox: outbox
  contacts: [contacts.txt]
`

const rigRules = `package writ.rules.mine

hold contains {"rule": "mine.money", "message": "it speaks of money"} if contains(input.action.params.body, "refund")

deny contains {"rule": "mine.rude", "message": "it is rude"} if contains(input.action.params.body, "idiot")

deny contains {"rule": "mine.later", "message": "it is too early", "retry_at": "2200-01-01T00:00:00Z"} if {
	contains(input.action.params.body, "Much later")
}

marks contains {"scope": "agent", "name": "brake:deploys", "value": {"cause": "a deploy was rolled back"}} if {
	input.action.params.body == "rollback"
}
`

// markup would act on a page, a terminal or its reader, if it were obeyed.
const markup = `</textarea></div><script>document.title = "obeyed"</script><img src=x onerror=alert(1)>` +
	`<a href="/obeyed" style="position:fixed">{{.Key}}</a> &lt; ` + "\x1b[2J \u202egnp.exe"

// A rig is a project behind the real listener. Its model is scripted, and its agent default may post to a server that
// keeps what it gets.
type rig struct {
	t testing.TB
	*app.Live
	dir, url, target string
	ahead            atomic.Int64 // of the real clock

	mu     sync.Mutex
	draft  string
	posted []string
	mails  int
}

func newRig(t testing.TB) *rig { return newRigWith(t, "", "", "") }

// newRigWith adds lines to writ.yaml, the settings and the rules.
func newRigWith(t testing.TB, moreConfig, moreSettings, moreRules string) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	target := httptest.NewServer(http.HandlerFunc(r.receive))
	model := httptest.NewServer(&modeltest.Server{Model: "scripted", Answer: r.answer})
	t.Cleanup(target.Close)
	t.Cleanup(model.Close)
	r.target = target.URL
	settings := fmt.Sprintf(`
agents: {default: {origins: [%q], must_earn: false}, other: {kinds: [http.request], origins: [%[1]q], must_earn: false}}
limits: {notes: {kinds: [http.request], per: agent, max: 50, window: 24h}, mail_per_sender: {max: 20}}`, r.target)
	bundle := enginetest.Bundle(t, settings+moreSettings, map[string]string{"rules/mine.rego": rigRules + moreRules})
	must(t, os.CopyFS(filepath.Join(r.dir, "policies"), bundle))
	r.write("writ.yaml", fmt.Sprintf(rigConfig, model.URL, target.URL)+moreConfig)
	r.write("secrets/oidc", "the-client-secret")
	r.write("contacts.txt", "venue@example.org\ncatering@example.net\n")
	enginetest.CreateLedger(t, r.dir)
	p, err := app.Load(app.Options{Config: filepath.Join(r.dir, "writ.yaml"), NoEnv: true})
	must(t, err)
	p.Now = func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }
	l, err := p.OpenLedger(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	r.Live = &app.Live{Project: p, Ledger: l}
	_, err = r.Engine(t.Context()) // as `writ serve` does
	must(t, err)

	s, err := server.Listen(server.Config{Listen: "127.0.0.1:0"})
	must(t, err)
	r.url = fmt.Sprint("http://127.0.0.1:", s.Port())
	if p.HasOIDC() {
		p.Console.URL = r.url
	}
	ended := make(chan error)
	go func() { ended <- s.Serve(t.Context(), New(Config{Live: r.Live, Log: zaptest.NewLogger(t)})) }()
	t.Cleanup(func() { must(t, <-ended) })
	return r
}

func (r *rig) write(name, content string) {
	path := filepath.Join(r.dir, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(r.t, os.WriteFile(path, []byte(content), 0o600))
}

// receive hangs up on a body that begins with "lost", which makes its outcome unknown.
func (r *rig) receive(_ http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // a short one fails the test
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.posted = append(r.posted, string(body)); strings.HasPrefix(string(body), "lost") {
		panic(http.ErrAbortHandler)
	}
}

func (r *rig) wantPosted(bodies ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.posted, bodies) {
		r.t.Errorf("the server got %q, want %q", r.posted, bodies)
	}
}

func (r *rig) answer(request modeltest.Request) string {
	if request.Judge {
		return `{"approve": true, "reason": "It answers what was asked, and gives nothing private away."}`
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.draft
}

func (r *rig) submit(tier engine.Tier, body string) action.Decision {
	return r.submitAs("default", tier, body)
}

func (r *rig) submitAs(agent string, tier engine.Tier, body string) action.Decision {
	e, err := r.Engine(r.t.Context())
	must(r.t, err)
	params := action.HTTPRequestParams{Method: "POST", URL: r.target + "/notes", Body: body}
	return e.Agent(agent, tier).Submit(r.t.Context(), action.New(action.HTTPRequest, params, ""))
}

// hold returns the id of a new hold on a request.
func (r *rig) hold(body string) string {
	r.t.Helper()
	d := r.submit(engine.Approve, body)
	if d.Verdict != action.Hold {
		r.t.Fatalf("got %+v, want a hold", d)
	}
	return d.ID
}

// callTool has a host without questions of its own propose a call through its hook.
func (r *rig) callTool(tier engine.Tier, arguments string) action.Decision {
	w, err := r.Wiring(r.t.Context())
	must(r.t, err)
	call := hook.Call{
		ToolCallParams: action.ToolCallParams{Server: "bank", Tool: "pay", Arguments: []byte(arguments)},
		Place:          toolcall.Place{Dir: r.t.TempDir()}, Conversation: "one",
	}
	d, err := call.Authorize(r.t.Context(), w.Config, w.Describer(), "codex", tier)
	must(r.t, err)
	return d
}

// mail has the owner write and the assistant draft a reply, and returns the id of its hold.
func (r *rig) mail(subject, text, draft string) string {
	r.t.Helper()
	r.mu.Lock()
	r.draft = draft
	r.mails++
	r.mu.Unlock()
	r.write(fmt.Sprint("inbox/new/", r.mails), fmt.Sprintf(`Authentication-Results: mx.google.com;
 dkim=pass header.i=@example.com; dmarc=pass header.from=example.com
From: owner@example.com
To: assistant@example.com, venue@example.org
Subject: %s
Message-ID: <%d@example.com>
Content-Type: text/plain; charset=utf-8

%s
`, subject, r.mails, text))
	must(r.t, os.Chtimes(filepath.Join(r.dir, fmt.Sprint("inbox/new/", r.mails)), r.Now(), r.Now()))
	before := len(r.summary().Waiting)
	r.round()
	s := r.summary()
	if len(s.Waiting) != before+1 {
		r.t.Fatalf("the reply was not held: %+v", s.Work)
	}
	return s.Waiting[before].ID
}

// round runs the assistant once, and returns all that it has ever sent.
func (r *rig) round() (sent []string) {
	assistant, err := r.MailAssistant(r.t.Context(), r.Ledger, false)
	must(r.t, err)
	assistant.Report = func(mail.Event) {}
	must(r.t, assistant.Once(r.t.Context()))
	paths, err := filepath.Glob(filepath.Join(r.dir, "outbox", "new", "*"))
	must(r.t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(r.t, err)
		sent = append(sent, string(text))
	}
	return sent
}

func (r *rig) summary() ledger.Summary {
	s, err := r.Ledger.Summary(r.t.Context())
	must(r.t, err)
	return s
}

func (r *rig) wantState(id, state string) ledger.Approval {
	r.t.Helper()
	a, err := r.Ledger.Approval(r.t.Context(), id)
	if must(r.t, err); a.State != state {
		r.t.Fatalf("the hold is %s, want %s", a.State, state)
	}
	return a
}

// unchanged returns a check that the record has not grown since. Every change is in it.
func (r *rig) unchanged() func() {
	before, err := r.Ledger.Verify(r.t.Context(), "")
	must(r.t, err)
	return func() {
		r.t.Helper()
		after, err := r.Ledger.Verify(r.t.Context(), "")
		if must(r.t, err); after != before {
			r.t.Errorf("the record grew from %d to %d", before.Records, after.Records)
		}
	}
}

func (r *rig) secret(kind, name string) string {
	_, secret, err := r.Ledger.Issue(r.t.Context(), ledger.Token{Kind: kind, Name: name}, time.Hour, ledger.Act{By: name})
	must(r.t, err)
	return secret
}

// A client is a browser without JavaScript, which follows no redirect.
type client struct {
	*rig
	header http.Header
	csrf   string
}

func (r *rig) stranger() *client { return &client{rig: r, header: http.Header{}} }

func (r *rig) signIn(name string) *client {
	c := r.stranger()
	got := c.get(SignInPath + r.secret(ledger.TokenLink, name)).want(http.StatusSeeOther)
	c.header.Set("Cookie", got.cookie().Name+"="+got.cookie().Value)
	c.csrf = c.get(got.header.Get("Location")).want(http.StatusOK).find(`name="csrf" value="(\w+)"`)[0]
	return c
}

// get adds the session's key, as the console's own links do.
func (c *client) get(path string) reply {
	if c.csrf != "" {
		path = withKey(path, c.csrf)
	}
	return c.do(http.MethodGet, path, "")
}

// post sends names and values, in turn, with the CSRF value.
func (c *client) post(path string, fields ...string) reply {
	form := url.Values{"csrf": {c.csrf}}
	for field := range slices.Chunk(fields, 2) {
		form.Add(field[0], field[1])
	}
	return c.do(http.MethodPost, path, form.Encode())
}

func (c *client) do(method, path, form string) reply {
	request, err := http.NewRequestWithContext(context.Background(), method, c.url+path, strings.NewReader(form))
	must(c.t, err)
	request.Header = c.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultTransport.RoundTrip(request)
	must(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(c.t, err)
	return reply{c.t, method + " " + path, response.StatusCode, response.Header, string(body)}
}

type reply struct {
	t       testing.TB
	request string
	status  int
	header  http.Header
	body    string
}

var tag = regexp.MustCompile(`<[^>]*>`)

// text is what a person reads, with single spaces.
func (r reply) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tag.ReplaceAllString(r.body, ""))), " ")
}

// want checks the status, and that the page says these things in this order.
func (r reply) want(status int, says ...string) reply {
	r.t.Helper()
	rest := r.text()
	if r.status != status {
		r.t.Fatalf("%s: got status %d, want %d: %s", r.request, r.status, status, rest)
	}
	for _, words := range says {
		var found bool
		if _, rest, found = strings.Cut(rest, words); !found {
			r.t.Fatalf("%s does not say %q in its place: %s", r.request, words, r.text())
		}
	}
	return r
}

func (r reply) lacks(sources ...string) reply {
	r.t.Helper()
	for _, source := range sources {
		if strings.Contains(r.body, source) {
			r.t.Errorf("%s has %q", r.request, source)
		}
	}
	return r
}

// find returns the first group of each match in the page's source.
func (r reply) find(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(r.body, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func (r reply) cookie() *http.Cookie {
	cookie, err := http.ParseSetCookie(r.header.Get("Set-Cookie"))
	must(r.t, err)
	return cookie
}
