package oauth_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

func TestLoginAsksAsEachProviderWants(t *testing.T) {
	for _, tt := range []struct {
		provider, scope, redirect, extra string
	}{
		{"google", "https://mail.google.com/", "http://127.0.0.1:", "offline consent"},
		{"microsoft", "https://outlook.office.com/IMAP.AccessAsUser.All https://outlook.office.com/SMTP.Send " +
			"offline_access", "http://localhost:", " "},
		{"", "imap smtp", "http://127.0.0.1:", " "},
	} {
		s := newStage(t)
		if s.config.Provider = tt.provider; tt.provider == "" {
			s.config.Scopes, s.config.ClientSecret, s.ClientSecret = []string{"imap", "smtp"}, "", ""
		}
		p := s.start()
		must(t, p.paste.Close()) // no terminal
		browse := p.show
		p.show = func(page string) {
			u, err := url.Parse(page)
			must(t, err)
			q := u.Query()
			if q.Get("scope") != tt.scope || !strings.HasPrefix(q.Get("redirect_uri"), tt.redirect) ||
				q.Get("access_type")+" "+q.Get("prompt") != tt.extra || q.Get("login_hint") != "bot@example.test" ||
				q.Has("client_secret") {
				t.Errorf("%s: the page is %s", tt.provider, page)
			}
			browse(page)
		}
		s.wantProblem(s.status(), "nobody has signed in")
		s.wantDone(p.login())
		s.wantDone(p.connect())
		if status := s.status(); status.Problem != "" || status.Granted.IsZero() || status != p.account.Status() {
			t.Errorf("%s: the status is %+v", tt.provider, status)
		}
	}
}

func TestTokensAreOnlyInAPrivateFile(t *testing.T) {
	s := newStage(t)
	s.Rotate = true
	p := s.signedIn()
	if d := p.connect(); string(d.Result) != `"[CREDENTIAL:writ]"` {
		t.Errorf("got %+v", d)
	}
	folder := filepath.Dir(s.config.TokenFile)
	for path, want := range map[string]os.FileMode{s.config.TokenFile: 0o600, folder: 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v, %v", path, info, err)
		}
	}
	if entries, err := os.ReadDir(folder); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
	seen := fmt.Sprintf("%+v %#v", p.account, p.account) + enginetest.Stored(t, p.rig.Path)
	if !strings.Contains(seen, action.OAuthLogin) {
		t.Fatal("the record was not read")
	}
	for _, secret := range append(s.Tokens(), clientSecret) {
		if strings.Contains(seen, secret) {
			t.Errorf("%s is in the record, or can be printed", secret)
		}
	}
}

func TestOnlyTheRightStateEndsTheWait(t *testing.T) {
	s := newStage(t)
	p := s.start()
	for _, finish := range []func(string){
		func(back string) { fmt.Fprintf(p.paste, " '%s#' \r\n", back) },
		func(back string) { s.visit(back) },
		func(back string) { fmt.Fprintln(p.paste, back) },
	} {
		p.show = func(page string) {
			back := s.visit(page).Header.Get("Location")
			root, _, _ := strings.Cut(back, "?")
			for _, wrong := range []string{
				root + "favicon.ico", root + "?code=other&state=wrong", root + "?error=access_denied",
				strings.Replace(back, "code=", "other=", 1),
			} {
				fmt.Fprintln(p.paste, wrong)
				if got := s.visit(wrong).Status; got != http.StatusBadRequest {
					t.Errorf("%s: got status %d", wrong, got)
				}
			}
			fmt.Fprintf(p.paste, "\n%s\n%s\n", page, strings.Repeat("x", 100_000))
			finish(back)
		}
		s.wantDone(p.login())
	}
}

func TestFailedLoginLeavesTheFile(t *testing.T) {
	s := newStage(t)
	p := s.signedIn()
	before := s.file()
	for _, tt := range []struct {
		status     int
		body, want string
		permanent  bool
	}{
		{200, `{"access_token":"only-this-token"}`, "no refresh token", true},
		{200, `{"refresh_token":"only-this-token"}`, "no usable token", false},
		{200, `<html>`, "no usable token", false},
		{401, `{"error":"invalid_client"}`, "check mail.oauth", true},
		{503, ``, "try again later", false},
	} {
		s.nextAnswer(tt.status, tt.body)
		s.wantFailure(p.login(), tt.permanent, tt.want)
	}
	s.next(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	s.wantFailure(p.login(), false, "no answer")
	s.Withheld = "https://mail.google.com/"
	s.wantFailure(p.login(), true, "https://mail.google.com/ was not granted")
	s.Deny = true
	s.wantFailure(p.login(), true, "access_denied")

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	p.show = func(string) { interrupt() }
	s.wantFailure(p.submit(ctx, action.OAuthLogin, action.OAuthLoginParams{Account: "mail"}), false, "not finished")
	if s.file() != before {
		t.Errorf("the file is now %s", s.file())
	}
}

func TestNobodyIsAskedInVain(t *testing.T) {
	s := newStage(t)
	p := s.start()
	p.show = func(page string) { t.Fatalf("%s was shown", page) }
	must(t, os.WriteFile(filepath.Dir(s.config.TokenFile), nil, 0o600)) // a file where the folder should be
	s.wantFailure(p.login(), false, "could not be saved")
	d := p.submit(t.Context(), action.OAuthLogin, action.OAuthLoginParams{Account: "calendar"})
	if !d.Because(action.RuleInvalid) {
		t.Errorf("an account that is not configured gave %+v", d)
	}
}
