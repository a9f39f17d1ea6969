package oauth_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/adapters/oauth"
)

func TestRotationSurvivesConcurrencyAndRestart(t *testing.T) {
	s := newStage(t)
	s.Rotate = true
	p := s.signedIn()
	granted := s.status().Granted
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if d := p.connect(); d.Outcome != action.Done {
				t.Errorf("got %+v", d)
			}
		})
	}
	group.Wait()
	other, issued := s.start(), s.Tokens()
	if held := other.keyring.Secrets(); !slices.Contains(held, issued[len(issued)-1]) ||
		!slices.Contains(held, clientSecret) {
		t.Errorf("a new process holds %q", held)
	}
	s.wantDone(other.connect())
	s.wantDone(p.connect())
	s.wantRefreshes(6)
	if got := s.status(); !got.Granted.Equal(granted) {
		t.Errorf("got %+v, want the time of the login", got)
	}
}

func TestLapseStopsEveryProcessUntilALogin(t *testing.T) {
	s := newStage(t)
	p, other := s.signedIn(), s.start()
	s.Revoke()
	for _, each := range []*process{p, p, other} {
		s.wantFailure(each.connect(), false, "run `writ login mail`")
	}
	s.wantRefreshes(1)
	s.wantProblem(s.status(), "invalid_grant: Token has been expired or revoked.")
	s.wantDone(other.login())
	s.wantDone(p.connect())
	s.nextAnswer(400, `{"error":"interaction_required"}`)
	s.wantFailure(p.connect(), false, "has lapsed")
}

func TestRefusedClientWaitsForAnother(t *testing.T) {
	s := newStage(t)
	s.signedIn()
	s.config.ClientSecret = "an outdated secret"
	wrong := s.start()
	s.wantFailure(wrong.connect(), false, "invalid_client")
	s.wantFailure(s.start().connect(), false, "invalid_client")
	s.wantProblem(s.status(), "correct its ID or secret")

	s.config.ClientSecret = clientSecret
	right := s.start()
	s.wantFailure(wrong.connect(), false, "invalid_client")
	s.wantRefreshes(1)
	if got := s.status(); got.Problem != "" {
		t.Errorf("with the right secret: %+v", got)
	}
	s.wantDone(right.connect())
}

func TestTroublePasses(t *testing.T) {
	s := newStage(t)
	p := s.signedIn()
	before := s.file()
	for status, body := range map[int]string{
		500: `{"error":"invalid_grant"}`, 429: `{"error":"access_denied"}`, 400: `{"error":"temporarily_unavailable"}`,
		302: ``, 200: `{"access_token":"two\u0001fields"}`,
	} {
		s.nextAnswer(status, body)
		s.wantFailure(p.connect(), false, "renewing the sign-in for mail")
	}
	s.next(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s.wantFailure(p.connect(), false, "no answer")
	s.next(func(w http.ResponseWriter, r *http.Request) { // some servers repeat the refresh token
		fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q}`, s.Tokens()[1], r.PostFormValue("refresh_token"))
	})
	s.wantDone(p.connect())
	if s.file() != before {
		t.Errorf("the file is now %s", s.file())
	}
}

func TestEchoedSecretsAreMaskedBeforeTheCut(t *testing.T) {
	s := newStage(t)
	p := s.signedIn()
	s.next(func(w http.ResponseWriter, r *http.Request) {
		token := r.PostFormValue("refresh_token")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"invalid_grant","error_description":%q}`,
			url.QueryEscape(clientSecret)+clientSecret+strings.Repeat(token, 100))
	})
	text := p.connect().Error + s.status().Problem
	if strings.Contains(text, "scripted") || strings.Contains(text, "own") || len(text) > 700 ||
		!strings.Contains(text, engine.HeldMarker) {
		t.Errorf("got %s", text)
	}
}

func TestNewerLoginIsNeverOverwritten(t *testing.T) {
	s := newStage(t)
	p, other := s.signedIn(), s.start()
	for _, late := range []string{
		`{"error":"invalid_grant"}`, fmt.Sprintf(`{"access_token":%q,"refresh_token":"rotated-late"}`, s.Tokens()[1]),
	} {
		newer := make(chan string, 1)
		s.next(func(w http.ResponseWriter, _ *http.Request) {
			other.login()
			newer <- s.file()
			fmt.Fprint(w, late)
		})
		before := s.file()
		p.connect()
		if got := s.file(); got != <-newer || got == before || p.account.Status().Problem != "" {
			t.Errorf("after %s the file is %s", late, got)
		}
		s.wantDone(p.connect())
	}
}

func TestWhatCannotBeSavedIsRemembered(t *testing.T) {
	s := newStage(t)
	s.Rotate = true
	s.signedIn()
	// The temporary file's name is then too long, which stops even the superuser from saving.
	unwritable := s.config.TokenFile + strings.Repeat("x", 255-len("mail-token.json"))
	must(t, os.Rename(s.config.TokenFile, unwritable))
	s.config.TokenFile = unwritable
	p, before := s.start(), s.file()
	s.wantDone(p.connect())
	s.wantDone(p.connect())
	s.Revoke()
	s.wantFailure(p.connect(), false, "has lapsed")
	s.wantFailure(p.connect(), false, "has lapsed")
	s.wantRefreshes(3)
	s.wantProblem(p.account.Status(), "has lapsed")
	if s.file() != before {
		t.Errorf("the file is now %s", s.file())
	}
}

func TestTokenIsNotSentWithoutLeave(t *testing.T) {
	s := newStage(t)
	p := s.signedIn()
	_, err := p.account.Token(t.Context(), engine.Permit{})
	if !errors.Is(err, engine.ErrNotDone) || errors.Is(err, engine.ErrRefused) {
		t.Errorf("without a permit: %v", err)
	}
	elsewhere := newStage(t)
	elsewhere.config.TokenFile = s.config.TokenFile
	s.wantFailure(elsewhere.start().connect(), false, "is not sent to "+elsewhere.url)
	elsewhere.wantRefreshes(0)

	must(t, os.Chmod(s.config.TokenFile, 0o640))
	s.wantFailure(p.connect(), false, "chmod 600")
	s.wantProblem(s.status(), "chmod 600")
	if _, err := oauth.New(s.config, new(egress.Client)); !strings.Contains(fmt.Sprint(err), "chmod 600") {
		t.Errorf("with a file that others can read: %v", err)
	}
	s.wantRefreshes(0)
}

func TestLoginMendsADamagedFile(t *testing.T) {
	s := newStage(t)
	p := s.signedIn()
	for _, content := range []string{"", strings.Replace(s.file(), `"version":1`, `"version":2`, 1)} {
		must(t, os.WriteFile(s.config.TokenFile, []byte(content), 0o600))
		s.wantFailure(p.connect(), false, "is not a token file")
	}
	s.wantRefreshes(0)
	s.wantDone(s.signedIn().connect())
}

func TestConfig(t *testing.T) {
	type config = oauth.Config
	for want, change := range map[string]func(*config){
		"https://oauth2.googleapis.com":     func(c *config) { c.Name = "calendar" },
		"https://login.microsoftonline.com": func(c *config) { c.Provider, c.Tenant = "microsoft", "example.com" },
		"http://[::1]:9":                    func(c *config) { c.TokenURL = "http://[::1]:9/token" },

		`mail.oauth: provider is "gmail"`:           func(c *config) { c.Provider = "gmail" },
		"mail.oauth: give a provider":               func(c *config) { c.Provider = "" },
		"mail.oauth: client_id is empty":            func(c *config) { c.ClientID = "" },
		"mail.oauth: token_file is empty":           func(c *config) { c.TokenFile = "" },
		"mail.oauth: token_file: . is not":          func(c *config) { c.TokenFile = "." },
		"mail.oauth: tenant is for":                 func(c *config) { c.Tenant = "common" },
		`mail.oauth: tenant is "a/b"`:               func(c *config) { c.Provider, c.Tenant = "microsoft", "a/b" },
		"calendar.oauth: microsoft has no calendar": func(c *config) { c.Provider, c.Name = "microsoft", "calendar" },
		"mail.oauth: token_url must begin":          func(c *config) { c.TokenURL = "http://id.example/token" },
		"mail.oauth: auth_url must be a URL":        func(c *config) { c.AuthURL = "https://me:pw@id.example" },
	} {
		c := config{Name: "mail", Provider: "google", ClientID: "writ", TokenFile: t.TempDir() + "/token.json"}
		change(&c)
		account, err := oauth.New(c, new(egress.Client)) // which connects to nothing
		if err == nil && account.Origin() != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
