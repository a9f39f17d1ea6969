package oauth_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/oauth"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/internal/testkit/oauthtest"
)

const clientSecret = "the client's own & secret"

var must = enginetest.Must

// A stage is a provider on loopback and a configuration for it.
type stage struct {
	*oauthtest.Server
	t      *testing.T
	url    string
	config oauth.Config

	instead atomic.Pointer[http.HandlerFunc] // answers the next request to /token
}

func newStage(t *testing.T) *stage {
	s := &stage{Server: &oauthtest.Server{ClientID: "writ", ClientSecret: clientSecret}, t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			if handler := s.instead.Swap(nil); handler != nil {
				(*handler)(w, r)
				return
			}
		}
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	s.config = oauth.Config{
		Name: "mail", Provider: "google", ClientID: "writ", ClientSecret: clientSecret, User: "bot@example.test",
		AuthURL: s.url + "/authorize", TokenURL: s.url + "/token",
		TokenFile: filepath.Join(t.TempDir(), "secrets", "mail-token.json"),
	}
	return s
}

func (s *stage) next(handler http.HandlerFunc) { s.instead.Store(&handler) }

func (s *stage) nextAnswer(status int, body string) {
	s.next(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func (s *stage) file() string {
	data, _ := os.ReadFile(s.config.TokenFile) // a missing file reads as empty
	return string(data)
}

func (s *stage) status() oauth.Status { return oauth.ReadStatus("mail", s.config.TokenFile) }

// A process is the real engine with one account, as one run of Writ has it.
type process struct {
	*stage
	account *oauth.Account
	keyring *egress.Keyring
	rig     *enginetest.Rig
	show    func(page string)
	paste   *io.PipeWriter
}

func (s *stage) start() *process {
	s.t.Helper()
	p := &process{stage: s, keyring: new(egress.Keyring)}
	p.show = func(page string) { s.visit(s.visit(page).Header.Get("Location")) }
	var err error
	p.account, err = oauth.New(s.config, &egress.Client{Keyring: p.keyring})
	must(s.t, err)
	pasted, paste := io.Pipe()
	p.paste = paste
	s.t.Cleanup(func() { must(s.t, paste.Close()) })
	p.rig = enginetest.New(s.t, enginetest.Options{
		Kinds: []engine.Kind{
			oauth.Kind(oauth.Person{Show: func(page string) { p.show(page) }, Pasted: pasted}, nil, p.account),
			{Name: "test.connect", Schema: "{}", Adapter: connector{s.Server, p.account}},
		},
		Keyring: p.keyring,
		Settings: fmt.Sprintf("agents: {default: {kinds: [oauth.login, test.connect], origins: [%q], must_earn: false}}",
			s.url),
	})
	return p
}

// signedIn returns a process after its login.
func (s *stage) signedIn() *process {
	s.t.Helper()
	p := s.start()
	p.wantDone(p.login())
	return p
}

type page struct {
	Status int
	Header http.Header
}

// visit makes one request as a browser would, and follows no redirect.
func (s *stage) visit(url string) page {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, url, nil)
	must(s.t, err)
	resp, err := new(http.Transport).RoundTrip(req)
	must(s.t, err)
	must(s.t, resp.Body.Close())
	return page{resp.StatusCode, resp.Header}
}

func (p *process) submit(ctx context.Context, kind string, params any) action.Decision {
	return p.rig.Engine.Agent("default", engine.Auto).Submit(ctx, action.New(kind, params, ""))
}

func (p *process) login() action.Decision {
	return p.submit(p.t.Context(), action.OAuthLogin, action.OAuthLoginParams{Account: "mail"})
}

func (p *process) connect() action.Decision {
	return p.submit(p.t.Context(), "test.connect", struct{}{})
}

// A connector is an adapter that needs a token, and is careless enough to return it.
type connector struct {
	provider *oauthtest.Server
	source   egress.TokenSource
}

func (c connector) Describe(context.Context, action.Action) (engine.Effect, error) {
	return engine.Effect{Origins: []string{c.source.Origin()}}, nil
}

func (c connector) Execute(ctx context.Context, p engine.Permit) (engine.Result, error) {
	if err := p.Use("test.connect", new(struct{})); err != nil {
		return engine.Result{}, err
	}
	token, err := c.source.Token(ctx, p)
	if err != nil && !errors.Is(err, engine.ErrNotDone) || err == nil && !c.provider.Valid(token) {
		return engine.Result{}, fmt.Errorf("%w: the source broke its contract", engine.ErrRefused)
	}
	return engine.Result{Value: token}, err
}

func (s *stage) wantDone(d action.Decision) {
	s.t.Helper()
	if d.Outcome != action.Done {
		s.t.Fatalf("got %+v", d)
	}
}

func (s *stage) wantFailure(d action.Decision, permanent bool, want string) {
	s.t.Helper()
	if d.Outcome != action.Failed || d.Permanent != permanent || !strings.Contains(d.Error, want) {
		s.t.Errorf("got %+v, want a failure with %q and permanent = %v", d, want, permanent)
	}
}

func (s *stage) wantProblem(status oauth.Status, want string) {
	s.t.Helper()
	if !strings.Contains(status.Problem, want) || !strings.HasSuffix(status.Problem, "run `writ login mail`") {
		s.t.Errorf("got %+v, want a problem with %q", status, want)
	}
}

func (s *stage) wantRefreshes(want int) {
	s.t.Helper()
	if got := s.Refreshes(); got != want {
		s.t.Errorf("the provider saw %d refreshes, want %d", got, want)
	}
}
